"""The fire weather that goes out with a day's classes: the FWI, its parts, its percentile, and the weather itself."""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from fotia.datacube.conversion import conversion
from fotia.datacube.cube import Cube
from fotia.datacube.unsettled_fwi import unsettled_days
from fotia.forecast.map_file import map_variable

AXES = ("time", "y", "x")

_PARTS = {
    "ffmc": "Fine Fuel Moisture Code",
    "dmc": "Duff Moisture Code",
    "dc": "Drought Code",
    "isi": "Initial Spread Index",
    "bui": "Buildup Index",
}
# A day is compared with those this near its date, in each of the years before.
_SEASON_DAYS = 10
_YEARS_BACK = 10
# Two years' worth.
_FEWEST_COMPARED = 40
# Neighbouring days are compared with nearly the same layers, which are then read once.
_DAYS_TOGETHER = 10


class _Weather(NamedTuple):
    about: str
    unit: str
    # The first of these that the cube has.
    variables: tuple[str, ...]


_WEATHER = {
    "wind": _Weather("the day's highest wind speed, or else noon's", "km/h", ("max_wind_speed", "noon_wind_speed")),
    "humidity": _Weather("the day's lowest relative humidity, or else noon's", "%", ("min_rh", "noon_rh")),
    "temperature": _Weather("the day's highest temperature, or else noon's", "degC", ("max_t2m", "noon_t2m")),
    "rain": _Weather("the day's rain, or else that of the 24 hours to noon", "mm", ("max_tp", "noon_tp")),
}


def fwi_on(cube: Cube, day: date) -> np.ndarray | None:
    """NaN off the mask. None if the cube has none for the day."""
    if "fwi" not in cube.profile.indices:
        return None
    values = _layer(cube, "fwi", cube.index_day("fwi", day), cube.mask(day))
    return None if values is None or np.isnan(values).all() else values


class Conditions:
    def __init__(self, cube: Cube) -> None:
        self._cube = cube
        self.unsettled_days = unsettled_days(cube.stack)
        self._percentiles: dict[date, np.ndarray | None] = {}

    def variables(self, day: date) -> dict[str, xr.Variable]:
        """Those that the cube can give."""
        cube = self._cube
        mask = cube.mask(day)
        found: dict[str, xr.Variable | None] = {}
        if (fwi := fwi_on(cube, day)) is not None:
            found["fwi"] = map_variable(AXES, fwi[None], "Fire Weather Index, as known at the time of issue")
            about = "percent of the days of this season, in earlier years, on which the cell's FWI was lower"
            found["fwi_percentile"] = _in_tenths(self._percentile(day), about, "%")
            for name, about in _PARTS.items():
                found[name] = _in_tenths(_layer(cube, name, cube.index_day("fwi", day), mask), about, "1")
        for name, weather in _WEATHER.items():
            found[name] = _in_tenths(self._weather(weather, day), weather.about, weather.unit)
        return {name: variable for name, variable in found.items() if variable is not None}

    def _weather(self, weather: _Weather, day: date) -> np.ndarray | None:
        cube = self._cube
        # FireCube's labels are wrong in places, so the profile's word counts where it has one.
        features = {feature.variable or name: feature for name, feature in cube.profile.daily.items()}
        for name in weather.variables:
            values = _layer(cube, name, cube.index_day(name, day), cube.mask(day))
            if values is None:
                continue
            unit = cube.stack.variable(name).attrs.get("units")
            if feature := features.get(name):
                values = values * feature.scale + feature.offset
                unit = feature.unit
            if factors := conversion(unit, weather.unit):
                return values * factors[0] + factors[1]
        return None

    def _percentile(self, day: date) -> np.ndarray | None:
        if day not in self._percentiles:
            self._percentiles = self._percentiles_from(day)
        return self._percentiles[day]

    def _percentiles_from(self, first: date) -> dict[date, np.ndarray | None]:
        """Ties count half."""
        cube = self._cube
        days = [first + timedelta(later) for later in range(_DAYS_TOGETHER)]
        own = {day: fwi for day in days if (fwi := fwi_on(cube, day)) is not None}
        peers = {day: self._peers(day) for day in own}
        own = {day: fwi for day, fwi in own.items() if len(peers[day]) >= _FEWEST_COMPARED}
        # Twice the days that were lower, so that a tie is a whole number too.
        below = {day: np.zeros(cube.grid.shape, np.uint16) for day in own}
        compared = {day: np.zeros(cube.grid.shape, np.uint16) for day in own}
        for peer in sorted(set().union(*(peers[day] for day in own))):
            past = cube.stack.read("fwi", cube.index_day("fwi", peer))
            is_known = ~np.isnan(past)
            for day in own:
                if peer in peers[day]:
                    below[day] += past < own[day]
                    below[day] += past <= own[day]
                    compared[day] += is_known
        percentiles: dict[date, np.ndarray | None] = dict.fromkeys(days)
        for day, fwi in own.items():
            is_defined = (compared[day] >= _FEWEST_COMPARED) & ~np.isnan(fwi)
            percentiles[day] = np.where(is_defined, 50.0 * below[day] / np.maximum(compared[day], 1), np.nan)
        return percentiles

    def _peers(self, day: date) -> set[date]:
        cube = self._cube
        anniversaries = [(day - pd.DateOffset(years=back)).date() for back in range(1, _YEARS_BACK + 1)]
        shifts = range(-_SEASON_DAYS, _SEASON_DAYS + 1)
        near = {anniversary + timedelta(shift) for anniversary in anniversaries for shift in shifts}
        return {peer for peer in near - self.unsettled_days if cube.stack.has("fwi", cube.index_day("fwi", peer))}


def _layer(cube: Cube, name: str, day: date, mask: np.ndarray) -> np.ndarray | None:
    if not cube.stack.has(name, day):
        return None
    return np.where(mask, cube.stack.read(name, day), np.nan).astype(np.float32)


def _in_tenths(values: np.ndarray | None, about: str, unit: str) -> xr.Variable | None:
    """Ten days of these are issued every night, and whole numbers take a fraction of the room."""
    if values is None:
        return None
    variable = map_variable(AXES, values[None].astype(np.float32), about, units=unit)
    variable.encoding |= {"dtype": "int32", "scale_factor": 0.1, "_FillValue": np.int32(-(2**31))}
    return variable
