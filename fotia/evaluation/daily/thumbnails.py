"""Small pictures of the daily maps, for the report: each cell's colour step from 1, or 0 for no value, deflated."""

import zlib
from collections.abc import Sequence
from math import ceil

import numpy as np

_LONGEST_SIDE = 640


def stride_for(shape: tuple[int, ...]) -> int:
    """A picture shows one cell of each block that is so many cells a side."""
    return ceil(max(shape) / _LONGEST_SIDE)


class Painter:
    """Draws values that are given on a mask's cells."""

    def __init__(self, mask: np.ndarray) -> None:
        stride = stride_for(mask.shape)
        numbers = np.where(mask, mask.cumsum().reshape(mask.shape) - 1, -1)
        # Any of the mask's cells stands for its block, so that a coast has no gaps.
        for axis, size in enumerate(mask.shape):
            numbers = np.maximum.reduceat(numbers, range(0, size, stride), axis)
        self._shown = numbers >= 0
        self._cells = numbers[self._shown]

    def paint(self, values: np.ndarray, limits: Sequence[float]) -> bytes:
        shown = values[self._cells]
        steps = (~np.isnan(shown)).view(np.uint8)
        for limit in limits:
            steps += shown >= limit
        pixels = np.zeros(self._shown.shape, np.uint8)
        pixels[self._shown] = steps
        return deflated(pixels)


def deflated(steps: np.ndarray) -> bytes:
    # A map is mostly runs of one colour, and looking for nothing else is several times as fast.
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    return packer.compress(steps.tobytes()) + packer.flush()


def steps_of(picture: bytes, grid_shape: tuple[int, ...]) -> np.ndarray:
    stride = stride_for(grid_shape)
    return np.frombuffer(zlib.decompress(picture), np.uint8).reshape([ceil(size / stride) for size in grid_shape])
