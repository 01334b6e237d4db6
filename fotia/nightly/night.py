"""One night's run: fetch, take in the new files, issue what is due, score what is known, renew the page."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Any, Unpack
from zoneinfo import ZoneInfo

import pandas as pd

from fotia.base.derived_files import write_if_changed
from fotia.base.errors import FotiaError, explaining
from fotia.base.files import exclusive, write_json
from fotia.base.options import lists_options, with_options
from fotia.base.progress import log
from fotia.datacube.build.settings import BuildSettings
from fotia.datacube.build.weather.settings import FwiSettings
from fotia.datacube.cube import Cube, open_cube
from fotia.datacube.profile import ProfileLike
from fotia.datacube.stack import Stack
from fotia.evaluation.calibration import CALIBRATION_FILE
from fotia.evaluation.settings import CalibrateSettings
from fotia.feeds.download import fetch_feeds, problems_of
from fotia.feeds.settings import FetchSettings
from fotia.forecast.mapping import open_for
from fotia.forecast.model import Model, load_model
from fotia.forecast.settings import EngineOptions, EngineSettings, TrainSettings
from fotia.nightly.archive import STATUS_FILE, Archive, DamagedRecord, Issue
from fotia.nightly.clock import Clock
from fotia.nightly.danger import ModelDanger
from fotia.nightly.intake import has_all_history, take_in, take_in_history
from fotia.nightly.outlook import Outlook
from fotia.nightly.page.index import write_page
from fotia.nightly.page.status import show_status
from fotia.nightly.region import Region
from fotia.nightly.scores import Scores, update_scores
from fotia.nightly.settings import NightlySettings
from fotia.nightly.status import Failures, newest_days, status_of


class NightlyOptions(EngineOptions, total=False):
    out: str | Path
    title: str
    districts: Mapping[str, str | Path]
    places: str | Path | Mapping[str, Any]
    language: str | Path | Sequence[str | Path]
    days_ahead: int
    deadline_hour: int
    due_hour: int
    timezone: str | ZoneInfo
    forecast_max_age: int
    catch_up_days: int
    fetch: bool
    learn: bool


@lists_options(NightlySettings, EngineSettings)
def run_nightly(
    cube: str | Path,
    model: Model | str | Path | None = None,
    settings: NightlySettings | None = None,
    *,
    sources: BuildSettings | None = None,
    fwi: FwiSettings | None = None,
    feeds: FetchSettings | None = None,
    train: TrainSettings | None = None,
    calibrate: CalibrateSettings | None = None,
    profile: ProfileLike | None = None,
    now: datetime | str | None = None,
    **options: Unpack[NightlyOptions],
) -> pd.DataFrame:
    """Take in the new files, and issue the maps, tables and page for the coming days.

    `settings`, `sources`, `fwi`, `feeds`, `train` and `calibrate` are a project's `nightly`, `build`, `fwi`, `fetch`,
    `train` and `calibrate` sections. Without `sources` the cube is taken as it is. Without a model that runs, the
    classes are the FWI's. `now` rehearses a night, into `<out>-rehearsal`.

    Returns `date`, `folder`, `kind`, `written`, `late` and `notes` for each day that is coming or was made up for. If
    anything failed, an error with every cause is raised once all that could be issued is out.

    Example:
        project = fotia.load_project()
        fotia.run_nightly(project.cube, project.model, project.nightly, sources=project.build, fwi=project.fwi)
    """
    settings, engine = with_options(options, settings or NightlySettings(), EngineSettings())
    with explaining(f"{now!r} is not a time such as 2021-08-02T18:00", ValueError):
        now = None if now is None else datetime.fromisoformat(str(now))
    clock = Clock.of(settings, now)
    out = settings.out or Path("products")
    if clock.rehearsal:
        out = out.parent / f"{out.name}-rehearsal"
    with exclusive(out):
        night = _Night(Path(cube), model, profile, _archive_in(out, settings, clock), settings, engine, clock)
        night.update_cube(sources, fwi, feeds)
        night.issue_and_publish(has_sources=sources is not None)
        night.report(sources)
        # Training takes long, so tonight's products are out before it starts.
        if night.should_learn(feeds):
            night.learn(train, calibrate)
            night.issue_and_publish(has_sources=sources is not None)
            night.report(sources)
    return night.outcome()


def _archive_in(out: Path, settings: NightlySettings, clock: Clock) -> Archive:
    try:
        return Archive(out, clock.rehearsal)
    except DamagedRecord as error:
        _publish_status(out, status_of([str(error)], False, {}, clock), settings)
        raise


def _publish_status(out: Path, status: dict[str, Any], settings: NightlySettings) -> None:
    with write_if_changed(out / STATUS_FILE) as scratch:
        write_json(scratch, status)
    show_status(out, status, settings)


@dataclass
class _Night:
    cube: Path
    model: Model | str | Path | None
    profile: ProfileLike | None
    archive: Archive
    settings: NightlySettings
    engine: EngineSettings
    clock: Clock
    failures: Failures = field(default_factory=Failures)
    # Each day's issue, and whether this run wrote it.
    issues: dict[date, tuple[Issue, bool]] = field(default_factory=dict)

    def update_cube(self, sources: BuildSettings | None, fwi: FwiSettings | None, feeds: FetchSettings | None) -> None:
        if sources is None:
            return
        if self.settings.fetch and not self.clock.rehearsal:
            with self.failures.noted():
                for problem in problems_of(fetch_feeds(sources, feeds or FetchSettings(), self.clock.now)):
                    self.failures.add(problem)
        if feeds:
            with self.failures.noted(), exclusive(self.cube):
                take_in_history(self.cube, sources, fwi, feeds, self.clock.now.date(), self.failures)
        take_in(self.cube, sources, fwi, self.failures)

    def issue_and_publish(self, has_sources: bool) -> None:
        if has_sources and not self.cube.exists():
            # Why it could not be built is noted.
            return
        with self.failures.noted(), exclusive(self.cube):
            model = self._load_model()
            cube = open_for(model, self.cube, self.profile) if model else open_cube(self.cube, self.profile)
            with closing(cube.stack):
                region = self._region(cube)
                danger = None
                with self.failures.noted():
                    danger = ModelDanger(cube, model, self.engine, region.districts) if model else None
                outlook = Outlook(cube, region, self.archive, self.settings, self.clock, self.failures)
                with self.failures.noted():
                    for issue, written in outlook.issue(danger, has_sources):
                        self.issues[issue.day] = issue, written
                self._publish(cube, region)

    def should_learn(self, feeds: FetchSettings | None) -> bool:
        if not self.settings.learn or self.clock.rehearsal or self.failures.causes:
            return False
        if self._awaits_calibration():
            return True
        has_history = feeds is None or has_all_history(self.cube, feeds, self.clock.now.date())
        return has_history and isinstance(self.model, str | Path) and not Path(self.model).exists()

    def learn(self, train: TrainSettings | None, calibrate: CalibrateSettings | None) -> None:
        from fotia.forecast import training
        from fotia.workflows import calibrate as calibration

        assert isinstance(self.model, str | Path)
        with self.failures.noted(), exclusive(self.cube):
            if not Path(self.model).exists():
                log.info("The history has arrived, so the model is trained")
                training.train(self.cube, self.model, train, profile=self.profile)
            calibration.calibrate(self.cube, self.model, calibrate, profile=self.profile, **self.engine.as_options())

    def report(self, sources: BuildSettings | None) -> None:
        newest: dict[str, date | None] = {}
        if self.cube.exists():
            names = [*sources.daily, *sources.fires, *sources.classes] if sources else []
            with self.failures.noted(), closing(Stack(self.cube)) as stack:
                newest = newest_days(stack, names, self.clock)
        has_product = self.clock.first_coming in self.issues
        status = status_of(self.failures.causes, has_product, newest, self.clock)
        with self.failures.noted():
            _publish_status(self.archive.folder, status, self.settings)

    def outcome(self) -> pd.DataFrame:
        rows = [
            (day, self.archive.folder / issue.folder, issue.kind, written, issue.late, " ".join(issue.notes))
            for day, (issue, written) in sorted(self.issues.items())
        ]
        if not self.failures.causes:
            return pd.DataFrame(rows, columns=["date", "folder", "kind", "written", "late", "notes"])
        lines = list(self.failures.causes)
        if self.clock.first_coming in self.issues:
            issue, _ = self.issues[self.clock.first_coming]
            basis = ", from the FWI alone" if issue.kind == "fwi" else ""
            lines.append(f"{self.archive.folder / issue.folder} is out all the same{basis}.")
        raise FotiaError("\n".join(lines))

    def _load_model(self) -> Model | None:
        """None is a failure only if there should be one: its folder is there, or it has issued before."""
        if self.model is None or self._awaits_calibration():
            return None
        has_issued = any(issue.kind == "model" for issues in self.archive.issues.values() for issue in issues)
        if not (isinstance(self.model, Model) or Path(self.model).exists() or has_issued and not self.settings.learn):
            log.info("There is no model in %s yet, so the classes are the FWI's", self.model)
            return None
        with self.failures.noted():
            return load_model(self.model)
        return None

    def _awaits_calibration(self) -> bool:
        """A run that learned may have been stopped between its two steps."""
        if not (self.settings.learn and isinstance(self.model, str | Path)):
            return False
        return Path(self.model).exists() and not Path(self.model, CALIBRATION_FILE).exists()

    def _region(self, cube: Cube) -> Region:
        with self.failures.noted():
            return Region.of(self.settings, cube.grid)
        return Region(districts=None, places=None)

    def _publish(self, cube: Cube, region: Region) -> None:
        """A night without a product leaves the page as it was, and so overdue."""
        if self.clock.first_coming not in self.issues:
            return
        self.archive.refresh_maps()
        scores = Scores.of({}, {})
        with self.failures.noted():
            scores = update_scores(self.archive, cube, self.clock.now.date())
        write_page(self.archive, cube, region, scores.days, self.clock, self.settings, scores.leads)
