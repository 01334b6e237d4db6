"""Fire detections from NASA's FIRMS: its archive as far as that goes, and its near-real-time rows after it."""

import csv
import os
from datetime import date, timedelta
from functools import partial

from fotia.base.errors import FotiaError
from fotia.base.files import write_text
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
        wanted = set(Span(job.first_day, (job.now - _LATENCY).date() - timedelta(1)).days)
        for source in sources:
            held = days_of(files_in(job.folder(NAME), f"{source}_*.csv").values())
            days = wanted.intersection(offered[source].days)
            for span in progress(by_month(days - held)[::-1], source):
                rows = _detections(job, f"{feed.url}/api/area/csv/{key}/{source}", span)
                write_text(job.folder(NAME) / f"{source}_{span}.csv", "\n".join(rows) + "\n")
            wanted -= days | held
    return ""


def _availability(job: Job, url: str) -> dict[str, Span]:
    lines = job.session.patiently(partial(_table, job, url, "data_id"))
    rows = csv.DictReader(lines)
    return {row["data_id"]: Span(*map(date.fromisoformat, (row["min_date"], row["max_date"]))) for row in rows}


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
    return lines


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
