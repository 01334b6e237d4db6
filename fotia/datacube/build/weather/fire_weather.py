"""The FWI system as a source, fed by the cube's own weather and spun up on the weather before it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import date, timedelta
from functools import lru_cache

import numpy as np

from fotia.base.days import days_between, describe_days
from fotia.base.errors import FotiaError, listed
from fotia.base.progress import log
from fotia.datacube.build.source import Offer, ReadLayer, stamp
from fotia.datacube.build.weather.settings import FwiInputs, FwiSettings
from fotia.datacube.build.weather.source import WeatherSource
from fotia.datacube.conversion import converted, refuse_outside
from fotia.datacube.fwi import Codes, FireWeather, fwi_step
from fotia.datacube.grid import Grid
from fotia.datacube.unsettled_fwi import DAYS_TO_SETTLE, unsettled_warning
from fotia.datacube.writer import Stored

NAME = "fwi"

_INPUTS = {
    "noon": FwiInputs(
        temperature="noon_t2m",
        humidity="noon_rh",
        wind="noon_wind_speed",
        rain="morning_tp",
        earlier_rain="afternoon_tp",
    ),
    "extremes": FwiInputs(temperature="max_t2m", humidity="min_rh", wind="max_wind_speed", rain="max_tp"),
}
# What daily weather has in place of the two halves of the rain to noon: that rain whole, or else the day's own.
_WHOLE_RAIN = ("noon_tp", "max_tp")
_LONG_NAMES = {
    "ffmc": "Fine Fuel Moisture Code",
    "dmc": "Duff Moisture Code",
    "dc": "Drought Code",
    "isi": "Initial Spread Index",
    "bui": "Buildup Index",
    "fwi": "Fire Weather Index",
}
_DAY = timedelta(1)
_NOTHING = np.array(np.nan, np.float32)
_LONGEST_SPIN_UP = 366
# The standard start values are those of fuels wet from the winter. In the tropics no month is sure to be wet.
_DRY_MONTHS_NORTH = (6, 7, 8, 9, 10)
_DRY_MONTHS_SOUTH = (12, 1, 2, 3, 4)
_TROPIC = 23.5


def input_names(settings: FwiSettings, held: Collection[str] = ()) -> list[str]:
    """The variables that the FWI reads, in a cube that holds these."""
    inputs = _inputs(settings)
    names = [inputs.temperature, inputs.humidity, inputs.wind]
    rain = [name for name in (inputs.rain, inputs.earlier_rain) if name]
    whole_rain = [name for name in _WHOLE_RAIN if name in held and settings.weather == "noon"]
    if whole_rain and inputs.rain not in held:
        return [*names, *whole_rain]
    return [*names, *rain, *whole_rain]


class FireWeatherSource:
    """A day's stamp holds the day before's, so new weather for one day renews all the days after it."""

    name = NAME
    variables = {name: Stored(attrs={"units": "1", "long_name": text}) for name, text in _LONG_NAMES.items()}

    def __init__(
        self,
        settings: FwiSettings,
        grid: Grid,
        weather_stamps: Mapping[date, object],
        units: Mapping[str, object],
        stored: Mapping[date, Offer],
        files: WeatherSource | None = None,
    ) -> None:
        """`units` has the label of each variable that can be read. `files` may have days that the cube has not."""
        self._names = input_names(settings, units)
        if lacking := [name for name in self._names if name not in units]:
            raise FotiaError(
                f"The FWI needs {listed(lacking)}, which the cube lacks. Name its own variables under `fwi.weather`, "
                "or use the day's extremes with `fwi.weather: extremes` or --extremes. "
                "To build without the FWI, set `build.fwi` to false."
            )
        self._settings = settings
        self._inputs = _inputs(settings)
        self._units = units
        self._files = files
        self._method = settings.model_dump_json(exclude={"out"})
        rows, columns = np.ogrid[: grid.shape[0], : 1 if grid.crs.is_geographic else grid.shape[1]]
        self._latitude = grid.lonlat(*np.broadcast_arrays(rows, columns))[1].astype(np.float32)
        self.offers: dict[date, Offer] = {}
        # For a day that follows none of the cube's, the days before it that the files have.
        self._spin_ups: dict[date, list[date]] = {}
        self._unsettled: list[date] = []
        self._plan(weather_stamps, stored)

    def layers(self, day: date, read: ReadLayer) -> dict[str, np.ndarray]:
        days = [*self._spin_ups.get(day, []), day]
        before = days[0] - _DAY
        has_yesterday = before in self.offers
        carried = [read(name, before) if has_yesterday else _NOTHING for name in Codes._fields]
        read_weather = self._with_files(read) if len(days) > 1 else read
        for one in days:
            today = self._step(one, carried, read_weather, has_yesterday)
            carried = list(today[:3])
            has_yesterday = True
        if self.offers[day].unsettled:
            self._unsettled.append(day)
        return today._asdict()

    def warn_if_unsettled(self) -> None:
        if self._unsettled:
            log.warning(unsettled_warning(self._unsettled))

    def _plan(self, weather_stamps: Mapping[date, object], stored: Mapping[date, Offer]) -> None:
        previous = None
        # The day on which the codes had their start values.
        started = date.min
        for day in sorted(weather_stamps):
            if previous == day - _DAY:
                offer = Offer(stamp(self._method, weather_stamps[day], self.offers[day - _DAY]))
            else:
                offer = self._after_gap(day, weather_stamps[day], previous, started, stored.get(day))
                started = day - timedelta(offer.spin_up)
            is_unsettled = (day - started).days < DAYS_TO_SETTLE and self._starts_too_wet(started)
            self.offers[day] = replace(offer, unsettled=is_unsettled)
            previous = day

    def _after_gap(self, day: date, weather: object, previous: date | None, started: date, old: Offer | None) -> Offer:
        """Through the gap if the files have all of it; else from start values, as far back as the files go."""
        at_hand = self._files.offers if self._files else {}
        first = day
        while first - _DAY in at_hand and first - _DAY != previous and (day - first).days < _LONGEST_SPIN_UP:
            first -= _DAY
        days = self._spin_ups[day] = days_between(first, day)[:-1]
        carried = self.offers.get(first - _DAY)
        spin_up = (day - (started if carried else first)).days
        # Deleting old downloads must not undo a spin-up that is stored.
        if old and old.spin_up > spin_up and old.stamp == stamp(self._method, weather, old.spin_up_stamp):
            return old
        if previous and not carried and (day - previous).days - 1 < self._settings.season_gap:
            skipped = [one for one in days_between(previous + _DAY, first - _DAY) if one not in at_hand]
            raise FotiaError(
                f"The FWI carries its codes from day to day, but there is no weather for {describe_days(skipped)}. "
                "To start afresh after so short a gap, lower `fwi.season_gap`."
            )
        if not days:
            return Offer(stamp(self._method, weather, None))
        earlier = stamp(carried, [at_hand[one].stamp for one in days])
        return Offer(stamp(self._method, weather, earlier), spin_up=spin_up, spin_up_stamp=earlier)

    def _starts_too_wet(self, day: date) -> bool:
        if self._settings.model_fields_set >= {"dc", "dmc"}:
            return False
        latitude = self._latitude.mean()
        return abs(latitude) < _TROPIC or day.month in (_DRY_MONTHS_NORTH if latitude > 0 else _DRY_MONTHS_SOUTH)

    def _with_files(self, read: ReadLayer) -> ReadLayer:
        """Reads the days that the cube lacks from the weather files."""
        files = self._files
        assert files

        @lru_cache(maxsize=2)
        def from_files(day: date) -> dict[str, np.ndarray]:
            return files.some_layers(day, read, self._names)

        def read_any(name: str, day: date) -> np.ndarray:
            return read(name, day) if day in self.offers else from_files(day).get(name, _NOTHING)

        return read_any

    def _step(self, day: date, carried: list[np.ndarray], read: ReadLayer, has_yesterday: bool) -> FireWeather:
        def weather(name: str, on: date, unit: str, low: float, high: float) -> np.ndarray:
            values = converted(read(name, on), self._units[name], unit, name)
            refuse_outside(values, low, high, unit, f"{name} on {on}")
            return values

        inputs = self._inputs
        starts = (self._settings.ffmc, self._settings.dmc, self._settings.dc)
        codes = Codes(*(np.where(np.isnan(code), start, code) for code, start in zip(carried, starts, strict=True)))
        rain = self._rain(day, lambda name, on: weather(name, on, "mm", -1, 2000), has_yesterday)
        temperature = weather(inputs.temperature, day, "°C", -100, 70)
        wind = weather(inputs.wind, day, "km/h", 0, 450)
        humidity = _percent(read(inputs.humidity, day), f"{inputs.humidity} on {day}")
        today = fwi_step(temperature, humidity, wind, rain, codes, day.month, self._latitude)
        if np.isnan(today.fwi).all():
            raise FotiaError(f"No cell has all of {listed(self._names)} on {day}.")
        # A cell without weather has no index today, and keeps its codes for when the weather returns.
        for new, old in zip(today[:3], carried, strict=True):
            np.copyto(new, old, where=np.isnan(new))
        return today

    def _rain(self, day: date, millimetres: Callable[[str, date], np.ndarray], has_yesterday: bool) -> np.ndarray:
        """Of the 24 hours to noon."""
        inputs = self._inputs
        whole_rain = [name for name in _WHOLE_RAIN if name in self._names and name != inputs.rain]
        rain = millimetres(inputs.rain, day) if inputs.rain in self._names else _NOTHING
        if np.isnan(rain).all():
            wholes = (millimetres(name, day) for name in whole_rain)
            return next((whole for whole in wholes if not np.isnan(whole).all()), rain)
        if not (has_yesterday and inputs.earlier_rain):
            return rain
        earlier = millimetres(inputs.earlier_rain, day - _DAY)
        if "max_tp" in whole_rain and np.isnan(earlier).all():
            # Yesterday's weather was daily, and does not say how much of its rain fell after noon.
            earlier = millimetres("max_tp", day - _DAY) / 2
        return rain + np.nan_to_num(earlier)


def _inputs(settings: FwiSettings) -> FwiInputs:
    return _INPUTS[settings.weather] if isinstance(settings.weather, str) else settings.weather


def _percent(humidity: np.ndarray, what: str) -> np.ndarray:
    """FireCube labels its fractions %, so the values decide: no region is drier than 1.5% in most places."""
    is_percent = np.count_nonzero(humidity > 1.5) > np.count_nonzero(humidity <= 1.5)
    refuse_outside(humidity, 0, 150, "%", what)
    return humidity if is_percent else humidity * 100
