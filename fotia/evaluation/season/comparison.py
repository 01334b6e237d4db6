"""Contenders side by side at equal area, always on the same days and cells.

A contender is a forecast, or a recipe that was trained from several seeds, whose figures are then their mean.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from fotia.evaluation.number_lists import number_key
from fotia.evaluation.season.bootstrap import Estimate, Resampled
from fotia.evaluation.season.joint_intervals import Averaged, simultaneous
from fotia.evaluation.season.measures import figures_of
from fotia.evaluation.season.pooled import Counting
from fotia.evaluation.season.scored import Season

# The land to watch is chosen anew each day, or once from all the cells and days of the season.
Budget = Literal["day", "season"]
BUDGETS: tuple[Budget, ...] = ("day", "season")
COUNTINGS: tuple[Counting, ...] = ("pixels", "fires")

_KEYS = {
    ("day", "pixels"): "recall_at_area",
    ("day", "fires"): "recall_per_fire_at_area",
    ("season", "pixels"): "recall_at_season_area",
    ("season", "fires"): "recall_per_fire_at_season_area",
}
# Sums of tied shares differ in their last digits even where two forecasts rank alike.
_ROUNDING = 1e-9


def finding(difference: Estimate) -> str:
    if np.isnan(difference.low):
        return "too few fire days"
    if difference.low > _ROUNDING:
        return "better"
    return "worse" if difference.high < -_ROUNDING else "no clear difference"


def averaged(runs: list[dict[str, Resampled]]) -> dict[str, Averaged]:
    """Each figure that all of a contender's runs have."""
    return {key: Averaged.of([run[key] for run in runs]) for key in runs[0] if all(key in run for run in runs)}


@dataclass(frozen=True, eq=False)
class Side:
    """A contender's equal-area figures, on what it shares with some others."""

    figures: dict[str, Averaged]
    days: int
    fire_pixels: int
    fires: int

    def recall(self, budget: Budget, counting: Counting, area: float) -> Averaged:
        return self.figures[f"{_KEYS[budget, counting]}/{number_key(area)}"]


class Comparison:
    """Every pair of contenders. The intervals of one area and counting hold at once, over all pairs and budgets."""

    def __init__(self, season: Season) -> None:
        self.season = season
        self._sides: dict[tuple[str, frozenset[str]], Side] = {}
        self._families: dict[tuple[Counting, float], dict[tuple[str, str, Budget], Estimate]] = {}

    def side(self, name: str, *others: str) -> Side:
        key = name, frozenset(others)
        if key not in self._sides:
            views = self.season.views_of(name, others)
            figures = averaged([figures_of(view, only_common=True) for view in views])
            first = views[0]
            self._sides[key] = Side(
                figures, len(first.days), int(first["fire_pixels"].sum()), int(first["fires"].sum())
            )
        return self._sides[key]

    def difference(self, first: str, second: str, budget: Budget, counting: Counting, area: float) -> Estimate:
        """The first's recall less the second's."""
        if (counting, area) not in self._families:
            cases = [(*pair, each) for pair in combinations(self.season.contenders, 2) for each in BUDGETS]
            estimates = simultaneous([self._lead(*case, counting, area) for case in cases])
            self._families[counting, area] = dict(zip(cases, estimates, strict=True))
        family = self._families[counting, area]
        if (first, second, budget) in family:
            return _possible(*family[first, second, budget])
        value, low, high = family[second, first, budget]
        return _possible(0 - value, 0 - high, 0 - low)

    @cached_property
    def leader_and_reference(self) -> tuple[str, str | None]:
        """The contender that the verdict is about, and its reference: the named one, a baseline, or the runner-up."""
        season = self.season
        reference = season.settings.reference or next(iter(season.baselines), None)
        others = [name for name in season.contenders if name != reference]
        if not others:
            return next(iter(season.contenders)), None
        kinds = {name: forecast.kind for name, forecast in season.forecasts.items()}
        candidates = [name for name in others if kinds.get(name) in ("model", "maps")]
        candidates = candidates or [name for name in others if name in kinds]
        leader, *rest = sorted(candidates, key=lambda name: self._merit(name, reference), reverse=True)
        return leader, reference or next(iter(rest), None)

    def table(self, budget: Budget) -> pd.DataFrame:
        """Every pair at every area, the leader's first."""
        contenders = self.season.contenders
        leader, _ = self.leader_and_reference
        rows = []
        for first, second in combinations(sorted(contenders, key=lambda name: name != leader), 2):
            side = self.side(first, second)
            shared = side.days, side.fire_pixels, side.fires, len(contenders[first]), len(contenders[second])
            for area in self.season.settings.all_areas:
                for counting in COUNTINGS:
                    lead = self.difference(first, second, budget, counting, area)
                    rows.append((first, second, area, counting, *lead, finding(lead), *shared))
        columns = ["forecast", "against", "area", "counting", "difference", "low", "high", "finding"]
        return pd.DataFrame(rows, columns=[*columns, "days", "fire_pixels", "fires", "seeds", "against_seeds"])

    def _lead(self, first: str, second: str, budget: Budget, counting: Counting, area: float) -> Averaged:
        own = self.side(first, second).recall(budget, counting, area)
        return own.minus(self.side(second, first).recall(budget, counting, area))

    def _merit(self, name: str, reference: str | None) -> float:
        """The share of the fires that it catches beyond the reference's, over both budgets."""
        area = self.season.settings.verdict_area
        if reference is None:
            leads = [self.side(name).recall(budget, "fires", area) for budget in BUDGETS]
        else:
            leads = [self._lead(name, reference, budget, "fires", area) for budget in BUDGETS]
        return float(np.nan_to_num(sum(lead.figure.value for lead in leads), nan=-np.inf))


def _possible(value: float, low: float, high: float) -> Estimate:
    """Two shares differ by 1 at most."""
    return Estimate(value, float(np.maximum(low, -1)), float(np.minimum(high, 1)))
