"""Fits logistic regression with an L2 penalty, by Newton's method."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from fotia.forecast.kinds.logistic import Regression
from fotia.forecast.samples.cells import CellSamples
from fotia.forecast.settings import TrainSettings

_SAMPLES_AT_ONCE = 8192


def fit_regressions(samples: CellSamples, settings: TrainSettings) -> dict[str, bytes]:
    """A file for each member. Several differ by a Bayesian bootstrap over the days, as one day's fires go together."""
    day_numbers, days = pd.factorize(samples.table.day)
    fire = samples.table.fire.to_numpy()
    files = {}
    for member in range(settings.members):
        weights = samples.table.weight.to_numpy()
        if settings.members > 1:
            weights = weights * np.random.default_rng([settings.seed, member]).exponential(size=len(days))[day_numbers]
        files[f"member-{member}.json"] = fit_regression(samples.columns, fire, weights, settings.logistic.c).to_bytes()
    return files


def fit_regression(columns: np.ndarray, fire: np.ndarray, weights: np.ndarray, c: float) -> Regression:
    centres = columns.mean(axis=1, dtype=float)
    # Nothing is learned of a feature that never varied.
    spreads = np.array([column.std(dtype=float) if np.ptp(column) else np.inf for column in columns])
    total = weights.sum()
    shares = weights / total
    penalty = np.array([0, *[1 / c / total] * len(columns)])

    def blocks() -> Iterator[tuple[slice, np.ndarray]]:
        """Standardised features under a row of ones. All at once, in float64, they would treble the memory."""
        for first in range(0, len(fire), _SAMPLES_AT_ONCE):
            rows = slice(first, first + _SAMPLES_AT_ONCE)
            standard = (columns[:, rows] - centres[:, None]) / spreads[:, None]
            yield rows, np.vstack([np.ones(standard.shape[1]), standard])

    def loss_and_slope(terms: np.ndarray) -> tuple[float, np.ndarray]:
        loss = penalty @ terms**2 / 2
        slope = penalty * terms
        for rows, design in blocks():
            log_odds = terms @ design
            loss += shares[rows] @ (np.logaddexp(0, log_odds) - fire[rows] * log_odds)
            slope += design @ (shares[rows] * (expit(log_odds) - fire[rows]))
        return loss, slope

    def curvature(terms: np.ndarray) -> np.ndarray:
        found = np.diag(penalty)
        for rows, design in blocks():
            chance = expit(terms @ design)
            design *= np.sqrt(shares[rows] * chance * (1 - chance))
            found += design @ design.T
        return found

    start = np.zeros(len(penalty))
    start[0] = np.log(shares[fire].sum() / shares[~fire].sum())
    terms = minimize(loss_and_slope, start, jac=True, hess=curvature, method="trust-exact", options={"gtol": 1e-8}).x
    return Regression(float(terms[0]), terms[1:] / spreads, centres)
