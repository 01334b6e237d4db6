"""Where and when: measures that rank all the cells of all the days together."""

from fotia.evaluation.season.bootstrap import Resampled
from fotia.evaluation.season.measures.entry import measure
from fotia.evaluation.season.view import View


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
