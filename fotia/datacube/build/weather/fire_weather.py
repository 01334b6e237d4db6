"""The FWI system as a source, fed by the cube's own weather."""

from collections.abc import Mapping
from datetime import date, timedelta

import numpy as np

from fotia.base.days import describe_days
from fotia.base.errors import FotiaError, listed
from fotia.datacube.build.source import Offer, ReadLayer, stamp
from fotia.datacube.build.weather.settings import FwiInputs, FwiSettings
from fotia.datacube.conversion import converted, refuse_outside
from fotia.datacube.fwi import Codes, fwi_step
from fotia.datacube.grid import Grid
from fotia.datacube.writer import Stored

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
_LONG_NAMES = {
    "ffmc": "Fine Fuel Moisture Code",
    "dmc": "Duff Moisture Code",
    "dc": "Drought Code",
    "isi": "Initial Spread Index",
    "bui": "Buildup Index",
    "fwi": "Fire Weather Index",
}


def input_names(settings: FwiSettings) -> list[str]:
    return list(filter(None, _inputs(settings).model_dump().values()))


class FireWeatherSource:
    """A day's stamp holds the day before's, so new weather for one day renews all the days after it."""

    name = "fwi"
    variables = {name: Stored(attrs={"units": "1", "long_name": text}) for name, text in _LONG_NAMES.items()}

    def __init__(
        self, settings: FwiSettings, grid: Grid, weather_stamps: Mapping[date, object], units: Mapping[str, object]
    ) -> None:
        """`units` has the label of each variable that can be read."""
        if lacking := [name for name in input_names(settings) if name not in units]:
            raise FotiaError(
                f"The FWI needs {listed(lacking)}, which the cube lacks. Name its own variables under `fwi.weather`, "
                "or give --extremes for a cube like FireCube."
            )
        self._settings, self._inputs, self._units = settings, _inputs(settings), units
        rows, columns = np.ogrid[: grid.shape[0], : 1 if grid.crs.is_geographic else grid.shape[1]]
        self._latitude = grid.lonlat(*np.broadcast_arrays(rows, columns))[1].astype(np.float32)
        self.offers: dict[date, Offer] = {}
        method, previous = settings.model_dump_json(exclude={"out"}), date.min
        for day in sorted(weather_stamps):
            if 0 < (day - previous).days - 1 < settings.season_gap:
                skipped = describe_days(previous + timedelta(n) for n in range(1, (day - previous).days))
                raise FotiaError(
                    f"The FWI carries its codes from day to day, but there is no weather for {skipped}. "
                    "To start afresh after so short a gap, lower `fwi.season_gap`."
                )
            self.offers[day] = Offer(stamp(method, weather_stamps[day], self.offers.get(day - timedelta(1))))
            previous = day

    def layers(self, day: date, read: ReadLayer) -> dict[str, np.ndarray]:
        yesterday, inputs = day - timedelta(1), self._inputs
        continues = yesterday in self.offers
        carried = [read(name, yesterday) if continues else np.float32(np.nan) for name in Codes._fields]
        codes = Codes(
            *(np.where(np.isnan(v), getattr(self._settings, n), v) for n, v in zip(Codes._fields, carried, strict=True))
        )
        rain = self._read(read, inputs.rain, day, "mm", -1, 2000)
        if continues and inputs.earlier_rain:
            rain += np.nan_to_num(self._read(read, inputs.earlier_rain, yesterday, "mm", -1, 2000))
        temperature = self._read(read, inputs.temperature, day, "°C", -100, 70)
        wind = self._read(read, inputs.wind, day, "km/h", 0, 450)
        humidity = _percent(read(inputs.humidity, day), f"{inputs.humidity} on {day}")
        today = fwi_step(temperature, humidity, wind, rain, codes, day.month, self._latitude)
        if np.isnan(today.fwi).all():
            raise FotiaError(f"No cell has all of {listed(input_names(self._settings))} on {day}.")
        # A cell without weather has no index today, and keeps its codes for when the weather returns.
        for new, old in zip(today[:3], carried, strict=True):
            np.copyto(new, old, where=np.isnan(new))
        return today._asdict()

    def _read(self, read: ReadLayer, name: str, day: date, unit: str, low: float, high: float) -> np.ndarray:
        values = converted(read(name, day), self._units[name], unit, name)
        refuse_outside(values, low, high, unit, f"{name} on {day}")
        return values


def _inputs(settings: FwiSettings) -> FwiInputs:
    return _INPUTS[settings.weather] if isinstance(settings.weather, str) else settings.weather


def _percent(humidity: np.ndarray, what: str) -> np.ndarray:
    """FireCube labels its fractions %, so the values decide: no region is drier than 1.5% in most places."""
    is_percent = np.count_nonzero(humidity > 1.5) > np.count_nonzero(humidity <= 1.5)
    refuse_outside(humidity, 0, 150, "%", what)
    return humidity if is_percent else humidity * 100
