"""Rasters in any coordinate system, brought onto a grid one tile at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from pyproj import CRS, Transformer
from rasterio.errors import RasterioError
from rasterio.warp import Resampling, reproject
from rasterio.windows import Window

from fotia.base.errors import FotiaError, explaining
from fotia.datacube.grid import Grid

_PIXELS_PER_TILE = 8_000_000
# GDAL's own default is a twentieth of the machine's memory.
_CACHE_BYTES = 128 * 2**20

Tile = tuple[slice, slice]


@dataclass(frozen=True)
class Image:
    """One band, read by rows and columns as stored values, with NaN or `nodata` where it has none."""

    crs: CRS
    transform: Affine
    shape: tuple[int, int]
    read: Callable[[Tile], np.ndarray]
    nodata: float | None = None
    scale: float = 1
    offset: float = 0
    tags: dict[str, str] = field(default_factory=dict)


def apply(transform: Affine, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return transform.a * x + transform.b * y + transform.c, transform.d * x + transform.e * y + transform.f


def is_geotiff(path: Path) -> bool:
    return path.suffix.lower() in (".tif", ".tiff")


@contextmanager
def open_geotiff(path: Path, crs: CRS | None = None, masked_as: int | None = None) -> Iterator[Image]:
    """With `masked_as`, the pixels that the file's mask band hides read as that value."""
    # Naming the driver keeps out formats that point to other files or to the network.
    with (
        explaining(f"Cannot read {path}; it is missing, truncated or not a GeoTIFF", RasterioError),
        rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES),
        rasterio.open(path, driver="GTiff") as file,
    ):
        if file.count != 1:
            raise FotiaError(f"{path} has {file.count} bands, and must have one.")
        if not (crs or file.crs):
            raise FotiaError(f"{path} names no coordinate system. Give its `crs`.")
        yield Image(
            crs or CRS.from_user_input(file.crs),
            file.transform,
            file.shape,
            lambda tile: np.ma.filled(
                file.read(1, window=Window.from_slices(*tile), masked=masked_as is not None), masked_as
            ),
            file.nodata,
            file.scales[0],
            file.offsets[0],
            file.tags(),
        )


def warp_tiles(
    image: Image, grid: Grid, decode: Callable[[np.ndarray], np.ndarray], resampling: str, split: int = 1
) -> Iterator[tuple[Tile, np.ndarray]]:
    """Each tile of the grid that the image reaches, with the decoded values in it, `split` to a cell's side.

    `decode` gives floats with NaN for no data, or integers with 0.
    """
    to_image = Transformer.from_crs(grid.crs, image.crs, always_xy=True)
    whole_grid = slice(0, grid.shape[0]), slice(0, grid.shape[1])
    for tile, window in _tiles(whole_grid, lambda tile: _window(image, grid, tile, to_image), split):
        values = decode(image.read(window))
        nodata = np.nan if values.dtype.kind == "f" else 0
        warped = np.full([split * (side.stop - side.start) for side in tile], nodata, values.dtype)
        reproject(
            values,
            warped,
            src_transform=image.transform @ Affine.translation(window[1].start, window[0].start),
            src_crs=image.crs,
            src_nodata=nodata,
            dst_transform=grid.transform @ Affine.translation(tile[1].start, tile[0].start) @ Affine.scale(1 / split),
            dst_crs=grid.crs,
            dst_nodata=nodata,
            resampling=Resampling[resampling],
        )
        yield tile, warped


def _tiles(tile: Tile, window_of: Callable[[Tile], Tile], split: int) -> Iterator[tuple[Tile, Tile]]:
    """Halve the tile until both it and the part of the image under it are small."""
    window = window_of(tile)
    rows, columns = tile
    if not _size(window):
        return
    if _size(tile) == 1 or max(_size(window), _size(tile) * split**2) <= _PIXELS_PER_TILE:
        yield tile, window
        return
    tall = rows.stop - rows.start > columns.stop - columns.start
    side = rows if tall else columns
    middle = (side.start + side.stop) // 2
    for half in slice(side.start, middle), slice(middle, side.stop):
        yield from _tiles((half, columns) if tall else (rows, half), window_of, split)


def _size(tile: Tile) -> int:
    return max(0, tile[0].stop - tile[0].start) * max(0, tile[1].stop - tile[1].start)


def _window(image: Image, grid: Grid, tile: Tile, to_image: Transformer) -> Tile:
    """The image's pixels under a tile, with a margin for the resampling kernel."""
    rows, columns = np.meshgrid(*(np.linspace(side.start - 1, side.stop + 1, 17) for side in tile))
    x, y = to_image.transform(*apply(grid.transform, columns, rows))
    reached = np.isfinite(x) & np.isfinite(y)
    if not reached.any():
        return slice(0, 0), slice(0, 0)
    columns, rows = apply(~image.transform, x[reached], y[reached])
    height, width = image.shape
    return (
        slice(max(0, int(rows.min()) - 2), min(height, int(rows.max()) + 3)),
        slice(max(0, int(columns.min()) - 2), min(width, int(columns.max()) + 3)),
    )
