"""How many of a day's cells lie above any value, from some hundreds of exactly counted knots.

This is a histogram whose edges are the day's own quantiles, so it suits any scale. Between two knots lie at most
0.2% of the cells, and at most 2% of the cells above them: the top of the map, which precision depends on, is finest.
"""

from functools import lru_cache

import numpy as np

_STEPS = 500
_GROWTH = 0.02


def knots_of(ordered: np.ndarray) -> np.ndarray:
    """(3, knot): ascending values, the number of cells above each, and the number at or above it."""
    if not ordered.size:
        return np.empty((3, 0))
    values = np.unique(ordered[ordered.size - 1 - _ranks(ordered.size)])
    return np.array([values, *(ordered.size - ordered.searchsorted(values, side) for side in ("right", "left"))])


def cells_above(knots: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each level: the cells above it, the cells tied with it, and by how many the first may be too high or too low.

    On a knot the counts are exact; between two they are interpolated.
    """
    values, above, at_least = knots
    upper = values.searchsorted(levels)
    inside = upper.clip(max=values.size - 1)
    on_knot = values[inside] == levels
    least = np.append(at_least, 0)[upper]
    most = np.append(at_least[0], above)[upper]
    lower_value = values[(upper - 1).clip(0)]
    width = values[inside] - lower_value
    between = least + (most - least) * (values[inside] - levels) / np.where(width > 0, width, np.inf)
    return (
        np.where(on_knot, above[inside], between),
        np.where(on_knot, at_least[inside] - above[inside], 0),
        np.where(on_knot, 0, between - least),
        np.where(on_knot, 0, most - between),
    )


def weighted_values(knots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The knots' values, each with its own cells and half of those between it and its neighbours."""
    values, above, at_least = knots
    halves = (above[:-1] - at_least[1:]) / 2
    return values, at_least - above + np.append(halves, 0) + np.append(0, halves)


@lru_cache(maxsize=16)
def _ranks(cells: int) -> np.ndarray:
    """Places from the top, from 0 to the last cell."""
    ranks = [0]
    while ranks[-1] < cells - 1:
        ranks.append(min(cells - 1, ranks[-1] + max(1, int(min(_GROWTH * ranks[-1], cells / _STEPS)))))
    return np.array(ranks)
