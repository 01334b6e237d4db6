"""Finds and reads another tool's maps: netCDF, Zarr or GeoTIFF, in one store or a folder."""

import hashlib
import re
from dataclasses import dataclass, field
from datetime import date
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

_TIFF, _NETCDF = (".tif", ".tiff"), (".nc", ".nc4")
_MOST_HASHED_BYTES = 2 * 2**30
_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)(?:[-_.](\d\d?)[-_.](\d\d?)(?!\d)|(\d\d)(\d\d)(?:\d\d){0,3}(?!\d))")


@dataclass(frozen=True, eq=False)
class Store:
    """One file, or a dataset in memory. Without days, its one map holds for every day."""

    source: Path | xr.Dataset
    days: list[date]
    # A hash of the stored bytes, where reading them all is cheaper than unpacking the scored days.
    content: str | None


@dataclass(eq=False)
class MapFiles:
    """Layers on the cube's grid. Only one store is open at a time, so memory does not grow with their number."""

    cube: Cube
    label: str
    stores: dict[date | None, Store]
    regrid: bool
    _open: tuple[Store, Stack, str] | None = field(default=None, init=False)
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
        stack, name = self._stack(day)
        return name, stack.variable(name).attrs

    def read(self, day: date) -> np.ndarray:
        stack, name = self._stack(day)
        layer = stack.read(name, day)
        if stack.grid.matches(self.cube.grid):
            return layer
        if not self.regrid:
            raise FotiaError(
                f"{self.label} is on another grid ({stack.grid}) than the cube ({self.cube.grid}). "
                "With --regrid, each of the cube's cells takes the value at its centre."
            )
        return np.append(layer, np.float32(np.nan))[self._cells_in(stack.grid)]

    def close(self) -> None:
        if self._open and isinstance(self._open[0].source, Path):
            assert isinstance(self._open[1].source, xr.Dataset)
            with netcdf_lock:
                self._open[1].source.close()
        self._open = None

    def _stack(self, day: date) -> tuple[Stack, str]:
        store = self.store_of(day)
        assert store
        if self._open is None or self._open[0] is not store:
            self.close()
            dataset = _dataset(store.source)
            label = str(store.source) if isinstance(store.source, Path) else self.label
            stack = Stack(dataset, _layout(dataset, self.cube, label).grid.crs.to_wkt())
            stack.label = label
            self._open = store, stack, _map_variable(stack)
        return self._open[1:]

    def _cells_in(self, grid: Grid) -> np.ndarray:
        """For each of the cube's cells, the flat index of the cell of `grid` that holds its centre, or -1."""
        if self._nearest is None or not self._nearest[0].matches(grid):
            rows, columns = grid.locate(*self.cube.grid.lonlat(*np.indices(self.cube.grid.shape)))
            if rows.max() < 0:
                raise FotiaError(f"{self.label} ({grid}) does not overlap the cube ({self.cube.grid}).")
            self._nearest = grid, np.where(rows < 0, -1, rows * grid.shape[1] + columns)
        return self._nearest[1]


def find_maps(source: Path | xr.Dataset, cube: Cube, label: str, regrid: bool) -> MapFiles:
    """A map's day comes from its time coordinate, or else from a year-first date in the file's name."""
    sources = _files_in(source) if isinstance(source, Path) else [source]
    stores: dict[date | None, Store] = {}
    for found in sources:
        store = Store(found, _days_of(found, cube), _content_of(found) if isinstance(found, Path) else None)
        if not store.days and len(sources) > 1:
            raise FotiaError(f"{found} has no time coordinate, and no date such as 2021-08-03 or 20210803 in its name.")
        if repeated := stores.keys() & set(store.days):
            raise FotiaError(f"{label} has two maps for {describe_days(filter(None, repeated))}; one is in {found}.")
        stores |= dict.fromkeys(store.days, store) or {None: store}
    return MapFiles(cube, label, stores, regrid)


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


def _content_of(path: Path) -> str | None:
    files = [file for file in sorted(path.rglob("*")) if file.is_file()] if path.is_dir() else [path]
    if sum(file.stat().st_size for file in files) > _MOST_HASHED_BYTES:
        return None
    hashes = {}
    for file in files:
        with file.open("rb") as stream:
            hashes[str(file.relative_to(path))] = hashlib.file_digest(stream, xxhash.xxh3_128).digest()  # type: ignore[arg-type]
    return digest(hashes)


def _days_of(source: Path | xr.Dataset, cube: Cube) -> list[date]:
    if isinstance(source, xr.Dataset):
        return _layout(source, cube, "the dataset").days(source)
    if source.suffix.lower() not in _TIFF:
        with netcdf_lock, open_store(source) as dataset, explaining(f"Cannot use {source}", ValueError):
            if days := _layout(dataset, cube, str(source)).days(dataset):
                return days
    found = {parse_day("-".join(filter(None, parts))) for parts in _DATE_IN_NAME.findall(source.stem)}
    if len(found) > 1:
        raise FotiaError(f"The name of {source} holds two dates. Keep only the day that the map is for.")
    return list(found)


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


def _layout(dataset: xr.Dataset, cube: Cube, label: str) -> Layout:
    """Projected maps that name no projection are taken to be in the cube's."""
    try:
        return Layout.of(dataset)
    except FotiaError as error:
        if cube.grid.crs.is_geographic:
            raise FotiaError(f"Cannot use {label}: {error}") from error
        return Layout.of(dataset, cube.grid.crs.to_wkt())


def _map_variable(stack: Stack) -> str:
    daily = [name for name in stack.daily_names if stack.variable(name).ndim == 3]
    names = daily or stack.static_names
    if "fire_probability" in names:
        return "fire_probability"
    if len(names) != 1:
        held = f"several: {listed(names)}" if names else "none"
        raise FotiaError(f"{stack.label} must hold a single (time, y, x) variable, and holds {held}.")
    return names[0]
