"""Coarse weather onto the cube's grid."""

import numpy as np
from pyproj import Transformer
from scipy.ndimage import distance_transform_edt
from scipy.sparse import csr_array

from fotia.base.errors import FotiaError
from fotia.datacube.grid import Grid, cell_metres

# The rows and the columns of a grid, as indices.
Window = tuple[np.ndarray, np.ndarray]


class Regridder:
    """Bilinear interpolation, worked out once. It takes the `window` of the source that lies around the target."""

    def __init__(self, source: Grid, target: Grid, reach_km: float, label: str | None) -> None:
        """Without a `label` to blame, the source need not cover the target: its edge values go on outwards."""
        self._shape = target.shape
        self._reach = reach_km
        height, width = source.shape
        rows, columns = _positions(source, target)
        is_global = source.crs.is_geographic and abs(width * source.transform.a - 360) < source.transform.a / 2
        if is_global:
            # The target may lie across the source's seam, so count columns from the target's own west.
            west = columns.flat[0] - width / 8
            columns = (columns - west) % width + west
        if label and not (_covers(rows, height) and (is_global or _covers(columns, width))):
            raise FotiaError(f"{label} ({source}) does not cover the cube's grid ({target}).")
        middle = int(np.clip(rows.mean(), 0, height - 1))
        self._steps = [max(float(metres[middle]) / 1000, 0.01) for metres in cell_metres(source)]
        near_rows = _around(rows, reach_km / self._steps[0], height)
        near_columns = _around(columns, min(reach_km / self._steps[1], width / 2), None if is_global else width)
        self.window: Window = (near_rows, near_columns % width)
        self.window_grid = Grid(source.y[near_rows], source.x[0] + near_columns * source.transform.a, source.crs)
        self._interpolate = Bilinear(rows - near_rows[0], columns - near_columns[0], self.window_grid.shape)
        self._missing = np.zeros(0, bool)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        missing = np.isnan(values)
        if missing.any():
            if not np.array_equal(missing, self._missing):
                distance, nearest = distance_transform_edt(missing, self._steps, return_indices=True)
                self._missing = missing
                self._nearest = tuple(nearest)
                self._is_reached = distance <= self._reach
            values = np.where(self._is_reached, values[self._nearest], np.nan)
        return self._interpolate(values).reshape(self._shape)


class Bilinear:
    """Values of a grid at fractional rows and columns: one of each for every point, or a column and a row of them."""

    def __init__(self, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> None:
        top, down = _lower_neighbours(rows.ravel(), shape[0])
        left, right = _lower_neighbours(columns.ravel(), shape[1])
        if rows.shape == columns.shape:
            shares = [(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right]
            self._matrices = [_matrix(top * shape[1] + left, [0, 1, shape[1], shape[1] + 1], shares, np.prod(shape))]
        else:
            along_y = _matrix(top, [0, 1], [1 - down, down], shape[0])
            along_x = _matrix(left, [0, 1], [1 - right, right], shape[1])
            self._matrices = [along_y, along_x]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        values = values.astype(np.float32, copy=False)
        if len(self._matrices) == 1:
            return self._matrices[0] @ values.ravel()
        along_y, along_x = self._matrices
        return along_y @ (along_x @ values.T).T


def _positions(source: Grid, target: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The target's centres as fractional rows and columns among the source's: a column and a row if that will do."""
    x, y = np.meshgrid(target.x, target.y, sparse=True)
    if not source.crs.equals(target.crs, ignore_axis_order=True):
        to_source = Transformer.from_crs(target.crs, source.crs, always_xy=True)
        x, y = to_source.transform(*np.meshgrid(target.x, target.y))
    if source.crs.is_geographic:
        west = (source.x[0] + source.x[-1]) / 2 - 180
        x = (x - west) % 360 + west
    return (y - source.y[0]) / source.transform.e, (x - source.x[0]) / source.transform.a


def _covers(positions: np.ndarray, size: int) -> bool:
    """A download for exactly the cube's bounds may stop up to a step short of them."""
    return bool(positions.min() > -1.001 and positions.max() < size + 0.001)


def _around(positions: np.ndarray, margin: float, size: int | None) -> np.ndarray:
    start = int(np.floor(positions.min() - margin)) - 1
    stop = int(positions.max() + margin) + 2
    if size is None:
        return np.arange(start, stop)
    return np.arange(np.clip(start, 0, size - 2), np.clip(stop, 2, size))


def _lower_neighbours(positions: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The index below each position, and how far it lies towards the next."""
    positions = positions.clip(0, size - 1)
    lower = np.minimum(positions.astype(np.int32), size - 2)
    return lower, (positions - lower).astype(np.float32)


def _matrix(first: np.ndarray, offsets: list[int], shares: list[np.ndarray], size: int | np.integer) -> csr_array:
    neighbours = first[:, None] + np.array(offsets, np.int32)
    starts = np.arange(0, neighbours.size + 1, len(offsets), dtype=np.int32)
    return csr_array((np.column_stack(shares).ravel(), neighbours.ravel(), starts), (len(first), int(size)))
