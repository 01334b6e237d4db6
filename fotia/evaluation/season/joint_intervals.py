"""Intervals that allow for luck: that of a recipe's seeds, and that of making many comparisons at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri, stdtrit

from fotia.evaluation.season.bootstrap import FEWEST_BLOCKS, LONG_BLOCKS, TAIL, Estimate, Resampled

# Draws that vary less than this differ only by rounding.
_LEAST_SPREAD = 1e-12


@dataclass(frozen=True)
class Spells:
    """What good and bad spells do, where they outlast the bootstrap's blocks."""

    # The variance over the days is so many times that of the resamples.
    variance_factor: float = 1
    # So many blocks tell as much as one independent block.
    blocks_per_spell: float = 1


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
        """With an interval of its own: that over the days, widened by Student's over the seeds."""
        value, low, high = self.figure.estimate()
        over_seeds = sum(variance * stdtrit(freedom, TAIL) ** 2 for variance, freedom in self.seed_variances)
        if not over_seeds:
            return Estimate(value, low, high)
        below, above = np.sqrt(np.square([value - low, high - value]) + over_seeds).tolist()
        return Estimate(value, value - below, value + above)

    def within(self, tail: float, spells: Spells) -> Estimate:
        """Student's interval, from the variances over days and over seeds, with Satterthwaite's degrees of freedom."""
        figure = self.figure
        if not figure.has_interval:
            return Estimate(figure.value)
        blocks, _ = figure.effective_blocks
        over_days = spells.variance_factor * _variance(figure.draws, blocks)
        # Among a handful of blocks, spells are mostly chance, and would cost the last degrees of freedom.
        independent = max(min(blocks, FEWEST_BLOCKS), blocks / spells.blocks_per_spell)
        variances, freedoms = np.array([(over_days, independent - 1), *self.seed_variances]).T
        if not variances.any():
            return Estimate(figure.value, figure.value, figure.value)
        # A few seeds may agree by chance, so the degrees of freedom take their variance at its upper quartile.
        wary = variances.copy()
        wary[1:] *= freedoms[1:] / chdtri(freedoms[1:], 0.75)
        freedom = 1 / ((wary / wary.sum()) ** 2 / freedoms).sum()
        reach = float(-stdtrit(freedom, tail) * np.sqrt(variances.sum()))
        return Estimate(figure.value, figure.value - reach, figure.value + reach)


def difference(first: Resampled, second: Resampled) -> Resampled:
    """Of two figures that were resampled on the same days."""
    return _combined([first, second], np.array([1.0, -1.0]))


def simultaneous(family: Sequence[Averaged]) -> list[Estimate]:
    """Intervals that all hold at once, 95 times in 100, by Bonferroni's rule.

    The resamples' own largest deviation (max-t) would give narrower ones, but in simulated seasons it errs too often.
    """
    tail = TAIL / max(1, sum(one.figure.has_interval for one in family))
    spells = _spells([one.figure for one in family])
    return [one.within(tail, spells) for one in family]


def _spells(figures: Sequence[Resampled]) -> Spells:
    """From how much more the long blocks' resamples vary. One figure tells that poorly, so the family's are averaged.

    The blocks' shortfall goes as one over their length, so the two lengths extrapolate to none.
    """
    varying = [figure for figure in figures if figure.has_interval and np.nanstd(figure.draws) > _LEAST_SPREAD]
    if not varying:
        return Spells()
    blocks, long_blocks = np.array([figure.effective_blocks for figure in varying]).T
    ordinary = [_variance(figure.draws, count) for figure, count in zip(varying, blocks, strict=True)]
    long = [_variance(figure.long_draws, count) for figure, count in zip(varying, long_blocks, strict=True)]
    ratio = float(np.mean(np.divide(long, ordinary)))
    # A lucky season is also one that hides its spells, so the ratio is taken at the high end of its own error.
    # Of all the pairs of some forecasts, about the square root of their number are independent.
    error = 1 / np.sqrt(long_blocks.mean() * np.sqrt(len(varying)))
    wary = max(1.0, ratio * (1 + error))
    return Spells(wary + (wary - 1) / (LONG_BLOCKS - 1), max(1.0, ratio))


def _variance(draws: np.ndarray, blocks: float) -> float:
    return float(np.nanvar(draws)) * blocks / (blocks - 1)


def _combined(figures: Sequence[Resampled], weights: np.ndarray) -> Resampled:
    value = float(weights @ [figure.value for figure in figures])
    if not all(figure.has_interval for figure in figures):
        return Resampled(value)
    draws = weights @ [figure.draws for figure in figures]
    long_draws = weights @ [figure.long_draws for figure in figures]
    return replace(min(figures, key=lambda figure: figure.blocks), value=value, draws=draws, long_draws=long_draws)
