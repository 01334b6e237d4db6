"""One forecast over some days and cells: all that a measure is computed from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fotia.evaluation.daily.day_statistics import DayStatistics, FireRanks
from fotia.evaluation.daily.scoring import ScoredDay
from fotia.evaluation.season.bootstrap import Resampled
from fotia.evaluation.season.pooled import PooledRanks

if TYPE_CHECKING:
    from fotia.evaluation.season.scored import Season


@dataclass(frozen=True, eq=False)
class View:
    """`view["hits"]` is that entry of `day_counts`, by day."""

    season: "Season"
    name: str
    days: list[ScoredDay]
    ranks: list[FireRanks]
    _columns: dict[str, np.ndarray] = field(default_factory=dict)

    def __getitem__(self, count: str) -> np.ndarray:
        if count not in self._columns:
            self._columns[count] = np.array([counts[count] for counts in self._counts], float)
        return self._columns[count]

    def ratio(self, parts: np.ndarray, wholes: np.ndarray, on: np.ndarray | bool = True) -> Resampled:
        """The sum of the parts over the sum of the wholes, of the days that `on` marks."""
        return self.season.bootstrap.ratio(np.where(on, parts, 0), np.where(on, wholes, 0))

    @cached_property
    def statistics(self) -> list[DayStatistics]:
        """Of each day's whole map, even where the view is of fewer cells."""
        return [day.own[self.name] for day in self.days]

    @cached_property
    def is_quiet(self) -> np.ndarray:
        return np.array([day.fires.is_quiet for day in self.days], bool)

    @cached_property
    def pooled(self) -> PooledRanks:
        return PooledRanks(self.statistics, self.season.bootstrap)

    @cached_property
    def _counts(self) -> list[dict[str, float]]:
        return [self.season.counts_of(ranks, day) for ranks, day in zip(self.ranks, self.days, strict=True)]
