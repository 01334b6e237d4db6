"""The products' folder. `issues/<day>/<number>/` is written once and never changed; the rest is derived from it."""

from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Literal

import numpy as np
import xarray as xr

from fotia.base.derived_files import copy_if_changed
from fotia.base.errors import FotiaError, explaining
from fotia.base.files import read_versioned_json, write_json
from fotia.base.ownership import require_own
from fotia.base.settings import Settings
from fotia.datacube.grid import Grid
from fotia.datacube.netcdf import netcdf_lock, open_store
from fotia.forecast.map_file import map_path

FORMAT_VERSION = 2
MAP_FILE = "map.nc"
RECORD_FILE = "issue.json"
STATUS_FILE = "status.json"

_MORNING = timedelta(hours=9)

# What the danger classes come from.
IssueKind = Literal["model", "fwi"]


class DamagedRecord(FotiaError):
    """An issue's record does not open."""


class Issue(Settings):
    """One set of products for one day."""

    day: date
    number: int
    kind: IssueKind = "model"
    issued: datetime
    # 1 for the first coming day of its run, and 0 or less if it is late.
    lead_days: int = 1
    # Made after the day's deadline, perhaps from better weather than any forecast had.
    late: bool
    # Its time of issue was set by hand.
    rehearsal: bool = False
    model_hash: str
    # Of everything that the products were made from.
    inputs_hash: str
    notes: list[str]
    # The share of the mapped land in each danger class.
    class_shares: list[float]

    @property
    def folder(self) -> Path:
        return Path("issues", str(self.day), str(self.number))

    def save(self, folder: Path) -> None:
        write_json(folder / RECORD_FILE, {"format_version": FORMAT_VERSION} | self.model_dump(mode="json"))

    @classmethod
    def load(cls, path: Path) -> "Issue":
        record = read_record(path)
        issue = cls.of(record, path)
        if "lead_days" in record:
            return issue
        # Version 1 has none. A run before the usual deadline counts as one of the evening before.
        eve = (issue.issued - _MORNING).date()
        ahead = (issue.day - eve).days
        return issue.updated(lead_days=min(ahead, 0) if issue.late else max(ahead, 1))


class Archive:
    def __init__(self, folder: Path, rehearsal: bool = False) -> None:
        self.folder = folder
        require_own(folder, _other_work)
        # Each day's issues, oldest first.
        self.issues: dict[date, list[Issue]] = {}
        try:
            stored = [Issue.load(path) for path in folder.glob(f"issues/*/[0-9]*/{RECORD_FILE}")]
        except FotiaError as error:
            raise DamagedRecord(str(error)) from error
        for issue in sorted(stored, key=lambda issue: issue.number):
            if issue.rehearsal != rehearsal:
                kind = "rehearsals" if issue.rehearsal else "real issues"
                raise FotiaError(f"{folder} holds {kind}, and the two are never mixed. Choose another folder.")
            self.add(issue)

    def add(self, issue: Issue) -> None:
        self.issues.setdefault(issue.day, []).append(issue)

    def latest(self, day: date) -> Issue | None:
        return self.issues[day][-1] if day in self.issues else None

    def stored_map(self, issue: Issue, grid: Grid, only: str | None = None) -> xr.Dataset | None:
        """Without its members' maps. None if it has been removed, or is from before a change of grid."""
        path = self.folder / issue.folder / MAP_FILE
        if not path.exists():
            return None
        with netcdf_lock, open_store(path) as stored:
            if not Grid(stored["y"].values, stored["x"].values, grid.crs).matches(grid):
                return None
            return (stored[[only]] if only else stored.drop_vars("member_probability", errors="ignore")).load()

    def classes(self, day: date, grid: Grid, kind: IssueKind) -> np.ndarray | None:
        """The (y, x) danger classes of the day's latest map of that kind, NaN where it has none."""
        issue = self._latest_of(day, kind)
        stored = self.stored_map(issue, grid, only="danger_class") if issue else None
        return None if stored is None else stored["danger_class"].values[0]

    def refresh_maps(self) -> None:
        """`maps/` holds each day's latest map by a model as `fotia map` would, for `fotia evaluate --maps`."""
        for day in self.issues:
            issue = self._latest_of(day, "model")
            if issue and (source := self.folder / issue.folder / MAP_FILE).exists():
                copy_if_changed(map_path(self.folder / "maps", day), source)

    def _latest_of(self, day: date, kind: IssueKind) -> Issue | None:
        return next((issue for issue in reversed(self.issues.get(day, [])) if issue.kind == kind), None)


def read_record(path: Path) -> dict[str, object]:
    """One of the folder's JSON files, without its version."""
    with explaining(f"{path} is damaged", ValueError, KeyError, TypeError, AttributeError):
        return read_versioned_json(path, FORMAT_VERSION)


def _other_work(folder: Path) -> str | None:
    visible = {entry.name for entry in folder.glob("[!.]*")} if folder.is_dir() else {folder.name}
    # Runs that all failed leave only word of that.
    is_own = (
        (folder / "issues").is_dir() or not visible or {STATUS_FILE} <= visible <= {STATUS_FILE, "index.html", "page"}
    )
    return None if is_own else "holds files that `fotia nightly` did not write"
