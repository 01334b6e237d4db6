"""Reading and writing raster files."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from rasterio.crs import CRS
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader, MemoryFile

from fotia.base import limits
from fotia.base.errors import FotiaError, explaining

# Three times a Landsat scene.
MOST_PIXELS = 200_000_000
MOST_SIDE = 30_000

# Rows and columns, each with its start and stop inside the image.
Box = tuple[slice, slice]


@dataclass(frozen=True)
class Frame:
    """Where an image's pixels lie. `crs` is None for an image that does not say."""

    shape: tuple[int, int]
    transform: Affine
    crs: CRS | None

    @classmethod
    def of(cls, raster: DatasetReader) -> "Frame":
        return cls(raster.shape, raster.transform, raster.crs or None)

    @property
    def everything(self) -> Box:
        return slice(0, self.shape[0]), slice(0, self.shape[1])

    def part(self, box: Box) -> "Frame":
        rows, columns = box
        a, b, c, d, e, f = self.transform[:6]
        x, y = c + a * columns.start + b * rows.start, f + d * columns.start + e * rows.start
        return Frame((rows.stop - rows.start, columns.stop - columns.start), Affine(a, b, x, d, e, y), self.crs)


def open_raster(name: str) -> DatasetReader:
    """A GeoTIFF or PNG. No other driver is tried, since some formats can point at other files or at a server."""
    driver = "PNG" if name.lower().endswith(".png") else "GTiff"
    with explaining(f"Cannot read {name}", RasterioError), warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        raster = rasterio.open(name, driver=driver)
    limits.refuse_above(MOST_SIDE, max(raster.shape), f"rows or columns in {name}")
    limits.refuse_above(MOST_PIXELS, raster.width * raster.height, f"pixels in {name}")
    return raster


def read(raster: DatasetReader, indexes: int | list[int], box: Box | None = None, **options: Any) -> np.ndarray:
    window = box and tuple((side.start, side.stop) for side in box)
    try:
        return raster.read(indexes, window=window, **options)
    except RasterioError as error:
        raise FotiaError(f"{raster.name} is damaged or cut off: {error.__cause__ or error}") from error


def geotiff(values: np.ndarray, frame: Frame, tags: Mapping[str, str], nodata: int | None = None) -> bytes:
    """The file for (band, row, column) values. It is made in memory, as GDAL can overlook a full disk on closing."""
    count, height, width = values.shape
    layout = {"tiled": True, "compress": "deflate", "zlevel": 1, "interleave": "band"}
    grid = {"height": height, "width": width, "crs": frame.crs, "transform": frame.transform}
    predictor = 2 if values.dtype == np.uint16 else 1
    with MemoryFile() as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        with file.open(
            "GTiff", count=count, dtype=values.dtype, nodata=nodata, predictor=predictor, **grid, **layout
        ) as out:
            out.write(values)
            out.update_tags(**tags)
        return file.read()


def tile_starts(length: int, size: int, stride: int) -> list[int]:
    """Where tiles start along one side. The last is moved back to end at the edge."""
    return [*range(0, length - size, stride), max(0, length - size)]
