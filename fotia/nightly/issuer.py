"""Issuing one day's products, unless the same are already out."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np

from fotia.base.digest import digest
from fotia.base.files import atomic_write
from fotia.datacube.build.update import stored_offers
from fotia.datacube.build.weather import source as weather
from fotia.datacube.cube import Cube
from fotia.datacube.inputs import MissingInput
from fotia.datacube.readers.districts import Districts
from fotia.evaluation.calibration import CLASS_NAMES, Calibration
from fotia.forecast.mapper import DayMap, Mapper
from fotia.forecast.model import Model
from fotia.forecast.settings import EngineSettings
from fotia.nightly.archive import Archive, Issue
from fotia.nightly.districts import write_districts
from fotia.nightly.products import product_dataset, write_products
from fotia.nightly.settings import NightlySettings


@dataclass(frozen=True)
class Clock:
    # In the region's time.
    now: datetime
    first_coming: date
    rehearsal: bool

    @classmethod
    def of(cls, settings: NightlySettings, given: datetime | None) -> "Clock":
        """A given time without a zone is in the region's."""
        now = given or datetime.now().astimezone()
        now = now.replace(tzinfo=now.tzinfo or settings.timezone, microsecond=0).astimezone(settings.timezone)
        first_coming = now.date() if now.hour < settings.deadline_hour else now.date() + timedelta(1)
        return cls(now, first_coming, rehearsal=given is not None)


class Issuer:
    def __init__(
        self,
        cube: Cube,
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
        self._districts = Districts.read(settings.districts, cube.grid) if settings.districts else None
        districts = (self._districts.names, self._districts.cells) if self._districts else ()
        self._setup = digest(calibration, settings.title, *districts)

    def issue(self, day: date) -> tuple[Issue, bool]:
        """The day's latest issue, and whether it was written now."""
        fwi = self._fwi(day)
        latest = self._archive.latest(day)
        old_forecast = self._old_forecast(day)
        inputs_hash = digest(self._mapper.inputs_hash(self._model, day), fwi, self._setup, old_forecast)
        if latest and latest.inputs_hash == inputs_hash:
            return latest, False
        day_map = self._mapper.map(self._model, day)
        issue = self._record(day_map, fwi, old_forecast, inputs_hash, latest.number + 1 if latest else 1)
        product = product_dataset(day_map, self._calibration, fwi, issue)
        with atomic_write(self._archive.folder / issue.folder) as folder:
            write_products(folder, product, self._cube, issue, self._settings.title)
            if self._districts:
                write_districts(folder, product, self._districts)
            issue.save(folder)
        self._archive.add(issue)
        return issue, True

    def _old_forecast(self, day: date) -> str:
        """What the products must say if a coming day's weather is not from tonight's forecast."""
        made = self._weather[day].forecast_on if day in self._weather else None
        eve = self._clock.first_coming - timedelta(1)
        if made is None or made >= eve or day <= eve:
            return ""
        if (eve - made).days > self._settings.forecast_max_age:
            raise MissingInput(
                f"The forecast that the cube has for {day} is from {made}, and `nightly.forecast_max_age` allows "
                f"none from before {eve - timedelta(self._settings.forecast_max_age)}. Has tonight's arrived?"
            )
        return f"The weather is from an old forecast, of {made}: none of {eve} had arrived for this day."

    def _fwi(self, day: date) -> np.ndarray | None:
        cube = self._cube
        if "fwi" not in cube.profile.indices or not cube.stack.has("fwi", day):
            return None
        values = np.where(cube.mask(day), cube.stack.read("fwi", day), np.nan).astype(np.float32)
        return None if np.isnan(values).all() else values

    def _record(
        self, day_map: DayMap, fwi: np.ndarray | None, old_forecast: str, inputs_hash: str, number: int
    ) -> Issue:
        clock = self._clock
        late = day_map.day < clock.first_coming
        unreached = 0 if fwi is None else np.count_nonzero(np.isnan(fwi) & day_map.mask)
        notes = [
            "A rehearsal, not a real issue: its time was set by hand." if clock.rehearsal else "",
            old_forecast,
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
