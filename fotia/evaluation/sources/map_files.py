"""Finds and reads another tool's maps: netCDF, Zarr or GeoTIFF, in one store or a folder."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
import xxhash

from fotia.base.days import describe_days, parse_day
from fotia.base.digest import digest
from fotia.base.errors import FotiaError, explaining, listed
from fotia.datacube.cube import Cube
from fotia.datacube.grid import Grid
from fotia.datacube.layout import Layout
from fotia.datacube.netcdf import READ_ERRORS, is_zarr, netcdf_lock, open_store
from fotia.datacube.stack import Stack

_TIFF = (".tif", ".tiff")
_NETCDF = (".nc", ".nc4")
_MOST_HASHED_BYTES = 2 * 2**30
_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)(?:[-_.](\d\d?)[-_.](\d\d?)|(\d\d)(\d\d)(?:\d\d){0,3})(?!\d)")


@dataclass(frozen=True, eq=False)
class Store:
    """One file, or a dataset in memory. Without days, its one map holds for every day."""

    source: Path | xr.Dataset
    days: list[date]

    @cached_property
    def content(self) -> str | None:
        """A hash of the stored bytes, where reading them all is cheaper than unpacking the scored days."""
        if not isinstance(path := self.source, Path):
            return None
        files = [file for file in sorted(path.rglob("*")) if file.is_file()] if path.is_dir() else [path]
        if sum(file.stat().st_size for file in files) > _MOST_HASHED_BYTES:
            return None
        return digest({str(file.relative_to(path)): _hash_of(file) for file in files})


@dataclass(eq=False)
class MapFiles:
    """Layers on the cube's grid. Only one store is open at a time, so memory does not grow with their number."""

    cube: Cube
    label: str
    stores: dict[date | None, Store]
    regrid: bool
    _open: tuple[Store, xr.Dataset, Stack] | None = field(default=None, init=False)
    _nearest: tuple[Grid, np.ndarray] | None = field(default=None, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return MapFiles, (self.cube, self.label, self.stores, self.regrid)

    @property
    def days(self) -> list[date]:
        return sorted(day for day in self.stores if day)

    def store_of(self, day: date) -> Store | None:
        return self.stores.get(day) or self.stores.get(None)

    def describe(self, day: date) -> tuple[str, dict[Any, Any]]:
        """The variable's name and attributes."""
        stack = self._stack(day)
        name = _map_variable(stack)
        return name, stack.variable(name).attrs

    def read(self, day: date) -> np.ndarray:
        stack = self._stack(day)
        layer = stack.read(_map_variable(stack), day)
        if stack.grid.matches(self.cube.grid):
            return layer
        if not self.regrid:
            raise FotiaError(
                f"{stack.label} is on another grid ({stack.grid}) than the cube ({self.cube.grid}). "
                "With --regrid, each of the cube's cells takes the value at its centre."
            )
        return np.append(layer, np.float32(np.nan))[self._cells_in(stack.grid)]

    def close(self) -> None:
        if self._open and isinstance(self._open[0].source, Path):
            with netcdf_lock:
                self._open[1].close()
        self._open = None

    def _stack(self, day: date) -> Stack:
        store = self.stores[day if day in self.stores else None]
        if self._open is None or self._open[0] is not store:
            self.close()
            dataset = _dataset(store.source)
            label = str(store.source) if isinstance(store.source, Path) else self.label
            self._open = store, dataset, _stack_of(dataset, self.cube, label)
            if (held := self._open[2].days) and held != sorted(store.days):
                raise FotiaError(
                    f"{label} holds {describe_days(held)}, where the files beside it hold the day in their name."
                )
        return self._open[2]

    def _cells_in(self, grid: Grid) -> np.ndarray:
        """For each of the cube's cells, the flat index of the cell of `grid` that holds its centre, or -1."""
        if self._nearest is None or not self._nearest[0].matches(grid):
            rows, columns = grid.locate(*self.cube.grid.lonlat(*np.indices(self.cube.grid.shape)))
            if rows.max() < 0:
                raise FotiaError(f"{self.label} ({grid}) does not overlap the cube ({self.cube.grid}).")
            self._nearest = grid, np.where(rows < 0, -1, rows * grid.shape[1] + columns)
        return self._nearest[1]


def find_maps(source: Path | xr.Dataset, cube: Cube, label: str, regrid: bool) -> MapFiles:
    found = _stores_in(source, cube) if isinstance(source, Path) else [Store(source, _dates_in(source, cube, label))]
    stores: dict[date | None, Store] = {}
    for store in found:
        if not store.days and len(found) > 1:
            raise FotiaError(f"{store.source} has no time coordinate, and no date such as 2021-08-03 in its name.")
        if repeated := stores.keys() & set(store.days):
            raise FotiaError(
                f"{label} has two maps for {describe_days(filter(None, repeated))}; one is {store.source}."
            )
        for day in store.days or (None,):
            stores[day] = store
    return MapFiles(cube, label, stores, regrid)


def _stores_in(path: Path, cube: Cube) -> list[Store]:
    """A file's days come from its time coordinate, or else from its name."""

    def days_of(file: Path) -> list[date]:
        if file.suffix.lower() not in _TIFF:
            with netcdf_lock, open_store(file) as dataset:
                if days := _dates_in(dataset, cube, str(file)):
                    return days
        if len(named := _dates_in_name(file)) > 1:
            raise FotiaError(f"The name of {file} holds two dates. Keep only the day that the map is for.")
        return named

    files = _files_in(path)
    # Opening a file costs as much as scoring it. Names that are right at both ends are trusted, and checked on reading.
    trusted = len(files) > 2 and all(days_of(file) == _dates_in_name(file) for file in (files[0], files[-1]))
    return [
        Store(file, named if trusted and len(named := _dates_in_name(file)) == 1 else days_of(file)) for file in files
    ]


def _files_in(path: Path) -> list[Path]:
    if not path.exists():
        raise FotiaError(f"{path} does not exist.")
    if not path.is_dir() or is_zarr(path):
        return [path.absolute()]
    visible = [file.absolute() for file in sorted(path.iterdir()) if not file.name.startswith(".")]
    stores = [file for file in visible if file.suffix.lower() in _NETCDF or is_zarr(file)]
    # A GeoTIFF beside a netCDF file is an export of it.
    if found := stores or [file for file in visible if file.suffix.lower() in _TIFF]:
        return found
    raise FotiaError(f"{path} holds no netCDF file, Zarr store or GeoTIFF.")


def _dates_in_name(file: Path) -> list[date]:
    """Those written year first. Eight digits that are no date are taken for some other number."""
    found = set()
    for parts in _DATE_IN_NAME.findall(file.stem):
        with suppress(FotiaError):
            found.add(parse_day("-".join(filter(None, parts))))
    return sorted(found)


def _dates_in(dataset: xr.Dataset, cube: Cube, label: str) -> list[date]:
    try:
        return Layout.of(dataset, _assumed_crs(dataset, cube)).days(dataset)
    except FotiaError as error:
        raise FotiaError(f"Cannot use {label}: {error}") from error


def _hash_of(file: Path) -> bytes:
    hasher: Any = xxhash.xxh3_128
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, hasher).digest()


def _dataset(source: Path | xr.Dataset) -> xr.Dataset:
    if isinstance(source, xr.Dataset):
        return source
    if source.suffix.lower() not in _TIFF:
        return open_store(source)
    import rioxarray

    with explaining(f"Cannot read {source}; it is truncated, or not a GeoTIFF", *READ_ERRORS):
        bands: Any = rioxarray.open_rasterio(source, mask_and_scale=True, driver="GTiff")
        if bands.sizes["band"] > 1:
            raise FotiaError(f"{source} has {bands.sizes['band']} bands, and a map must have one.")
        with bands:
            return bands.load().to_dataset(name=str(bands.attrs.get("long_name", "map")))


def _stack_of(dataset: xr.Dataset, cube: Cube, label: str) -> Stack:
    try:
        stack = Stack(dataset, _assumed_crs(dataset, cube))
    except FotiaError as error:
        raise FotiaError(str(error).replace("the dataset", label)) from error
    stack.label = label
    return stack


def _assumed_crs(dataset: xr.Dataset, cube: Cube) -> str | None:
    """Projected maps that name no projection are taken to be in the cube's."""
    if not cube.grid.crs.is_geographic:
        try:
            Layout.of(dataset)
        except FotiaError:
            return cube.grid.crs.to_wkt()
    return None


def _map_variable(stack: Stack) -> str:
    daily = [name for name in stack.daily_names if stack.variable(name).ndim == 3]
    names = daily or stack.static_names
    if "fire_probability" in names:
        return "fire_probability"
    if len(names) != 1:
        held = f"several: {listed(names)}" if names else "none"
        raise FotiaError(f"{stack.label} must hold a single (time, y, x) variable, and holds {held}.")
    return names[0]
