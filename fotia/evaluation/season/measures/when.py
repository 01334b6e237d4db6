"""When: whether a forecast knows which days are dangerous, and what that is worth."""

from collections.abc import Sequence

import numpy as np

from fotia.evaluation.season.bootstrap import Resampled
from fotia.evaluation.season.joint_intervals import difference
from fotia.evaluation.season.measures.entry import measure
from fotia.evaluation.season.measures.equal_area import recall_at_area, recall_per_fire_at_area
from fotia.evaluation.season.view import View


@measure("day_ranking", "Days in the right order", ".2f", "when")
def day_ranking(view: View) -> Resampled:
    """The chance that, of two days with different numbers of fires, the one with more has the higher mean map.

    Formula: concordant pairs of days, and half of those with equal means, / pairs that differ in their fires.
        1 is perfect, and a map that never changes has 0.5.
    Source: the concordance index, (Somers' D + 1) / 2 as in `scipy.stats.somersd`. If no day has more than one
        fire, it is the AUROC of fire days against the others.
    Missing values: a day's mean and its fires are those of its scored cells. NaN if all days have as many fires.
    Example:
        >>> view = view_of([[0.1] * 3, [0.3] * 3, [0.2] * 3], fires=[[0, 0, 0], [1, 0, 0], [1, 0, 1]])
        >>> round(day_ranking.compute(view).value, 3)
        0.667
    """
    # In float32, equal maps have equal means however many cells were summed.
    means = np.array([own.mean for own in view.statistics], np.float32)
    order = np.argsort(means)
    first = means[order].searchsorted(means[order])
    end = means[order].searchsorted(means[order], "right")
    fires = view["fires"][order]
    bootstrap = view.season.bootstrap
    drawn = np.vstack([np.ones(order.size), bootstrap.weights(order.size)]).T[order]

    right, pairs = np.zeros((2, drawn.shape[1]))
    calmer = np.zeros((order.size + 1, drawn.shape[1]))
    for count in np.unique(fires)[1:]:
        # Row i: how often days with fewer fires were drawn among the i lowest means.
        np.cumsum(np.where(fires[:, None] < count, drawn, 0), axis=0, out=calmer[1:])
        these = fires == count
        right += (drawn[these] * (calmer[first[these]] + calmer[end[these]]) / 2).sum(axis=0)
        pairs += drawn[these].sum(axis=0) * calmer[-1]
    shares = right / np.where(pairs > 0, pairs, np.nan)
    return bootstrap.around(shares[0], shares[1:], view["fires"] > 0)


@measure("mean_map/recall_at_season_area", "Mean map: fire pixels in the season's top {}%", ".0%", each="all_areas")
def mean_map_recall(view: View, areas: Sequence[float]) -> list[Resampled] | None:
    """`recall_at_season_area` of the forecast's own mean map, a control that knows where and nothing of when.

    Formula: each cell's mean over the season's first 1, 2, 4, 8, ... scored days is the map from the last of those
        days on, so no later map is in it. Every day gets the same share of the budget.
    Source: fotia's own control.
    Missing values: it is scored on the forecast's own days and cells. Absent for the climatology and for members.
    Example:
        >>> view = view_of([[0.9, 0.8], [0.2, 0.1]], fires=[[0, 1], [0, 0]])
        >>> mean_map_recall.compute(view, [50])[0].value
        0.0
    """
    return recall_at_area.compute(view.mean_map, areas) if view.mean_map else None


@measure(
    "mean_map/recall_per_fire_at_season_area",
    "Mean map: fires in the season's top {}%",
    ".0%",
    "when",
    each="all_areas",
)
def mean_map_recall_per_fire(view: View, areas: Sequence[float]) -> list[Resampled] | None:
    """`recall_per_fire_at_season_area` of the forecast's own mean map.

    Formula: as `mean_map/recall_at_season_area`, with every fire weighing the same.
    Source: fotia's own control.
    Missing values: it is scored on the forecast's own days and cells. Absent for the climatology and for members.
    Example:
        >>> view = view_of([[0.9, 0.8], [0.2, 0.1]], fires=[[1, 1], [0, 0]])
        >>> mean_map_recall_per_fire.compute(view, [50])[0].value
        0.5
    """
    return recall_per_fire_at_area.compute(view.mean_map, areas) if view.mean_map else None


@measure("gain_over_mean_map", "Fires gained on the mean map, top {}%", "+.1%", "when", each="all_areas")
def gain_over_mean_map(view: View, areas: Sequence[float]) -> list[Resampled] | None:
    """The share of the fires that a forecast catches only because its map changes from day to day.

    Formula: `recall_per_fire_at_season_area` less that of its mean map, both resampled on the same days.
    Source: fotia's own control.
    Missing values: absent for the climatology and for members.
    Example:
        >>> view = view_of([[0.9, 0.8], [0.2, 0.1]], fires=[[0, 1], [0, 0]])
        >>> gain_over_mean_map.compute(view, [50])[0].value
        1.0
    """
    if view.mean_map is None:
        return None
    control = recall_per_fire_at_area.compute(view.mean_map, areas)
    return list(map(difference, view.pooled.recall(areas, "fires"), control))
