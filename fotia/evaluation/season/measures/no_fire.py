"""How calm a forecast is on no-fire days: those with no fire anywhere, and no cell whose fires are unknown."""

import numpy as np

from fotia.evaluation.season.bootstrap import Resampled
from fotia.evaluation.season.measures.entry import measure
from fotia.evaluation.season.view import View


@measure("no_fire/skewness", "Skewness", ".2f", "no_fire")
def skewness(view: View) -> Resampled:
    """The median skewness of the no-fire days' maps. It ignores scale and shift, so read it with the land flagged.

    Formula: the biased Fisher-Pearson skewness of a map's values, m3 / m2^1.5, as `scipy.stats.skew`.
    Source: "Operational evaluation of data-driven forest fire forecasting models" (arXiv 2603.25469).
    Missing values: a constant map has none, and is left out.
    Example:
        >>> round(skewness.compute(view_of([[0, 0, 0, 1]], fires=[[0, 0, 0, 0]])).value, 3)
        1.155
    """
    by_day = np.where(view.is_quiet, [own.skewness for own in view.statistics], np.nan)
    return view.season.bootstrap.percentiles(by_day, [50])[0]


@measure("no_fire/noise", "Undecided", ".1%", "no_fire")
def noise(view: View) -> Resampled:
    """The share of the land, on no-fire days, whose value is near the threshold.

    Formula: cells from 0.4 to 0.6, both included, / scored cells. An index is first divided by its scale.
    Source: the same paper speaks of values near 0.5; the limits are fotia's.
    Missing values: NaN without a no-fire day.
    Example:
        >>> noise.compute(view_of([[0.1, 0.4, 0.6, 0.9]], fires=[[0, 0, 0, 0]])).value
        0.5
    """
    return view.ratio(np.array([own.undecided for own in view.statistics]), view["cells"], on=view.is_quiet)


@measure("no_fire/flagged_share", "Land flagged", ".1%", "no_fire")
def flagged_share(view: View) -> Resampled:
    """The share of the land that is flagged on no-fire days, when every alarm is false.

    Formula: flagged cells / scored cells, each summed over the no-fire days.
    Source: the probability of false detection, as in `scores.categorical`.
    Missing values: NaN without a no-fire day or a threshold.
    Example:
        >>> flagged_share.compute(view_of([[0.9, 0.9], [0.9, 0.1]], fires=[[1, 0], [0, 0]])).value
        0.5
    """
    return view.ratio(view["flagged"], view["cells"], on=view.is_quiet)
