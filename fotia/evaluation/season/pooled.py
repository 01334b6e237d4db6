"""AUROC and AUPRC over all cells of all days at once, from the days' knots and the fire pixels' exact scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fotia.evaluation.daily.day_statistics import DayStatistics
from fotia.evaluation.daily.quantile_sketch import cells_above
from fotia.evaluation.season.bootstrap import Bootstrap, Resampled

# Resamples see the fire pixels' scores in at most this many steps.
_RESAMPLED_LEVELS = 200


@dataclass(frozen=True, eq=False)
class PooledRanks:
    days: Sequence[DayStatistics]
    bootstrap: Bootstrap

    @cached_property
    def curve_areas(self) -> dict[str, Resampled]:
        return _curve_areas(self.days, self.bootstrap)


def _curve_areas(days: Sequence[DayStatistics], bootstrap: Bootstrap) -> dict[str, Resampled]:
    """`auroc`, `auprc` (average precision, as scikit-learn's) and the most by which each can be off."""
    scores = [day.scores[day.scored].astype(float) for day in days]
    ordered = np.sort(np.concatenate(scores))
    cells = np.array([day.cells for day in days])
    if not 0 < ordered.size < cells.sum():
        return {name: Resampled(np.nan) for name in ("auroc", "auprc", "auroc_error_bound", "auprc_error_bound")}
    levels, fires = np.unique(ordered, return_counts=True)
    above, tied, too_high, too_low = sum(np.array(cells_above(day.knots, levels)) for day in days)  # type: ignore[misc]
    values = _areas(fires, above, tied, cells.sum())
    bounds = [np.abs(_areas(fires, end, tied, cells.sum()) - values) for end in (above - too_high, above + too_low)]

    steps = np.unique(ordered[:: -(-ordered.size // _RESAMPLED_LEVELS)])
    by_day = np.array(
        [
            (
                np.bincount(steps.searchsorted(own, "right") - 1, minlength=steps.size),
                *cells_above(day.knots, steps)[:2],
            )
            for day, own in zip(days, scores, strict=True)
        ]
    ).swapaxes(0, 1)
    weights = np.vstack([np.ones(len(days)), bootstrap.weights(len(days))])
    fires, above, tied = weights @ by_day
    stepped = _areas(fires, above, tied, weights @ cells)
    resampled = (stepped[:, 1:] - stepped[:, :1] + values[:, None]).clip(0, 1)

    estimates = {}
    with_fire = np.array([own.size > 0 for own in scores])
    for name, value, spread, bound in zip(("auroc", "auprc"), values, resampled, np.max(bounds, axis=0), strict=True):
        estimates[name] = bootstrap.around(value, spread, with_fire)
        estimates[f"{name}_error_bound"] = Resampled(float(bound))
    return estimates


def _areas(fires: np.ndarray, above: np.ndarray, tied: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """From the fire pixels at each ascending level (last axis) and all the cells above it and tied with it."""
    total = fires.sum(axis=-1)
    found = fires[..., ::-1].cumsum(axis=-1)[..., ::-1]
    with np.errstate(invalid="ignore", divide="ignore"):
        auroc = 1 - ((fires * (above + tied / 2)).sum(axis=-1) - total**2 / 2) / (total * (cells - total))
        auprc = (fires * found / np.maximum(above + tied, found.clip(1))).sum(axis=-1) / total
    return np.array([auroc.clip(0, 1), auprc])
