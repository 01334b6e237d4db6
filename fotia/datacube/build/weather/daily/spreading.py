"""Stations' values over a grid, by inverse squared distance that tapers to nothing at their reach."""

import numpy as np
from scipy.spatial import KDTree

from fotia.base import limits
from fotia.datacube.build.weather.daily.cells import Spread
from fotia.datacube.build.weather.regrid import Bilinear
from fotia.datacube.grid import Grid

_EARTH_KM = 6371
_MOST_STATIONS = 10_000
# Stations lie far wider apart than a large grid's cells, so that is filled in from a lattice of at most this many.
_MOST_POINTS = 20_000
# Nearer than this, a station's weight grows no more.
_NEAREST_KM = 0.1


class StationWeights:
    """A cell's value depends only on the stations that report, so those that come and go need no bookkeeping."""

    def __init__(self, lon: np.ndarray, lat: np.ndarray, grid: Grid, reach_km: float) -> None:
        stride = max(1, np.sqrt(np.prod(grid.shape) / _MOST_POINTS))
        rows, columns = (np.linspace(0, size - 1, max(2, round(size / stride))).round() for size in grid.shape)
        self._lattice = (len(rows), len(columns))
        points = _in_space(*grid.lonlat(*np.meshgrid(rows.astype(int), columns.astype(int), indexing="ij")))
        between_rows = np.interp(np.arange(grid.shape[0]), rows, np.arange(len(rows)))
        between_columns = np.interp(np.arange(grid.shape[1]), columns, np.arange(len(columns)))
        self._refine = Bilinear(between_rows[:, None], between_columns[None], self._lattice) if stride > 1 else None
        stations = _in_space(lon, lat)
        # Which stations reach a cell. All other methods take values for these alone.
        self.in_reach = KDTree(points).query(stations)[0] < reach_km
        limits.refuse_above(_MOST_STATIONS, int(self.in_reach.sum()), "stations within reach of the grid")
        self._weights = np.empty((self.in_reach.sum(), len(points)), np.float32)
        for weights, station in zip(self._weights, stations[self.in_reach], strict=True):
            km = np.maximum(np.linalg.norm(points - station, axis=1), _NEAREST_KM)
            weights[:] = (np.maximum(reach_km - km, 0) / (reach_km * km)) ** 2

    def among(self, stations: np.ndarray) -> Spread:
        """Spreads a value for each of these stations. A cell that none of them reaches is NaN."""
        weights = self._weights[stations]
        total = weights.sum(axis=0)
        total[total == 0] = np.nan

        def spread(values: np.ndarray) -> np.ndarray:
            coarse = (values.astype(np.float32) @ weights / total).reshape(self._lattice)
            return self._refine(coarse) if self._refine else coarse

        return spread


def _in_space(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Kilometres from the Earth's centre, where the date line and the poles are nothing special."""
    east = np.radians(lon).ravel()
    north = np.radians(lat).ravel()
    return _EARTH_KM * np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
