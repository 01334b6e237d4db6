"""One night's run: take in the new files, issue what is due, score what is known, renew the page."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any, Unpack
from zoneinfo import ZoneInfo

import pandas as pd

from fotia.base.errors import FotiaError, explaining
from fotia.base.files import exclusive
from fotia.base.options import lists_options, with_options
from fotia.base.progress import log
from fotia.datacube.build.cubes import append_cube
from fotia.datacube.build.settings import BuildSettings
from fotia.datacube.build.weather.settings import FwiSettings
from fotia.datacube.cube import Cube
from fotia.datacube.inputs import MissingInput
from fotia.datacube.profile import ProfileLike
from fotia.evaluation.calibration import load_calibration
from fotia.forecast.mapping import open_for
from fotia.forecast.model import Model, load_model
from fotia.forecast.settings import EngineOptions, EngineSettings
from fotia.nightly.archive import Archive, Issue
from fotia.nightly.clock import Clock
from fotia.nightly.issuer import Issuer
from fotia.nightly.page.index import write_page
from fotia.nightly.region import Region
from fotia.nightly.scores import update_scores
from fotia.nightly.settings import NightlySettings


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


@lists_options(NightlySettings, EngineSettings)
def run_nightly(
    cube: str | Path,
    model: Model | str | Path,
    settings: NightlySettings | None = None,
    *,
    sources: BuildSettings | None = None,
    fwi: FwiSettings | None = None,
    profile: ProfileLike | None = None,
    now: datetime | str | None = None,
    **options: Unpack[NightlyOptions],
) -> pd.DataFrame:
    """Take in the new files, and issue the maps, tables and page for the coming days.

    `settings`, `sources` and `fwi` are a project's `nightly`, `build` and `fwi` sections. Without `sources` the cube is
    taken as it is. `now` rehearses a night, into `<out>-rehearsal`. Returns `date`, `folder`, `written`, `late` and
    `notes` for each day that is coming or was made up for.

    Example:
        project = fotia.load_project()
        fotia.run_nightly(project.cube, project.model, project.nightly, sources=project.build, fwi=project.fwi)
    """
    settings, engine = with_options(options, settings or NightlySettings(), EngineSettings())
    model = load_model(model)
    calibration = load_calibration(model.path, model.hash)
    if calibration is None:
        raise FotiaError(f"{model.path} has no danger classes yet. Run `fotia calibrate` once.")
    with explaining(f"{now!r} is not a time such as 2021-08-02T18:00", ValueError):
        now = None if now is None else datetime.fromisoformat(str(now))
    out = settings.out or Path("products")
    clock = Clock.of(settings, now)
    if clock.rehearsal:
        out = out.parent / f"{out.name}-rehearsal"
    with exclusive(out), exclusive(Path(cube)):
        archive = Archive(out, clock.rehearsal)
        if sources:
            log.info("%s", append_cube(sources, cube, fwi, only="inputs"))
        opened = open_for(model, cube, profile)
        with ExitStack() as finish:
            finish.enter_context(closing(opened.stack))
            _require_weather(opened, clock.first_coming, sources is not None)
            region = Region.of(settings, opened.grid)
            issuer = Issuer(opened, region, model, calibration, archive, settings, engine, clock)
            issues = [issuer.issue(clock.first_coming)]
            # With that map made, it is published whatever else fails: a later day, or the fire data.
            finish.callback(_publish, archive, lambda: open_for(model, cube, profile), region, clock, settings)
            issues += _issue_others(issuer, _other_days(archive, set(opened.days), clock.first_coming, settings))
            if sources and (sources.fires or sources.classes):
                log.info("%s", append_cube(sources, cube, fwi, only="outcomes"))
    rows = [(issue.day, out / issue.folder, written, issue.late, " ".join(issue.notes)) for issue, written in issues]
    table = pd.DataFrame(rows, columns=["date", "folder", "written", "late", "notes"])
    return table.sort_values("date", ignore_index=True)


def _require_weather(cube: Cube, day: date, has_sources: bool) -> None:
    if cube.days and (last := cube.days[-1]) < day:
        advice = (
            "Has tonight's forecast arrived?"
            if has_sources
            else "To take in new weather, make a cube with `fotia cube build`. "
            f"To try this one, run `fotia nightly --now {last - timedelta(1)}T19:00`."
        )
        raise MissingInput(f"No map for {day}: the weather ends on {last}. {advice}")


def _other_days(archive: Archive, held: set[date], first: date, settings: NightlySettings) -> list[date]:
    """The further coming days, then those that were missed since the first map ever."""
    further = [first + timedelta(ahead) for ahead in range(1, settings.days_ahead)]
    earlier = [first - timedelta(back) for back in range(settings.catch_up_days, 0, -1)]
    began = min(archive.issues)
    missed = [day for day in earlier if day > began and day not in archive.issues]
    return [day for day in [*further, *missed] if day in held]


def _issue_others(issuer: Issuer, days: list[date]) -> Iterator[tuple[Issue, bool]]:
    for day in days:
        try:
            yield issuer.issue(day)
        except MissingInput as error:
            log.warning("No map for %s. %s", day, error)


def _publish(
    archive: Archive, reopen: Callable[[], Cube], region: Region, clock: Clock, settings: NightlySettings
) -> None:
    archive.refresh_maps()
    cube = reopen()
    with closing(cube.stack):
        scores = update_scores(archive, cube, clock.now.date())
        write_page(archive, cube, region, scores, clock, settings)
