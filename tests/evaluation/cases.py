"""Small hand-made cubes and maps, and the measures computed the slow, plain way."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage

from fotia.datacube.cube import open_cube
from fotia.datacube.profile import Profile

PROFILE = {
    "land_cover": {"variable": "cover", "susceptible": [1, 2], "names": {0: "sea", 1: "forest", 2: "farms", 3: "town"}},
    "fires": {"variable": "fire"},
    "indices": {"danger": {"threshold": 3.5, "scale": 5, "class_limits": [2, 3, 4, 5]}},
}


def daily(values, start="2021-07-01"):
    values = np.asarray(values)
    days, rows, columns = values.shape
    axes = {"time": pd.date_range(start, periods=days), "y": 39 - 0.01 * np.arange(rows)}
    return xr.DataArray(values, axes | {"x": 22 + 0.01 * np.arange(columns)}, ("time", "y", "x"))


def dataset_of(fires, cover=None, **more):
    fire = daily(np.asarray(fires, np.float32))
    cover = np.ones(fire.shape[1:], np.int8) if cover is None else np.asarray(cover, np.int8)
    return xr.Dataset({"fire": fire, "cover": (("y", "x"), cover)} | {k: daily(v) for k, v in more.items()})


def cube_of(fires, cover=None, **more):
    return open_cube(dataset_of(fires, cover, **more), Profile.of(PROFILE))


def season(days=24, shape=(20, 30), seed=0):
    """Fires, cover and a skilful map. Every fourth day is quiet; the western columns are sea and town."""
    random = np.random.default_rng(seed)
    cover = random.integers(1, 3, shape)
    cover[:, :3], cover[:, 3] = 0, 3
    scores = random.beta(1, 3, (days, *shape)).astype(np.float32)
    fires = (random.random(scores.shape) < 0.25 * scores**2) & (cover > 0)
    fires[::4] = False
    return fires, cover, scores


def caught_slowly(scores, fires, area):
    """Fire pixels in the top `area` percent, going down the distinct values."""
    room, caught = area / 100 * scores.size, 0.0
    for value in np.unique(scores)[::-1]:
        tied = scores == value
        taken = min(room, tied.sum())
        caught += fires[tied].sum() * taken / tied.sum()
        room -= taken
        if room <= 0:
            break
    return caught


def recall_slowly(scores, fires, scored, area):
    days = [
        (s[m], f[m]) for s, f, m in zip(scores, fires, np.broadcast_to(scored, fires.shape), strict=True) if m.any()
    ]
    return sum(caught_slowly(s, f, area) for s, f in days) / sum(f.sum() for _, f in days)


def season_recall_slowly(scores, fires, scored, area, per_fire=False):
    """With one budget for all the days. Per fire, each pixel weighs one over its fire's scored pixels."""
    scored = np.broadcast_to(scored, fires.shape)
    weights = (fires & scored).astype(float)
    if per_fire:
        within_a_day = np.pad(np.ones((1, 3, 3)), ((1, 1), (0, 0), (0, 0)))
        labels, _ = ndimage.label(fires, within_a_day)
        weights /= np.bincount(labels.ravel(), weights.ravel()).clip(min=1)[labels]
    values, weights = scores[scored], weights[scored]
    edge = np.sort(values)[::-1][int(np.ceil(area / 100 * values.size)) - 1]
    share = (area / 100 * values.size - (values > edge).sum()) / (values == edge).sum()
    return (weights[values > edge].sum() + share * weights[values == edge].sum()) / weights.sum()
