"""The threshold rules over a whole scene.

Bands 4 to 7 are screened strip by strip. The other bands are read, and the rules worked out, only around suspects.
"""

import math
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Lock

import numpy as np
import rasterio

from fotia.base.errors import FotiaError
from fotia.detection import rules
from fotia.detection.landsat.names import parse_name
from fotia.detection.landsat.rasters import WINDOW, Box, widened, within
from fotia.detection.landsat.scene import CACHE_BYTES_PER_READER, SUN_TAG, LandsatScene
from fotia.detection.masks.mask import NO_DATA
from fotia.detection.rules import KUMAR_ROY, MURPHY, SCHROEDER

_MOST_THREADS = 4
_LEAST_STRIPS_PER_THREAD = 2
_MOST_WINDOWS_PER_BOX = 2
_ALL = SCHROEDER | MURPHY | KUMAR_ROY
# The rules that each method asks, and how many must agree.
_METHODS = {
    "schroeder": (SCHROEDER, 1),
    "murphy": (MURPHY, 1),
    "kumar-roy": (KUMAR_ROY, 1),
    "vote": (_ALL, 2),
    "intersection": (_ALL, 3),
}
_FIRST_BAND = {SCHROEDER: 1, MURPHY: 5, KUMAR_ROY: 2}


def rule_mask(scene: LandsatScene, method: str, window: int = WINDOW) -> np.ndarray:
    return rule_votes(scene, method, window)[0]


def rule_votes(scene: LandsatScene, method: str, window: int = WINDOW) -> tuple[np.ndarray, np.ndarray]:
    """The mask, and for each fire pixel in reading order, how many of the method's rules found it."""
    asked, needed = _METHODS[method]
    mask = rule_bits(scene, asked, window)
    votes = []
    for strip in np.split(mask, range(WINDOW, len(mask), WINDOW)):
        # As a signed byte, NO_DATA is negative.
        marked = np.flatnonzero(strip.view(np.int8) > 0)
        agreeing = np.bitwise_count(strip.flat[marked])
        strip.flat[marked] = agreeing >= needed
        votes.append(agreeing[agreeing >= needed])
    return mask, np.concatenate(votes)


def rule_bits(scene: LandsatScene, asked: int = _ALL, window: int = WINDOW) -> np.ndarray:
    """For each pixel NO_DATA, or a bit for each of the asked rules that finds fire there."""
    scene.require(_bands(asked))
    sine = 1.0 if asked == SCHROEDER else _sine(scene)
    bits = np.zeros(scene.frame.shape, np.uint8)
    tops = range(0, len(bits), window)
    threads = max(1, min(_MOST_THREADS, os.cpu_count() or 1, len(tops) // _LEAST_STRIPS_PER_THREAD))
    # Each thread takes neighbouring strips, whose margins share tiles.
    shares = [tops[len(tops) * n // threads : len(tops) * (n + 1) // threads] for n in range(threads)]
    lock = Lock()
    with ExitStack() as stack:
        stack.enter_context(rasterio.Env(GDAL_CACHEMAX=threads * CACHE_BYTES_PER_READER))
        scenes = [scene, *(stack.enter_context(scene.reopened()) for _ in shares[1:])]
        pool = stack.enter_context(ThreadPoolExecutor(threads))
        list(pool.map(lambda own, share: _scan(own, share, asked, sine, bits, lock), scenes, shares))
    return bits


def _scan(scene: LandsatScene, tops: range, asked: int, sine: float, bits: np.ndarray, lock: Lock) -> None:
    height, width = scene.frame.shape
    for top in tops:
        strip = slice(top, min(top + tops.step, height)), slice(0, width)
        unseen = scene.no_data(strip)
        with lock:
            np.copyto(bits[strip], NO_DATA, where=unseen)
        for box, suspicious in _suspect_boxes(_suspects(scene, strip, asked, sine, unseen), top, tops.step):
            # A fire can lie one step from the suspect that causes it, and so in another thread's strip.
            box = widened(box, 1, scene.frame.shape)
            found = _apply_rules(scene, box, suspicious, sine)
            with lock:
                bits[box] |= found


def _bands(asked: int) -> range:
    return range(min(band for rule, band in _FIRST_BAND.items() if rule & asked), 8)


def _sine(scene: LandsatScene) -> float:
    if scene.sun_elevation is None:
        product = parse_name(scene.name)
        hint = f" Its day and row imply about {product.sun_elevation():.1f}°." if product else ""
        raise FotiaError(
            f"{scene.name} does not state its sun elevation, which the Murphy and Kumar-Roy rules need. "
            f"Give --sun-elevation, or tag the file with {SUN_TAG}.{hint}"
        )
    return math.sin(math.radians(scene.sun_elevation))


def _suspects(scene: LandsatScene, strip: Box, asked: int, sine: float, unseen: np.ndarray) -> np.ndarray:
    numbers = scene.read(range(4 if asked & KUMAR_ROY else 5, 8), strip).reshape(-1, unseen.size)
    suspects = np.empty(unseen.shape, np.uint8)
    rules.mark_suspects(numbers[0], *numbers[-3:], scene.scaling, sine, suspects.reshape(-1))
    suspects &= asked
    suspects *= ~unseen
    return suspects


def _suspect_boxes(suspects: np.ndarray, top: int, window: int) -> Iterator[tuple[Box, int]]:
    """Boxes around a strip's suspects, with the rules that suspect them.

    Suspects less than a window apart share a box, since each read has a fixed cost.
    """
    by_column = np.bitwise_or.reduce(suspects, axis=0)
    columns = np.flatnonzero(by_column)
    apart = (np.diff(columns) > window) | (np.diff(columns // (_MOST_WINDOWS_PER_BOX * window)) > 0)
    for together in filter(len, np.split(columns, np.flatnonzero(apart) + 1)):
        across = slice(int(together[0]), int(together[-1]) + 1)
        rows = top + np.flatnonzero(suspects[:, across].any(axis=1))
        yield (slice(int(rows[0]), int(rows[-1]) + 1), across), int(np.bitwise_or.reduce(by_column[across]))


def _apply_rules(scene: LandsatScene, box: Box, asked: int, sine: float) -> np.ndarray:
    around = widened(box, rules.MARGIN, scene.frame.shape)
    rows, columns = within(box, around)
    judged = rows.start, rows.stop, columns.start, columns.stop
    seen = ~scene.no_data(around)
    # A band that the rules do not use may be missing, so another takes its place.
    numbers = scene.read([max(band, _bands(asked).start) for band in range(1, 8)], around)
    bits = np.zeros(seen.shape, np.uint8)
    if asked & SCHROEDER:
        bits |= rules.schroeder(numbers, scene.scaling, seen, judged) * np.uint8(SCHROEDER)
    if asked & MURPHY:
        bits |= rules.murphy(numbers, scene.scaling, sine, seen, scene.saturated(around)) * np.uint8(MURPHY)
    if asked & KUMAR_ROY:
        bits |= rules.kumar_roy(numbers, scene.scaling, sine, seen, judged) * np.uint8(KUMAR_ROY)
    return bits[rows, columns]
