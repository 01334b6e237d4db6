"""Finds another tool's maps, and the day of each: netCDF, Zarr or GeoTIFF, in one store, a folder or a zip."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
import xxhash

from fotia.base import limits
from fotia.base.days import describe_days
from fotia.base.digest import digest
from fotia.base.errors import FotiaError
from fotia.datacube.grid import Grid
from fotia.datacube.layout import Layout, axis_name
from fotia.datacube.netcdf import is_zarr, netcdf_lock, open_store
from fotia.datacube.rasters.archives import SUFFIXES, RasterFile, files_in, is_clutter
from fotia.datacube.rasters.formats import is_geotiff
from fotia.datacube.rasters.geotiff import Band, bands_by_date, bands_of, open_raster, side_cars
from fotia.datacube.readers.catalogue import find_files
from fotia.datacube.valid_time import forecast_times, on_valid_time
from fotia.evaluation.sources.map_dates import day_in_tags, days_in_name

_MOST_HASHED_BYTES = 2 * 2**30
_CHOOSE = "Choose the files with a pattern, as in --maps 'folder/risk_*.tif'."


@dataclass(frozen=True, eq=False)
class Store:
    """One file, or a dataset in memory. Without days, its one map holds for every day."""

    source: RasterFile | xr.Dataset
    days: list[date]
    # The day on which all its maps were made, if it says.
    issued: date | None = None
    # In a GeoTIFF with a band for each day.
    band: int | None = None

    @cached_property
    def content(self) -> str | None:
        """A hash of the stored bytes, where reading them all is cheaper than unpacking the scored days."""
        if isinstance(self.source, xr.Dataset):
            return None
        stats = [file.stat() for file in _files_of(self.source.path)]
        states = tuple((stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats)
        if self.source.member is None and sum(stat.st_size for stat in stats) > _MOST_HASHED_BYTES:
            return None
        return digest(_hash_of(self.source, states), self.band)

    @property
    def is_tiff(self) -> bool:
        return isinstance(self.source, RasterFile) and self.source.name.lower().endswith((".tif", ".tiff"))

    @property
    def stem(self) -> str:
        return Path(self.source.name).stem if isinstance(self.source, RasterFile) else ""

    @contextmanager
    def opened(self) -> Iterator[xr.Dataset]:
        if isinstance(self.source, xr.Dataset):
            yield self.source
            return
        with self.source.on_disk() as path:
            dataset = _from_geotiff(path, self.band) if is_geotiff(path) else open_store(path)
            try:
                yield dataset
            finally:
                with netcdf_lock:
                    dataset.close()


def find_stores(source: Path | xr.Dataset, grid: Grid, label: str) -> tuple[dict[date | None, Store], list[str]]:
    """Each day's store, and the names of the files that were passed over as being no day's map."""
    if isinstance(source, xr.Dataset):
        found = [Store(source, *_times_of(source, grid, label))]
    else:
        found = _stores_in(source, _paths_in(source), grid)
        # A mask beside the folders or zips that hold the maps must not pass for the map of every day.
        if source.is_dir() and not is_zarr(source) and not any(store.days for store in found):
            wider = _stores_in(source, _paths_under(source, everything=True), grid)
            found = wider if any(store.days for store in wider) else found
    dated = [store for store in found if store.days]
    undated = [store.source for store in found if not store.days and isinstance(store.source, RasterFile)]
    if len(found) == 1 and not dated:
        return {None: found[0]}, []
    for file in undated:
        # Such as a mask or `latest.tif`. A name with as many digits as a year may hold a date in another form.
        if not dated or len(re.findall(r"\d", file.name)) >= 4:
            raise FotiaError(
                f"{file} has no time coordinate, and no date such as 2021-08-03 in its name. Is it no map? {_CHOOSE}"
            )
    offered: dict[date, list[Store]] = {}
    for store in dated:
        for day in dict.fromkeys(store.days):
            offered.setdefault(day, []).append(store)
    return {day: _best(stores, day, label) for day, stores in offered.items()}, [file.name for file in undated]


def assumed_crs(dataset: xr.Dataset, grid: Grid) -> str | None:
    """Projected maps that name no projection are taken to be in the cube's."""
    if not grid.crs.is_geographic:
        try:
            Layout.of(dataset)
        except FotiaError:
            return grid.crs.to_wkt()
    return None


def _best(stores: list[Store], day: date, label: str) -> Store:
    """Of several runs, the last that was made before the day."""
    stores = [store for store in stores if not _is_export(store, stores)]
    runs = [store.issued for store in stores if store.issued]
    if len(runs) == len(stores):
        chosen = max([run for run in runs if run < day] or [min(runs)])
        stores = [store for store in stores if store.issued == chosen]
    first, *others = stores
    for other in others:
        if first.content is None or other.content != first.content:
            raise FotiaError(
                f"{label} has two maps for {describe_days([day])}: {first.source} and {other.source}. " + _CHOOSE
            )
    return first


def _is_export(store: Store, of_its_day: list[Store]) -> bool:
    """A GeoTIFF beside netCDF of the same name, or one that only its folder dates, as in a nightly issue."""
    if not store.is_tiff:
        return False
    originals = {other.stem for other in of_its_day if not other.is_tiff}
    return store.stem in originals or bool(originals) and not re.search(r"\d", store.stem)


def _stores_in(path: Path, paths: list[Path], grid: Grid) -> list[Store]:
    """A file's days come from its time coordinate, tags or bands, or else from its name."""
    files = [file for found in paths for file in files_in(found.absolute())]
    names = {file: _name_of(file, path) for file in files}
    # Opening a file costs as much as scoring it. Names that are right at both ends are trusted, and checked on reading.
    ends = {file: _stores_of(file, names[file], grid) for file in (files[0], files[-1])}
    is_trusted = all(_is_named_for_its_day(stores, names[file]) for file, stores in ends.items())
    found = []
    for file in files:
        named = _named_store(file, names[file]) if is_trusted else None
        found += ends.get(file) or ([named] if named else _stores_of(file, names[file], grid))
    return found


def _is_named_for_its_day(stores: list[Store], name: str) -> bool:
    first = stores[0]
    assert isinstance(first.source, RasterFile)
    named = _named_store(first.source, name)
    return len(stores) == 1 and named is not None and (named.days, named.issued) == (first.days, first.issued)


def _named_store(file: RasterFile, name: str) -> Store | None:
    try:
        day, issued = days_in_name(name)
    except FotiaError:
        return None
    return Store(file, [day], issued) if day else None


def _stores_of(file: RasterFile, name: str, grid: Grid) -> list[Store]:
    with file.on_disk() as path:
        if is_geotiff(path):
            with open_raster(path) as raster:
                bands = bands_of(raster)
                if dated := bands_by_date(bands):
                    return [Store(file, [day], band=band.index) for day, band in dated.items()]
                if day := day_in_tags(bands[0].tags):
                    return [Store(file, [day])]
        else:
            with netcdf_lock, open_store(path) as dataset:
                if not (axis_name(dataset, "y") and axis_name(dataset, "x")):
                    return [Store(file, [])]
                days, issued = _times_of(dataset, grid, str(file))
            named = _named_store(file, name)
            if named and issued is None and days == [named.issued]:
                # Its time is when it was made, and its name tells what it is for.
                return [named]
            if days:
                return [Store(file, days, issued)]
    day, issued = days_in_name(name)
    return [Store(file, [day] if day else [], issued)]


def _name_of(file: RasterFile, root: Path) -> str:
    """With its folders, if it has no year of its own, as in 2021/08/03/risk.tif."""
    if re.search(r"\d{4}", file.name) or not (file.member or file.path.is_relative_to(root.absolute())):
        return file.name
    inside = Path(file.member) if file.member else file.path.relative_to(root.absolute())
    return "_".join(inside.parts) or file.name


def _paths_in(path: Path) -> list[Path]:
    if not path.exists():
        if not (matched := [file for file in find_files([path]) if _may_hold_maps(file)]):
            raise FotiaError(f"{path} does not exist.")
        return matched
    if not path.is_dir() or is_zarr(path):
        return [path]
    if not (found := _paths_under(path)):
        raise FotiaError(f"{path} holds no netCDF file, Zarr store or GeoTIFF.")
    return found


def _paths_under(folder: Path, everything: bool = False) -> list[Path]:
    """Folders of years, months or days belong, and any other only if there is nothing else. So do zips."""
    visible = [entry for entry in sorted(folder.iterdir()) if not is_clutter(entry.name)]
    found = [entry for entry in visible if _may_hold_maps(entry)]
    folders = [entry for entry in visible if entry.is_dir() and entry not in found and not entry.is_symlink()]
    numbered = [entry for entry in folders if re.fullmatch(r"\d[\d_.-]*", entry.name)]
    found += [path for entry in numbered for path in _paths_under(entry)]
    if everything or not found:
        found += [entry for entry in visible if entry.suffix.lower() == ".zip"]
        found += [path for entry in folders if entry not in numbered for path in _paths_under(entry)]
    return found


def _may_hold_maps(path: Path) -> bool:
    return is_zarr(path) if path.is_dir() else path.suffix.lower() in SUFFIXES


def _times_of(dataset: xr.Dataset, grid: Grid, label: str) -> tuple[list[date], date | None]:
    try:
        issued, _ = forecast_times(dataset)
        dataset = on_valid_time(dataset)
        layout = Layout.of(dataset, assumed_crs(dataset, grid))
        if layout.time and dataset[layout.time].attrs.get("standard_name") == "forecast_reference_time":
            raise FotiaError(f"its {layout.time} is when each map was made. Add a `valid_time` or `step` coordinate")
        days = layout.days(dataset)
    except FotiaError as error:
        raise FotiaError(f"Cannot use {label}: {error}") from error
    if issued is None or issued.size > 1:
        return days, None
    return days, pd.Timestamp(issued.values.flat[0]).date()


def _files_of(path: Path) -> list[Path]:
    return [file for file in sorted(path.rglob("*")) if file.is_file()] if path.is_dir() else [path, *side_cars(path)]


@lru_cache(8)
def _hash_of(file: RasterFile, states: object) -> str:
    """`states` change whenever the files do."""
    hasher: Any = xxhash.xxh3_128
    hashes = []
    with file.on_disk() as path:
        for part in _files_of(path):
            with part.open("rb") as stream:
                name = str(part.relative_to(path)) if path.is_dir() else ""
                hashes.append((name, hashlib.file_digest(stream, hasher).digest()))
    return digest(hashes)


def _from_geotiff(path: Path, index: int | None) -> xr.Dataset:
    with open_raster(path) as raster:
        limits.refuse_above(limits.GRID_CELLS, raster.height * raster.width, f"pixels in {path}")
        t = raster.transform
        if t.b or t.d or t.is_identity:
            raise FotiaError(f"{path} is rotated, or does not say where its pixels lie.")
        bands = [Band(raster, index)] if index else bands_of(raster)
        if len(bands) > 1:
            raise FotiaError(f"{path} has {len(bands)} bands. A map has one, or one for each date that describes it.")
        (band,) = bands
        name = "map" if index else band.description or band.tags.get("long_name") or "map"
        variable = ("y", "x"), band.values(), {"units": band.coding.unit or ""}
        axes = {"y": t.f + t.e * (np.arange(raster.height) + 0.5), "x": t.c + t.a * (np.arange(raster.width) + 0.5)}
        return xr.Dataset({name: variable}, axes, raster.tags() | {"crs": raster.crs.to_wkt() if raster.crs else ""})
