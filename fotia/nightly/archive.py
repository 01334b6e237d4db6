"""The products' folder. `issues/<day>/<number>/` is written once and never changed; the rest is derived from it."""

from datetime import date, datetime
from pathlib import Path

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

FORMAT_VERSION = 1
MAP_FILE = "map.nc"
RECORD_FILE = "issue.json"


class Issue(Settings):
    """One set of products for one day."""

    day: date
    number: int
    issued: datetime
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
        return cls.of(read_record(path), path)


class Archive:
    def __init__(self, folder: Path, rehearsal: bool = False) -> None:
        self.folder = folder
        require_own(folder, _other_work)
        # Each day's issues, oldest first.
        self.issues: dict[date, list[Issue]] = {}
        for issue in sorted(map(Issue.load, folder.glob(f"issues/*/[0-9]*/{RECORD_FILE}")), key=lambda i: i.number):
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

    def classes(self, day: date, grid: Grid) -> np.ndarray | None:
        """The (y, x) danger classes of the day's latest map, NaN where it has none."""
        issue = self.latest(day)
        stored = self.stored_map(issue, grid, only="danger_class") if issue else None
        return None if stored is None else stored["danger_class"].values[0]

    def refresh_maps(self) -> None:
        """`maps/` holds each day's latest map as `fotia map` would, for `fotia evaluate --maps`."""
        for day, issues in self.issues.items():
            if (source := self.folder / issues[-1].folder / MAP_FILE).exists():
                copy_if_changed(map_path(self.folder / "maps", day), source)


def read_record(path: Path) -> dict[str, object]:
    """One of the folder's JSON files, without its version."""
    with explaining(f"{path} is damaged", ValueError, KeyError, TypeError, AttributeError):
        return read_versioned_json(path, FORMAT_VERSION)


def _other_work(folder: Path) -> str | None:
    return None if (folder / "issues").is_dir() else "holds files that `fotia nightly` did not write"
