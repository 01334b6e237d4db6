"""Opening a GeoTIFF so that it can lead to no other file, and reading its bands."""

import warnings
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader

from fotia.base.errors import FotiaError, explaining
from fotia.datacube.grid import refuse_file_references
from fotia.datacube.rasters.coding import Coding
from fotia.datacube.rasters.formats import format_of, side_car_names
from fotia.datacube.rasters.names import first_date_in

# Rows and columns, each with its start and stop inside the image.
Box = tuple[slice, slice]

_CODING_TAGS = ("scale_factor", "add_offset")


def open_raster(name: str | Path, driver: str = "GTiff") -> DatasetReader:
    """A file, or a name that GDAL knows. No other driver is tried, since some formats point to files or servers.

    Its own world file, .aux.xml and .msk count, for they may hold its place, no-data code and mask.
    """
    path = Path(name)
    has_side_cars = bool(side_cars(path))
    if has_side_cars:
        _refuse_pointing_side_cars(path)
    # TRUE has GDAL look for side-car files by their names, and EMPTY_DIR not at all.
    listing = "TRUE" if has_side_cars else "EMPTY_DIR"
    try:
        with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN=listing), warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            raster = rasterio.open(path.absolute() if path.is_file() else name, driver=driver)
    except RasterioError as error:
        if driver == "GTiff" and path.is_file():
            format_of(path)
        raise FotiaError(f"Cannot read {name}; it is truncated, missing or not a GeoTIFF: {error}") from error
    if any(key.upper() == "OVERVIEW_FILE" for key in raster.tags(ns="OVERVIEWS")):
        raster.close()
        raise FotiaError(f"{name} points to another file for its overviews, and fotia follows no such pointer.")
    refuse_file_references(raster.crs.to_wkt() if raster.crs else "", str(name))
    return raster


def side_cars(path: Path) -> list[Path]:
    """The files beside a raster that change how it is read."""
    return [path.parent / name for name in side_car_names(path.name) if (path.parent / name).is_file()]


def read_stored(raster: DatasetReader, indexes: int | list[int], box: Box | None = None, **options: Any) -> np.ndarray:
    """Stored numbers, with rasterio's options."""
    window = box and tuple((side.start, side.stop) for side in box)
    try:
        return raster.read(indexes, window=window, **options)
    except RasterioError as error:
        cause = error.__cause__ or error
        raise FotiaError(f"Cannot read {raster.name}; it is truncated, damaged or cut off: {cause}") from error


@dataclass(frozen=True)
class Band:
    raster: DatasetReader
    # Counted from 1.
    index: int

    @property
    def description(self) -> str:
        return self.raster.descriptions[self.index - 1] or ""

    @cached_property
    def tags(self) -> dict[str, str]:
        return self.raster.tags() | self.raster.tags(self.index)

    @cached_property
    def coding(self) -> Coding:
        """GDAL's own fields, then the CF attributes that a file from netCDF or HDF keeps as tags."""
        at = self.index - 1
        dtype = np.dtype(self.raster.dtypes[at])
        # Floats that were unpacked on their way here still carry the tags of their packing.
        tags = {key: value for key, value in self.tags.items() if dtype.kind != "f" or key not in _CODING_TAGS}
        with explaining(f"Cannot read {self.raster.name}", ValueError):
            coding = Coding.of(tags, dtype)
        if (self.raster.scales[at], self.raster.offsets[at]) != (1, 0):
            coding = replace(coding, scale=self.raster.scales[at], offset=self.raster.offsets[at])
        if (no_data := self.raster.nodatavals[at]) is not None:
            coding = replace(coding, no_data=(*coding.no_data, no_data))
        return replace(coding, unit=self.raster.units[at] or coding.unit)

    @cached_property
    def has_mask(self) -> bool:
        """Whether a mask or alpha band hides pixels."""
        return MaskFlags.per_dataset in self.raster.mask_flag_enums[self.index - 1]

    def stored(self, box: Box | None = None) -> np.ndarray:
        """Its numbers, as a masked array if it has a mask. `coding.gaps` and `coding.decode` take either."""
        return read_stored(self.raster, self.index, box, masked=self.has_mask)

    def values(self, box: Box | None = None) -> np.ndarray:
        """Floats with NaN for gaps."""
        return self.coding.decode(self.stored(box))


def bands_of(raster: DatasetReader) -> list[Band]:
    """Those that hold values, which an alpha band does not."""
    kinds = dict(zip(raster.indexes, raster.colorinterp, strict=True))
    return [Band(raster, index) for index, kind in kinds.items() if kind != ColorInterp.alpha]


def bands_by_date(bands: list[Band]) -> dict[date, Band]:
    """Empty unless there are several, each described by a date of its own."""
    dated = {day: band for band in bands if (day := first_date_in(band.description))}
    return dated if len(dated) == len(bands) > 1 else {}


def _refuse_pointing_side_cars(path: Path) -> None:
    """GDAL opens a mask or overview file with any driver, so each must first open as a plain GeoTIFF."""
    names = {path.name + suffix for suffix in (".msk", ".MSK", ".ovr", ".OVR", ".aux", ".AUX")}
    names |= {path.stem + suffix for suffix in (".aux", ".AUX")}
    for name in sorted(names - {path.name}):
        if (other := path.with_name(name)).exists():
            try:
                open_raster(other).close()
            except FotiaError:
                raise FotiaError(f"{other} could lead from {path.name} to other files. Remove it.") from None
            _refuse_pointing_side_cars(other)
