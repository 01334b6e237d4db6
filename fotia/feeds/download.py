"""Brings a project's downloads up to date. One feed's failure does not stop the others."""

import json
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Unpack

import numpy as np
import pandas as pd

from fotia.base.errors import FotiaError, explaining
from fotia.base.files import exclusive, write_json
from fotia.base.options import lists_options, with_options
from fotia.base.ownership import require_own
from fotia.base.progress import log
from fotia.datacube.build.settings import BuildSettings
from fotia.datacube.build.target_grid import target_grid
from fotia.datacube.day_clock import DayClock
from fotia.datacube.grid import cell_metres
from fotia.feeds.area import Area
from fotia.feeds.settings import FetchOptions, FetchSettings
from fotia.feeds.spans import reanalysis_days

if TYPE_CHECKING:
    from fotia.feeds.job import Job

NEEDS_EXTRA = 'This needs fotia\'s `fetch` extra: run `pip install ".[fetch]"` in its folder'

# Files of one feed must all be of one area, so it is fixed by the first download.
_AREA_FILE = ".area.json"


class Outcome(NamedTuple):
    feed: str
    new_files: int
    # What is still to come or cannot be had, if the feed did not fail.
    remark: str = ""
    problem: str = ""


@lists_options(FetchSettings)
def fetch(build: BuildSettings, settings: FetchSettings, **options: Unpack[FetchOptions]) -> pd.DataFrame:
    """Download what the project lacks for the grid of its `build` section. `settings` is its `fetch` section.

    Returns `feed`, `new_files` and `remark`. A feed that fails raises an error once the others are done.

    Example:
        project = fotia.load_project()
        print(fotia.fetch(project.build, project.fetch, minutes=120))
    """
    (settings,) = with_options(options, settings)
    outcomes = fetch_feeds(build, settings, datetime.now(UTC))
    if problems := problems_of(outcomes):
        raise FotiaError("\n".join(problems))
    return pd.DataFrame(outcomes).drop(columns="problem")


def problems_of(outcomes: list[Outcome]) -> list[str]:
    return [f"Cannot fetch {outcome.feed}. {outcome.problem}" for outcome in outcomes if outcome.problem]


def fetch_feeds(build: BuildSettings, settings: FetchSettings, now: datetime) -> list[Outcome]:
    if build.grid is None:
        raise FotiaError("There is no `build.grid` to download for. `fotia init` writes a project.")
    with explaining(NEEDS_EXTRA, ModuleNotFoundError):
        from fotia.feeds.job import Job
        from fotia.feeds.transfer import Session
    grid = target_grid(build.grid)
    with exclusive(settings.folder), Session(settings.tries) as session:
        area = _area_of(settings.folder, Area.around(grid))
        clock = DayClock.at_longitude(area.middle) if build.utc_offset is None else DayClock(build.utc_offset)
        job = Job(settings, area, float(np.min(cell_metres(grid)[0])), session, now.astimezone(UTC), clock)
        with explaining(NEEDS_EXTRA, ModuleNotFoundError):
            feeds = list(_feeds(job))
        if not feeds:
            raise FotiaError("The project's `fetch` section names no feed. `fotia init` writes one.")
        return [_outcome(name, work, job.folder(name)) for name, work in feeds]


def _feeds(job: "Job") -> Iterator[tuple[str, Callable[[], str]]]:
    """The forecast comes last: it is then at its newest, and bridges only what the reanalysis lacks."""
    from fotia.feeds import era5_land, firms, open_forecast, static_layers

    settings = job.settings
    if settings.worldcover:
        yield static_layers.WORLDCOVER, partial(static_layers.fetch_worldcover, job, settings.worldcover)
    if settings.elevation:
        yield static_layers.ELEVATION, partial(static_layers.fetch_elevation, job, settings.elevation)
    if settings.worldpop:
        yield static_layers.WORLDPOP, partial(static_layers.fetch_worldpop, job, settings.worldpop)
    if settings.firms:
        yield firms.NAME, partial(firms.fetch_firms, job, settings.firms)
    if settings.era5_land:
        yield era5_land.NAME, partial(era5_land.fetch_era5_land, job, settings.era5_land)
    if forecast := settings.forecast:

        def fetch_forecast() -> str:
            return open_forecast.fetch_forecast(job, forecast, max(reanalysis_days(settings.folder), default=None))

        yield open_forecast.NAME, fetch_forecast


def _outcome(name: str, work: Callable[[], str], folder: Path) -> Outcome:
    before = _files_in(folder)
    remark = ""
    problem = ""
    try:
        remark = work()
    except (FotiaError, OSError) as error:
        problem = " ".join(str(error).split())
    # A provider's client may meet an odd answer with any error, and the forecast must still be fetched.
    except Exception as error:
        log.exception("A fault in fotia or in a provider's client")
        problem = f"{type(error).__name__}: {error}"
    return Outcome(name, len(_files_in(folder) - before), remark, problem)


def _files_in(folder: Path) -> set[Path]:
    return {path for path in folder.rglob("[!.]*") if path.is_file()}


def _area_of(folder: Path, needed: Area) -> Area:
    record = folder / _AREA_FILE
    if not record.exists():
        write_json(record, needed)
    with explaining(f"{record} is damaged", ValueError, TypeError):
        area = Area(*json.loads(record.read_bytes()))
    require_own(folder, lambda _: None if area.holds(needed) else "holds downloads that do not cover this grid")
    return area
