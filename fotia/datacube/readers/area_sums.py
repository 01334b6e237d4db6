"""Each cell's sum of the pixels under it, weighted by the exact area that they share.

GDAL's average takes a box between two of a cell's corners, which is far from the cell where the pixels are sheared
against the grid, as MODIS's are in California. Its sum is exact, and takes many times as long as this.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numba import njit

from fotia.datacube.grid import Grid
from fotia.datacube.readers.warp import Image, apply, in_crs, read_tiles

# Of a cell or a pixel. A smaller overlap is rounding.
_SLIVER = 1e-9
_LEAST_FILLED = 0.01
# A cell this many times as wide as high has corners on both sides of the seam of the image's projection.
_TORN = 500
_WIDEST_CELL = 2**17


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
    sums = np.zeros((3, *grid.shape))
    for (rows, columns), window, values in read_tiles(image, grid, split=2):
        corners = _corners(grid, image.crs.srs, (rows.start, rows.stop), (columns.start, columns.stop))
        x, y = apply(~image.transform, *corners)
        x -= window[1].start
        y -= window[0].start
        sums[:, rows, columns] = _add_up(np.require(values, np.float32, ["C", "W"]), x, y)
    return AreaSums(*sums)


@lru_cache(4)
def _corners(grid: Grid, crs: str, rows: tuple[int, int], columns: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """They are the same on every day of a product, and take longer to find than its sums."""
    return in_crs(crs, grid, *np.meshgrid(np.arange(columns[0], columns[1] + 1), np.arange(rows[0], rows[1] + 1)))


@njit(inline="always")
def _add_edge(changes: np.ndarray, x0: float, y0: float, x1: float, y1: float, row: int) -> None:
    """For the edge's part within a row of pixels, how the covered share of a pixel changes from each to the next."""
    start = min(max(y0, row), row + 1)
    end = min(max(y1, row), row + 1)
    if start == end:
        return
    slope = (x1 - x0) / (y1 - y0)
    first = x0 + (start - y0) * slope
    last = x0 + (end - y0) * slope
    left = max(min(first, last), 0.0)
    right = max(first, last, 0.0)
    for column in range(int(left), int(right) + 1):
        entry = max(left, column)
        leaving = min(right, column + 1)
        height = (end - start) * ((leaving - entry) / (right - left) if right > left else 1.0)
        middle = (entry + leaving) / 2 - column
        changes[column] += height * (1 - middle)
        changes[column + 1] += height * middle


@njit(cache=True, nogil=True)
def _add_up(values: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """`x` and `y` are the cells' corners in columns and rows of `values`."""
    height, width = values.shape
    sums = np.zeros((3, x.shape[0] - 1, x.shape[1] - 1))
    changes = np.zeros(_WIDEST_CELL + 4)
    for i in range(sums.shape[1]):
        for j in range(sums.shape[2]):
            xs = x[i, j], x[i, j + 1], x[i + 1, j + 1], x[i + 1, j]
            ys = y[i, j], y[i, j + 1], y[i + 1, j + 1], y[i + 1, j]
            if not np.isfinite(xs[0] + xs[1] + xs[2] + xs[3] + ys[0] + ys[1] + ys[2] + ys[3]):
                continue
            if max(xs) - min(xs) > min(_TORN * (max(ys) - min(ys)), _WIDEST_CELL):
                if 0 <= ys[0] < height and 0 <= xs[0] < width and not np.isnan(values[int(ys[0]), int(xs[0])]):
                    sums[0, i, j] = values[int(ys[0]), int(xs[0])]
                    sums[1, i, j] = sums[2, i, j] = 1
                continue
            left = int(np.floor(min(xs)))
            span = int(max(xs) - left) + 3
            pixels = abs((xs[2] - xs[0]) * (ys[3] - ys[1]) - (xs[3] - xs[1]) * (ys[2] - ys[0])) / 2
            sliver = _SLIVER * min(pixels, 1.0)
            total = 0.0
            filled = 0.0
            for row in range(max(int(np.floor(min(ys))), 0), min(int(np.ceil(max(ys))), height)):
                for corner in range(4):
                    following = (corner + 1) % 4
                    _add_edge(changes, xs[corner] - left, ys[corner], xs[following] - left, ys[following], row)
                share = 0.0
                for step in range(span):
                    share += changes[step]
                    changes[step] = 0
                    if abs(share) > sliver and 0 <= left + step < width and not np.isnan(values[row, left + step]):
                        total += abs(share) * values[row, left + step]
                        filled += abs(share)
            sums[0, i, j] = total
            sums[1, i, j] = filled
            sums[2, i, j] = pixels
    return sums
