"""ERA5-Land from the Climate Data Store, a month a request. Requests keep their place in its queue between runs."""

import json
import time
import warnings
from collections import Counter
from datetime import date, timedelta
from itertools import chain
from pathlib import Path
from time import sleep
from typing import Any

import requests
from cdsapi.api import get_url_key_verify
from ecmwf import datastores
from ecmwf.datastores.processing import ProcessingFailedError

from fotia.base.errors import FotiaError
from fotia.base.files import write_json
from fotia.base.progress import log
from fotia.feeds.grib_check import fields_by_time
from fotia.feeds.job import Job
from fotia.feeds.settings import Era5Land
from fotia.feeds.spans import REANALYSIS, Span, by_month, days_of, files_in
from fotia.feeds.transfer import hiding, is_absent

NAME = REANALYSIS

_DATASET = "reanalysis-era5-land"
_VARIABLES = [
    "2m_temperature",
    "2m_dewpoint_temperature",
    "10m_u_component_of_wind",
    "10m_v_component_of_wind",
    "total_precipitation",
]
_PRELIMINARY = "-preliminary"
# The checked values replace the first ones two to three months after a month's end.
_FINAL_AFTER = timedelta(100)
_LONGEST_POLL_SECONDS = 60
# The Store accepts a request, and then rejects it with these words. How many it allows changes with its load.
_QUEUE_IS_FULL = "queued requests"


def fetch_era5_land(job: Job, feed: Era5Land) -> str:
    """Returns what is still to come, in words."""
    try:
        url, key, verify = get_url_key_verify(None, None, None)
    # cdsapi raises the base class.
    except Exception:
        raise FotiaError(
            "There is no key for the Climate Data Store. Put `url` and `key` in ~/.cdsapirc, as "
            "https://cds.climate.copernicus.eu/how-to-api shows, and accept ERA5-Land's licence there."
        ) from None
    with hiding(key):
        with warnings.catch_warnings():
            # The client warns if it cannot load the day's news. The first real request tells why.
            warnings.simplefilter("ignore")
            client = datastores.Client(url, key, verify, progress=False, maximum_tries=1, session=job.session)
        return _Queue(job, client, feed.at_once).work()


class _Queue:
    def __init__(self, job: Job, client: datastores.Client, at_once: int) -> None:
        self._job = job
        self._client = client
        self._at_once = at_once
        self._variables = [*_VARIABLES, "surface_pressure"] if job.settings.pressure else _VARIABLES
        self._deadline = time.monotonic() + 60 * job.settings.minutes
        self._record = job.partial(NAME) / "requests.json"
        # The Store's id for each span that it has been asked for.
        self._asked: dict[str, str] = json.loads(self._record.read_bytes()) if self._record.exists() else {}

    def work(self) -> str:
        lines = self._lines()
        pause = 1.0
        while lines := [line for line in lines if line]:
            self._fill_queue(lines)
            # Each line is looked at, so that tonight's new request holds back no month that is ready.
            if any(self._advance(line) for line in lines):
                pause = 1.0
                continue
            lacking = f"{len(days_of(chain(*lines))):,} days are still to come"
            if time.monotonic() + pause > self._deadline:
                return f"{lacking}; the next run goes on with them"
            if pause == 1:
                log.info("%s: %s; waiting in the Climate Data Store's queue", NAME, lacking)
            sleep(pause)
            pause = min(1.5 * pause, _LONGEST_POLL_SECONDS)
        return ""

    def _lines(self) -> list[list[Span]]:
        """Onward, back, and final for preliminary. Each is taken in its order, so the files never have a gap."""
        end = self._job.session.patiently(lambda: self._client.get_collection(_DATASET).end_datetime)
        today = self._job.now.date()
        # The newest day lacks its last hours.
        last = min(end.date() if end else today, today) - timedelta(1)
        files = files_in(self._job.folder(NAME), "*.grib")
        held = days_of(files.values())
        wanted = set(Span(self._job.first_day, last).days) - held
        asked = [span for name in self._asked if (span := Span.of(name)) and wanted.intersection(span.days)]
        spans = by_month(wanted - days_of(asked)) + asked
        newest = max(held or days_of(asked), default=last)
        onward = sorted(span for span in spans if span.last > newest)
        back = sorted(set(spans) - set(onward), reverse=True)
        preliminary = days_of(span for path, span in files.items() if _PRELIMINARY in path.name)
        return [onward, back, [span for span in by_month(preliminary) if self._is_final(span)]]

    def _fill_queue(self, lines: list[list[Span]]) -> None:
        spans = list(chain(*lines))
        unasked = [span for span in spans if str(span) not in self._asked]
        room = self._at_once - (len(spans) - len(unasked))
        # Later months may fill the queue, and they can be kept only after the first.
        least = 0 if any(str(line[0]) in self._asked for line in lines) else 1
        for span in unasked[: max(room, least)]:
            self._ask(span)

    def _advance(self, line: list[Span]) -> bool:
        """Keep the line's first span, and take it off, if the Store has made it."""
        span = line[0]
        results = self._results(span) if str(span) in self._asked else None
        if results is None:
            return False
        whole = self._keep(span, results)
        self._forget(span)
        log.info("%s: %s", NAME, span)
        if not whole and span.last < self._job.now.date() - _FINAL_AFTER:
            raise FotiaError(f"The Climate Data Store's answer for {span} lacks hours or variables.")
        del line[0]
        return True

    def _is_final(self, span: Span) -> bool:
        month_end = span.last.replace(day=1) + timedelta(31)
        return month_end + _FINAL_AFTER <= self._job.now.date()

    def _ask(self, span: Span) -> None:
        west, south, east, north = self._job.area
        request = {
            "variable": self._variables,
            "year": str(span.first.year),
            "month": f"{span.first.month:02}",
            "day": [f"{day.day:02}" for day in span.days],
            "time": [f"{hour:02}:00" for hour in range(24)],
            "area": [north, west, south, east],
            "data_format": "grib",
            "download_format": "unarchived",
        }
        remote = self._job.session.patiently(lambda: self._client.submit(_DATASET, request))
        self._asked[str(span)] = remote.request_id
        write_json(self._record, self._asked)

    def _forget(self, span: Span) -> None:
        del self._asked[str(span)]
        write_json(self._record, self._asked)

    def _results(self, span: Span) -> Any:
        """None if they are not ready, or if the span must be asked for again."""
        try:
            return self._job.session.patiently(lambda: self._poll(span))
        except (ProcessingFailedError, requests.HTTPError) as error:
            if _is_busy(error):
                raise
            self._forget(span)
            # The Store forgets a request after some days.
            is_forgotten = isinstance(error, requests.HTTPError) and is_absent(error)
            if is_forgotten or _QUEUE_IS_FULL in str(error):
                return None
            raise FotiaError(f"The Climate Data Store did not make {span}: {error}") from error

    def _poll(self, span: Span) -> Any:
        remote = self._client.get_remote(self._asked[str(span)])
        return remote.get_results() if remote.results_ready else None

    def _keep(self, span: Span, results: Any) -> bool:
        """Store the span's whole days, under their own name. Returns whether those are all."""
        folder = self._job.folder(NAME)
        try:
            part = self._job.session.download(results.location, folder / str(span), self._job.partial(NAME))
            whole = self._whole_days(span, part)
        except (FotiaError, requests.HTTPError):
            # The file is damaged or has expired, so the next run must ask anew.
            self._forget(span)
            raise
        if not whole:
            part.unlink()
            return False
        kept = Span(span.first, whole[-1])
        is_final = self._is_final(span)
        part.replace(folder / f"{kept}{'' if is_final else _PRELIMINARY}.grib")
        for path, earlier in files_in(folder, f"*{_PRELIMINARY}.grib").items():
            if is_final and set(earlier.days) <= set(whole):
                path.unlink()
        return kept == span

    def _whole_days(self, span: Span, path: Path) -> list[date]:
        """Those from the span's start that have every variable at every hour."""
        fields = fields_by_time(path)
        hours = Counter(moment.date() for moment, count in fields.items() if count >= len(self._variables))
        whole = []
        for day in span.days:
            if hours[day] < 24:
                break
            whole.append(day)
        return whole


def _is_busy(error: Exception) -> bool:
    """A request outlives a server that is down."""
    response = getattr(error, "response", None)
    return response is not None and (response.status_code >= 500 or response.status_code == 429)
