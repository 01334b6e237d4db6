"""Chooses how far a climatology spreads past fires, by how well some of its years foretell the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from scipy.ndimage import gaussian_filter

# In cells, the standard deviation of a Gaussian. Of equally good ones, the first is taken.
_CANDIDATES = 32, 16, 8, 4, 2, 1, 0.5, 0
_FOLDS = 5
# The shares of the land at which a candidate's catch is averaged.
_AREAS = np.arange(1, 21) / 100


@dataclass(frozen=True, eq=False)
class BurnedCells:
    day: date
    # Flat indices into the grid, each with one over the size of its fire.
    cells: np.ndarray
    weights: np.ndarray

    @staticmethod
    def counted(days: Sequence["BurnedCells"], shape: tuple[int, ...]) -> np.ndarray:
        """(y, x): how often each cell burned."""
        counts = np.zeros(shape, np.float32)
        for day in days:
            counts.flat[day.cells] += 1
        return counts


def best_smoothing(fires: Sequence[BurnedCells], seen: np.ndarray, mask: np.ndarray) -> float:
    """The candidate that catches most fires of held-out years in the top 1 to 20% of the land.

    A single year holds out weeks instead. `seen` is the number of days on which each cell was seen.
    """
    by_year = len({day.day.year for day in fires}) > 1
    folds: dict[int, list[BurnedCells]] = {}
    for day in fires:
        period = day.day.year if by_year else day.day.toordinal() // 7
        folds.setdefault(period % _FOLDS, []).append(day)
    burned = BurnedCells.counted(fires, seen.shape)
    known = [burned - BurnedCells.counted(held_out, seen.shape) for held_out in folds.values()]

    def catch(smoothing: float) -> float:
        near_seen = _roughly_smoothed(seen, smoothing).clip(min=1e-6)
        rates = (_roughly_smoothed(counts, smoothing) / near_seen for counts in known)
        return sum(_fires_caught(rate, mask, held_out) for rate, held_out in zip(rates, folds.values(), strict=True))

    return float(max((width for width in _CANDIDATES if width <= max(seen.shape) / 4), key=catch))


def _fires_caught(rates: np.ndarray, mask: np.ndarray, fires: Sequence[BurnedCells]) -> float:
    ordered = np.sort(rates[mask])
    values = rates.take(np.concatenate([day.cells for day in fires]))
    end = ordered.searchsorted(values, "right")
    tied = (end - ordered.searchsorted(values)).clip(min=1)
    caught = ((_AREAS[:, None] * ordered.size - (ordered.size - end)) / tied).clip(0, 1)
    return float(caught.mean(axis=0) @ np.concatenate([day.weights for day in fires]))


def _roughly_smoothed(counts: np.ndarray, smoothing: float) -> np.ndarray:
    """A wide Gaussian works on blocks of half its width, which ranks the land alike at a fraction of the cost."""
    block = max(1, int(smoothing / 2))
    if block == 1:
        return gaussian_filter(counts, smoothing, mode="constant")
    rows, columns = counts.shape
    coarse = np.add.reduceat(np.add.reduceat(counts, range(0, rows, block)), range(0, columns, block), axis=1)
    smoothed = gaussian_filter(coarse, smoothing / block, mode="constant")
    return smoothed.repeat(block, axis=1).repeat(block, axis=0)[:rows, :columns]
