"""What is caught against the share of the land that is watched, from none of it to all."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fotia.evaluation.season.bootstrap import Resampled
from fotia.evaluation.season.comparison import Budget
from fotia.evaluation.season.joint_intervals import Averaged
from fotia.evaluation.season.scored import Season
from fotia.evaluation.season.view import View

CURVE_AREAS = np.concatenate([[0, 0.1, 0.25, 0.5], np.arange(1, 101)])


class Curves:
    """`recall` counts fire pixels. `low` and `high` are the 95% interval of `recall_per_fire` at each area alone."""

    def __init__(self, season: Season) -> None:
        self.season = season
        self._made: dict[tuple[object, ...], pd.DataFrame] = {}

    def table(self, names: Sequence[str], budget: Budget) -> pd.DataFrame:
        """These contenders' curves, on the days and cells that they all cover."""
        curves = [self._curve(self.season.views_of(name, names), budget).assign(forecast=name) for name in names]
        return pd.concat(curves, ignore_index=True)[["forecast", "area", "recall", "recall_per_fire", "low", "high"]]

    def _curve(self, views: list[View], budget: Budget) -> pd.DataFrame:
        key = budget, *(view.tally for view in views)
        if key not in self._made:
            runs = [_by_day(view) if budget == "day" else _by_season(view) for view in views]
            pixels = np.mean([by_pixel for by_pixel, _ in runs], axis=0)
            at_areas = zip(*(by_fire for _, by_fire in runs), strict=True)
            fires, low, high = np.array([Averaged.of(figures).estimate() for figures in at_areas]).clip(0, 1).T
            columns = {"area": CURVE_AREAS, "recall": pixels, "recall_per_fire": fires, "low": low, "high": high}
            self._made[key] = pd.DataFrame(columns)
        return self._made[key]


def _by_season(view: View) -> tuple[np.ndarray, list[Resampled]]:
    return view.pooled.recall_values(CURVE_AREAS, "pixels"), view.pooled.recall(CURVE_AREAS, "fires")


def _by_day(view: View) -> tuple[np.ndarray, list[Resampled]]:
    pixels, fires = np.zeros((2, CURVE_AREAS.size, len(view.days)))
    for number, (ranks, weights) in enumerate(zip(view.ranks, view.pooled.fire_weights, strict=True)):
        if weights.size:
            caught = ranks.caught(CURVE_AREAS)[:, ranks.scored]
            pixels[:, number] = caught.sum(axis=1)
            fires[:, number] = caught @ weights
    by_pixel = pixels.sum(axis=1) / (view["fire_pixels"].sum() or np.nan)
    return by_pixel, [view.ratio(caught, view["fires"]) for caught in fires]
