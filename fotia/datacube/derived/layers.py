"""Makes the layer of each derived feature."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

import numpy as np

from fotia.base.digest import digest
from fotia.datacube.cube import Cube
from fotia.datacube.derived.fire_record import FireRecord
from fotia.datacube.derived.history import FadedFires
from fotia.datacube.derived.settings import Coordinate, Derivation, FireHistory, Nearby, RecentDays
from fotia.datacube.derived.spread import Points, Spread
from fotia.datacube.layer import Layer, LazyLayer, StoredLayer

# A stored feature's layer for a day's map; None if it has none.
ReadFeature = Callable[[str, date], Layer | None]


class _Surroundings(NamedTuple):
    """The cells that have a value, which seldom change from day to day, and their weight around each cell."""

    present: np.ndarray
    points: Points
    weights: np.ndarray

    @classmethod
    def of(cls, present: np.ndarray, spread: Spread) -> "_Surroundings":
        rows, columns = np.nonzero(present)
        points = Points(rows.astype(np.int32), columns.astype(np.int32), np.ones(rows.size, np.float32))
        weights = spread.whole(points)
        return cls(present, points, np.where(weights > 0, weights, np.nan))


class Deriver:
    def __init__(self, cube: Cube, read: ReadFeature) -> None:
        self._cube = cube
        self._read = read
        self._spreads: dict[float, Spread] = {}
        self._surroundings: dict[tuple[object, ...], _Surroundings] = {}
        self._records: dict[str, FireRecord] = {}
        # Histories that differ only in distance share their fires.
        self._faded: dict[tuple[object, ...], FadedFires] = {}
        self._faded_day = date.min

    def layer(self, derivation: Derivation, day: date, label: str) -> Layer | None:
        """None if too little is known."""
        if isinstance(derivation, FireHistory):
            return self._history(derivation, day, label)
        if isinstance(derivation, RecentDays):
            return self._recent_days(derivation, day, label)
        if isinstance(derivation, Nearby):
            return self._nearby(derivation, day, label)
        return self._coordinate(derivation, day, label)

    def _history(self, history: FireHistory, day: date, label: str) -> Layer | None:
        variable = history.variable or self._cube.fire_profile.variable
        if variable not in self._records:
            self._records[variable] = FireRecord(self._cube, variable)
        if day != self._faded_day:
            self._faded = {}
            self._faded_day = day
        key = variable, history.at_least, history.fading_days, history.season_days, history.lag
        if key not in self._faded:
            self._faded[key] = FadedFires.on(day, history, self._records[variable])
        faded = self._faded[key]
        if not faded.is_known:
            return None
        around = partial(faded.around, self._spread(history.km[0]))
        return LazyLayer(around, label, digest(faded.digest, history.km))

    def _recent_days(self, recent: RecentDays, day: date, label: str) -> Layer | None:
        (days,) = recent.days
        layers = [self._read(recent.feature, day - timedelta(back)) for back in range(days)]
        present = [layer for layer in layers if layer is not None]
        if 2 * len(present) < days or (recent.kind == "anomaly" and layers[0] is None):
            return None

        def compute(cells: np.ndarray | None) -> np.ndarray:
            total = np.zeros(self._cube.grid.shape if cells is None else cells.shape, np.float32)
            count = np.full_like(total, len(present))
            for layer in present:
                values = layer.rows() if cells is None else layer.at(cells)
                if layer.summary.count < self._cube.grid.y.size * self._cube.grid.x.size:
                    gaps = np.isnan(values)
                    values = np.where(gaps, 0, values)
                    count -= gaps
                total += values
            mean = total / np.where(2 * count >= days, count, np.nan)
            if recent.kind == "mean":
                return mean
            return (present[0].rows() if cells is None else present[0].at(cells)) - mean

        return LazyLayer(compute, label, digest(recent.kind, [layer and layer.digest for layer in layers]))

    def _nearby(self, nearby: Nearby, day: date, label: str) -> Layer | None:
        layer = self._read(nearby.feature, day)
        if layer is None:
            return None
        spread = self._spread(nearby.km[0])
        present = ~np.isnan(layer.rows())
        key = nearby.feature, nearby.km
        if key not in self._surroundings or not np.array_equal(present, self._surroundings[key].present):
            self._surroundings[key] = _Surroundings.of(present, spread)
        surroundings = self._surroundings[key]

        def compute(cells: np.ndarray | None) -> np.ndarray:
            points = surroundings.points._replace(weights=layer.rows()[surroundings.present])
            if cells is None:
                mean = spread.whole(points) / surroundings.weights
            else:
                mean = spread.at(points, cells) / surroundings.weights.take(cells)
            return np.log1p(np.maximum(mean, 0)) if nearby.transform else mean

        if nearby.feature in self._cube.profile.static:
            del self._surroundings[key]
            return StoredLayer(compute(None), label)
        return LazyLayer(compute, label, digest(layer.digest, nearby.km, nearby.transform))

    def _coordinate(self, coordinate: Coordinate, day: date, label: str) -> Layer:
        grid = self._cube.grid
        if coordinate.kind == "day_of_year":
            number = day.timetuple().tm_yday

            def compute(cells: np.ndarray | None) -> np.ndarray:
                return np.full(grid.shape if cells is None else cells.shape, number, np.float32)

            return LazyLayer(compute, label, digest(number))
        longitudes, latitudes = grid.lonlat(*np.indices(grid.shape))
        values = longitudes if coordinate.kind == "longitude" else latitudes
        return StoredLayer(values.astype(np.float32), label)

    def _spread(self, km: float) -> Spread:
        if km not in self._spreads:
            self._spreads[km] = Spread(self._cube.grid, km)
        return self._spreads[km]
