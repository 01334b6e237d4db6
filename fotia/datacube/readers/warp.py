"""Rasters in any coordinate system, brought onto a grid one tile at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from pyproj import CRS, Transformer
from rasterio.warp import Resampling, reproject

from fotia.base.errors import FotiaError
from fotia.datacube.grid import Grid
from fotia.datacube.rasters.coding import Coding
from fotia.datacube.rasters.geotiff import Band, bands_of, open_raster

_PIXELS_PER_TILE = 8_000_000
# GDAL's own default is a twentieth of the machine's memory.
_CACHE_BYTES = 128 * 2**20
_NOWHERE = slice(0, 0), slice(0, 0)

Tile = tuple[slice, slice]


@dataclass(frozen=True)
class Image:
    """One band, read by rows and columns. `coding` turns what is read into values."""

    crs: CRS
    transform: Affine
    shape: tuple[int, int]
    read: Callable[[Tile], np.ndarray]
    coding: Coding = Coding()
    tags: dict[str, str] = field(default_factory=dict)
    label: str = ""
    # If given, it holds nothing outside these.
    parts: Sequence[Tile] = ()


def apply(transform: Affine, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return transform.a * x + transform.b * y + transform.c, transform.d * x + transform.e * y + transform.f


def band_image(band: Band, crs: CRS | None = None) -> Image:
    """`crs` overrides what the file says."""
    raster = band.raster
    if not (crs or raster.crs):
        raise FotiaError(f"{raster.name} names no coordinate system. Give its `crs`.")
    if raster.transform.is_identity or raster.transform.is_degenerate:
        raise FotiaError(f"{raster.name} does not say where its pixels lie. Is its world file (.tfw) missing?")
    system = crs or _crs_of(raster.crs.to_wkt())
    tags = {"long_name": band.description} | band.tags
    return Image(system, raster.transform, raster.shape, band.stored, band.coding, tags, raster.name)


@contextmanager
def open_geotiff(path: Path, masked_as: int | None = None) -> Iterator[Image]:
    """A file of one band. With `masked_as`, the pixels that its mask band hides read as that number."""
    with open_raster(path) as raster:
        band, *others = bands_of(raster)
        if others:
            raise FotiaError(f"{path} has {1 + len(others)} bands, and must have one.")
        image = band_image(band)
        yield (
            image if masked_as is None else replace(image, read=lambda tile: np.ma.filled(band.stored(tile), masked_as))
        )


def placed(image: Image, grid: Grid) -> list[Image]:
    """The image if it reaches the grid. One in degrees is moved to each turn of the Earth in which it does."""
    copies = [image]
    if image.crs.is_geographic:
        copies = [replace(image, transform=Affine.translation(turn, 0) @ image.transform) for turn in (-360, 0, 360)]
    return [copy for copy in copies if _holds(copy, _window(copy, grid, _everything(grid.shape)))]


def pixels_per_cell(image: Image, grid: Grid) -> float:
    """The most of the image's rows or columns that a cell near the grid's middle spans."""
    return float(min((max(np.ptp(x), np.ptp(y)) for x, y in _middle_cells(image, grid)), default=1))


def pixels_in_cell(image: Image, grid: Grid) -> float:
    """The area of a cell near the grid's middle, in the image's pixels."""
    areas = (
        abs((x[3] - x[0]) * (y[2] - y[1]) - (x[2] - x[1]) * (y[3] - y[0])) / 2 for x, y in _middle_cells(image, grid)
    )
    return float(min(areas, default=1))


def _middle_cells(image: Image, grid: Grid) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The corners of two cells among the pixels, since one may lie on the seam of the image's projection."""
    row, column = (side // 2 for side in grid.shape)
    for left in column - 1, column + 1:
        found = _pixels_at(image, grid, left + np.array([0, 1, 0, 1]), row + np.array([0, 0, 1, 1]))
        if found and found[0].size == 4:
            yield found


def in_crs(crs: str, grid: Grid, columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Corners of the grid's cells in another coordinate system. Longitudes run on over the date line."""
    transformer = _transformer(grid.crs.srs, crs)
    own_x, own_y = apply(grid.transform, columns, rows)
    x, y = transformer.transform(own_x, own_y)
    if _crs_of(crs).is_geographic:
        near = own_x if grid.crs.is_geographic else transformer.transform(grid.x.mean(), grid.y.mean())[0]
        with np.errstate(invalid="ignore"):
            x = x + 360 * np.nan_to_num(np.round((near - x) / 360), posinf=0, neginf=0)
    return x, y


def read_tiles(image: Image, grid: Grid, split: int = 1) -> Iterator[tuple[Tile, Tile, np.ndarray]]:
    """Each tile of the grid that the image reaches, with the window of the image under it and what that holds."""
    for tile, window in _tiles(image, grid, _everything(grid.shape), split):
        with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES):
            values = image.read(window)
        yield tile, window, values


def warp_tiles(
    image: Image, grid: Grid, decode: Callable[[np.ndarray], np.ndarray], resampling: str, split: int = 1
) -> Iterator[tuple[Tile, np.ndarray]]:
    """Each tile of the grid that the image reaches, with the decoded values in it, `split` to a cell's side.

    `decode` gives floats with NaN for no data, or integers with 0. Give an image in degrees as `placed` has it.
    """
    for tile, window, stored in read_tiles(image, grid, split):
        values = decode(stored)
        nodata = np.nan if values.dtype.kind == "f" else 0
        warped = np.full([split * (side.stop - side.start) for side in tile], nodata, values.dtype)
        if values.dtype.kind != "f" and not values.any():
            continue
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
            warp_mem_limit=512,
        )
        yield tile, warped


def size(tile: Tile) -> int:
    return max(0, tile[0].stop - tile[0].start) * max(0, tile[1].stop - tile[1].start)


def overlap(first: Tile, second: Tile) -> Tile:
    rows, columns = (slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(first, second, strict=True))
    return rows, columns


def _everything(shape: tuple[int, int]) -> Tile:
    return slice(0, shape[0]), slice(0, shape[1])


def _holds(image: Image, window: Tile) -> bool:
    return any(size(overlap(part, window)) for part in image.parts or [_everything(image.shape)])


def _tiles(image: Image, grid: Grid, tile: Tile, split: int) -> Iterator[tuple[Tile, Tile]]:
    """Halve the tile until both it and the part of the image under it are small."""
    window = _window(image, grid, tile)
    rows, columns = tile
    if not _holds(image, window):
        return
    if size(tile) == 1 or max(size(window), size(tile) * split**2) <= _PIXELS_PER_TILE:
        yield tile, window
        return
    tall = rows.stop - rows.start > columns.stop - columns.start
    side = rows if tall else columns
    middle = (side.start + side.stop) // 2
    for half in slice(side.start, middle), slice(middle, side.stop):
        yield from _tiles(image, grid, (half, columns) if tall else (rows, half), split)


def _window(image: Image, grid: Grid, tile: Tile) -> Tile:
    """The image's pixels under a tile, with a margin for the resampling kernel."""
    rows, columns = np.meshgrid(*(np.linspace(side.start - 1, side.stop + 1, 17) for side in tile))
    if not (found := _pixels_at(image, grid, columns, rows)):
        return _NOWHERE
    columns, rows = found
    reached = slice(int(rows.min()) - 2, int(rows.max()) + 3), slice(int(columns.min()) - 2, int(columns.max()) + 3)
    return overlap(reached, _everything(image.shape))


def _pixels_at(image: Image, grid: Grid, columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The image's columns and rows at these of the grid's, as far as its coordinate system reaches."""
    x, y = in_crs(image.crs.srs, grid, columns, rows)
    reached = np.isfinite(x) & np.isfinite(y)
    return apply(~image.transform, x[reached], y[reached]) if reached.any() else None


@lru_cache(32)
def _transformer(source: str, target: str) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)


@lru_cache(32)
def _crs_of(text: str) -> CRS:
    return CRS.from_user_input(text)
