"""One day's map, reduced by a single sort to the small record from which every measure comes."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from fotia.base.digest import digest
from fotia.evaluation.daily.observed import FirePixels
from fotia.evaluation.daily.quantile_sketch import knots_of
from fotia.evaluation.forecast import ValueMeaning

# The paper's noise: values near the threshold, both ends included.
UNDECIDED = 0.4, 0.6
HISTOGRAM_EDGES = np.arange(51) / 50
# Real chances of fire are tiny, so their bins are half a decade wide.
CHANCE_EDGES = np.concatenate([[0], 10 ** np.arange(-9, 0.1, 0.5)])

_CELLS_PER_BLOCK = 32_768


@dataclass(frozen=True, eq=False)
class FireRanks:
    """Where the day's fire pixels stand among the scored cells. Arrays follow FirePixels; unscored pixels are NaN."""

    cells: int
    # NaN, here and below, for what the forecast's meaning does not define.
    flagged: float
    squared_error: float
    scores: np.ndarray
    is_flagged: np.ndarray
    # The numbers of cells with a higher value, and with the same (the pixel itself among them).
    above: np.ndarray
    tied: np.ndarray
    # See `quantile_sketch`.
    knots: np.ndarray

    @cached_property
    def scored(self) -> np.ndarray:
        return ~np.isnan(self.scores)

    def caught(self, areas: Sequence[float] | np.ndarray) -> np.ndarray:
        """(area, pixel): how much of each pixel lies in that top percent of the cells, ties shared in proportion."""
        room = np.asarray(areas, float)[:, None] / 100 * self.cells
        return ((room - self.above) / self.tied).clip(0, 1)

    def as_dict(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, eq=False)
class DayStatistics(FireRanks):
    """Mean, noise and histogram are of the values divided by the meaning's scale."""

    # A bit for each cell of the mask that is not scored, compressed; empty if all are scored.
    gaps: bytes
    mean: float
    skewness: float
    undecided: int
    # Values outside 0..1 count in the end bins.
    histogram: np.ndarray
    class_cells: np.ndarray
    # (bin, [cells, sum of chances, fire pixels]) by CHANCE_EDGES.
    reliability: np.ndarray
    # (zone, [cells, flagged cells]).
    zone_cells: np.ndarray
    # The map as a PNG, once a report has needed it.
    picture: bytes = b""

    @cached_property
    def coverage(self) -> str:
        """Names the scored cells, so that two forecasts can tell whether they cover the same."""
        return digest(self.gaps) if self.gaps else "all"

    def unscored_cells(self, mask_cells: int) -> np.ndarray:
        bits = np.frombuffer(zlib.decompress(self.gaps) if self.gaps else b"", np.uint8)
        return np.flatnonzero(np.unpackbits(bits)[:mask_cells])


class SortedMap:
    """A map in order, on which fires are ranked. `values` are on the mask's cells, NaN on those not to be scored."""

    def __init__(self, values: np.ndarray, meaning: ValueMeaning) -> None:
        ordered = np.sort(values)
        self.ordered = ordered[: ordered.searchsorted(ordered.dtype.type(np.nan))]
        self.chances = meaning.chances(self.ordered)
        self._values = values
        self._threshold = meaning.threshold
        self._knots = knots_of(self.ordered)

    def rank(self, fires: FirePixels) -> FireRanks:
        ordered = self.ordered
        scores = np.where(fires.on_mask, self._values[fires.cell], np.nan)
        unscored = np.isnan(scores)
        first = ordered.searchsorted(scores)
        end = ordered.searchsorted(scores, "right")
        flagged = squared_error = np.nan
        is_flagged = np.full(scores.size, np.nan)
        if self._threshold is not None:
            threshold = ordered.dtype.type(self._threshold)
            flagged = float(ordered.size - ordered.searchsorted(threshold, "right"))
            is_flagged = np.where(unscored, np.nan, scores > threshold)
        if self.chances is not None:
            on_fires = self.chances[first[~unscored]].astype(float)
            squared_error = float(np.square(self.chances, dtype=float).sum() + (1 - 2 * on_fires).sum())
        above = np.where(unscored, np.nan, ordered.size - end)
        tied = np.where(unscored, np.nan, end - first)
        return FireRanks(ordered.size, flagged, squared_error, scores, is_flagged, above, tied, self._knots)


def day_statistics(
    values: np.ndarray, fires: FirePixels, meaning: ValueMeaning, zone_cells: np.ndarray | None = None
) -> DayStatistics:
    day_map = SortedMap(values, meaning)
    ordered = day_map.ordered
    ranks = day_map.rank(fires)
    mean, skewness = _mean_and_skewness(ordered)
    low, high = (ordered.dtype.type(limit * meaning.scale) for limit in UNDECIDED)
    return DayStatistics(
        **ranks.as_dict(),
        gaps=b"" if ordered.size == values.size else zlib.compress(np.packbits(np.isnan(values)).tobytes(), 1),
        mean=mean / meaning.scale,
        skewness=skewness,
        undecided=int(ordered.searchsorted(high, "right") - ordered.searchsorted(low)),
        histogram=_counts(ordered, np.round(HISTOGRAM_EDGES[1:-1] * meaning.scale, 15)),
        class_cells=_counts(ordered, np.array(meaning.class_limits)),
        reliability=_reliability(day_map.chances, meaning.chances(ranks.scores[ranks.scored])),
        zone_cells=np.empty((0, 2), int) if zone_cells is None else zone_cells,
    )


def _mean_and_skewness(ordered: np.ndarray) -> tuple[float, float]:
    """Biased Fisher-Pearson skewness, m3 / m2^1.5. A constant map has none."""
    if not ordered.size:
        return np.nan, np.nan
    mean = ordered.mean(dtype=np.float64)
    if ordered[0] == ordered[-1]:
        return float(mean), np.nan
    second = third = 0.0
    # Blocks that stay in the processor's cache are several times faster than the whole map.
    for start in range(0, ordered.size, _CELLS_PER_BLOCK):
        deviations = ordered[start : start + _CELLS_PER_BLOCK] - mean
        powers = deviations * deviations
        second += powers.sum()
        third += np.multiply(powers, deviations, out=powers).sum()
    return float(mean), float(third / ordered.size / (second / ordered.size) ** 1.5)


def _counts(ordered: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """The numbers of values below the first limit, from each limit to the next, and from the last up."""
    return np.diff([0, *ordered.searchsorted(limits.astype(ordered.dtype)), ordered.size])


def _reliability(chances: np.ndarray | None, on_fires: np.ndarray | None) -> np.ndarray:
    if chances is None or on_fires is None:
        return np.empty((0, 3))
    cells, fire_cells = (_counts(part, CHANCE_EDGES[1:-1]) for part in (chances, np.sort(on_fires)))
    sums = [part.sum(dtype=float) for part in np.split(chances, cells.cumsum()[:-1])]
    return np.column_stack([cells, sums, fire_cells])
