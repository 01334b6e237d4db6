"""Small synthetic weather files that are the same in every cell."""

import os

import numpy as np
import pandas as pd
import xarray as xr

USUAL = {"t2m": (300, "K"), "d2m": (285, "K"), "sp": (1e5, "Pa"), "u10": (3, "m/s"), "v10": (4, "m/s"), "tp": (0, "m")}
AXES = ("valid_time", "latitude", "longitude")


def steps(first, count, every=1, west=22.5, spacing=0.5, **fields):
    """A field is a number or one for each step."""
    times = pd.date_range(first, periods=count, freq=f"{every}h")
    lat = np.arange(38.5, 37.49, -spacing)
    lon = west + np.arange(0, 1.01, spacing)
    ones = np.ones((count, lat.size, lon.size), np.float32)
    variables = {
        name: (AXES, ones * np.reshape(fields.get(name, value), (-1, 1, 1)).astype(np.float32), {"units": unit})
        for name, (value, unit) in USUAL.items()
    }
    return xr.Dataset(variables, dict(zip(AXES, (times, lat, lon), strict=True)))


def save(weather, path, at=None):
    """`at` is when the file was downloaded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    weather.to_netcdf(path)
    if at:
        os.utime(path, (pd.Timestamp(at).timestamp(),) * 2)


def sources(*patterns, **keys):
    return {"sources": [{"files": pattern} | keys for pattern in patterns]}


def by_day(cube, name):
    """The mean of each day's layer."""
    with xr.open_dataset(cube) as stored:
        return stored[name].mean(["y", "x"]).values.astype(float)
