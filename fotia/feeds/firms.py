"""Fire detections from NASA's FIRMS: its archive as far as that goes, and its near-real-time rows after it."""

import csv
import os
from datetime import date, timedelta
from functools import partial

from fotia.base.derived_files import write_if_changed
from fotia.base.errors import FotiaError
from fotia.base.progress import progress
from fotia.feeds.job import Job
from fotia.feeds.settings import Firms
from fotia.feeds.spans import Span, by_month, days_of, files_in
from fotia.feeds.transfer import BrokenTransfer, OverLimit, hiding

NAME = "firms"
KEY_VARIABLE = "FIRMS_MAP_KEY"

_DAYS_A_REQUEST = 5
# Rows appear about three hours after the overpass.
_LATENCY = timedelta(hours=6)
# Some come later, so every run asks for a month again until this long after its end. That also keeps it in one file.
_SETTLING = timedelta(2)
_RECENT = "-recent"
# A key may make 5,000 transactions in this time.
_LIMIT_SECONDS = 600


def fetch_firms(job: Job, feed: Firms) -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not key:
        raise FotiaError(
            f"There is no key for FIRMS. Get one at https://firms.modaps.eosdis.nasa.gov/api/map_key/, "
            f"and set {KEY_VARIABLE} to it."
        )
    with hiding(key):
        offered = _availability(job, f"{feed.url}/api/data_availability/csv/{key}/all")
        sources = [source for source in (f"{feed.satellite}_SP", f"{feed.satellite}_NRT") if source in offered]
        if not sources:
            raise FotiaError(f"FIRMS no longer offers {feed.satellite}. It has {', '.join(offered)}.")
        wanted = set(Span(job.first_day, _last_day(job)).days)
        recent = {day for day in wanted if day >= (job.now.date() - _SETTLING).replace(day=1)}
        for source in sources:
            folder = job.folder(NAME)
            unsettled = set(folder.glob(f"{source}_*{_RECENT}.csv"))
            files = files_in(folder, f"{source}_*.csv")
            held = days_of(span for path, span in files.items() if path not in unsettled)
            days = wanted.intersection(_span_of(offered[source]).days)
            paths = {span: folder / f"{source}_{span}.csv" for span in by_month(days - held - recent)[::-1]}
            paths |= {span: folder / f"{source}_{span}{_RECENT}.csv" for span in by_month((days - held) & recent)}
            for span, path in progress(paths.items(), source):
                rows = _detections(job, f"{feed.url}/api/area/csv/{key}/{source}", span)
                with write_if_changed(path) as scratch:
                    scratch.write_text("\n".join(rows) + "\n", encoding="utf-8")
            for path in unsettled - set(paths.values()):
                path.unlink()
            wanted -= days | held
    return ""


def _last_day(job: Job) -> date:
    """The UTC day in which the region's last whole day ended. West of Greenwich that may be today."""
    unfinished = job.clock.day_of(job.now - _LATENCY)
    return (job.clock.start_of(unfinished) - timedelta(minutes=1)).date()


def _availability(job: Job, url: str) -> dict[str, dict[str, str]]:
    lines = job.session.patiently(partial(_table, job, url, "data_id"))
    return {row["data_id"]: row for row in csv.DictReader(lines)}


def _span_of(offer: dict[str, str]) -> Span:
    return Span(date.fromisoformat(offer["min_date"]), date.fromisoformat(offer["max_date"]))


def _detections(job: Job, url: str, span: Span) -> list[str]:
    """The header, then the rows."""
    days = span.days
    lines: list[str] = []
    for start in range(0, len(days), _DAYS_A_REQUEST):
        some = days[start : start + _DAYS_A_REQUEST]
        for side in job.area.sides():
            address = f"{url}/{','.join(map(str, side))}/{len(some)}/{some[0]}"
            header, *rows = job.session.patiently(partial(_table, job, address, "acq_date"))
            lines += rows if lines else [header, *rows]
    return _closed(lines, span.last)


def _closed(lines: list[str], last: date) -> list[str]:
    """A row with only the last date tells the cube that quiet days at the end are no cut download."""
    if len(lines) == 1 or f",{last}," in lines[-1]:
        return lines
    return [*lines, ",".join(str(last) if column == "acq_date" else "" for column in lines[0].split(","))]


def _table(job: Job, url: str, column: str) -> list[str]:
    """FIRMS answers a bad key or a spent allowance with a sentence, and not always with an error's status."""
    response = job.session.get(url)
    lines = response.text.strip().splitlines() or [""]
    said = lines[0][:200]
    if "transaction limit" in response.text[:500].lower():
        raise OverLimit(f"FIRMS says: {said}", _LIMIT_SECONDS)
    if response.status_code not in (400, 401, 403):
        response.raise_for_status()
    if column not in lines[0].split(","):
        raise FotiaError(f"FIRMS says: {said or 'nothing'}")
    if lines[-1].count(",") != lines[0].count(","):
        raise BrokenTransfer("FIRMS's answer ends in the middle of a row")
    return lines
