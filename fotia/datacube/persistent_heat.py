"""Hot pixels that recur: in scene after scene, as flares and steelworks do, or where one day's scenes overlap."""

import numpy as np
from pyproj import Transformer
from scipy.spatial import KDTree

# Three Landsat pixels: a hot source lights a few around it, and not the same ones each time.
NEAR_METRES = 90
# A wildfire can smoulder in one place through a few passes, but hardly for this long.
LEAST_SPAN_DAYS = 30
# Fields that are burnt once a year are fires.
REACH_DAYS = 182
# Just over half a pixel's diagonal: the farthest that a pixel's centre lies from its twin's on another lattice.
_SAME_PIXEL_METRES = 22


def is_persistent(lon: np.ndarray, lat: np.ndarray, days: np.ndarray, least_days: int) -> np.ndarray:
    """Whether each hot pixel's place is hot on `least_days` days near its own, which span a month. 0 marks none."""
    if not least_days or not len(days):
        return np.zeros(len(days), bool)
    order = np.argsort(days, kind="stable")
    numbers = days[order].astype("datetime64[D]").astype(int)
    places = _in_space(lon[order], lat[order])
    hot_days = np.zeros(len(numbers), int)
    first = numbers.copy()
    last = numbers.copy()
    for day in np.unique(numbers):
        start, own_start, own_stop, stop = np.searchsorted(numbers, day + np.array([-REACH_DAYS, 0, 1, REACH_DAYS + 1]))
        near = start + np.flatnonzero(_are_near(places[start:stop], places[own_start:own_stop], NEAR_METRES))
        hot_days[near] += 1
        first[near] = np.minimum(first[near], day)
        last[near] = np.maximum(last[near], day)
    persistent = np.empty(len(numbers), bool)
    persistent[order] = (hot_days >= least_days) & (last - first >= LEAST_SPAN_DAYS)
    return persistent


def is_repeat(lon: np.ndarray, lat: np.ndarray, scenes: np.ndarray) -> np.ndarray:
    """Whether each hot pixel is also in a scene with a lower number."""
    places = _in_space(lon, lat)
    repeat = np.zeros(len(scenes), bool)
    for scene in np.unique(scenes)[1:]:
        own = scenes == scene
        repeat[own] = _are_near(places[own], places[(scenes < scene) & ~repeat], _SAME_PIXEL_METRES)
    return repeat


def _in_space(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Rows of geocentric x, y and z in metres, in which distance knows no date line and no UTM zone."""
    to_space = Transformer.from_crs("EPSG:4979", "EPSG:4978", always_xy=True).transform
    return np.column_stack(to_space(lon, lat, np.zeros(len(lon))))


def _are_near(places: np.ndarray, others: np.ndarray, metres: float) -> np.ndarray:
    return np.isfinite(KDTree(others).query(places, distance_upper_bound=metres)[0])
