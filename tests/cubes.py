"""Small hand-made cubes, in a layout of their own."""

from datetime import date

import numpy as np
import pandas as pd
import xarray as xr

from fotia.datacube.cube import open_cube
from fotia.datacube.inputs import InputReader
from fotia.datacube.profile import Profile

FIRST_DAY = date(2020, 7, 1)
DAY = date(2020, 7, 12)

PROFILE_VALUES = {
    "daily": {"heat": {"unit": "K", "valid": [200, 350]}, "ground": {"lag": 1, "max_age": 2}},
    "static": {"height": {}},
    "land_cover": {"variable": "cover", "susceptible": [1, 2]},
    "fires": {"variable": "burned"},
}
PROFILE = Profile.of(PROFILE_VALUES)


def small_cube(days=14, shape=(9, 12), seed=0):
    random = np.random.default_rng(seed)
    daily = ("time", "y", "x")
    static = ("y", "x")
    variables = {
        "heat": (daily, random.uniform(290, 310, (days, *shape)).astype("float32")),
        "ground": (daily, random.uniform(20, 60, (days, *shape)).astype("float32")),
        "burned": (daily, (random.random((days, *shape)) < 0.01).astype("float32")),
        "height": (static, random.uniform(0, 900, shape).astype("float32")),
        "cover": (static, random.integers(0, 3, shape)),
    }
    axes = {"y": 40 - 0.01 * np.arange(shape[0]), "x": -0.055 + 0.01 * np.arange(shape[1])}
    return xr.Dataset(variables, axes | {"time": pd.date_range(FIRST_DAY, periods=days)})


def inputs_of(dataset, day=DAY, history=3, profile=PROFILE):
    return InputReader(open_cube(dataset, profile)).inputs(day, history, ["heat", "ground"], ["height"])


def with_ground(**feature):
    return Profile.of(PROFILE_VALUES | {"daily": PROFILE_VALUES["daily"] | {"ground": feature}})
