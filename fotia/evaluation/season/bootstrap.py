"""95% intervals from resampling blocks of consecutive days, since one day's weather and fires resemble the next's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

# With fewer days behind a figure, an interval would only feign precision.
FEWEST_DAYS = 5
_FEWEST_BLOCKS = 6


class Estimate(NamedTuple):
    """NaN for what is undefined."""

    value: float
    low: float = np.nan
    high: float = np.nan


@dataclass(frozen=True)
class Bootstrap:
    """The circular block bootstrap (Politis and Romano 1992). Equally long series get the same resamples."""

    resamples: int
    block_days: int
    seed: int
    _weights: dict[int, np.ndarray] = field(default_factory=dict)

    def ratio(self, parts: np.ndarray, wholes: np.ndarray) -> Estimate:
        """The sum of the days' parts over the sum of their wholes."""
        if not wholes.sum() > 0:
            return Estimate(np.nan)
        weights = self.weights(parts.size)
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.around(parts.sum() / wholes.sum(), weights @ parts / (weights @ wholes), wholes > 0)

    def percentiles(self, values: np.ndarray, percentiles: Sequence[float]) -> list[Estimate]:
        """NumPy's linear percentiles of the days' values, NaN left out."""
        defined = ~np.isnan(values)
        if not defined.any():
            return [Estimate(np.nan) for _ in percentiles]
        order = np.argsort(values)[: defined.sum()]
        reached = self.weights(values.size)[:, order].cumsum(axis=1)
        reached = reached[reached[:, -1] > 0]
        estimates = []
        for percentile, value in zip(percentiles, np.percentile(values[defined], percentiles), strict=True):
            place = (reached[:, -1:] - 1) * percentile / 100
            low, high = (values[order][(reached <= end(place)).sum(axis=1)] for end in (np.floor, np.ceil))
            estimates.append(self.around(value, low + (high - low) * (place[:, 0] % 1), defined))
        return estimates

    def weights(self, days: int) -> np.ndarray:
        """(resample, day): how often each day is drawn."""
        if days not in self._weights:
            block = self._block(days)
            starts = np.random.default_rng(self.seed).integers(days, size=(self.resamples, -(-days // block), 1))
            drawn = (starts + np.arange(block)).reshape(self.resamples, -1)[:, :days] % days
            drawn += days * np.arange(self.resamples)[:, None]
            self._weights[days] = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)
        return self._weights[days]

    def around(self, value: float, resampled: np.ndarray, informative: np.ndarray) -> Estimate:
        """Percentiles of the resamples, widened for few blocks as Student's t is (Hesterberg 2015)."""
        resampled = resampled[np.isfinite(resampled)]
        if informative.sum() < FEWEST_DAYS or not resampled.size:
            return Estimate(float(value))
        blocks = min(informative.size / self._block(informative.size), informative.sum())
        tail = ndtr(np.sqrt(blocks / (blocks - 1)) * stdtrit(blocks - 1, 0.025))
        low, high = np.quantile(resampled, [tail, 1 - tail])
        return Estimate(float(value), float(low), float(high))

    def _block(self, days: int) -> int:
        return max(1, min(self.block_days, days // _FEWEST_BLOCKS))
