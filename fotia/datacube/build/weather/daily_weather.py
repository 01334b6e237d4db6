"""From a day's hourly weather to the cube's variables. A day runs from 00 to 24 UTC."""

from collections.abc import Callable, Sequence
from datetime import date

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fotia.base.errors import FotiaError
from fotia.datacube.conversion import refuse_outside

_UNITS = {"u10": "m/s", "v10": "m/s", "d2m": "K", "t2m": "K", "sp": "Pa", "tp": "m", "rh": "1"}
_REDUCTIONS: dict[str, Callable[..., np.ndarray]] = {"max": np.max, "min": np.min, "avg": np.mean}

UNITS = {f"{how}_{name}": unit for how in _REDUCTIONS for name, unit in _UNITS.items()} | {
    "max_wind_speed": "m/s",
    "max_wind_u10": "m/s",
    "max_wind_v10": "m/s",
    "max_wind_direction": "degrees",
    "noon_t2m": "K",
    "noon_rh": "1",
    "noon_wind_speed": "m/s",
    "morning_tp": "m",
    "afternoon_tp": "m",
}
FOR_MODELS = ("max_d2m", "max_t2m", "max_sp", "max_tp", "max_wind_speed", "min_rh")
FOR_FWI = ("noon_t2m", "noon_rh", "noon_wind_speed", "morning_tp", "afternoon_tp")

# In metres. Packing makes an accumulation step back by far less.
_ROUNDING = 2e-4
# Longer than a six-hour total that was spread evenly over its hours.
_STEADY_HOURS = 6


def daily_variables(hourly: dict[str, np.ndarray], noon: int, names: Sequence[str]) -> dict[str, np.ndarray]:
    """`hourly` holds the hours 00 to 23, except `tp`: the rain in each of the hours that end at 01 to 24."""
    speed = np.hypot(hourly["u10"], hourly["v10"])
    # FireCube's rain variables are statistics of the accumulation, so its maximum is the day's total.
    series = hourly | {"rh": relative_humidity(hourly["t2m"], hourly["d2m"]), "tp": hourly["tp"].cumsum(axis=0)}
    windiest = np.nan_to_num(speed).argmax(axis=0)[None]
    u, v = (np.take_along_axis(hourly[name], windiest, axis=0)[0] for name in ("u10", "v10"))
    morning = hourly["tp"][:noon].sum(axis=0)
    special = {
        "max_wind_speed": speed.max(axis=0),
        "max_wind_u10": u,
        "max_wind_v10": v,
        "noon_t2m": hourly["t2m"][noon],
        "noon_rh": series["rh"][noon],
        "noon_wind_speed": speed[noon],
        "morning_tp": np.where(np.isnan(hourly["tp"][0]), np.nan, morning),
        "afternoon_tp": hourly["tp"][noon:].sum(axis=0),
    }
    return {
        name: special[name] if name in special else _REDUCTIONS[name[:3]](series[name[4:]], axis=0) for name in names
    }


def relative_humidity(temperature: np.ndarray, dewpoint: np.ndarray) -> np.ndarray:
    """A fraction, from kelvins, by the Magnus formula with the constants of Alduchov and Eskridge (1996)."""
    air, dew = temperature - 273.15, dewpoint - 273.15
    return np.minimum(np.exp(17.625 * (dew / (243.04 + dew) - air / (243.04 + air))), 1)


def wind_direction(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Where the wind comes from, in degrees clockwise from north."""
    return np.degrees(np.arctan2(-u, -v)) % 360


def overlay(files: list[np.ndarray]) -> np.ndarray:
    """Each step from the last of the files that has it."""
    merged = files[0].copy()
    for values in files[1:]:
        held = ~np.isnan(values).all(axis=(1, 2))
        merged[held] = values[held]
    return merged


def hourly_rain(files: list[np.ndarray], convention: str, day: date, label: str) -> np.ndarray:
    """The rain in the hours that end at 01 to 24, from each file's `tp` at the steps 00 to 24."""
    what = f"tp for {day} in {label}"
    if convention == "hourly":
        rain = overlay(files)[1:]
        if _accumulates(rain):
            raise FotiaError(f"{what} accumulates, as in ERA5-Land. Set `rain` to since-midnight or since-start.")
    else:
        own = [_increments(values, convention) for values in files]
        if any((steps < -_ROUNDING).any() for steps in own):
            raise FotiaError(f"{what} falls during the day, so it is not `{convention}`. ERA5's `rain` is hourly.")
        # Two forecasts' accumulations do not subtract, so only an hour that no one file spans is taken across files.
        rain = overlay([_increments(overlay(files), convention), *own] if convention == "since-midnight" else own)
    if np.isnan(rain[-1]).all():
        # A download of whole days ends at 23:00. The next one brings the last hour.
        rain[-1] = 0
    refuse_outside(rain.sum(axis=0), -0.001, 0.8, "m", what)
    return np.maximum(rain, 0)


def _increments(accumulated: np.ndarray, convention: str) -> np.ndarray:
    increments = np.diff(accumulated, axis=0)
    if convention == "since-midnight":
        # The step at 00:00 holds the total of the day before.
        increments[0] = accumulated[1]
    return increments


def _accumulates(rain: np.ndarray) -> bool:
    """It never lessens anywhere, and somewhere stays the same for hours on end, which real rain does not."""
    changes = np.diff(rain, axis=0)
    steady = sliding_window_view((changes == 0) & (rain[1:] > 2 * _ROUNDING), _STEADY_HOURS, axis=0).all(axis=-1)
    return bool(steady.any() and not (changes < -_ROUNDING / 10).any())
