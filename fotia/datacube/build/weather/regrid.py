"""Coarse weather onto the cube's grid."""

import numpy as np
from pyproj import Transformer
from scipy.ndimage import distance_transform_edt
from scipy.sparse import csr_array

from fotia.base.errors import FotiaError
from fotia.datacube.grid import Grid, cell_metres


class Regridder:
    """Bilinear interpolation, worked out once. It takes the `window` of the source that lies around the target."""

    def __init__(self, source: Grid, target: Grid, reach_km: float, label: str) -> None:
        self._shape = target.shape
        rows, columns = _positions(source, target)
        for position, size in zip((rows, columns), source.shape, strict=True):
            # A download for exactly the cube's bounds may stop up to a step short of them.
            if not (position.min() > -1.001 and position.max() < size + 0.001):
                raise FotiaError(f"{label} ({source}) does not cover the cube's grid ({target}).")
        steps = [float(np.mean(metres)) / 1000 for metres in cell_metres(source)]
        self._steps, self._reach = steps, reach_km
        self.window = tuple(
            slice(
                max(0, int(position.min() - reach_km / step) - 1), min(size, int(position.max() + reach_km / step) + 2)
            )
            for position, size, step in zip((rows, columns), source.shape, steps, strict=True)
        )
        self._weights = _bilinear_weights(rows, columns, self.window)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        missing = np.isnan(values)
        if missing.any():
            distance, nearest = distance_transform_edt(missing, self._steps, return_indices=True)
            values = np.where(distance <= self._reach, values[tuple(nearest)], np.nan)
        return (self._weights @ values.astype(np.float32).ravel()).reshape(self._shape)


def _positions(source: Grid, target: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Each target centre as a fractional row and column among the source's centres."""
    to_source = Transformer.from_crs(target.crs, source.crs, always_xy=True)
    x, y = to_source.transform(*(axis.ravel() for axis in np.meshgrid(target.x, target.y)))
    if source.crs.is_geographic:
        west = source.x[0] - source.transform.a
        x = (x - west) % 360 + west
    return (y - source.y[0]) / source.transform.e, (x - source.x[0]) / source.transform.a


def _bilinear_weights(rows: np.ndarray, columns: np.ndarray, window: tuple[slice, ...]) -> csr_array:
    height, width = (side.stop - side.start for side in window)
    rows, columns = (rows - window[0].start).clip(0, height - 1), (columns - window[1].start).clip(0, width - 1)
    top, left = np.minimum(rows.astype(np.int32), height - 2), np.minimum(columns.astype(np.int32), width - 2)
    down, right = (rows - top).astype(np.float32), (columns - left).astype(np.float32)
    weights = np.column_stack([(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right])
    corners = (top * width + left)[:, None] + np.array([0, 1, width, width + 1], np.int32)
    starts = np.arange(0, corners.size + 1, 4, dtype=np.int32)
    return csr_array((weights.ravel(), corners.ravel(), starts), (len(rows), height * width))
