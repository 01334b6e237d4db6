"""One forecast over some days and cells: all that a measure is computed from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fotia.evaluation.daily.day_statistics import DayStatistics, FireRanks
from fotia.evaluation.daily.one_day import day_counts
from fotia.evaluation.daily.scoring import ScoredDay
from fotia.evaluation.season.bootstrap import Resampled
from fotia.evaluation.season.pooled import PooledRanks

if TYPE_CHECKING:
    from fotia.evaluation.season.scored import Season


@dataclass(frozen=True, eq=False)
class Tally:
    """The costly part of a view, which views of the same days and cells share."""

    counts: dict[str, np.ndarray]
    pooled: PooledRanks
    # The measures that have been taken.
    figures: dict[str, dict[str, Resampled]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class View:
    """`view["hits"]` is that entry of `day_counts`, by day."""

    season: "Season"
    name: str
    days: list[ScoredDay]
    ranks: list[FireRanks]

    def __getitem__(self, count: str) -> np.ndarray:
        return self.tally.counts[count] if self.days else np.empty(0)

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
    def mean_map(self) -> "View | None":
        """The forecast's mean map, on the forecast's own cells; None for one that has no such control."""
        if not all(self.name in day.mean_map for day in self.days):
            return None
        return View(self.season, self.name, self.days, [day.mean_map[self.name] for day in self.days])

    @property
    def pooled(self) -> PooledRanks:
        return self.tally.pooled

    @cached_property
    def tally(self) -> Tally:
        key = tuple(self.ranks)
        if key not in self.season.tallies:
            self.season.tallies[key] = self._count()
        return self.season.tallies[key]

    def _count(self) -> Tally:
        areas = self.season.settings.all_areas
        rows = [day_counts(ranks, day.fires, areas) for ranks, day in zip(self.ranks, self.days, strict=True)]
        counts = {name: np.array([row[name] for row in rows], float) for name in (rows[0] if rows else ())}
        weights = [day.fires.weights(ranks.scored) for ranks, day in zip(self.ranks, self.days, strict=True)]
        return Tally(counts, PooledRanks(self.ranks, weights, self.season.bootstrap))
