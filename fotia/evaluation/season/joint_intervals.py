"""Intervals that allow for luck: that of a recipe's seeds, and that of making many comparisons at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

from fotia.evaluation.season.bootstrap import LONG_BLOCKS, TAIL, Estimate, Resampled

# Draws that vary less than this differ only by rounding.
_LEAST_SPREAD = 1e-12


@dataclass(frozen=True, eq=False)
class Averaged:
    """A figure's mean over a recipe's seeds, or the difference of two such means."""

    figure: Resampled
    # For each recipe with several seeds: the variance of their mean, and its degrees of freedom.
    seed_variances: tuple[tuple[float, int], ...] = ()

    @classmethod
    def of(cls, runs: Sequence[Resampled]) -> "Averaged":
        if len(runs) == 1:
            return cls(runs[0])
        values = np.array([run.value for run in runs])
        mean = _combined(runs, np.full(len(runs), 1 / len(runs)))
        return cls(mean, ((float(values.var(ddof=1)) / len(runs), len(runs) - 1),))

    def minus(self, other: "Averaged") -> "Averaged":
        return Averaged(difference(self.figure, other.figure), self.seed_variances + other.seed_variances)

    def estimate(self) -> Estimate:
        """With an interval of its own, which allows for no other comparison."""
        return self.within(TAIL) if self.seed_variances else self.figure.estimate()

    def within(self, tail: float, persistence: float = 1) -> Estimate:
        """Student's interval, from the variances over days and over seeds, with Satterthwaite's degrees of freedom."""
        figure = self.figure
        if not figure.has_interval:
            return Estimate(figure.value)
        over_days = persistence * _variance(figure.draws, figure.blocks)
        variances, freedoms = np.array([(over_days, figure.blocks - 1), *self.seed_variances]).T
        if not variances.any():
            return Estimate(figure.value, figure.value, figure.value)
        shares = variances / variances.sum()
        freedom = 1 / (shares**2 / freedoms).sum()
        reach = float(-stdtrit(freedom, tail) * np.sqrt(variances.sum()))
        return Estimate(figure.value, figure.value - reach, figure.value + reach)


def difference(first: Resampled, second: Resampled) -> Resampled:
    """Of two figures that were resampled on the same days."""
    return _combined([first, second], np.array([1.0, -1.0]))


def simultaneous(family: Sequence[Averaged]) -> list[Estimate]:
    """Intervals that all hold at once, 95 times in 100.

    They reach as far as the family's largest standardised deviation does in 95% of the resamples (the max-t method),
    which asks less than Bonferroni's rule where the comparisons move together, and never more.
    """
    # A fixed seed: the noise only stands in for the variation between seeds, which the resamples lack.
    random = np.random.default_rng(0)
    deviations = []
    for one in family:
        if one.figure.has_interval:
            draws = np.nan_to_num(one.figure.draws - np.nanmean(one.figure.draws))
            draws += random.normal(0, np.sqrt(sum(variance for variance, _ in one.seed_variances)), draws.size)
            if draws.std() > _LEAST_SPREAD:
                deviations.append(np.abs(draws) / draws.std())
    tail = TAIL
    if deviations:
        reach = np.quantile(np.max(deviations, axis=0), 1 - 2 * TAIL)
        tail = float(np.clip(ndtr(-reach), TAIL / len(deviations), TAIL))
    persistence = _persistence([one.figure for one in family])
    return [one.within(tail, persistence) for one in family]


def _persistence(figures: Sequence[Resampled]) -> float:
    """By what factor the blocks understate the variance, because good and bad spells outlast them.

    The shortfall goes as one over the blocks' length, so two lengths extrapolate to none. One figure tells that
    poorly, so the family's are averaged.
    """
    ratios = [
        _variance(figure.long_draws, figure.blocks / LONG_BLOCKS) / _variance(figure.draws, figure.blocks)
        for figure in figures
        if figure.has_interval and np.nanstd(figure.draws) > _LEAST_SPREAD
    ]
    ratio = max(1.0, float(np.mean(ratios))) if ratios else 1.0
    return ratio + (ratio - 1) / (LONG_BLOCKS - 1)


def _variance(draws: np.ndarray, blocks: float) -> float:
    return float(np.nanvar(draws)) * blocks / (blocks - 1)


def _combined(figures: Sequence[Resampled], weights: np.ndarray) -> Resampled:
    value = float(weights @ [figure.value for figure in figures])
    if not all(figure.has_interval for figure in figures):
        return Resampled(value)
    draws = weights @ [figure.draws for figure in figures]
    long_draws = weights @ [figure.long_draws for figure in figures]
    return Resampled(value, draws, min(figure.blocks for figure in figures), long_draws)
