"""Fits a calibration to whole maps of validation days, through their day statistics."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from fotia.base.errors import FotiaError
from fotia.evaluation.calibration import Calibration, logit
from fotia.evaluation.daily.quantile_sketch import weighted_values
from fotia.evaluation.season.scored import Season

_FEWEST_FIRE_PIXELS = 5
# A weak pull of the slope towards 1 keeps it finite when the scores separate the fires perfectly.
_SLOPE_PULL = 0.01


def fit_calibration(season: Season, name: str, model_hash: str, class_areas: Sequence[float]) -> Calibration:
    """Logistic regression of fire on the score's logit (Platt scaling), over every cell of every day."""
    days = season.days_of(name)
    statistics = [day.own[name] for day in days]
    fires = logit(np.concatenate([own.scores[own.scored] for own in statistics]))
    if fires.size < _FEWEST_FIRE_PIXELS:
        raise FotiaError(f"The validation days hold {fires.size} fire pixels; calibration needs {_FEWEST_FIRE_PIXELS}.")
    scores, cells = np.concatenate([weighted_values(own.knots) for own in statistics], axis=1)
    slope, intercept = _logistic_fit(logit(scores), cells, fires)
    return Calibration(
        model_hash=model_hash,
        slope=slope,
        intercept=intercept,
        class_limits=_class_limits(scores, cells, class_areas),
        years=sorted({day.day.year for day in days}),
        days=len(days),
        fire_pixels=fires.size,
        base_rate=fires.size / cells.sum(),
    )


def _logistic_fit(logits: np.ndarray, cells: np.ndarray, fires: np.ndarray) -> tuple[float, float]:
    """`cells` weighs `logits`, and counts the fire pixels too. A higher score never gets a lower chance."""
    centre = fires.mean()
    logits = logits - centre

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slope, height = parameters
        odds = slope * logits + height
        expected = cells * expit(odds)
        pull = _SLOPE_PULL * (slope - 1)
        value = cells @ np.logaddexp(0, odds) - height * fires.size + pull * (slope - 1) / 2
        return value / fires.size, np.array([expected @ logits + pull, expected.sum() - fires.size]) / fires.size

    start = [0, np.log(fires.size / cells.sum())]
    precise = {"ftol": 1e-13, "gtol": 1e-8}
    slope, height = minimize(loss, start, jac=True, bounds=[(0, None), (None, None)], options=precise).x
    return float(slope), float(height - slope * centre)


def _class_limits(scores: np.ndarray, cells: np.ndarray, areas: Sequence[float]) -> tuple[float, float, float, float]:
    order = np.argsort(-scores)
    top = cells[order].cumsum() / cells.sum()
    second, third, fourth, fifth = scores[order][top.searchsorted(np.array(areas) / 100).clip(max=top.size - 1)]
    return second, third, fourth, fifth
