"""The area that a four-sided cell shares with each pixel, found a row of pixels at a time from its edges."""

import numpy as np
from numba import njit

# Of a cell or a pixel. A smaller overlap is rounding.
_SLIVER = 1e-9
# A cell this many times as wide as high has corners on both sides of the seam of the image's projection.
_TORN = 500
_WIDEST_CELL = 2**17

Corners = tuple[float, float, float, float]


@njit(inline="always")
def _add_edge(changes: np.ndarray, x0: float, y0: float, x1: float, y1: float, row: int) -> None:
    """For the edge's part within a row of pixels, how the covered share of a pixel changes from each to the next."""
    start = min(max(y0, row), row + 1)
    end = min(max(y1, row), row + 1)
    if start == end:
        return
    slope = (x1 - x0) / (y1 - y0)
    first = x0 + (start - y0) * slope
    last = x0 + (end - y0) * slope
    left = max(min(first, last), 0.0)
    right = max(first, last, 0.0)
    for column in range(int(left), int(right) + 1):
        entry = max(left, column)
        leaving = min(right, column + 1)
        height = (end - start) * ((leaving - entry) / (right - left) if right > left else 1.0)
        middle = (entry + leaving) / 2 - column
        changes[column] += height * (1 - middle)
        changes[column + 1] += height * middle


@njit(inline="always")
def _add_edges(changes: np.ndarray, xs: Corners, ys: Corners, left: int, row: int) -> None:
    for corner in range(4):
        following = (corner + 1) % 4
        _add_edge(changes, xs[corner] - left, ys[corner], xs[following] - left, ys[following], row)


@njit(inline="always")
def _outline(x: np.ndarray, y: np.ndarray, i: int, j: int) -> tuple[Corners, Corners]:
    """A torn cell is given the pixel at its first corner, and one that the projection does not reach no area."""
    xs = x[i, j], x[i, j + 1], x[i + 1, j + 1], x[i + 1, j]
    ys = y[i, j], y[i, j + 1], y[i + 1, j + 1], y[i + 1, j]
    if not np.isfinite(xs[0] + xs[1] + xs[2] + xs[3] + ys[0] + ys[1] + ys[2] + ys[3]):
        return (0.0, 0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 0.0)
    if max(xs) - min(xs) > min(_TORN * (max(ys) - min(ys)), _WIDEST_CELL):
        left = np.floor(xs[0])
        top = np.floor(ys[0])
        return (left, left + 1, left + 1, left), (top, top, top + 1, top + 1)
    return xs, ys


@njit(inline="always")
def _rows(ys: Corners, height: int) -> range:
    return range(max(int(np.floor(min(ys))), 0), min(int(np.ceil(max(ys))), height))


@njit(cache=True, nogil=True)
def add_up(values: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each cell's total, filled pixels and pixels. `x` and `y` are its corners in columns and rows of `values`."""
    height, width = values.shape
    sums = np.zeros((3, x.shape[0] - 1, x.shape[1] - 1))
    changes = np.zeros(_WIDEST_CELL + 4)
    for i in range(sums.shape[1]):
        for j in range(sums.shape[2]):
            xs, ys = _outline(x, y, i, j)
            left = int(np.floor(min(xs)))
            span = int(max(xs) - left) + 3
            pixels = abs((xs[2] - xs[0]) * (ys[3] - ys[1]) - (xs[3] - xs[1]) * (ys[2] - ys[0])) / 2
            sliver = _SLIVER * min(pixels, 1.0)
            total = 0.0
            filled = 0.0
            for row in _rows(ys, height):
                _add_edges(changes, xs, ys, left, row)
                share = 0.0
                for step in range(span):
                    share += changes[step]
                    changes[step] = 0
                    if abs(share) > sliver and 0 <= left + step < width and not np.isnan(values[row, left + step]):
                        total += abs(share) * values[row, left + step]
                        filled += abs(share)
            sums[0, i, j] = total
            sums[1, i, j] = filled
            sums[2, i, j] = pixels
    return sums


@njit(cache=True, nogil=True)
def add_up_classes(numbers: np.ndarray, x: np.ndarray, y: np.ndarray, kinds: int) -> np.ndarray:
    """By row, column and number, the pixels in each cell. Numbers beyond the last of `kinds` count as the last."""
    height, width = numbers.shape
    areas = np.zeros((x.shape[0] - 1, x.shape[1] - 1, kinds))
    changes = np.zeros(_WIDEST_CELL + 4)
    for i in range(areas.shape[0]):
        for j in range(areas.shape[1]):
            xs, ys = _outline(x, y, i, j)
            left = int(np.floor(min(xs)))
            span = int(max(xs) - left) + 3
            for row in _rows(ys, height):
                _add_edges(changes, xs, ys, left, row)
                share = 0.0
                step = 0
                while step < span:
                    share += changes[step]
                    changes[step] = 0
                    start = step
                    step += 1
                    if 0 <= left + start < width:
                        number = numbers[row, left + start]
                        # Land cover comes in long runs, and each is added at once.
                        end = min(span, width - left)
                        while step < end and changes[step] == 0 and numbers[row, left + step] == number:
                            step += 1
                        areas[i, j, min(number, kinds - 1)] += abs(share) * (step - start)
    return areas
