"""The threshold rules of Schroeder et al. (2016), Murphy et al. (2016) and Kumar and Roy (2018), as kernels.

They take the digital `numbers` of bands 1 to 7 by (band, row, column), each band's `scaling`, and the `sine` of the
sun elevation. r is reflectance as scaled, and p is r / sine. A result is right `MARGIN` pixels and more from any edge
that is not the scene's own. Candidates are judged only inside `judged`: top, bottom, left, right.

The kernels fill arrays that they are given: making and combining arrays is what Numba takes longest to compile.
"""

import numba
import numpy as np

from fotia.detection.landsat.rasters import dilated

MARGIN = 32
SCHROEDER = 1
MURPHY = 2
KUMAR_ROY = 4

_REACH = 30
_SLACK = 1e-4

Judged = tuple[int, int, int, int]

# NumPy's error model makes x / 0 infinite, so that a ratio test then passes when x is positive.
_kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
# Sums may be regrouped, which lets them run in vector registers.
_summing_kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc"})


@_kernel
def mark_suspects(
    b4: np.ndarray, b5: np.ndarray, b6: np.ndarray, b7: np.ndarray, scaling: np.ndarray, sine: float, bits: np.ndarray
) -> None:
    """For flat bands, a bit for each rule that might find fire at the pixel or, because of it, beside it.

    Each test is a linear consequence of its rule, loosened by far more than float32 can err.
    """
    f = np.float32
    m4 = f(scaling[3, 0])
    m5 = f(scaling[4, 0])
    m6 = f(scaling[5, 0])
    m7 = f(scaling[6, 0])
    a4 = f(scaling[3, 1])
    a5 = f(scaling[4, 1])
    a6 = f(scaling[5, 1])
    a7 = f(scaling[6, 1] + _SLACK)
    bright = f(0.15 * sine)
    core = f(0.214 * sine)
    warm = f(0.125 * sine)
    swir = f(0.048 * sine)
    for i in range(b7.size):
        r4 = m4 * f(b4[i]) + a4
        r5 = m5 * f(b5[i]) + a5
        r6 = m6 * f(b6[i]) + a6
        r7 = m7 * f(b7[i]) + a7
        by_schroeder = ((r7 - r5 > f(0.17)) & (r7 > f(1.8) * r5)) | (r6 > f(0.8 - _SLACK))
        by_murphy = (r7 >= bright) & (r7 >= f(1.4) * r5) & (r7 >= f(1.4) * r6)
        candidate = (r4 <= f(0.53) * r7 - warm) | (r6 <= f(1.08) * r7 - swir)
        # The background's mean ratio is positive, so the context test needs a ratio above 0.8.
        by_kumar_roy = (r4 <= f(0.53) * r7 - core) | (candidate & (r7 > f(0.8) * r5))
        bits[i] = (SCHROEDER if by_schroeder else 0) | (MURPHY if by_murphy else 0) | (KUMAR_ROY if by_kumar_roy else 0)


@_kernel
def _reflectance(numbers: np.ndarray, scaling: np.ndarray, sine: float, y: int, row: np.ndarray) -> None:
    """Fill `row`, by (band, column), with the reflectance of one row of pixels."""
    for band in range(7):
        multiplier = scaling[band, 0]
        offset = scaling[band, 1]
        for x in range(numbers.shape[2]):
            row[band, x] = (multiplier * numbers[band, y, x] + offset) / sine


def schroeder(numbers: np.ndarray, scaling: np.ndarray, seen: np.ndarray, judged: Judged) -> np.ndarray:
    sure, candidate, water, countable = tests = np.empty((4, *seen.shape), bool)
    context = np.empty((2, *seen.shape))
    _schroeder_tests(numbers, scaling, np.empty((7, seen.shape[1])), tests, context)
    fire = seen & ~water & sure
    undecided = seen & ~water & ~sure
    _judge(fire, undecided & candidate, undecided & countable, context, judged, growing=False)
    return fire


@_kernel
def _schroeder_tests(
    numbers: np.ndarray, scaling: np.ndarray, r: np.ndarray, tests: np.ndarray, context: np.ndarray
) -> None:
    for y in range(numbers.shape[1]):
        _reflectance(numbers, scaling, 1.0, y, r)
        for x in range(numbers.shape[2]):
            r1 = r[0, x]
            r2 = r[1, x]
            r3 = r[2, x]
            r4 = r[3, x]
            r5 = r[4, x]
            r6 = r[5, x]
            r7 = r[6, x]
            sure = (r7 > 0.5 and r7 - r5 > 0.3 and r7 / r5 > 2.5) or (r6 > 0.8 and r1 < 0.2 and (r5 > 0.4 or r7 < 0.1))
            candidate = r7 - r5 > 0.17 and r7 / r5 > 1.8 and r7 / r6 > 1.6
            water = r4 > r5 > r6 > r7 and r1 - r7 < 0.2 and (r3 > r2 or r1 > r2 > r3 > r4)
            countable = r7 > 0 and r5 >= 1e-9
            tests[0, y, x] = sure
            tests[1, y, x] = candidate
            tests[2, y, x] = water
            tests[3, y, x] = countable
            context[0, y, x] = r7 / r5
            context[1, y, x] = r7


def murphy(
    numbers: np.ndarray, scaling: np.ndarray, sine: float, seen: np.ndarray, saturated: np.ndarray
) -> np.ndarray:
    sure, hot = tests = np.empty((2, *seen.shape), bool)
    _murphy_tests(numbers, scaling, sine, np.empty((7, seen.shape[1])), tests)
    return seen & (sure | ((hot | saturated) & dilated(sure & seen)))


@_kernel
def _murphy_tests(numbers: np.ndarray, scaling: np.ndarray, sine: float, p: np.ndarray, tests: np.ndarray) -> None:
    for y in range(numbers.shape[1]):
        _reflectance(numbers, scaling, sine, y, p)
        for x in range(numbers.shape[2]):
            p5 = p[4, x]
            p6 = p[5, x]
            p7 = p[6, x]
            sure = p7 >= 0.15 and p7 / p6 >= 1.4 and p7 / p5 >= 1.4
            hot = p6 >= 0.5 and p6 / p5 >= 2
            tests[0, y, x] = sure
            tests[1, y, x] = hot


def kumar_roy(numbers: np.ndarray, scaling: np.ndarray, sine: float, seen: np.ndarray, judged: Judged) -> np.ndarray:
    dark, core, warm, candidate, water, countable = tests = np.empty((6, *seen.shape), bool)
    context = np.empty((2, *seen.shape))
    _kumar_roy_tests(numbers, scaling, sine, np.empty((7, seen.shape[1])), tests, context)
    usable = seen & ~dilated(dark)
    sure = usable & (core | (warm & dilated(core & usable)))
    fire = sure & ~water
    undecided = usable & ~sure & ~water
    _judge(fire, undecided & candidate, undecided & ~candidate & countable, context, judged, growing=True)
    return fire


@_kernel
def _kumar_roy_tests(
    numbers: np.ndarray, scaling: np.ndarray, sine: float, p: np.ndarray, tests: np.ndarray, context: np.ndarray
) -> None:
    for y in range(numbers.shape[1]):
        _reflectance(numbers, scaling, sine, y, p)
        for x in range(numbers.shape[2]):
            p2 = p[1, x]
            p3 = p[2, x]
            p4 = p[3, x]
            p5 = p[4, x]
            p6 = p[5, x]
            p7 = p[6, x]
            dark = p7 <= 0
            core = p4 <= 0.53 * p7 - 0.214
            warm = p4 <= 0.35 * p6 - 0.044
            candidate = p4 <= 0.53 * p7 - 0.125 or p6 <= 1.08 * p7 - 0.048
            water = p2 > p3 > p4 > p5
            countable = p5 >= 1e-9
            tests[0, y, x] = dark
            tests[1, y, x] = core
            tests[2, y, x] = warm
            tests[3, y, x] = candidate
            tests[4, y, x] = water
            tests[5, y, x] = countable
            context[0, y, x] = p7 / p5
            context[1, y, x] = p7


def _judge(
    fire: np.ndarray, candidate: np.ndarray, background: np.ndarray, context: np.ndarray, judged: Judged, growing: bool
) -> None:
    """Mark the candidates that stand out from the background in `context`: the ratio of band 7 to 5, and band 7.

    A `growing` window starts at 5 x 5, and the first that is a quarter background decides. Otherwise it is 61 x 61.
    """
    counts = np.zeros(np.add(fire.shape, 1), np.int32)
    _count_up(background, counts)
    _judge_candidates(fire, candidate, background, counts, context[0], context[1], judged, growing)


@_kernel
def _judge_candidates(
    fire: np.ndarray,
    candidate: np.ndarray,
    background: np.ndarray,
    counts: np.ndarray,
    ratio: np.ndarray,
    swir: np.ndarray,
    judged: Judged,
    growing: bool,
) -> None:
    height, width = fire.shape
    for y in range(judged[0], judged[1]):
        for x in range(judged[2], judged[3]):
            if not candidate[y, x]:
                continue
            for reach in range(2 if growing else _REACH, _REACH + 1):
                window = max(y - reach, 0), min(y + reach + 1, height), max(x - reach, 0), min(x + reach + 1, width)
                top, bottom, left, right = window
                count = counts[bottom, right] - counts[top, right] - counts[bottom, left] + counts[top, left]
                if count and (not growing or 4 * count >= (bottom - top) * (right - left)):
                    fire[y, x] = _stands_out(ratio[y, x], 0.8, ratio, background, window, count) and _stands_out(
                        swir[y, x], 0.08, swir, background, window, count
                    )
                    break


@_kernel
def _count_up(marked: np.ndarray, counts: np.ndarray) -> None:
    """How many pixels are marked above and to the left of each pixel corner."""
    for y in range(marked.shape[0]):
        in_row = 0
        for x in range(marked.shape[1]):
            in_row += marked[y, x]
            counts[y + 1, x + 1] = counts[y, x + 1] + in_row


@_kernel
def _stands_out(
    value: float, least: float, values: np.ndarray, background: np.ndarray, window: Judged, count: int
) -> bool:
    # Each window is summed afresh: running sums would round differently for each way of cutting the scene.
    mean = _deviations(values, background, window, 0.0)[0] / count
    return value > mean + least and value > mean + 3 * np.sqrt(_deviations(values, background, window, mean)[1] / count)


@_summing_kernel
def _deviations(values: np.ndarray, background: np.ndarray, window: Judged, centre: float) -> tuple[float, float]:
    """The sum of the background's deviations from `centre`, and of their squares."""
    top, bottom, left, right = window
    total = squares = 0.0
    for y in range(top, bottom):
        row = values[y, left:right]
        counted = background[y, left:right]
        for x in range(row.size):
            deviation = row[x] - centre
            deviation = deviation if counted[x] else 0.0
            total += deviation
            squares += deviation * deviation
    return total, squares
