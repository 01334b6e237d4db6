"""Runs models on a cube, day after day."""

from contextlib import nullcontext
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any

import numpy as np

from fotia.base.digest import digest
from fotia.datacube.cube import Cube
from fotia.datacube.grid import Grid
from fotia.datacube.inputs import DayInputs, InputReader
from fotia.forecast.model import Model
from fotia.forecast.settings import EngineSettings


@dataclass(frozen=True)
class DayMap:
    """Each member's fire probability on the mask's cells, in row order: float32 (member, cell)."""

    day: date
    grid: Grid
    mask: np.ndarray
    members: np.ndarray
    # For the map file: model_hash, inputs_hash, notes, the years that the model saw, and how it was computed.
    attributes: dict[str, Any]

    @cached_property
    def mean(self) -> np.ndarray:
        return self.members.mean(axis=0, dtype=np.float64).astype(np.float32)

    def on_grid(self, values: np.ndarray) -> np.ndarray:
        """Values (..., cell) as (..., y, x), NaN off the mask."""
        gridded = np.full((*values.shape[:-1], *self.mask.shape), np.nan, np.float32)
        gridded[..., self.mask] = values
        return gridded


class Mapper:
    """Goes through days in ascending order, all models on one day before the next, and reads each layer once.

    Its methods raise MissingInput for a day that the cube has no inputs for, and FotiaError for wrong units.
    """

    def __init__(self, cube: Cube, engine: EngineSettings | None = None) -> None:
        self.cube = cube
        self.engine = engine or EngineSettings()
        self._reader = InputReader(cube)
        self._place = cube.grid.y, cube.grid.x, cube.grid.crs.to_wkt()
        self._fitting: set[str] = set()
        # By the model's hash, and for one day only.
        self._inputs: dict[str, DayInputs] = {}
        self._mapped: set[date] = set()

    def inputs(self, model: Model, day: date) -> DayInputs:
        if model.hash not in self._fitting:
            model.features.require_in(self.cube)
            self._fitting.add(model.hash)
        self._inputs = {key: inputs for key, inputs in self._inputs.items() if inputs.day == day}
        if model.hash not in self._inputs:
            self._inputs[model.hash] = model.features.read(self._reader, day)
        return self._inputs[model.hash]

    def inputs_hash(self, model: Model, day: date) -> str:
        """Equal for two maps only if model, input values, mask, grid and accuracy are. Makes no map."""
        inputs = self.inputs(model, day)
        accuracy = self.engine.method, self.engine.tolerance
        return digest(model.hash, inputs.digest, inputs.notes, self.cube.mask(day), *self._place, *accuracy)

    def notes(self, model: Model, day: date) -> list[str]:
        """Which of the day's inputs are carried forward or left as gaps, in words."""
        return self.inputs(model, day).notes

    def map(self, model: Model, day: date) -> DayMap:
        inputs = self.inputs(model, day)
        mask = self.cube.mask(day)
        # Reading ahead pays in a run of days, and would double the reading for a single one.
        is_in_a_run = day - timedelta(1) in self._mapped
        with self._reader.reading_ahead() if is_in_a_run else nullcontext():
            scores = model.predictor.scores(inputs, mask, self.engine)
        self._mapped.add(day)
        years = model.training.years
        attributes = {
            "model_hash": model.hash,
            "inputs_hash": self.inputs_hash(model, day),
            "training_years": ",".join(map(str, years.train)),
            "validation_years": ",".join(map(str, years.validation)),
            **scores.method,
            "notes": " ".join(inputs.notes),
        }
        return DayMap(day, self.cube.grid, mask, scores.members, attributes)
