"""95% intervals from resampling blocks of consecutive days, since one day's weather and fires resemble the next's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

# With fewer days behind a figure, an interval would only feign precision.
FEWEST_DAYS = 5
# The chance on each side of an interval.
TAIL = 0.025
FEWEST_BLOCKS = 6
# Some further resamples take blocks so many times as long, to tell how much persistence the ordinary ones miss.
LONG_BLOCKS = 3


class Estimate(NamedTuple):
    """A figure and the ends of its 95% interval; NaN for what is undefined."""

    value: float
    low: float = np.nan
    high: float = np.nan


@dataclass(frozen=True, eq=False)
class Resampled:
    """A figure, and what it comes to in each resample of the days. One without draws has no interval."""

    value: float
    draws: np.ndarray = field(default_factory=lambda: np.empty(0))
    # How many independent blocks of days stand behind it.
    blocks: float = 0
    long_draws: np.ndarray = field(default_factory=lambda: np.empty(0))
    # Of ordinary blocks and of long ones: as many equally heavy ones as would tell as much (Kish's effective size).
    effective_blocks: tuple[float, float] = (0, 0)

    @property
    def has_interval(self) -> bool:
        return bool(np.isfinite(self.draws).any())

    def estimate(self) -> Estimate:
        """Percentiles of the draws, widened for few blocks as Student's t is (Hesterberg 2015)."""
        if not self.has_interval:
            return Estimate(self.value)
        tail = ndtr(np.sqrt(self.blocks / (self.blocks - 1)) * stdtrit(self.blocks - 1, TAIL))
        low, high = np.quantile(self.draws[np.isfinite(self.draws)], [tail, 1 - tail])
        return Estimate(self.value, float(low), float(high))


@dataclass(frozen=True)
class Bootstrap:
    """The circular block bootstrap (Politis and Romano 1992). Equally long series get the same resamples."""

    resamples: int
    block_days: int
    seed: int
    _weights: dict[int, np.ndarray] = field(default_factory=dict)

    def ratio(self, parts: np.ndarray, wholes: np.ndarray) -> Resampled:
        """The sum of the days' parts over the sum of their wholes."""
        if not wholes.sum() > 0:
            return Resampled(np.nan)
        weights = self.weights(parts.size)
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.around(parts.sum() / wholes.sum(), weights @ parts / (weights @ wholes), wholes)

    def percentiles(self, values: np.ndarray, percentiles: Sequence[float]) -> list[Resampled]:
        """NumPy's linear percentiles of the days' values, NaN left out."""
        defined = ~np.isnan(values)
        if not defined.any():
            return [Resampled(np.nan) for _ in percentiles]
        order = np.argsort(values)[: defined.sum()]
        reached = self.weights(values.size)[:, order].cumsum(axis=1)
        drawn = reached[:, -1]
        figures = []
        for percentile, value in zip(percentiles, np.percentile(values[defined], percentiles), strict=True):
            place = (drawn - 1) * percentile / 100
            ends = ((reached <= end(place)[:, None]).sum(axis=1) for end in (np.floor, np.ceil))
            low, high = (values[order].take(end, mode="clip") for end in ends)
            draws = np.where(drawn > 0, low + (high - low) * (place % 1), np.nan)
            figures.append(self.around(value, draws, defined))
        return figures

    def weights(self, days: int) -> np.ndarray:
        """(resample, day): how often each day is drawn. The resamples of long blocks come last."""
        if days not in self._weights:
            random = np.random.default_rng(self.seed)
            ordinary = _drawn(random, self.resamples, days, self._block(days))
            long = _drawn(random, self.resamples // 2, days, LONG_BLOCKS * self._block(days))
            self._weights[days] = np.vstack([ordinary, long], dtype=float)
        return self._weights[days]

    def around(self, value: float, draws: np.ndarray, evidence: np.ndarray) -> Resampled:
        """`evidence` is how much of the figure rests on each day, such as its fires."""
        days = int(np.count_nonzero(evidence))
        if days < FEWEST_DAYS:
            return Resampled(float(value))
        block = self._block(evidence.size)
        effective = _effective_blocks(evidence, block), _effective_blocks(evidence, LONG_BLOCKS * block)
        ordinary, long = np.split(draws, [self.resamples])
        return Resampled(float(value), ordinary, float(min(evidence.size / block, days)), long, effective)

    def _block(self, days: int) -> int:
        return max(1, min(self.block_days, days // FEWEST_BLOCKS))


def _effective_blocks(evidence: np.ndarray, block: int) -> float:
    """At least two, without which there is no variance to estimate."""
    reached = np.concatenate([[0], evidence, evidence[: block - 1]]).cumsum(dtype=float)
    sums = reached[block:] - reached[:-block]
    return max(2.0, float(evidence.size / block * sums.mean() ** 2 / np.mean(sums**2)))


def _drawn(random: np.random.Generator, resamples: int, days: int, block: int) -> np.ndarray:
    starts = random.integers(days, size=(resamples, -(-days // block), 1))
    drawn = (starts + np.arange(block)).reshape(resamples, -1)[:, :days] % days
    drawn += days * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
