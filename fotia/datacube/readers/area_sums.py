"""Each cell's sum of the pixels under it, weighted by the exact area that they share.

GDAL's average takes a box between two of a cell's corners, which is far from the cell where the pixels are sheared
against the grid, as MODIS's are in California. Its sum is exact, and takes many times as long as this.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fotia.datacube.grid import Grid
from fotia.datacube.readers.warp import Image, Tile, apply, in_crs, read_tiles

# Of a cell or a pixel, whichever is smaller.
_LEAST_FILLED = 0.01


@dataclass(frozen=True)
class AreaSums:
    totals: np.ndarray
    # The pixels with a value, and all pixels, that each cell holds.
    filled: np.ndarray
    pixels: np.ndarray

    @property
    def is_filled(self) -> np.ndarray:
        """A gap must not take the value of a neighbour that reaches into it by the rounding of their coordinates."""
        return self.filled > _LEAST_FILLED * np.minimum(self.pixels, 1)

    @property
    def means(self) -> np.ndarray:
        return np.where(self.is_filled, self.totals / np.maximum(self.filled, 1e-30), np.nan).astype(np.float32)

    @property
    def filled_share(self) -> np.ndarray:
        return self.filled / np.maximum(self.pixels, 1e-30)


def area_sums(image: Image, grid: Grid) -> AreaSums:
    """The image gives floats, with NaN for no data."""
    # Numba is slow to import, and many builds have no raster to read.
    from fotia.datacube.readers.area_kernel import add_up

    sums = np.zeros((3, *grid.shape))
    for (rows, columns), values, x, y in _under_cells(image, grid, split=2):
        sums[:, rows, columns] = add_up(np.require(values, np.float32, ["C", "W"]), x, y)
    return AreaSums(*sums)


def class_areas(image: Image, grid: Grid, kinds: int) -> Iterator[tuple[Tile, np.ndarray]]:
    """Each tile that holds a class, with the pixels by number, row and column. The image gives bytes, 0 for no data."""
    from fotia.datacube.readers.area_kernel import add_up_classes

    # Small tiles, since each cell has an area for every class.
    for tile, numbers, x, y in _under_cells(image, grid, split=8):
        if numbers.any():
            yield tile, add_up_classes(np.require(numbers, np.uint8, ["C", "W"]), x, y, kinds).transpose(2, 0, 1)


def _under_cells(image: Image, grid: Grid, split: int) -> Iterator[tuple[Tile, np.ndarray, np.ndarray, np.ndarray]]:
    """Each tile of the grid, the pixels under it, and the columns and rows of its cells' corners among those."""
    for (rows, columns), window, values in read_tiles(image, grid, split):
        corners = _corners(grid, image.crs.srs, (rows.start, rows.stop), (columns.start, columns.stop))
        x, y = apply(~image.transform, *corners)
        yield (rows, columns), values, x - window[1].start, y - window[0].start


@lru_cache(4)
def _corners(grid: Grid, crs: str, rows: tuple[int, int], columns: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """They are the same on every day of a product, and take longer to find than its sums."""
    return in_crs(crs, grid, *np.meshgrid(np.arange(columns[0], columns[1] + 1), np.arange(rows[0], rows[1] + 1)))
