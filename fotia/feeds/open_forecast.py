"""ECMWF's open forecast: the newest whole run, and the first hours of those that bridge the days to the reanalysis."""

import io
import re
import shutil
from contextlib import redirect_stderr, redirect_stdout
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path

import requests
from ecmwf.opendata import Client

from fotia.base.errors import FotiaError
from fotia.base.progress import log, progress
from fotia.feeds.grib_check import fields_by_time
from fotia.feeds.job import Job
from fotia.feeds.settings import OpenForecast
from fotia.feeds.spans import Span
from fotia.feeds.transfer import BrokenTransfer, is_absent

NAME = "forecast"

_PARAMETERS = ["2t", "2d", "10u", "10v", "tp"]
_RUN_FORMAT = "%Y-%m-%dT%H"
_RUN_FOLDER = re.compile(r"\d{4}-\d\d-\d\dT\d\d")
_STEP_FILES = "[0-9][0-9][0-9].grib2"
# Only the runs of 00 and 12 UTC reach past six days.
_BETWEEN_RUNS = timedelta(hours=12)
_RUNS_TRIED = 6
# From one day's run of 00 UTC to the next day's of 12.
_BRIDGE_HOURS = 36
# ERA5-Land comes five or six days late.
_USUAL_BRIDGE = timedelta(8)
_LONGEST_BRIDGE = timedelta(30)


def fetch_forecast(job: Job, feed: OpenForecast, reanalysis_end: date | None) -> str:
    """`reanalysis_end` is the last day that needs no forecast. Returns what is missing, in words."""
    newest = _fetch_newest(job, feed)
    first = reanalysis_end or newest.date() - _USUAL_BRIDGE
    bridged = {start.date() for start in held_runs(job)}
    lost = []
    for day in Span(max(first, newest.date() - _LONGEST_BRIDGE), newest.date() - timedelta(1)).days:
        starts = (datetime.combine(day, time(hour), UTC) for hour in (0, 12))
        steps = steps_of(feed.model, _BRIDGE_HOURS)
        if day not in bridged and not any(_fetch_run(job, feed, start, steps) for start in starts):
            lost.append(str(day))
    _prune(job, reanalysis_end)
    return f"no mirror has the run of {', '.join(lost)}" if lost else ""


def held_runs(job: Job) -> dict[datetime, Path]:
    folders = (path for path in job.folder(NAME).glob("*") if _RUN_FOLDER.fullmatch(path.name))
    return {datetime.strptime(path.name, _RUN_FORMAT).replace(tzinfo=UTC): path for path in folders}


def steps_of(model: str, hours: int) -> list[int]:
    steps = range(0, hours + 1, 3)
    return [step for step in steps if step % 6 == 0 or (model == "ifs" and step < 144)]


def hours_for(days: int) -> int:
    """Today, the coming days, and one more for a region whose day ends after the UTC day."""
    return 24 * (days + 2)


def _fetch_newest(job: Job, feed: OpenForecast) -> datetime:
    held = held_runs(job)
    start = job.now.replace(hour=job.now.hour // 12 * 12, minute=0, second=0, microsecond=0)
    for _ in range(_RUNS_TRIED):
        if start in held or _fetch_run(job, feed, start, steps_of(feed.model, hours_for(feed.days))):
            return start
        start -= _BETWEEN_RUNS
    raise FotiaError(f"No mirror has a whole run since {start + _BETWEEN_RUNS:%Y-%m-%d %H} UTC.")


def _fetch_run(job: Job, feed: OpenForecast, start: datetime, steps: list[int]) -> bool:
    """False if it is not published. The folder appears when all its steps are there."""
    name = start.strftime(_RUN_FORMAT)
    draft = job.partial(NAME) / f"{feed.model}-{name}"
    failure = None
    unpublished = False
    for mirror in feed.mirrors:
        # Cloud mirrors take one range a request.
        client = Client(
            mirror, feed.model, maximum_retries=1, source_accept_ranges=True, source_accept_multiple_ranges=False
        )
        client.session = job.session
        try:
            # The last step comes out last, so a run that is still being made costs one request.
            for step in progress(steps[::-1], f"{NAME} {name}"):
                job.session.patiently(partial(_fetch_step, job, client, start, step, draft))
        except (OSError, BrokenTransfer) as error:
            if isinstance(error, requests.HTTPError) and is_absent(error):
                unpublished = True
            else:
                failure = error
            continue
        job.folder(NAME).mkdir(parents=True, exist_ok=True)
        draft.rename(job.folder(NAME) / name)
        log.info("%s: the run of %s UTC, to %d h", NAME, f"{start:%Y-%m-%d %H}", steps[-1])
        return True
    if failure and not unpublished:
        raise FotiaError(f"Cannot fetch the run of {start:%Y-%m-%d %H} UTC: {failure}") from failure
    return False


def _fetch_step(job: Job, client: Client, start: datetime, step: int, folder: Path) -> None:
    path = folder / f"{step:03}.grib2"
    if path.exists():
        return
    parameters = [*_PARAMETERS, "sp"] if job.settings.pressure else _PARAMETERS
    request = {"date": f"{start:%Y%m%d}", "time": start.hour, "type": "fc", "step": step, "param": parameters}
    part = folder / "arriving"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        # The client prints its licence terms, which the manual gives, and a bar of its own even into a log.
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            client.retrieve(request, str(part))
    # A short file fails an assertion, and a cut index the JSON parser.
    except (AssertionError, ValueError) as error:
        raise BrokenTransfer(f"step {step} is not whole: {error}") from error
    # No rain has fallen at the start, and a model may leave that field out.
    needed = len(parameters) if step else len(parameters) - 1
    if fields_by_time(part)[start.replace(tzinfo=None) + timedelta(hours=step)] < needed:
        raise BrokenTransfer(f"step {step} lacks one of {', '.join(parameters)}")
    part.replace(path)


def _prune(job: Job, reanalysis_end: date | None) -> None:
    """An older run keeps only the hours that no later one has, until the reanalysis has those too."""
    runs = held_runs(job)
    newest = max(runs)
    for start, following in pairwise(sorted(runs)):
        folder = runs[start]
        kept = max(timedelta(hours=_BRIDGE_HOURS), following - start)
        # Without a reanalysis, runs would pile up for ever. By then the cube has their days.
        needless_before = reanalysis_end or newest.date() - _LONGEST_BRIDGE
        is_replaced = (start + kept).date() + timedelta(1) < needless_before
        for path in folder.glob(_STEP_FILES):
            if is_replaced or timedelta(hours=int(path.stem)) > kept:
                path.unlink()
        if not any(folder.iterdir()):
            folder.rmdir()
    for draft in job.partial(NAME).glob("*"):
        if draft.name[-13:] <= newest.strftime(_RUN_FORMAT):
            shutil.rmtree(draft)
