"""The cube's weather variables, named as FireCube names them, and the quantities that they are made from."""

from typing import NamedTuple

import numpy as np


class Quantity(NamedTuple):
    """A unit, and the values that weather can take in it."""

    unit: str
    low: float
    high: float


QUANTITIES = {
    "t2m": Quantity("K", 170, 345),
    "d2m": Quantity("K", 150, 325),
    "sp": Quantity("Pa", 25_000, 115_000),
    "u10": Quantity("m/s", -90, 90),
    "v10": Quantity("m/s", -90, 90),
    "tp": Quantity("m", -0.001, 0.8),
    "rh": Quantity("1", 0, 1.2),
    "wind_speed": Quantity("m/s", 0, 90),
    "wind_u10": Quantity("m/s", -90, 90),
    "wind_v10": Quantity("m/s", -90, 90),
    "wind_direction": Quantity("degrees", 0, 360),
}

VARIABLES = [
    *(f"{how}_{name}" for how in ("max", "min", "avg") for name in ("u10", "v10", "d2m", "t2m", "sp", "tp", "rh")),
    *(f"{when}_wind_{name}" for when in ("max", "noon") for name in ("speed", "u10", "v10", "direction")),
    *("avg_wind_speed", "noon_t2m", "noon_d2m", "noon_rh", "morning_tp", "afternoon_tp", "noon_tp"),
]
FOR_MODELS = ("max_d2m", "max_t2m", "max_sp", "max_tp", "max_wind_speed", "min_rh")
FOR_FWI = ("noon_t2m", "noon_rh", "noon_wind_speed", "morning_tp", "afternoon_tp")
# The rain of the 24 hours to noon, which a source has either whole or in two halves.
NOON_RAIN = ("noon_tp", "morning_tp", "afternoon_tp")


def quantity_name(variable: str) -> str:
    """`t2m` for `max_t2m`; nothing for a variable of the user's own."""
    return variable.partition("_")[2] if variable in VARIABLES else ""


UNITS = {name: QUANTITIES[quantity_name(name)].unit for name in VARIABLES}

# The Magnus formula's constants, after Alduchov and Eskridge (1996).
_MAGNUS_SLOPE = 17.625
_MAGNUS_CELSIUS = 243.04
_FREEZING = 273.15


def relative_humidity(temperature: np.ndarray, dewpoint: np.ndarray) -> np.ndarray:
    """A fraction, from kelvins."""
    return np.minimum(np.exp(_MAGNUS_SLOPE * (_magnus_term(dewpoint) - _magnus_term(temperature))), 1)


def dew_point(temperature: np.ndarray, humidity: np.ndarray) -> np.ndarray:
    """Kelvins, from kelvins and a fraction. Air with no water at all has no dew point, so 0 counts as 0.1%."""
    term = np.log(np.clip(humidity, 0.001, 1)) / _MAGNUS_SLOPE + _magnus_term(temperature)
    return _MAGNUS_CELSIUS * term / (1 - term) + _FREEZING


def wind_direction(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Where the wind comes from, in degrees clockwise from north."""
    return np.degrees(np.arctan2(-u, -v)) % 360


def _magnus_term(kelvin: np.ndarray) -> np.ndarray:
    celsius = kelvin - _FREEZING
    return celsius / (_MAGNUS_CELSIUS + celsius)
