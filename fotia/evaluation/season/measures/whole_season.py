"""Where and when: measures that rank all the cells of all the days together."""

from collections.abc import Sequence

from fotia.evaluation.season.bootstrap import Resampled
from fotia.evaluation.season.measures.entry import measure
from fotia.evaluation.season.view import View


@measure(
    "recall_at_season_area", "Fire pixels in the season's top {}%", ".0%", "season_area", each="all_areas", common=True
)
def recall_at_season_area(view: View, areas: Sequence[float]) -> list[Resampled]:
    """The share of all fire pixels that lie in the top share of all the scored cells and days together.

    Formula: as `recall_at_area`, with the cells of every day in one ranking: one budget for the season, of which a
        dangerous day may take more. Several seasons share one budget. See `season_area_error_bound`.
    Source: a point of the cumulative gains curve.
    Missing values: cells and days without a forecast are neither ranked nor part of the budget.
    Example:
        >>> view = view_of([[0.9, 0.8], [0.2, 0.1]], fires=[[0, 1], [0, 0]])
        >>> recall_at_season_area.compute(view, [50])[0].value
        1.0
    """
    return view.pooled.recall(areas, "pixels")


@measure(
    "recall_per_fire_at_season_area",
    "Fires in the season's top {}%",
    ".0%",
    "season_area",
    each="all_areas",
    common=True,
)
def recall_per_fire_at_season_area(view: View, areas: Sequence[float]) -> list[Resampled]:
    """The share of the fires that lie in the top share of all the scored cells and days together.

    Formula: the mean over fires of the share of the fire's pixels that `recall_at_season_area` catches.
    Source: the cumulative gains curve, with each pixel weighing one over the size of its fire.
    Missing values: a fire's size is that of its scored pixels, and one without any is left out.
    Example:
        >>> view = view_of([[0.9, 0.8, 0.7], [0.3, 0.2, 0.1]], fires=[[1, 1, 1], [1, 0, 0]])
        >>> recall_per_fire_at_season_area.compute(view, [50])[0].value
        0.5
    """
    return view.pooled.recall(areas, "fires")


@measure("season_area_error_bound", "Largest error in the season's top share", ".1g")
def season_area_error_bound(view: View) -> Resampled:
    """The most by which the two recalls above can be off, at any of the areas.

    Formula: their largest change when the cells between two of a day's counted quantiles all lie at one end. The
        budget is then off by at most 2% of itself; maps of under 1,000 cells are exact.
    Source: `daily.quantile_sketch`.
    Missing values: NaN without a fire pixel.
    Example:
        >>> season_area_error_bound.compute(view_of([[0.9, 0.5, 0.1]], fires=[[0, 1, 0]])).value
        0.0
    """
    areas = view.season.settings.all_areas
    return Resampled(
        max(view.pooled.recall_error_bound(areas, "pixels"), view.pooled.recall_error_bound(areas, "fires"))
    )


@measure("auroc", "AUROC", ".3f", "whole_maps")
def auroc(view: View) -> Resampled:
    """The chance that a fire pixel has a higher value than a cell that did not burn, on any day.

    Formula: the Mann-Whitney statistic, with ties halved, over all cells of all days.
    Source: scikit-learn's `roc_auc_score`.
    Missing values: NaN unless some cells burned and some did not.
    Example:
        >>> auroc.compute(view_of([[0.9, 0.5, 0.1]], fires=[[0, 1, 0]])).value
        0.5
    """
    return view.pooled.curve_areas["auroc"]


@measure("auroc_error_bound", "Largest error of the AUROC", ".1g")
def auroc_error_bound(view: View) -> Resampled:
    """The most by which `auroc` can be off, since a day's values are kept only as exactly counted quantiles.

    Formula: its largest change when the cells between two quantiles all lie at one end; at most 0.002.
    Source: `daily.quantile_sketch`.
    Missing values: as `auroc`.
    Example:
        >>> auroc_error_bound.compute(view_of([[0.9, 0.5, 0.1]], fires=[[0, 1, 0]])).value
        0.0
    """
    return view.pooled.curve_areas["auroc_error_bound"]


@measure("auprc", "AUPRC", ".2g", "whole_maps")
def auprc(view: View) -> Resampled:
    """Average precision over all cells of all days.

    Formula: the mean over fire pixels of the precision when all cells at or above its value are flagged.
    Source: scikit-learn's `average_precision_score`.
    Missing values: NaN unless some cells burned and some did not.
    Example:
        >>> auprc.compute(view_of([[0.9, 0.5, 0.1]], fires=[[0, 1, 0]])).value
        0.5
    """
    return view.pooled.curve_areas["auprc"]


@measure("auprc_error_bound", "Largest error of the AUPRC", ".1g")
def auprc_error_bound(view: View) -> Resampled:
    """The most by which `auprc` can be off.

    Formula: as `auroc_error_bound`; about 2% of the AUPRC at most.
    Source: `daily.quantile_sketch`.
    Missing values: as `auprc`.
    Example:
        >>> auprc_error_bound.compute(view_of([[0.9, 0.5, 0.1]], fires=[[0, 1, 0]])).value
        0.0
    """
    return view.pooled.curve_areas["auprc_error_bound"]
