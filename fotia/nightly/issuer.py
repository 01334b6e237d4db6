"""Issuing one day's products, unless the same are already out."""

import math
from datetime import date, timedelta

import numpy as np
import xarray as xr

from fotia.base.digest import digest
from fotia.base.files import atomic_write
from fotia.datacube.build.provenance import stored_offers
from fotia.datacube.build.weather import source as weather
from fotia.datacube.cube import Cube
from fotia.datacube.inputs import MissingInput
from fotia.datacube.unsettled_fwi import DAYS_TO_SETTLE
from fotia.evaluation.calibration import CLASS_NAMES
from fotia.nightly.archive import Archive, Issue
from fotia.nightly.clock import Clock
from fotia.nightly.conditions import Conditions, fwi_on
from fotia.nightly.danger import Danger
from fotia.nightly.districts import write_districts
from fotia.nightly.products import stamped, with_change, write_products
from fotia.nightly.region import Region
from fotia.nightly.settings import NightlySettings

# Long runs start every 12 hours and take up to nine to come out. In Sydney, the evening's newest is of yesterday.
_NEWEST_RUN_AGE = timedelta(hours=21)
_UNSETTLED = (
    f"The FWI is likely too low: its codes started from spring values in the dry season, within {DAYS_TO_SETTLE} days."
)


class Issuer:
    def __init__(self, cube: Cube, region: Region, archive: Archive, settings: NightlySettings, clock: Clock) -> None:
        self._cube = cube
        self._region = region
        self._archive = archive
        self._settings = settings
        self._clock = clock
        self._weather = stored_offers(cube.stack, weather.NAME)
        self._conditions = Conditions(cube)
        districts = (region.districts.names, region.districts.cells) if region.districts else ()
        self._setup = digest(settings.title, *districts)

    def issue(self, day: date, danger: Danger) -> tuple[Issue, bool]:
        """The day's latest issue, and whether it was written now."""
        latest = self._archive.latest(day)
        doubts = self.doubts(day)
        inputs_hash = digest(danger.version(day), fwi_on(self._cube, day), self._setup, doubts)
        if latest and latest.inputs_hash == inputs_hash:
            return latest, False
        lead_days = self._clock.lead_days(day)
        # A model that fails in a second run of one night does not undo the first.
        if latest and (latest.kind, danger.kind) == ("model", "fwi") and latest.lead_days == lead_days:
            return latest, False
        product = danger.dataset(day, is_outlook=lead_days != 1).assign(self._conditions.variables(day))
        product = with_change(product, self._archive.classes(day - timedelta(1), self._cube.grid, danger.kind))
        classes = product["danger_class"].values
        counts = np.bincount(classes.ravel(), minlength=len(CLASS_NAMES) + 1)[1:]
        issue = Issue(
            day=day,
            number=latest.number + 1 if latest else 1,
            kind=danger.kind,
            issued=self._clock.now,
            lead_days=lead_days,
            late=day < self._clock.first_coming,
            rehearsal=self._clock.rehearsal,
            model_hash=product.attrs["model_hash"],
            inputs_hash=inputs_hash,
            notes=self._notes(day, product, doubts),
            class_shares=(counts / counts.sum()).tolist(),
        )
        self._write(stamped(product, issue), issue)
        return issue, True

    def doubts(self, day: date) -> list[str]:
        """What the products must say of the day's weather. Raises MissingInput if its forecast is too old to use."""
        unsettled = [_UNSETTLED] if day in self._conditions.unsettled_days else []
        run = self._weather[day].forecast_at if day in self._weather else None
        eve = self._clock.first_coming - timedelta(1)
        if run is None or day <= eve:
            return unsettled
        made = run.astimezone(self._clock.now.tzinfo).date()
        days_overdue = math.ceil((self._clock.now - run - _NEWEST_RUN_AGE) / timedelta(1))
        age = min((eve - made).days, days_overdue)
        if age <= 0:
            return unsettled
        if age > self._settings.forecast_max_age:
            raise MissingInput(
                f"The forecast that the cube has for {day} is from {made}, and `nightly.forecast_max_age` allows "
                f"none from before {eve - timedelta(self._settings.forecast_max_age)}. Has tonight's arrived?"
            )
        return [f"The weather is from an old forecast, of {made}: none of {eve} had arrived for this day.", *unsettled]

    def _notes(self, day: date, product: xr.Dataset, doubts: list[str]) -> list[str]:
        clock = self._clock
        unreached = np.count_nonzero(np.isnan(product["fwi"].values) & self._cube.mask(day)) if "fwi" in product else 0
        notes = [
            "A rehearsal, not a real issue: its time was set by hand." if clock.rehearsal else "",
            *doubts,
            product.attrs["notes"],
            f"{unreached:,} mapped cells have no FWI, and may have no weather either." if unreached else "",
            "Made after the day had begun, to make up for a missed night." if day < clock.first_coming else "",
        ]
        return [note for note in notes if note]

    def _write(self, product: xr.Dataset, issue: Issue) -> None:
        with atomic_write(self._archive.folder / issue.folder) as folder:
            write_products(folder, product, self._cube, self._region, issue, self._settings.title)
            if self._region.districts:
                write_districts(folder, product, self._region.districts)
            issue.save(folder)
        self._archive.add(issue)
