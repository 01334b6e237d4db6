"""A forecast's own mean map, as a control: it knows where the forecast expects fire, and nothing of when."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from fotia.datacube.cube import Cube
from fotia.evaluation.daily.day_statistics import DayStatistics, FireRanks, SortedMap
from fotia.evaluation.daily.observed import FirePixels
from fotia.evaluation.forecast import MapSource, ValueMeaning


@dataclass(eq=False)
class _OnMask:
    mask: np.ndarray
    total: np.ndarray
    # The days that were added, and on how many of them each cell had no value.
    days: int
    gaps: np.ndarray


@dataclass(eq=False)
class MapSum:
    """Adds a forecast's maps up while they are scored, so that their mean needs no second reading."""

    cube: Cube
    source: MapSource
    _added: set[date] = field(default_factory=set)
    _sums: list[_OnMask] = field(default_factory=list)

    def add(self, day: date, values: np.ndarray) -> None:
        mask = self.cube.mask(day)
        if not self._sums or self._sums[-1].mask is not mask:
            self._sums.append(_OnMask(mask, np.zeros(values.size), 0, np.zeros(values.size, np.int32)))
        own = self._sums[-1]
        gaps = np.isnan(values)
        if gaps.any():
            own.gaps += gaps
            values = np.where(gaps, 0, values)
        own.total += values
        own.days += 1
        self._added.add(day)

    def mean(self, days: Sequence[date]) -> np.ndarray:
        """(y, x): each cell's mean over the days on which it has a value. Days not yet added are read now."""
        for day in days:
            if day not in self._added:
                self.add(day, self.source.values(day))
        total, count = np.zeros((2, *self.cube.grid.shape))
        for own in self._sums:
            total[own.mask] += own.total
            count[own.mask] += own.days - own.gaps
        return (total / np.where(count > 0, count, np.nan)).astype(np.float32)


def rank_on_mean_map(cube: Cube, mean: np.ndarray, days: Sequence[tuple[FirePixels, DayStatistics]]) -> list[FireRanks]:
    """Each day's fires on the mean map, among the very cells on which the forecast was scored that day."""
    ranks = []
    sorted_for = None
    for fires, own in days:
        mask = cube.mask(fires.day)
        if sorted_for != (id(mask), own.coverage):
            sorted_for = id(mask), own.coverage
            values = mean[mask]
            values[own.unscored_cells(values.size)] = np.nan
            ordered = SortedMap(values, ValueMeaning(threshold=None))
        ranks.append(ordered.rank(fires))
    return ranks
