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

_ROWS_WRITTEN_AT_ONCE = 256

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

    def locate(self, columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The x and y of pixel corners."""
        a, b, c, d, e, f = self.transform[:6]
        return c + a * columns + b * rows, f + d * columns + e * rows

    def part(self, box: Box) -> "Frame":
        rows, columns = box
        a, b, c, d, e, f = self.transform[:6]
        x = c + a * columns.start + b * rows.start
        y = f + d * columns.start + e * rows.start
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


def geotiff(
    values: np.ndarray,
    frame: Frame,
    tags: Mapping[str, str],
    nodata: int | None = None,
    valid: np.ndarray | None = None,
) -> bytes:
    """The file for (band, row, column) values. It is made in memory, as GDAL can overlook a full disk on closing.

    `valid` becomes its mask band, which leaves the values as they are.
    """
    count, height, width = values.shape
    layout = {"tiled": True, "compress": "deflate", "zlevel": 1, "interleave": "band"}
    grid = {"height": height, "width": width, "crs": frame.crs, "transform": frame.transform}
    predictor = 2 if values.dtype == np.uint16 else 1
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), MemoryFile() as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        with file.open(
            "GTiff", count=count, dtype=values.dtype, nodata=nodata, predictor=predictor, **grid, **layout
        ) as out:
            # Strips, because rasterio copies what it is given.
            for top in range(0, height, _ROWS_WRITTEN_AT_ONCE):
                bottom = min(top + _ROWS_WRITTEN_AT_ONCE, height)
                out.write(values[:, top:bottom], window=((top, bottom), (0, width)))
                if valid is not None:
                    out.write_mask(valid[top:bottom], window=((top, bottom), (0, width)))
            out.update_tags(**tags)
        return file.read()


def tile_starts(length: int, size: int, stride: int) -> list[int]:
    """Where tiles start along one side. The last is moved back to end at the edge."""
    return [*range(0, length - size, stride), max(0, length - size)]


def dilated(marked: np.ndarray, steps: int = 1) -> np.ndarray:
    """The marked pixels, and those within `steps` of one. SciPy's dilation takes many times as long."""
    marked = marked.copy()
    for _ in range(steps):
        for after, before in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
            marked[after] |= marked[before]
            marked[before] |= marked[after]
    return marked
