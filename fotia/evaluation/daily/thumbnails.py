"""Small pictures of the daily maps, for the report: each cell's level from 1, or 0 for no value, deflated."""

import zlib
from collections.abc import Sequence
from math import ceil, floor, log10

import numpy as np

_LONGEST_SIDE = 640
# With the limits of up to 16 colours, the levels fit in a byte.
_UNITS = 230


def stride_for(shape: tuple[int, ...]) -> int:
    """A picture shows one cell of each block that is so many cells a side."""
    return ceil(max(shape) / _LONGEST_SIDE)


class Levels:
    """Values rounded to about two digits. A colour's limit parts a level too, so rounding changes no colour."""

    def __init__(self, limits: Sequence[float]) -> None:
        self.limits = limits
        reach = max(abs(limits[0]), abs(limits[-1])) or 1
        # The finest round unit that leaves room beyond the farthest limit.
        power = 10.0 ** floor(log10(reach / 100))
        self.unit = min(power * times for times in (1, 2, 5, 10) if power * times * 100 >= reach)
        self.lowest = -_UNITS // 2 if limits[0] <= 0 else 0

    def of(self, values: np.ndarray) -> np.ndarray:
        known = ~np.isnan(values)
        units = np.floor(np.where(known, values, 0) / np.float64(self.unit) + 0.5) - self.lowest
        levels = (1 + units.clip(0, _UNITS).astype(np.uint8)) * known
        for limit in self.limits:
            levels += values >= limit
        return levels

    def described(self) -> tuple[list[int], list[str]]:
        """From level 1: its colour step from 0, and its value in words."""
        halves = (self.lowest + np.arange(_UNITS) + 0.5) * self.unit
        is_limit = np.argsort([*self.limits, *halves], kind="stable") < len(self.limits)
        steps = np.r_[0, is_limit.cumsum()]
        units = np.arange(steps.size) - steps
        texts = [f"{(self.lowest + count) * self.unit:.4g}" for count in range(_UNITS + 1)]
        texts[0] = f"below {halves[0]:.4g}"
        texts[-1] = f"{halves[-1]:.4g} and up"
        return steps.tolist(), [texts[count] for count in units]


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
        pixels = np.zeros(self._shown.shape, np.uint8)
        pixels[self._shown] = Levels(limits).of(values[self._cells])
        return deflated(pixels)


def deflated(levels: np.ndarray) -> bytes:
    # A map is mostly runs of one colour, and looking for nothing else is several times as fast.
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    return packer.compress(levels.tobytes()) + packer.flush()


def levels_of(picture: bytes, grid_shape: tuple[int, ...]) -> np.ndarray:
    stride = stride_for(grid_shape)
    return np.frombuffer(zlib.decompress(picture), np.uint8).reshape([ceil(size / stride) for size in grid_shape])
