"""Stand-ins for the providers on loopback, written from their clients' source and their documents."""

import json
import re
import threading
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.feeds import synthetic_earth

CDS_KEY = "made-up-cds-key"
FIRMS_KEY = "0123madeupfirmskey"
QUEUE_IS_FULL = "Number queued requests for this dataset is temporarily limited."
CDS_NAMES = {
    "2m_temperature": "2t",
    "2m_dewpoint_temperature": "2d",
    "10m_u_component_of_wind": "10u",
    "10m_v_component_of_wind": "10v",
    "total_precipitation": "tp",
    "surface_pressure": "sp",
}


@dataclass
class Fault:
    """The next `times` requests that match get this status, or with `cut` only half of their answer."""

    pattern: str
    times: int = 1
    status: int = 503
    body: bytes = b""
    headers: dict | None = None
    cut: bool = False


class Providers:
    def __init__(self, now=None):
        self.now = now or datetime.now(UTC)
        # West, south, east, north: where fires burn and people live.
        self.land = (22, 37, 24, 39)
        self.sea_tiles = set()
        self.reanalysis_delay = timedelta(5)
        self.forecast_delay = timedelta(hours=8)
        self.firms_delay = timedelta(hours=3)
        # How often a request is looked at before it is ready, and why it fails if it does.
        self.queue_polls = 0
        self.job_failure = None
        # How long a request waits, and how many may wait before more are rejected.
        self.queue_time = timedelta(0)
        self.queue_limit = 200
        self.faults = []
        self.requests = []
        self.sent_bytes = 0
        self.jobs = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.providers = self
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def sign_in(self, monkeypatch):
        monkeypatch.setenv("CDSAPI_URL", f"{self.url}/cds")
        monkeypatch.setenv("CDSAPI_KEY", CDS_KEY)
        monkeypatch.setenv("FIRMS_MAP_KEY", FIRMS_KEY)
        monkeypatch.setenv("no_proxy", "127.0.0.1")

    def redirected(self, section):
        """A `fetch` section with every one of its feeds pointed here."""
        section = dict(section)
        for feed in section.keys() & {"firms", "worldcover", "elevation", "worldpop"}:
            section[feed] = section[feed] | {"url": f"{self.url}/{feed}"}
        if "forecast" in section:
            section["forecast"] = section["forecast"] | {"mirrors": [f"{self.url}/ecmwf", f"{self.url}/aws"]}
        return section

    def asked(self, pattern):
        return [request for request in self.requests if re.search(pattern, request)]

    def answer(self, path, headers, body):
        """A status and a body."""
        _, service, rest = path.partition("?")[0].split("/", 2)
        if service == "cds":
            return self._cds(rest, headers, body)
        if service in ("ecmwf", "aws"):
            return self._forecast(rest, kept=timedelta(4 if service == "ecmwf" else 1000))
        if service == "firms":
            return self._firms(rest)
        if service == "worldpop":
            is_known = re.search(r"/2020/(GRC|CHL)/(grc|chl)_ppp_2020_1km_Aggregated_UNadj.tif", rest)
            return (200, synthetic_earth.population(*self.land)) if is_known else (404, b"")
        match = re.search(r"([NS])(\d\d)(?:_00_)?([EW])(\d{3})(_Map|_00_DEM)\.tif$", rest)
        if not match:
            return 404, b""
        corner = int(match[2]) * (1 if match[1] == "N" else -1), int(match[4]) * (1 if match[3] == "E" else -1)
        tile = synthetic_earth.worldcover_tile if service == "worldcover" else synthetic_earth.elevation_tile
        return (404, b"") if corner in self.sea_tiles else (200, tile(*corner))

    @property
    def reanalysis_end(self):
        return (self.now - self.reanalysis_delay).replace(hour=18, minute=0, second=0, microsecond=0, tzinfo=None)

    def _cds(self, path, headers, body):
        api = f"{self.url}/cds/retrieve/v1"
        if path.startswith("catalogue/v1/messages"):
            return 200, {"messages": []}
        if path == "catalogue/v1/collections/reanalysis-era5-land":
            interval = ["1950-01-01T00:00:00Z", f"{self.reanalysis_end:%F}T00:00:00Z"]
            return 200, {"id": "reanalysis-era5-land", "extent": {"temporal": {"interval": [interval]}}}
        if path.startswith("files/"):
            return 200, self.jobs[int(path.removeprefix("files/"))]["file"]
        if headers["PRIVATE-TOKEN"] != CDS_KEY:
            return 401, {"title": "Authentication failed", "detail": f"Unknown token {headers['PRIVATE-TOKEN']}"}
        if path == "retrieve/v1/processes/reanalysis-era5-land":
            return 200, {"id": "reanalysis-era5-land"}
        if path.endswith("/execution"):
            is_full = sum(map(self._is_waiting, self.jobs)) >= self.queue_limit
            job = {"polls": 0, "ready": self.now + self.queue_time, "rejected": is_full}
            self.jobs.append(job | {"request": json.loads(body)["inputs"]})
            return 201, {"links": [{"rel": "monitor", "href": f"{api}/jobs/{len(self.jobs) - 1}"}]}
        number = int(path.split("/")[3])
        job = self.jobs[number]
        if job.get("expired"):
            return 404, {"title": "job not found"}
        if path.endswith("/results"):
            if job["rejected"]:
                return 400, {"title": "The job has been rejected", "traceback": QUEUE_IS_FULL}
            if self.job_failure:
                return 400, {"title": "The job has failed", "traceback": self.job_failure}
            job["file"] = self._reanalysis(job["request"])
            asset = {
                "href": f"{self.url}/cds/files/{number}",
                "file:size": len(job["file"]),
                "type": "application/x-grib",
            }
            return 200, {"asset": {"value": asset}}
        job["polls"] += 1
        ended = "failed" if self.job_failure else "successful"
        status = "accepted" if self._is_waiting(job) else ended
        if job["rejected"]:
            status = "rejected"
        return 200, {"status": status, "links": [{"rel": "self", "href": f"{api}/jobs/{number}"}]}

    def _is_waiting(self, job):
        return not job["rejected"] and (job["polls"] <= self.queue_polls or self.now < job["ready"])

    def _reanalysis(self, request):
        month = f"{request['year']}-{request['month']}"
        times = [datetime.fromisoformat(f"{month}-{day}T{hour}") for day in request["day"] for hour in request["time"]]
        times = [time for time in times if time <= self.reanalysis_end]
        preliminary = bool(times) and self.reanalysis_end - times[0] < timedelta(70)
        names = [CDS_NAMES[variable] for variable in request["variable"]]
        return synthetic_earth.era5_land(names, times, request["area"], preliminary)

    def _forecast(self, path, kept):
        match = re.fullmatch(r"\d{8}/\d\dz/(ifs|aifs-single)/0p25/oper/(\d{10})0000-(\d+)h-oper-fc.(index|grib2)", path)
        start, step = datetime.strptime(match[2], "%Y%m%d%H"), int(match[3])
        # The steps come out one after another, over an hour.
        age = self.now.replace(tzinfo=None) - start
        is_published = self.forecast_delay - timedelta(hours=1 - step / 360) <= age <= kept
        is_step = step <= 360 and step % (3 if match[1] == "ifs" and step <= 144 else 6) == 0
        if not (is_published and is_step):
            return 404, b""
        index, content = _indexed(start, step)
        return 200, index if match[4] == "index" else content

    def _firms(self, path):
        _, service, _, key, source, *rest = path.split("/")
        if key != FIRMS_KEY:
            return 400, b"Invalid MAP_KEY."
        today = self.now.date()
        archive_end = (today - timedelta(90)).replace(day=1) - timedelta(1)
        offered = {
            "VIIRS_NOAA20_SP": (date(2018, 4, 1), archive_end),
            "VIIRS_NOAA20_NRT": (archive_end + timedelta(1), today),
        }
        if service == "data_availability":
            lines = [
                "data_id,min_date,max_date",
                *(f"{name},{first},{last}" for name, (first, last) in offered.items()),
            ]
            return 200, "\n".join(lines).encode()
        west, south, east, north = map(float, rest[0].split(","))
        if not -180 <= west < east <= 180:
            return 400, b"Invalid area coordinates."
        if not 1 <= int(rest[1]) <= 5:
            return 400, b"Invalid day range. Expects [1..5]."
        days = [date.fromisoformat(rest[2]) + timedelta(later) for later in range(int(rest[1]))]
        seen_until = self.now.replace(tzinfo=None) - self.firms_delay
        days = [day for day in days if offered[source][0] <= day <= offered[source][1]]
        rows = [row for day in days for row in synthetic_earth.detections(day, *self.land)]
        rows = [row for row in rows if datetime.strptime(row.split(",", 5)[5][:15], "%Y-%m-%d,%H%M") <= seen_until]
        rows = [row for row in rows if west <= float(row.split(",")[1]) <= east]
        if source.endswith("_SP"):
            lines = [f"{synthetic_earth.FIRMS_HEADER},type", *(f"{row.replace('2.0NRT', '2')},0" for row in rows)]
        else:
            lines = [synthetic_earth.FIRMS_HEADER, *rows]
        return 200, "\n".join(lines).encode()


@lru_cache(maxsize=4)
def _indexed(start, step):
    lines, content = [], b""
    for name, message in synthetic_earth.forecast_step(start, step).items():
        entry = {"type": "fc", "step": str(step), "levtype": "sfc", "param": name}
        lines.append(json.dumps(entry | {"_offset": len(content), "_length": len(message)}))
        content += message
    return "\n".join(lines).encode(), content


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        providers = self.server.providers
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
        request = f"{self.command} {self.path} {self.headers['Range'] or ''}".strip()
        with providers._lock:
            providers.requests.append(request)
            fault = next((f for f in providers.faults if f.times and re.search(f.pattern, request)), None)
            if fault:
                fault.times -= 1
            if fault and not fault.cut:
                status, body = fault.status, fault.body
            else:
                status, body = providers.answer(self.path, self.headers, sent)
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        headers = {"Accept-Ranges": "bytes"} | (fault and fault.headers or {})
        if status == 200 and (asked := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or "")):
            first, last = int(asked[1]), min(int(asked[2] or len(body)), len(body) - 1)
            headers["Content-Range"] = f"bytes {first}-{last}/{len(body)}"
            status, body = 206 if first <= last else 416, body[first : last + 1]
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if fault and fault.cut:
            body = body[: len(body) // 2]
            self.close_connection = True
        if self.command != "HEAD":
            providers.sent_bytes += len(body)
            self.wfile.write(body)

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass
