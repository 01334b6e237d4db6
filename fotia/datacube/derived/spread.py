"""Sums of weighted cells, each counted by a Gaussian of its distance: on the whole grid, or at a few cells.

A wide Gaussian first shares the weights between the nodes of a coarser lattice, so its cost does not grow with its
width. Both ways add the same numbers in the same order, so they agree to the last bit.
"""

from typing import NamedTuple

import numba
import numpy as np

from fotia.datacube.grid import Grid, cell_metres

# In standard deviations. A Gaussian ends at 1% of its peak.
_REACH = 3
_NODES_PER_DEVIATION = 2


class Points(NamedTuple):
    rows: np.ndarray
    columns: np.ndarray
    weights: np.ndarray


class _Axis(NamedTuple):
    cells: int
    # Cells from one node to the next.
    step: int
    # The node at or before each cell, and the share of the cell's weight that goes to the next node.
    node: np.ndarray
    share: np.ndarray
    # The Gaussian, from -reach to reach cells.
    reach: int
    bell: np.ndarray

    @classmethod
    def of(cls, cells: int, deviation: float) -> "_Axis":
        step = max(1, min(int(deviation / _NODES_PER_DEVIATION), cells))
        node, offset = np.divmod(np.arange(cells), step)
        reach = min(int(_REACH * deviation + 0.5), cells + step)
        if reach == 0:
            bell = np.ones(1)
        else:
            # Sharing between two nodes has spread the weights a little already.
            left = np.sqrt(deviation**2 - (step**2 - 1) / 6)
            bell = deviation / left * np.exp(-0.5 * (np.arange(-reach, reach + 1) / left) ** 2)
        return cls(cells, step, node, (offset / step).astype(np.float32), reach, bell.astype(np.float32))


class Spread:
    """A point counts in full in its own cell, and exp(-d² / 2 km²) times at a distance d."""

    def __init__(self, grid: Grid, km: float) -> None:
        heights, widths = cell_metres(grid)
        self._y = _Axis.of(grid.shape[0], 1000 * km / float(np.median(heights)))
        self._x = _Axis.of(grid.shape[1], 1000 * km / float(np.median(widths)))

    def whole(self, points: Points) -> np.ndarray:
        return _on_grid(self._lattice(points), self._y, self._x)

    def at(self, points: Points, cells: np.ndarray) -> np.ndarray:
        """At cells that are numbered in row order."""
        nodes_across = 2 * self._x.reach // self._x.step + 1
        if cells.size * nodes_across * 8 > self._y.cells * self._x.cells:
            return self.whole(points).take(cells)
        sums = _at_cells(self._lattice(points), cells.ravel().astype(np.int64), self._y, self._x)
        return sums.reshape(cells.shape)

    def _lattice(self, points: Points) -> np.ndarray:
        lattice = np.zeros((self._y.node[-1] + 2, self._x.node[-1] + 2), np.float32)
        _share_out(lattice, *points, self._y, self._x)
        return lattice


@numba.njit(cache=True, nogil=True)
def _share_out(
    lattice: np.ndarray, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, y: _Axis, x: _Axis
) -> None:
    if y.step == 1 and x.step == 1:
        for point in range(weights.size):
            lattice[rows[point], columns[point]] += weights[point]
        return
    for point in range(weights.size):
        top = y.node[rows[point]]
        left = x.node[columns[point]]
        below = weights[point] * y.share[rows[point]]
        above = weights[point] - below
        right_share = x.share[columns[point]]
        lattice[top, left] += above - above * right_share
        lattice[top, left + 1] += above * right_share
        lattice[top + 1, left] += below - below * right_share
        lattice[top + 1, left + 1] += below * right_share


@numba.njit(cache=True, nogil=True, inline="always")
def _nodes_in_reach(cell: int, step: int, reach: int, nodes: int) -> tuple[int, int]:
    first = max(0, -((reach - cell) // step))
    end = min(nodes, (cell + reach) // step + 1)
    return first, end


@numba.njit(cache=True, nogil=True, inline="always")
def _add_multiple(total: np.ndarray, factor: float, values: np.ndarray) -> None:
    for index in range(total.size):
        total[index] += factor * values[index]


@numba.njit(cache=True, nogil=True)
def _on_grid(lattice: np.ndarray, y: _Axis, x: _Axis) -> np.ndarray:
    sums = np.zeros((y.cells, x.cells), np.float32)
    line = np.zeros(x.cells, np.float32)
    for node_row in range(lattice.shape[0]):
        is_empty = True
        for node in range(lattice.shape[1]):
            if lattice[node_row, node] != 0:
                is_empty = False
                start = node * x.step - x.reach
                first = max(start, 0)
                end = min(start + x.bell.size, x.cells)
                _add_multiple(line[first:end], lattice[node_row, node], x.bell[first - start :])
        if is_empty:
            continue
        start = node_row * y.step - y.reach
        for row in range(max(start, 0), min(start + y.bell.size, y.cells)):
            _add_multiple(sums[row], y.bell[row - start], line)
        line[:] = 0
    return sums


@numba.njit(cache=True, nogil=True)
def _at_cells(lattice: np.ndarray, cells: np.ndarray, y: _Axis, x: _Axis) -> np.ndarray:
    sums = np.zeros(cells.size, np.float32)
    for index in range(cells.size):
        row, column = divmod(cells[index], x.cells)
        top, bottom = _nodes_in_reach(row, y.step, y.reach, lattice.shape[0])
        left, right = _nodes_in_reach(column, x.step, x.reach, lattice.shape[1])
        for node_row in range(top, bottom):
            line = np.float32(0)
            for node in range(left, right):
                line += lattice[node_row, node] * x.bell[column - node * x.step + x.reach]
            sums[index] += y.bell[row - node_row * y.step + y.reach] * line
    return sums
