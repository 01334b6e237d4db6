"""A forecast's own mean map, as a control: it knows where the forecast expects fire, and nothing of when.

No later map is in it. One that reacts to recent fires would show the control the very fires that it is scored on.
"""

from dataclasses import dataclass, field
from datetime import date

import numpy as np

from fotia.base.digest import digest
from fotia.datacube.cube import Cube
from fotia.evaluation.daily.cache import Cache
from fotia.evaluation.daily.day_statistics import DayStatistics, FireRanks, SortedMap
from fotia.evaluation.daily.observed import FirePixels
from fotia.evaluation.forecast import MapSource, ValueMeaning


class _MapSum:
    """The sum of the maps so far, on the cells of the latest mask."""

    def __init__(self) -> None:
        self.days = 0
        self._mask: np.ndarray | None = None
        self._total = np.empty(0)
        # On how many of the days each cell had no value.
        self._gaps = np.empty(0, np.int32)

    def add(self, values: np.ndarray, mask: np.ndarray) -> None:
        if mask is not self._mask:
            self._total = self._moved(self._total, mask, 0)
            self._gaps = self._moved(self._gaps, mask, self.days)
            self._mask = mask
        gaps = np.isnan(values)
        if gaps.any():
            self._gaps += gaps
            values = np.where(gaps, 0, values)
        self._total += values
        self.days += 1

    def mean(self) -> np.ndarray:
        return (self._total / np.maximum(self.days - self._gaps, 1)).astype(np.float32)

    def _moved(self, values: np.ndarray, mask: np.ndarray, elsewhere: int) -> np.ndarray:
        layer = np.full(mask.shape, elsewhere, values.dtype)
        if self._mask is not None:
            layer[self._mask] = values
        return layer[mask]


@dataclass(eq=False)
class _Stretch:
    """Days that share one mean map: that of the season's maps up to and including the first of them."""

    maps: int
    mask: np.ndarray
    first: DayStatistics
    mean: SortedMap | None = None


@dataclass(eq=False)
class MeanMap:
    """Follows a forecast through a season. It is renewed whenever the maps have doubled, or the scored cells change."""

    cube: Cube
    source: MapSource
    cache: Cache
    _days: list[date] = field(default_factory=list)
    # A hash of all the days so far.
    _key: str = ""
    _sum: _MapSum = field(default_factory=_MapSum)
    _stretch: _Stretch | None = None
    _offered: dict[date, np.ndarray] = field(default_factory=dict)

    def offer(self, day: date, values: np.ndarray) -> None:
        """A map that was read to be scored, and so needs no second reading."""
        self._offered = {day: values}

    def rank(self, fires: FirePixels, own: DayStatistics, version: str) -> FireRanks:
        """The next day's fires, among the cells on which the forecast was scored. `version` hashes map and fires."""
        day = fires.day
        self._days.append(day)
        self._key = digest(self._key, day, version)
        stretch = self._stretch_of(self.cube.mask(day), own)
        ranks = self.cache.records(day, self._key).get("mean")
        if ranks is None:
            self._catch_up(stretch)
            assert stretch.mean
            ranks = stretch.mean.rank(fires)
            self.cache.keep(day, self._key, {"mean": ranks}, {})
        return ranks

    def _stretch_of(self, mask: np.ndarray, own: DayStatistics) -> _Stretch:
        last = self._stretch
        if last and last.mask is mask and last.first.coverage == own.coverage and len(self._days) < 2 * last.maps:
            return last
        self._stretch = _Stretch(len(self._days), mask, own)
        return self._stretch

    def _catch_up(self, stretch: _Stretch) -> None:
        """Add today's map, and those of any earlier days whose ranks came from the cache."""
        for day in self._days[self._sum.days :]:
            values = self._offered.pop(day) if day in self._offered else self.source.values(day)
            self._sum.add(values, self.cube.mask(day))
            if self._sum.days == stretch.maps:
                mean = self._sum.mean()
                mean[stretch.first.unscored_cells(mean.size)] = np.nan
                stretch.mean = SortedMap(mean, ValueMeaning(threshold=None))
