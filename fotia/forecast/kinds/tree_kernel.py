"""Sums trees over many cells at once.

Walking a tree for one cell stalls on every branch that the processor guesses wrong. Here each split, from the last to
the root, chooses between its children's values for a whole block of cells, which takes only vector instructions.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import config, njit

# A block's features and a tree's values for it stay in the cache.
_BLOCK = 256
_FEWEST_CELLS_PER_THREAD = 10_000
_THREADS = config.NUMBA_NUM_THREADS


def sum_of_trees(columns: np.ndarray, *splits: np.ndarray) -> np.ndarray:
    """The log-odds of each cell of `columns` (channel, cell), from the arrays of `Splits`."""
    cells = columns.shape[1]
    totals = np.empty(cells)
    threads = min(_THREADS, cells // _FEWEST_CELLS_PER_THREAD)
    if threads <= 1:
        _sum(columns, 0, cells, totals, *splits)
        return totals
    edges = np.linspace(0, cells, threads + 1).astype(int).tolist()
    with ThreadPoolExecutor(threads) as pool:
        for job in [
            pool.submit(_sum, columns, edges[part], edges[part + 1], totals, *splits) for part in range(threads)
        ]:
            job.result()
    return totals


@njit(cache=True, nogil=True)
def _sum(
    columns: np.ndarray,
    first: int,
    end: int,
    totals: np.ndarray,
    starts: np.ndarray,
    channels: np.ndarray,
    thresholds: np.ndarray,
    children: np.ndarray,
    values: np.ndarray,
) -> None:
    most_splits = 1
    for tree in range(len(starts) - 1):
        most_splits = max(most_splits, starts[tree + 1] - starts[tree])
    block = np.zeros((len(columns), _BLOCK), np.float32)
    # What each cell gets if it comes to that split.
    reached = np.zeros((most_splits, _BLOCK), np.float32)
    sums = np.zeros(_BLOCK)
    for start in range(first, end, _BLOCK):
        count = min(_BLOCK, end - start)
        for channel in range(len(columns)):
            for cell in range(count):
                block[channel, cell] = columns[channel, start + cell]
        for cell in range(_BLOCK):
            sums[cell] = 0
        for tree in range(len(starts) - 1):
            for split in range(starts[tree + 1] - 1, starts[tree] - 1, -1):
                own = split - starts[tree]
                channel = channels[split]
                threshold = thresholds[split]
                left = children[split, 0]
                right = children[split, 1]
                left_leaf = values[split, 0]
                right_leaf = values[split, 1]
                left_row = max(left, 0)
                right_row = max(right, 0)
                for cell in range(_BLOCK):
                    below = left_leaf if left < 0 else reached[left_row, cell]
                    above = right_leaf if right < 0 else reached[right_row, cell]
                    reached[own, cell] = above if block[channel, cell] > threshold else below
            for cell in range(_BLOCK):
                sums[cell] += reached[0, cell]
        for cell in range(count):
            totals[start + cell] = sums[cell]
