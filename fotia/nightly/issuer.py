"""Issuing one day's products, unless the same are already out."""

from datetime import date, timedelta

import numpy as np
import xarray as xr

from fotia.base.digest import digest
from fotia.base.files import atomic_write
from fotia.datacube.build.provenance import stored_offers
from fotia.datacube.build.weather import source as weather
from fotia.datacube.cube import Cube
from fotia.datacube.inputs import MissingInput
from fotia.evaluation.calibration import CLASS_NAMES, Calibration
from fotia.forecast.mapper import DayMap, Mapper
from fotia.forecast.model import Model
from fotia.forecast.reasons import reasons_for
from fotia.forecast.settings import EngineSettings
from fotia.nightly.archive import Archive, Issue
from fotia.nightly.clock import Clock
from fotia.nightly.districts import write_districts
from fotia.nightly.products import product_dataset, with_change, write_products
from fotia.nightly.reasons import cells_to_explain, with_pushes
from fotia.nightly.region import Region
from fotia.nightly.settings import NightlySettings


class Issuer:
    def __init__(
        self,
        cube: Cube,
        region: Region,
        model: Model,
        calibration: Calibration,
        archive: Archive,
        settings: NightlySettings,
        engine: EngineSettings | None,
        clock: Clock,
    ) -> None:
        self._cube = cube
        self._model = model
        self._calibration = calibration
        self._archive = archive
        self._mapper = Mapper(cube, engine)
        self._settings = settings
        self._clock = clock
        self._weather = stored_offers(cube.stack, weather.NAME)
        self._fwi_offers = stored_offers(cube.stack, "fwi")
        self._region = region
        districts = (region.districts.names, region.districts.cells) if region.districts else ()
        self._setup = digest(calibration, settings.title, *districts)

    def issue(self, day: date) -> tuple[Issue, bool]:
        """The day's latest issue, and whether it was written now."""
        fwi = self._fwi(day)
        latest = self._archive.latest(day)
        doubts = [note for note in (self._old_forecast(day), self._unsettled_fwi(day)) if note]
        inputs_hash = digest(self._mapper.inputs_hash(self._model, day), fwi, self._setup, " ".join(doubts))
        if latest and latest.inputs_hash == inputs_hash:
            return latest, False
        day_map = self._mapper.map(self._model, day)
        issue = self._record(day_map, fwi, doubts, inputs_hash, latest.number + 1 if latest else 1)
        product = product_dataset(day_map, self._calibration, fwi, issue)
        product = with_change(self._explained(product, day), self._archive.classes(day - timedelta(1), day_map.grid))
        with atomic_write(self._archive.folder / issue.folder) as folder:
            write_products(folder, product, self._cube, self._region, issue, self._settings.title)
            if self._region.districts:
                write_districts(folder, product, self._region.districts)
            issue.save(folder)
        self._archive.add(issue)
        return issue, True

    def _explained(self, product: xr.Dataset, day: date) -> xr.Dataset:
        most = self._model.predictor.cells_explained_cheaply
        cells = cells_to_explain(product["fire_probability"].values[0], self._region.districts, most)
        reasons = reasons_for(self._mapper, self._model, day, cells)
        return with_pushes(product, reasons.groups, reasons.pushes, cells)

    def _old_forecast(self, day: date) -> str:
        """What the products must say if a coming day's weather is not from tonight's forecast."""
        run = self._weather[day].forecast_at if day in self._weather else None
        made = run.astimezone(self._clock.now.tzinfo).date() if run else None
        eve = self._clock.first_coming - timedelta(1)
        if made is None or made >= eve or day <= eve:
            return ""
        if (eve - made).days > self._settings.forecast_max_age:
            raise MissingInput(
                f"The forecast that the cube has for {day} is from {made}, and `nightly.forecast_max_age` allows "
                f"none from before {eve - timedelta(self._settings.forecast_max_age)}. Has tonight's arrived?"
            )
        return f"The weather is from an old forecast, of {made}: none of {eve} had arrived for this day."

    def _unsettled_fwi(self, day: date) -> str:
        if day not in self._fwi_offers or not self._fwi_offers[day].unsettled:
            return ""
        return "The FWI is likely too low: its codes started from spring values in the dry season, within 60 days."

    def _fwi(self, day: date) -> np.ndarray | None:
        cube = self._cube
        if "fwi" not in cube.profile.indices or not cube.stack.has("fwi", cube.index_day("fwi", day)):
            return None
        stored = cube.stack.read("fwi", cube.index_day("fwi", day))
        values = np.where(cube.mask(day), stored, np.nan).astype(np.float32)
        return None if np.isnan(values).all() else values

    def _record(
        self, day_map: DayMap, fwi: np.ndarray | None, doubts: list[str], inputs_hash: str, number: int
    ) -> Issue:
        clock = self._clock
        late = day_map.day < clock.first_coming
        unreached = 0 if fwi is None else np.count_nonzero(np.isnan(fwi) & day_map.mask)
        notes = [
            "A rehearsal, not a real issue: its time was set by hand." if clock.rehearsal else "",
            *doubts,
            day_map.attributes["notes"],
            f"{unreached:,} mapped cells have no FWI, and may have no weather either." if unreached else "",
            "Made after the day had begun, to make up for a missed night." if late else "",
        ]
        counts = np.bincount(self._calibration.danger_class(day_map.mean), minlength=len(CLASS_NAMES) + 1)[1:]
        return Issue(
            day=day_map.day,
            number=number,
            issued=clock.now,
            late=late,
            rehearsal=clock.rehearsal,
            model_hash=self._model.hash,
            inputs_hash=inputs_hash,
            notes=[note for note in notes if note],
            class_shares=(counts / counts.sum()).tolist(),
        )
