"""Measures of real probabilities. They apply to calibrated models and the climatology, and are absent for the rest."""

import numpy as np

from fotia.evaluation.season.bootstrap import Resampled
from fotia.evaluation.season.measures.entry import measure
from fotia.evaluation.season.view import View


@measure("brier", "Brier score", ".3g", "brier")
def brier(view: View) -> Resampled | None:
    """The mean squared error of the chance of fire.

    Formula: the mean over all cells of all days of (chance - 1)^2 for a fire pixel, and chance^2 for any other.
    Source: scikit-learn's `brier_score_loss`.
    Missing values: cells without a forecast are left out.
    Example:
        >>> brier.compute(view_of([[0.5, 0]], fires=[[1, 0]])).value
        0.125
    """
    return view.ratio(view["squared_error"], view["cells"]) if _gives_chances(view) else None


@measure("brier_skill_over_constant", "Skill over one rate for all cells", "+.2g", "brier")
def brier_skill_over_constant(view: View) -> Resampled | None:
    """How much of the Brier score of the scored days' own fire rate the forecast removes.

    Formula: 1 - Brier score / (rate x (1 - rate)).
    Source: the Brier skill score against the sample's base rate.
    Missing values: NaN without a fire pixel.
    Example:
        >>> brier_skill_over_constant.compute(view_of([[0.5, 0]], fires=[[1, 0]])).value
        0.5
    """
    if not _gives_chances(view):
        return None
    rate = view["fire_pixels"].sum() / view["cells"].sum()
    constant = rate**2 * view["cells"] + (1 - 2 * rate) * view["fire_pixels"]
    return view.ratio(constant - view["squared_error"], constant)


@measure("brier_skill", "Skill over climatology", "+.2g", "brier")
def brier_skill(view: View) -> Resampled | None:
    """How much of the climatology's Brier score the forecast removes.

    Formula: 1 - Brier score / the climatology's Brier score.
    Source: the Brier skill score against a climatology.
    Missing values: both are taken on the days and cells that both cover. Absent without a climatology.
    Example:
        >>> brier_skill.compute(view_of([[0.5, 0]], fires=[[1, 0]], climatology=[[0, 0]])).value
        0.75
    """
    season = view.season
    others = [name for name, other in season.forecasts.items() if other.kind == "climatology" and name != view.name]
    if not (others and _gives_chances(view)):
        return None
    own = season.view(view.name, others)
    reference = season.view(others[0], [view.name])["squared_error"]
    return own.ratio(reference - own["squared_error"], reference)


def _gives_chances(view: View) -> bool:
    return not np.isnan(view["squared_error"]).any()
