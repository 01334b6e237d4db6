"""What a day's danger classes come from: the model, or the FWI alone."""

from datetime import date
from typing import Protocol

import numpy as np
import xarray as xr

from fotia.base.digest import digest
from fotia.base.errors import FotiaError
from fotia.datacube.cube import Cube
from fotia.datacube.inputs import MissingInput
from fotia.datacube.profile import firecube
from fotia.datacube.readers.districts import Districts
from fotia.evaluation.calibration import CLASS_NAMES, load_calibration
from fotia.forecast.map_file import map_dataset, map_variable
from fotia.forecast.mapper import DayMap, Mapper
from fotia.forecast.model import Model
from fotia.forecast.reasons import reasons_for
from fotia.forecast.settings import EngineSettings
from fotia.nightly.archive import IssueKind
from fotia.nightly.conditions import AXES, fwi_on
from fotia.nightly.reasons import cells_to_explain, with_pushes

# Reasons cost several times what a map does, so the outlook has them only for each district's highest cells.
_CELLS_EXPLAINED_IN_THE_OUTLOOK = 10_000


class Danger(Protocol):
    kind: IssueKind

    def version(self, day: date) -> str:
        """A hash of all that the day's classes depend on. Raises MissingInput."""

    def dataset(self, day: date, is_outlook: bool) -> xr.Dataset:
        """A map file's content, with `danger_class` and the attributes `model_hash` and `notes`."""


class ModelDanger:
    kind: IssueKind = "model"

    def __init__(self, cube: Cube, model: Model, engine: EngineSettings, districts: Districts | None) -> None:
        calibration = load_calibration(model.path, model.hash)
        if calibration is None:
            raise FotiaError(f"{model.path} has no danger classes yet. Run `fotia calibrate` once.")
        self._calibration = calibration
        self._model = model
        self._mapper = Mapper(cube, engine)
        self._districts = districts

    def version(self, day: date) -> str:
        return digest(self._mapper.inputs_hash(self._model, day), self._calibration)

    def dataset(self, day: date, is_outlook: bool) -> xr.Dataset:
        calibration = self._calibration
        day_map = self._mapper.map(self._model, day)
        product = map_dataset(day_map)
        scores = product["fire_probability"].values
        product["calibrated_probability"] = map_variable(
            AXES,
            calibration.probability(scores),
            "chance that the cell is a fire pixel on the day",
            base_rate=calibration.base_rate,
        )
        basis = "fire_probability, fixed on the validation years"
        product["danger_class"] = _class_variable(calibration.danger_class(scores), calibration.class_limits, basis)
        if len(day_map.members) > 1:
            spread = day_map.on_grid(day_map.members.std(axis=0))[None]
            product["spread"] = map_variable(AXES, spread, "standard deviation of the members' scores")
        return self._explained(product, day, is_outlook)

    def _explained(self, product: xr.Dataset, day: date, is_outlook: bool) -> xr.Dataset:
        most = self._model.predictor.cells_explained_cheaply
        if is_outlook:
            most = max(1, most // 4) if most else _CELLS_EXPLAINED_IN_THE_OUTLOOK
        cells = cells_to_explain(product["fire_probability"].values[0], self._districts, most)
        reasons = reasons_for(self._mapper, self._model, day, cells)
        return with_pushes(product, reasons.groups, reasons.pushes, cells)


class FwiDanger:
    kind: IssueKind = "fwi"

    def __init__(self, cube: Cube) -> None:
        self._cube = cube
        wanted = len(CLASS_NAMES) - 1
        own = cube.profile.indices["fwi"].class_limits if "fwi" in cube.profile.indices else []
        self._limits = tuple(own if len(own) >= wanted else firecube().indices["fwi"].class_limits)[:wanted]

    def version(self, day: date) -> str:
        return digest(self._fwi(day), self._limits)

    def dataset(self, day: date, is_outlook: bool) -> xr.Dataset:
        fwi = self._fwi(day)
        known = ~np.isnan(fwi)
        attributes = {
            "title": "Wildfire danger by the Fire Weather Index",
            "model_hash": "",
            "notes": "These classes come from the Fire Weather Index alone.",
        }
        # The file of a map, for its axes and attributes.
        product = map_dataset(DayMap(day, self._cube.grid, known, fwi[None, known], attributes))
        classes = np.where(known, 1 + np.digitize(fwi, np.array(self._limits, np.float32)), 0)
        product["danger_class"] = _class_variable(classes[None], self._limits, "fwi")
        return product.drop_vars("fire_probability")

    def _fwi(self, day: date) -> np.ndarray:
        fwi = fwi_on(self._cube, day)
        if fwi is None:
            raise MissingInput(f"{self._cube.label} has no Fire Weather Index for {day}.")
        return fwi


def _class_variable(classes: np.ndarray, limits: tuple[float, ...], basis: str) -> xr.Variable:
    """0 is no class."""
    variable = map_variable(
        AXES,
        classes.astype(np.int8),
        "danger class",
        flag_values=np.arange(1, len(CLASS_NAMES) + 1, dtype=np.int8),
        flag_meanings=" ".join(name.replace(" ", "_") for name in CLASS_NAMES),
        class_limits=np.array(limits),
        comment=f"Classes 2 to 5 start at these values of {basis}.",
    )
    variable.encoding["_FillValue"] = np.int8(0)
    return variable
