"""Hourly weather files as the Climate Data Store delivers them, old and new."""

import shutil
import tempfile
import zipfile
import zlib
from collections import defaultdict
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from fotia.base import limits
from fotia.base.errors import FotiaError, explaining, listed
from fotia.datacube.conversion import converted, refuse_outside
from fotia.datacube.layout import Layout
from fotia.datacube.netcdf import READ_ERRORS, netcdf_lock, open_store
from fotia.datacube.readers.catalogue import Catalogue

# Each variable's unit and the values that it can take.
VARIABLES = {
    "t2m": ("K", 170, 345),
    "d2m": ("K", 150, 325),
    "sp": ("Pa", 25_000, 115_000),
    "u10": ("m/s", -90, 90),
    "v10": ("m/s", -90, 90),
    "tp": ("m", -0.001, 3),
}
# A day's steps run from its 00:00 to the next day's, which closes its rain.
STEPS = 25

_EPOCH = date(1970, 1, 1)
_MOST_PACKED_BYTES = 50_000_000_000


@dataclass(frozen=True, eq=False)
class Piece:
    """A netCDF file, or one inside a zip."""

    path: Path
    member: str | None
    content: str
    grid: str
    variables: list[str]
    # First and last hour since 1970 of each unbroken run.
    runs: list[list[int]]

    def __str__(self) -> str:
        return f"{self.path} ({self.member})" if self.member else str(self.path)

    def steps_by_day(self) -> dict[date, int]:
        """Bit n is set if the piece has the day's step n."""
        found: dict[date, int] = defaultdict(int)
        for first, last in self.runs:
            for day in range((first - 1) // 24, last // 24 + 1):
                low, high = max(first - 24 * day, 0), min(last - 24 * day, STEPS - 1)
                found[_EPOCH + timedelta(day)] |= (2 << high) - (1 << low)
        return found


def pieces_of(path: Path, catalogue: Catalogue) -> list[Piece]:
    content, described = catalogue.describe(path, _describe_weather)
    return [Piece(path, content=content, **piece) for piece in described]


class HourlyFile:
    def __init__(self, path: Path, member: str | None) -> None:
        self.label = f"{path} ({member})" if member else str(path)
        with ExitStack() as opened:
            if member:
                path = _unpack(path, member, Path(opened.enter_context(tempfile.TemporaryDirectory())))
            self._dataset = opened.enter_context(open_store(path))
            with explaining(f"Cannot use {self.label}", ValueError, RuntimeError):
                self._survey()
            self._opened = opened.pop_all()

    def close(self) -> None:
        with netcdf_lock:
            self._opened.close()

    def day(self, name: str, day: date, window: tuple[slice, ...]) -> np.ndarray:
        """(step, y, x) in the variable's standard unit, NaN at the steps that the file lacks."""
        steps = self.hours - 24 * (day - _EPOCH).days
        held = np.flatnonzero((steps >= 0) & (steps < STEPS))
        unit, low, high = VARIABLES[name]
        what = f"{name} for {day} in {self.label}"
        values = converted(self._read(name, held, window), self._dataset[name].attrs.get("units"), unit, what)
        refuse_outside(values, low, high, unit, what)
        filled = np.full((STEPS, *values.shape[1:]), np.nan, np.float32)
        filled[steps[held]] = values
        return filled

    def runs(self) -> list[list[int]]:
        """Hours at the end that are not published yet may be there, but empty."""
        order, everywhere = np.argsort(self.hours), (slice(None), slice(None))
        while order.size and any(np.isnan(self._read(name, order[-1:], everywhere)).all() for name in self.variables):
            order = order[:-1]
        hours = self.hours[order]
        return [
            [int(run[0]), int(run[-1])] for run in np.split(hours, np.flatnonzero(np.diff(hours) > 1) + 1) if run.size
        ]

    def _survey(self) -> None:
        self.variables = [name for name in VARIABLES if name in self._dataset]
        if not self.variables:
            raise FotiaError(f"{self.label} holds none of {listed(VARIABLES)}, but {listed(self._dataset.data_vars)}.")
        self._dataset = _on_valid_time(self._dataset)
        try:
            self.layout = Layout.of(self._dataset)
        except FotiaError as error:
            raise FotiaError(f"Cannot use {self.label}: {error}") from None
        stamps = self._dataset[self.layout.time].values if self.layout.time else np.array([])
        if stamps.dtype.kind != "M" or np.isnat(stamps).any():
            raise FotiaError(f"{self.label} has no time axis of standard dates.")
        limits.refuse_above(24 * limits.DAYS, stamps.size, f"hours in {self.label}")
        self.hours = pd.DatetimeIndex(stamps).round("h").to_numpy().astype("datetime64[h]").astype(int)
        if np.unique(self.hours).size < self.hours.size:
            raise FotiaError(f"{self.label} repeats an hour.")
        known = {self.layout.time, self.layout.y, self.layout.x, "expver"}
        for name in self.variables:
            if others := [axis for axis, size in self._dataset[name].sizes.items() if axis not in known and size > 1]:
                raise FotiaError(f"{name} in {self.label} has several values along {listed(others)}. Select one.")

    def _read(self, name: str, steps: np.ndarray, window: tuple[slice, ...]) -> np.ndarray:
        layout, (height, width) = self.layout, self.layout.grid.shape
        rows, columns = np.arange(height)[layout.rows][window[0]], np.arange(width)[layout.columns][window[1]]
        wanted = {layout.time: steps, layout.y: rows, layout.x: columns}
        spans = {axis: slice(at.min(), at.max() + 1) for axis, at in wanted.items()}
        with netcdf_lock, explaining(f"Cannot read {name} from {self.label}; it may be damaged", *READ_ERRORS):
            block = self._dataset.variables[name].isel(spans).load().transpose(..., *wanted).values
        # Old files that mix final and preliminary data hold each hour under one `expver` and leave the other empty.
        merged = np.fmax.reduce(block.reshape(-1, *block.shape[-3:]))
        return merged[np.ix_(*(at - at.min() for at in wanted.values()))]


def _on_valid_time(dataset: xr.Dataset) -> xr.Dataset:
    """A forecast converted from GRIB runs along `step`, and its `time` is when it was made."""
    if "valid_time" not in dataset.coords or "valid_time" in dataset.dims:
        return dataset
    dataset = dataset.squeeze([axis for axis in dataset["valid_time"].dims if dataset.sizes[axis] == 1])
    axes = dataset["valid_time"].dims
    if len(axes) > 1:
        raise ValueError("it holds several forecast runs; give each a file of its own")
    along = dataset.swap_dims({axes[0]: "valid_time"}) if axes else dataset.expand_dims("valid_time")
    return along.drop_vars("time", errors="ignore")


def _describe_weather(path: Path) -> list[dict[str, Any]]:
    described = []
    for member in _members(path):
        with closing(HourlyFile(path, member)) as file:
            grid = file.layout.grid
            place = f"{grid.shape} {np.round([grid.x[0], grid.y[0], grid.x[-1], grid.y[-1]], 3) + 0.0}"
            described.append({"member": member, "grid": place, "variables": file.variables, "runs": file.runs()})
    return described


def _members(path: Path) -> list[str] | list[None]:
    """The store sends a zip, even under a name that ends in .nc, when rain is asked for with other variables."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return [None]
    with explaining(f"Cannot open {path}; it may be truncated", zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        limits.refuse_above(_MOST_PACKED_BYTES, sum(part.file_size for part in archive.infolist()), f"bytes in {path}")
        if not (names := [name for name in archive.namelist() if name.endswith(".nc") and "__MACOSX" not in name]):
            raise FotiaError(f"{path} holds no netCDF file.")
        return names


def _unpack(path: Path, member: str, folder: Path) -> Path:
    """Under a name of our own, so that the archive's names decide nothing."""
    with (
        explaining(f"Cannot unpack {path}", zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError),
        zipfile.ZipFile(path) as archive,
        archive.open(member) as packed,
        (folder / path.name).open("wb") as unpacked,
    ):
        shutil.copyfileobj(packed, unpacked)
    return folder / path.name
