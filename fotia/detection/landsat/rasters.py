"""Reading and writing raster files."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import rasterio
from affine import Affine
from rasterio.crs import CRS
from rasterio.errors import NotGeoreferencedWarning
from rasterio.io import DatasetReader, MemoryFile

from fotia.base import limits
from fotia.datacube.rasters import geotiff as decoder
from fotia.datacube.rasters.geotiff import Box

# Three times a Landsat scene.
MOST_PIXELS = 200_000_000
MOST_SIDE = 30_000

DEGREES = "EPSG:4326"
# The side of the tiles in which USGS stores a band.
WINDOW = 256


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

    def strips(self) -> Iterator[Box]:
        height, width = self.shape
        for top in range(0, height, WINDOW):
            yield slice(top, min(top + WINDOW, height)), slice(0, width)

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


@contextmanager
def open_raster(name: str) -> Iterator[DatasetReader]:
    """A GeoTIFF or PNG of a size that fits in memory."""
    with decoder.open_raster(name, "PNG" if name.lower().endswith(".png") else "GTiff") as raster:
        limits.refuse_above(MOST_SIDE, max(raster.shape), f"rows or columns in {name}")
        limits.refuse_above(MOST_PIXELS, raster.width * raster.height, f"pixels in {name}")
        yield raster


def widened(box: Box, margin: int, shape: tuple[int, int]) -> Box:
    rows, columns = (
        slice(max(side.start - margin, 0), min(side.stop + margin, length))
        for side, length in zip(box, shape, strict=True)
    )
    return rows, columns


def moved(box: Box, down: int, right: int) -> Box:
    rows, columns = box
    return slice(rows.start + down, rows.stop + down), slice(columns.start + right, columns.stop + right)


def within(box: Box, around: Box) -> Box:
    """The box, counted from the corner of one that holds it."""
    return moved(box, -around[0].start, -around[1].start)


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
            for rows, _ in frame.strips():
                window = (rows.start, rows.stop), (0, width)
                out.write(values[:, rows], window=window)
                if valid is not None:
                    out.write_mask(valid[rows], window=window)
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
