"""Smooth random fields."""

import numpy as np


def smooth_noise(random: np.random.Generator, shape: tuple[int, int], cells: float) -> np.ndarray:
    """Noise of mean 0 and a spread near 1 that changes over about `cells` cells."""
    knots = random.standard_normal([int(size / cells) + 2 for size in shape], np.float32)
    return 1.3 * enlarge(knots, shape, cells)


def fractal_noise(random: np.random.Generator, shape: tuple[int, int], cells: float) -> np.ndarray:
    octaves = [smooth_noise(random, shape, max(1.0, cells / 2**octave)) / 1.8**octave for octave in range(5)]
    return np.sum(octaves, axis=0) / 1.2


def enlarge(coarse: np.ndarray, shape: tuple[int, int], cells: float) -> np.ndarray:
    """Interpolate values that lie `cells` apart onto every cell."""
    for axis in (1, 0):
        position = np.arange(shape[axis], dtype=np.float32) / np.float32(cells)
        before = position.astype(int)
        weight = np.expand_dims(position - before.astype(np.float32), 1 - axis)
        weight = weight * weight * (3 - 2 * weight)
        coarse = coarse.take(before, axis) + np.diff(coarse, axis=axis).take(before, axis) * weight
    return coarse
