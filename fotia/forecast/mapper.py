"""Runs models on a cube, day after day."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np

from fotia.base.digest import digest
from fotia.datacube.cube import Cube
from fotia.datacube.grid import Grid
from fotia.datacube.inputs import DayInputs, InputReader
from fotia.forecast.model import Model
from fotia.forecast.settings import EngineSettings

# The features of this many cells are in memory at once: 115 channels and days of them take 0.7 GB.
_CELLS_PER_BAND = 1_500_000


@dataclass(frozen=True)
class DayMap:
    """Each member's fire probability on the mask's cells, in row order: float32 (member, cell)."""

    day: date
    grid: Grid
    mask: np.ndarray
    members: np.ndarray
    # For the map file: model_hash, inputs_hash, tolerance, depth, precision, notes and so on.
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
        self.cube, self.engine = cube, engine or EngineSettings()
        self._reader = InputReader(cube)

    def inputs_hash(self, model: Model, day: date) -> str:
        """Equal for two maps only if model, input values, mask, grid and accuracy are. Runs no network."""
        return self._hash(model, self._inputs(model, day))

    def notes(self, model: Model, day: date) -> list[str]:
        """Which of the day's inputs are carried forward or left as gaps, in words."""
        return self._inputs(model, day).notes

    def map(self, model: Model, day: date) -> DayMap:
        from fotia.forecast.engine import predict

        inputs, mask, engine = self._inputs(model, day), self.cube.mask(day), self.engine
        members = np.empty((model.members, np.count_nonzero(mask)), np.float32)
        done, records = 0, []
        for rows in _bands(mask):
            daily, static = model.features.window(inputs, rows, mask.shape, model.networks[0].patch // 2)
            with self._reader.reading_ahead():
                band = predict(model.networks, daily, static, mask[rows], **engine.model_dump(exclude={"scheduler"}))
            del daily, static
            members[:, done : done + band.probability.shape[1]] = band.probability
            done += band.probability.shape[1]
            records.append((band.depth, band.precision, band.checked_error))
        depths, precisions, errors = zip(*records, strict=True)
        attributes = {
            "model_hash": model.hash,
            "inputs_hash": self._hash(model, inputs),
            "engine": engine.method,
            "tolerance": engine.tolerance,
            "depth": ", ".join(sorted({"exact" if depth is None else str(depth) for depth in depths})),
            "precision": ", ".join(sorted(set(precisions))),
            "checked_error": max(errors),
            "notes": " ".join(inputs.notes),
        }
        return DayMap(day, self.cube.grid, mask, members, attributes)

    def _inputs(self, model: Model, day: date) -> DayInputs:
        model.features.require_in(self.cube)
        return model.features.read(self._reader, day)

    def _hash(self, model: Model, inputs: DayInputs) -> str:
        grid, engine = self.cube.grid, self.engine
        cells = self.cube.mask(inputs.day), grid.y, grid.x, grid.crs.to_wkt()
        return digest(model.hash, inputs.digest, inputs.notes, *cells, engine.method, engine.tolerance)


def _bands(mask: np.ndarray) -> list[slice]:
    """Runs of rows that together hold the whole mask."""
    used = np.flatnonzero(mask.any(axis=1))
    first, end = int(used[0]), int(used[-1]) + 1
    height = max(32, _CELLS_PER_BAND // mask.shape[1])
    bands = (slice(top, min(top + height, end)) for top in range(first, end, height))
    return [rows for rows in bands if mask[rows].any()]
