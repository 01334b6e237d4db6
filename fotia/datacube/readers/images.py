"""The layers of GeoTIFF and netCDF files as images, read by windows."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np
from pyproj import CRS

from fotia.base.days import describe_days
from fotia.base.errors import FotiaError, explaining
from fotia.datacube.layout import Layout
from fotia.datacube.netcdf import READ_ERRORS, netcdf_lock, open_store
from fotia.datacube.rasters.archives import RasterFile
from fotia.datacube.rasters.coding import Coding, is_unsigned
from fotia.datacube.rasters.formats import is_geotiff
from fotia.datacube.rasters.geotiff import bands_by_date, bands_of, open_raster
from fotia.datacube.readers.warp import Image, Tile, band_image
from fotia.datacube.valid_time import on_valid_time

# Well under the 256 that macOS lets a process open.
_MOST_OPEN_FILES = 48


class Layers(Protocol):
    """An open file's variables or bands."""

    # A GeoTIFF's only layer has the empty name.
    names: list[str]

    def days(self, name: str) -> list[date]:
        """Empty if the layer itself names none."""

    def image(self, name: str, day: date | None) -> Image: ...

    def close(self) -> None: ...


class GeoTiffLayers:
    """Bands that are all described by dates are the days of one layer."""

    def __init__(self, path: Path, crs: CRS | None) -> None:
        self._raster = open_raster(path)
        self._crs = crs
        bands = bands_of(self._raster)
        self._dated = bands_by_date(bands)
        self._named = {band.description or str(band.index): band for band in bands}
        if len(self._named) < len(bands):
            self._named = {str(band.index): band for band in bands}
        self._first = bands[0]
        self.names = list(self._named) if len(bands) > 1 and not self._dated else [""]

    def days(self, name: str) -> list[date]:
        return list(self._dated)

    def image(self, name: str, day: date | None) -> Image:
        band = self._dated[day] if self._dated and day else self._named.get(name, self._first)
        return band_image(band, self._crs)

    def close(self) -> None:
        self._raster.close()


class NetcdfLayers:
    def __init__(self, path: Path, crs: CRS | None) -> None:
        self._path = path
        self._file = open_store(path, unpack=False)
        try:
            dataset = on_valid_time(self._file)
            self._layout = Layout.of(dataset, crs.to_wkt() if crs else None, whole=False)
        except (ValueError, RuntimeError) as error:
            self.close()
            raise FotiaError(f"Cannot use {path}: {error}".replace("`crs` in the profile", "its `crs`")) from None
        plane = {self._layout.y, self._layout.x}
        axes = {*plane, self._layout.time}
        self._dataset = dataset.squeeze(
            [name for name, size in dataset.sizes.items() if size == 1 and name not in axes]
        )
        self.names = [str(name) for name, array in self._dataset.data_vars.items() if plane <= set(array.dims) <= axes]

    def days(self, name: str) -> list[date]:
        time = self._layout.time
        is_one_day = time is not None and self._dataset[time].ndim == 0 and self._dataset[time].dtype.kind == "M"
        return list(self._steps) if is_one_day or time in self._dataset[name].dims else []

    def image(self, name: str, day: date | None) -> Image:
        layout = self._layout
        variable = self._dataset.variables[name]
        if layout.time in variable.dims:
            variable = variable.isel({layout.time: self._steps[day] if day else 0})
        height, width = layout.grid.shape
        stored_type = np.dtype(f"u{variable.dtype.itemsize}") if is_unsigned(variable.attrs) else variable.dtype

        def read(tile: Tile) -> np.ndarray:
            rows = np.arange(height)[layout.rows][tile[0]]
            columns = np.arange(width)[layout.columns][tile[1]]
            spans = {layout.y: slice(rows.min(), rows.max() + 1), layout.x: slice(columns.min(), columns.max() + 1)}
            with netcdf_lock, explaining(f"Cannot read {name} from {self._path}; it may be damaged", *READ_ERRORS):
                block = variable.isel(spans).load().transpose(layout.y, layout.x).values
            return block[rows - rows.min()][:, columns - columns.min()].astype(stored_type, copy=False)

        with explaining(f"Cannot read {name} from {self._path}", ValueError):
            coding = Coding.of(variable.attrs, stored_type)
        tags = {
            "title": str(self._dataset.attrs.get("title", "")),
            "long_name": str(variable.attrs.get("long_name", "")),
        }
        return Image(layout.grid.crs, layout.grid.transform, layout.grid.shape, read, coding, tags)

    def close(self) -> None:
        with netcdf_lock:
            self._file.close()

    @cached_property
    def _steps(self) -> dict[date, int]:
        try:
            days = self._layout.days(self._dataset)
        except FotiaError as error:
            raise FotiaError(f"Cannot use {self._path}: {error}") from None
        steps = {day: step for step, day in enumerate(days)}
        if repeated := {day for step, day in enumerate(days) if steps[day] != step}:
            raise FotiaError(f"{self._path} repeats {describe_days(repeated)}. A day must come once.")
        return steps


class OpenFiles:
    """Opens files as they are needed and closes the longest unused, so that a mosaic may have any number of tiles."""

    def __init__(self, crs: CRS | None, most: int = _MOST_OPEN_FILES) -> None:
        self._crs = crs
        self._most = most
        self._open: OrderedDict[RasterFile, tuple[Layers, Path, ExitStack]] = OrderedDict()

    @contextmanager
    def layers(self, file: RasterFile) -> Iterator[Layers]:
        if file not in self._open:
            if len(self._open) >= self._most:
                self._open.popitem(last=False)[1][2].close()
            with ExitStack() as opened:
                path = opened.enter_context(file.on_disk())
                new = GeoTiffLayers(path, self._crs) if is_geotiff(path) else NetcdfLayers(path, self._crs)
                opened.callback(new.close)
                self._open[file] = new, path, opened.pop_all()
        self._open.move_to_end(file)
        layers, path, _ = self._open[file]
        with file.named_for(path):
            yield layers

    def image(self, file: RasterFile, name: str, day: date | None = None) -> Image:
        """It stays readable after its file has been closed to make room."""

        def read(tile: Tile) -> np.ndarray:
            with self.layers(file) as layers:
                return layers.image(name, day).read(tile)

        with self.layers(file) as layers:
            return replace(layers.image(name, day), read=read, label=str(file))

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1][2].close()
