"""Measures of the cells that a forecast flags: those strictly above its threshold. Without one, all are NaN."""

from collections.abc import Sequence

import numpy as np

from fotia.evaluation.season.bootstrap import Resampled
from fotia.evaluation.season.measures.entry import measure
from fotia.evaluation.season.view import View


@measure("recall_percentiles", "P{}", ".2f", "percentiles", each="percentiles")
def recall_percentiles(view: View, percentiles: Sequence[float]) -> list[Resampled]:
    """A percentile, over the fire days, of the share of the day's fire pixels that are flagged.

    Formula: NumPy's linear percentile of flagged fire pixels / fire pixels, by day.
    Source: "Operational evaluation of data-driven forest fire forecasting models" (arXiv 2603.25469).
    Missing values: a day without a scored fire pixel has no recall, and is left out.
    Example:
        >>> view = view_of([[0.9, 0.1], [0.9, 0.1], [0.9, 0.1]], fires=[[1, 0], [1, 1], [0, 0]])
        >>> recall_percentiles.compute(view, [50])[0].value
        0.75
    """
    daily = view["hits"] / np.where(view["fire_pixels"] > 0, view["fire_pixels"], np.nan)
    return view.season.bootstrap.percentiles(daily, percentiles)


@measure("recall", "Fire pixels flagged", ".0%", "whole_maps")
def recall(view: View) -> Resampled:
    """The share of all fire pixels that are flagged.

    Formula: flagged fire pixels / fire pixels, each summed over the days.
    Source: the probability of detection, as in `scores.categorical`.
    Missing values: fire pixels without a forecast are left out, and counted in `fire_pixels_without_forecast`.
    Example:
        >>> recall.compute(view_of([[0.9, 0.5, 0.1]], fires=[[1, 1, 0]])).value
        0.5
    """
    return view.ratio(view["hits"], view["fire_pixels"])


@measure("flagged_share", "Land flagged", ".1%", "whole_maps")
def flagged_share(view: View) -> Resampled:
    """The share of the land that is flagged.

    Formula: flagged cells / scored cells, each summed over the days.
    Source: the forecast rate, as in `scores.categorical`.
    Missing values: cells without a forecast count on neither side.
    Example:
        >>> flagged_share.compute(view_of([[0.9, 0.5, float("nan")]], fires=[[1, 1, 0]])).value
        0.5
    """
    return view.ratio(view["flagged"], view["cells"])


@measure("flagged_share_on_fire_days", "Land flagged", ".1%", "percentiles")
def flagged_share_on_fire_days(view: View) -> Resampled:
    """The share of the land that is flagged on fire days, which is the price of the daily recall.

    Formula: flagged cells / scored cells, each summed over the days with a scored fire pixel.
    Source: the forecast rate, as in `scores.categorical`.
    Missing values: NaN without a fire day.
    Example:
        >>> flagged_share_on_fire_days.compute(view_of([[0.9, 0.1], [0.9, 0.9]], fires=[[1, 0], [0, 0]])).value
        0.5
    """
    return view.ratio(view["flagged"], view["cells"], on=view["fire_pixels"] > 0)


@measure("precision", "Precision", ".3%", "whole_maps")
def precision(view: View) -> Resampled:
    """The share of the flagged cells that burned.

    Formula: flagged fire pixels / flagged cells, each summed over the days.
    Source: the success ratio, as in `scores.categorical`; one minus the false-alarm ratio.
    Missing values: NaN if no cell is ever flagged.
    Example:
        >>> precision.compute(view_of([[0.9, 0.8, 0.1]], fires=[[1, 0, 1]])).value
        0.5
    """
    return view.ratio(view["hits"], view["flagged"])


@measure("hit_rate", "Fires with a flagged pixel", ".0%", "whole_maps")
def hit_rate(view: View) -> Resampled:
    """The share of the fires that have a flagged pixel.

    Formula: fires with at least one flagged pixel / fires.
    Source: the probability of detection, taken over fires in place of pixels.
    Missing values: a fire without a scored pixel is left out.
    Example:
        >>> hit_rate.compute(view_of([[0.9, 0.1, 0.1, 0.1]], fires=[[1, 1, 0, 1]])).value
        0.5
    """
    return view.ratio(view["fires_hit"], view["fires"])
