"""Which days a night issues, and from what."""

from collections.abc import Iterator
from datetime import date, timedelta

from fotia.base.progress import log
from fotia.datacube.cube import Cube
from fotia.datacube.inputs import MissingInput
from fotia.nightly.archive import Archive, Issue
from fotia.nightly.clock import Clock
from fotia.nightly.danger import Danger, FwiDanger
from fotia.nightly.issuer import Issuer
from fotia.nightly.region import Region
from fotia.nightly.settings import NightlySettings
from fotia.nightly.status import Failures


class Outlook:
    def __init__(
        self, cube: Cube, region: Region, archive: Archive, settings: NightlySettings, clock: Clock, failures: Failures
    ) -> None:
        self._cube = cube
        self._archive = archive
        self._settings = settings
        self._first = clock.first_coming
        self._failures = failures
        self._issuer = Issuer(cube, region, archive, settings, clock)
        self._fwi = FwiDanger(cube)
        self._model: Danger | None = None

    def issue(self, model: Danger | None, has_sources: bool) -> Iterator[tuple[Issue, bool]]:
        """The coming days, then those that were missed. Only the first must have weather."""
        self._require_weather(has_sources)
        self._model = model
        yield self._issue_day(self._first)
        for day in self._other_days():
            try:
                yield self._issue_day(day)
            except MissingInput as error:
                log.warning("No map for %s. %s", day, error)

    def _issue_day(self, day: date) -> tuple[Issue, bool]:
        # A forecast that is too old for the model is too old for the FWI.
        self._issuer.doubts(day)
        return self._by_model(day) or self._issuer.issue(day, self._fwi)

    def _by_model(self, day: date) -> tuple[Issue, bool] | None:
        if self._model is None:
            return None
        with self._failures.noted():
            try:
                return self._issuer.issue(day, self._model)
            except MissingInput as error:
                if day == self._first:
                    raise
                log.warning("The model cannot map %s. %s", day, error)
                return None
        # Each further day would fail in the same way.
        self._model = None
        return None

    def _require_weather(self, has_sources: bool) -> None:
        days = self._cube.days
        if not days or days[-1] >= self._first:
            return
        advice = "Has tonight's forecast arrived?"
        if not has_sources:
            advice = (
                "To take in new weather, make a cube with `fotia cube build`. "
                f"To try this one, run `fotia nightly --now {days[-1] - timedelta(1)}T19:00`."
            )
        raise MissingInput(f"No map for {self._first}: the weather ends on {days[-1]}. {advice}")

    def _other_days(self) -> list[date]:
        """The further coming days, then those that were missed since the first map ever."""
        issued = self._archive.issues
        further = [self._first + timedelta(ahead) for ahead in range(1, self._settings.days_ahead)]
        earlier = [self._first - timedelta(back) for back in range(self._settings.catch_up_days, 0, -1)]
        missed = [day for day in earlier if day > min(issued) and day not in issued]
        held = set(self._cube.days)
        return [day for day in [*further, *missed] if day in held]
