"""A stage as one Numba kernel: look the taps up, multiply where they lie, and finish each cell while it is in cache.

Numba's cache watches only this file. After a change to simd.py, touch this one too.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from fotia.forecast.engine.arithmetic import DITHER_STEP
from fotia.forecast.engine.simd import (
    BLOCK,
    add_product,
    as_exponent,
    fma,
    larger,
    load,
    prefetch,
    reciprocal,
    store,
    values_per_word,
)

# Six cells' sums fill the registers; this many cells share each block of weights while it is in the first cache.
CHUNK = 16 * 6
_WEIGHT_BYTES = 24_000
_LINE = 64
_ONE = (0,)
# PyTorch's layer_norm adds this to the variance.
_EPSILON = 1e-5
# Taylor's series of 2^x, which is exact to float32 for |x| <= 1/2.
_POWERS = tuple(math.log(2) ** n / math.factorial(n) for n in reversed(range(8)))
# Adding this rounds to a whole number, and leaves that number plus float32's exponent bias in the lowest bits.
_ROUNDER = 1.5 * 2**23 + 127

_kernel = njit(cache=True, nogil=True, error_model="numpy")
_inlined = njit(cache=True, forceinline=True)


class Taps(NamedTuple):
    """A cell's tap lies in row `rows[cell + steps[cell // area - first_class, tap]]` of the flat `values`."""

    values: np.ndarray
    width: int
    rows: np.ndarray
    steps: np.ndarray
    area: int
    first_class: int


@_kernel
def normalise(
    places: np.ndarray, daily: np.ndarray, static: np.ndarray, scale: np.ndarray, shift: np.ndarray, new: np.ndarray
) -> None:
    """ChannelNorm at these places of planes (channel, place), as rows; to bfloat16 as `arithmetic.dither_` rounds."""
    channels = len(scale)
    values = _aligned(channels * BLOCK)
    spread = _aligned(BLOCK)
    bits = values.view(np.int32)
    for first in range(0, len(places), BLOCK):
        count = min(BLOCK, len(places) - first)
        in_a_row = count == BLOCK
        for cell in range(count):
            in_a_row &= places[first + cell] == places[first] + cell
        _copy_block(daily, places, first, count, in_a_row, values, 0)
        _copy_block(static, places, first, count, in_a_row, values, len(daily))
        mean = load(values, 0, _ONE)
        for channel in range(1, channels):
            mean = fma(mean, 1.0, load(values, channel * BLOCK, _ONE))
        mean = fma(mean, 1 / channels, -0.0)
        squares = fma(mean, 0.0, 0.0)
        for channel in range(channels):
            centred = fma(mean, -1.0, load(values, channel * BLOCK, _ONE))
            store(values, channel * BLOCK, centred)
            squares = fma(centred, centred, squares)
        store(spread, 0, fma(squares, 1 / channels, _EPSILON))
        for cell in range(BLOCK):
            spread[cell] = np.float32(1) / np.sqrt(spread[cell])
        for channel in range(channels):
            factor = fma(load(spread, 0, _ONE), scale[channel], -0.0)
            store(values, channel * BLOCK, fma(load(values, channel * BLOCK, _ONE), factor, shift[channel]))
            for cell in range(count):
                at = np.uintp((first + cell) * channels + channel)
                own = np.uintp(channel * BLOCK + cell)
                if values_per_word(new) == 1:
                    new[at] = values[own]
                else:
                    new[at] = (bits[own] + ((first + cell) * DITHER_STEP & 0xFFFF)) >> 16


@_inlined
def _copy_block(
    planes: np.ndarray, places: np.ndarray, first: int, count: int, in_a_row: bool, values: np.ndarray, channel: int
) -> None:
    for plane in range(len(planes)):
        start = plane * planes.shape[1] + places[first]
        prefetch(_address(planes, start + 4 * BLOCK))
        if in_a_row:
            store(values, (channel + plane) * BLOCK, load(planes, start, _ONE))
        else:
            for cell in range(count):
                values[(channel + plane) * BLOCK + cell] = planes[plane, places[first + cell]]


@_kernel
def convolve(
    cells: np.ndarray, taps: Taps, weights: np.ndarray, bias: np.ndarray, floor: float, new: np.ndarray, panel: Any
) -> None:
    """Each cell's bias plus its taps times the weights, and at least `floor`."""
    width = len(bias)
    ahead = np.empty((1, 2), np.intp)
    starts = np.empty((taps.steps.shape[1], CHUNK), np.intp)
    sums = _aligned(CHUNK * width)
    for first in range(0, len(cells), CHUNK):
        count = _look_up(cells, first, taps, starts)
        for cell in range(CHUNK):
            for at in range(0, width, BLOCK):
                store(sums, cell * width + at, load(bias, at, _ONE))
        _expect(ahead, 0, new, first * width, width)
        _multiply(taps.values, taps.width, starts, count, weights, sums, panel, ahead)
        for at in range(0, count * width, BLOCK):
            store(new, first * width + at, larger(load(sums, at, _ONE), floor))


@_kernel
def largest(cells: np.ndarray, taps: Taps, new: np.ndarray) -> None:
    values = taps.values
    width = taps.width
    starts = np.empty((taps.steps.shape[1], CHUNK), np.intp)
    for first in range(0, len(cells), CHUNK):
        for cell in range(_look_up(cells, first, taps, starts)):
            for at in range(0, width, BLOCK):
                found = load(values, starts[0, cell] + at, _ONE)
                for tap in range(1, len(starts)):
                    found = larger(found, load(values, starts[tap, cell] + at, _ONE))
                store(new, (first + cell) * width + at, found)


@_kernel
def step(
    cells: np.ndarray,
    gates: Taps,
    past: Taps,
    middle: int,
    weights: np.ndarray,
    old_memory: np.ndarray,
    hidden: np.ndarray,
    memory: np.ndarray,
    panel: Any,
) -> None:
    """One day of a ConvLSTM, in the terms of `arithmetic.Step`. On the first, `past` has no taps."""
    of_input = gates.values
    width = gates.width
    units = gates.width // 4
    own = np.empty((1, CHUNK), np.intp)
    starts = np.empty((past.steps.shape[1], CHUNK), np.intp)
    sums = _aligned(CHUNK * width)
    ahead = np.empty((4, 2), np.intp)
    for first in range(0, len(cells), CHUNK):
        count = _look_up(cells, first, gates, own)
        for cell in range(CHUNK):
            for at in range(0, width, BLOCK):
                store(sums, cell * width + at, load(of_input, own[0, cell] + at, _ONE))
        if len(starts):
            _look_up(cells, first, past, starts)
            _expect(ahead, 0, of_input, own[0, -1], width)
            _expect(ahead, 1, old_memory, starts[middle, 0], units)
            _expect(ahead, 2, memory, first * units, units)
            _expect(ahead, 3, hidden, first * units, units)
            _multiply(past.values, units, starts, count, weights, sums, panel, ahead)
        for at in range(0, count * width, BLOCK):
            store(sums, at, _sigmoid(load(sums, at, _ONE)))
        for cell in range(count):
            for unit in range(0, units, BLOCK):
                at = cell * width + unit
                state = fma(load(sums, at, _ONE), fma(load(sums, at + 3 * units, _ONE), 4.0, -2.0), -0.0)
                if len(starts):
                    state = fma(
                        load(sums, at + units, _ONE), load(old_memory, starts[middle, cell] + unit, _ONE), state
                    )
                store(memory, (first + cell) * units + unit, state)
        for cell in range(count):
            for unit in range(0, units, BLOCK):
                at = (first + cell) * units + unit
                shown = load(sums, cell * width + 2 * units + unit, _ONE)
                store(hidden, at, fma(shown, fma(_sigmoid(load(memory, at, _ONE)), 2.0, -1.0), -0.0))


@_kernel
def _look_up(cells: np.ndarray, first: int, taps: Taps, starts: np.ndarray) -> int:
    """Where the taps of the chunk from `first` start in the values. A short chunk repeats its last cell."""
    count = min(CHUNK, len(cells) - first)
    rows = taps.rows
    steps = taps.steps
    kind = cells[first] // taps.area
    for cell in range(CHUNK):
        place = cells[first + min(cell, count - 1)]
        while place >= (kind + 1) * taps.area:
            kind += 1
        for tap in range(len(starts)):
            starts[tap, cell] = rows[np.uintp(place + steps[kind - taps.first_class, tap])] * taps.width
    return count


@_kernel
def _multiply(
    values: np.ndarray,
    channels: int,
    starts: np.ndarray,
    count: int,
    weights: np.ndarray,
    sums: np.ndarray,
    panel: Any,
    ahead: np.ndarray,
) -> None:
    """Add the taps times `weights` (panel, tap, word, lane) to `sums`. A word is one float32 or two bfloat16.

    Memory would idle meanwhile, so the stretches in `ahead` and the next chunk's likely taps are fetched bit by bit.
    """
    lanes = BLOCK * len(panel)
    width = len(sums) // CHUNK
    per_word = values_per_word(values)
    words = (channels + per_word - 1) // per_word
    together = max(1, _WEIGHT_BYTES // (4 * words * lanes))
    rounds = width // lanes * -(-len(starts) // together) * (CHUNK // 6)
    row_bytes = channels * 4 // per_word
    ahead[:, 1] = -(-ahead[:, 1] // (rounds * _LINE)) * _LINE
    for column in range(0, width, lanes):
        for first_tap in range(0, len(starts), together):
            for cell in range(0, count, 6):
                for stretch in range(len(ahead)):
                    _fetch(ahead[stretch, 0], ahead[stretch, 1])
                    ahead[stretch, 0] += ahead[stretch, 1]
                at = cell * width + column
                s0 = load(sums, at, panel)
                s1 = load(sums, at + width, panel)
                s2 = load(sums, at + 2 * width, panel)
                s3 = load(sums, at + 3 * width, panel)
                s4 = load(sums, at + 4 * width, panel)
                s5 = load(sums, at + 5 * width, panel)
                for tap in range(first_tap, min(first_tap + together, len(starts))):
                    r0 = starts[tap, cell]
                    r1 = starts[tap, cell + 1]
                    r2 = starts[tap, cell + 2]
                    r3 = starts[tap, cell + 3]
                    r4 = starts[tap, cell + 4]
                    r5 = starts[tap, cell + 5]
                    if column == 0:
                        _fetch(_address(values, r0) + CHUNK * row_bytes, 6 * row_bytes)
                    row = (column * len(starts) + tap * lanes) * words * per_word
                    for word in range(words):
                        # The last word of an odd number of channels overlaps the one before, with a weight of 0.
                        channel = min(word * per_word, channels - per_word)
                        w = row + word * lanes * per_word
                        s0 = add_product(s0, weights, w, values, r0 + channel)
                        s1 = add_product(s1, weights, w, values, r1 + channel)
                        s2 = add_product(s2, weights, w, values, r2 + channel)
                        s3 = add_product(s3, weights, w, values, r3 + channel)
                        s4 = add_product(s4, weights, w, values, r4 + channel)
                        s5 = add_product(s5, weights, w, values, r5 + channel)
                store(sums, at, s0)
                store(sums, at + width, s1)
                store(sums, at + 2 * width, s2)
                store(sums, at + 3 * width, s3)
                store(sums, at + 4 * width, s4)
                store(sums, at + 5 * width, s5)


@_inlined
def _expect(ahead: np.ndarray, stretch: int, array: np.ndarray, at: int, width: int) -> None:
    """Note the address and size of a chunk's rows from `at`."""
    ahead[stretch, 0] = _address(array, at)
    ahead[stretch, 1] = CHUNK * width * array.itemsize


@_inlined
def _fetch(address: int, size: int) -> None:
    for offset in range(0, size, _LINE):
        prefetch(address + offset)


@_inlined
def _address(array: np.ndarray, at: int) -> Any:
    return np.intp(array.ctypes.data) + at * array.itemsize


@_inlined
def _sigmoid(lanes: Any) -> Any:
    """1 / (1 + 2^t), with 2^t as a whole power of two times a series for the rest."""
    power = larger(fma(larger(lanes, -80.0), -1 / math.log(2), -0.0), -120.0)
    rounded = fma(power, 1.0, _ROUNDER)
    rest = fma(fma(rounded, 1.0, -_ROUNDER), -1.0, power)
    series = fma(rest, _POWERS[0], _POWERS[1])
    for coefficient in _POWERS[2:]:
        series = fma(series, rest, coefficient)
    return reciprocal(fma(series, as_exponent(rounded), 1.0))


@_kernel
def _aligned(size: int) -> np.ndarray:
    """A vector that straddles two cache lines takes twice as long to load."""
    spare = np.empty(size + BLOCK, np.float32)
    skip = -_address(spare, 0) % _LINE // 4
    return spare[skip : skip + size]
