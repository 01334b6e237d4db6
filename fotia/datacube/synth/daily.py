"""A synthetic day's variables, with the quirks that FireCube stores them with."""

from collections.abc import Iterator

import numpy as np

from fotia.datacube.synth.fields import enlarge, smooth_noise
from fotia.datacube.synth.fires import ignite
from fotia.datacube.synth.terrain import Terrain
from fotia.datacube.synth.weather import SPACING, Weather

Layers = Iterator[tuple[str, np.ndarray]]

_KELVIN = 273.15


class Sky:
    """Observes one day after another, and holds the composites that last between them."""

    def __init__(self, terrain: Terrain, seed: int, all_variables: bool) -> None:
        self.terrain = terrain
        self.seed = seed
        self.all_variables = all_variables
        # Like ERA5-Land, the weather is missing at sea and on stretches of the coast.
        stretches = smooth_noise(np.random.default_rng([seed, 2]), terrain.shape, 5) > 1
        self._unreported = np.where(~terrain.land | (terrain.coast & stretches), np.float32(np.nan), np.float32(0))
        self._composites: dict[str, tuple[object, np.ndarray]] = {}

    def layers(self, weather: Weather) -> Layers:
        random = np.random.default_rng([self.seed, 3, weather.day.toordinal()])
        burned, starts = ignite(self.terrain, weather, random)
        yield "burned_areas", self.terrain.on_land(burned)
        yield "number_of_fires", np.array(starts.sum(), np.int16)
        used = dict(self._weather(weather)) | dict(self._satellite(weather, burned, random))
        yield from used.items()
        if self.all_variables:
            yield "ignition_points", self.terrain.on_land(starts)
            yield from self._others(used, weather)

    def _fine(self, coarse: np.ndarray) -> np.ndarray:
        return enlarge(coarse.astype(np.float32), self.terrain.shape, SPACING) + self._unreported

    def _weather(self, weather: Weather) -> Layers:
        height = self.terrain.elevation
        temperature = self._fine(weather.temperature) - 0.0065 * height + _KELVIN
        humidity = np.minimum(self._fine(weather.humidity) + height / 30000, 0.99)
        yield "max_t2m", temperature
        yield "min_rh", humidity
        yield "max_d2m", temperature + 15 * np.log(humidity) + 2
        yield "max_sp", self._fine(weather.pressure) * np.exp(-height / 8400)
        yield "max_tp", self._fine(weather.rain / 1000)
        yield "max_wind_speed", self._fine(weather.wind)
        yield "fwi", self.terrain.on_land(enlarge(weather.fwi, self.terrain.shape, SPACING))

    def _satellite(self, weather: Weather, burned: np.ndarray, random: np.random.Generator) -> Layers:
        terrain = self.terrain
        day = weather.day
        green = 0.55 + 0.12 * terrain.greenness - 0.06 * weather.summer + 0.03 * smooth_noise(random, terrain.shape, 3)
        sixteen_days = day.year, (day.timetuple().tm_yday - 1) // 16
        ten_days = day.year, day.month, min(day.day - 1, 20) // 10
        yield "ndvi", self._composite("ndvi", sixteen_days, 1e8 * terrain.on_land(green.clip(-0.2, 1)))
        yield "sminx", self._composite("sminx", ten_days, self._fine(weather.soil))
        air = enlarge(weather.temperature, terrain.shape, SPACING) - 0.0065 * terrain.elevation + _KELVIN
        cloud = enlarge(weather.cloud, terrain.shape, SPACING)
        # The day's surface temperature sees that day's fires: a model that is shown it cheats.
        for name, surface in (("lst_day", air + 4 - 2 * terrain.greenness + 12 * burned), ("lst_night", air - 11)):
            cover = cloud + 0.7 * smooth_noise(random, terrain.shape, 6)
            clear = cover < max(0.6, np.quantile(cover[::3, ::3][terrain.land[::3, ::3]], 0.1))
            yield name, terrain.on_land(np.where(clear, surface, np.nan))

    def _composite(self, name: str, window: object, today: np.ndarray) -> np.ndarray:
        """The first day's values last for the whole window."""
        if name not in self._composites or self._composites[name][0] != window:
            self._composites[name] = window, today
        return self._composites[name][1]

    def _others(self, used: dict[str, np.ndarray], weather: Weather) -> Layers:
        green = used["ndvi"] / 1e8
        bare = self.terrain.fuel == 0
        yield "evi", 0.6 * used["ndvi"]
        # MODIS codes for land without vegetation were scaled like measurements.
        for name, size, code in (("et", 30, 3276.6), ("fapar", 0.9, 2.54), ("lai", 3, 25.4)):
            yield name, np.where(bare, code, size * np.maximum(green, 0))
        yield "smian", (used["sminx"] - 0.4) / 0.25
        direction = self._fine(weather.wind_direction)
        yield "max_wind_direction", direction
        for name, part in (("u10", -np.sin(np.radians(direction))), ("v10", -np.cos(np.radians(direction)))):
            strongest = used["max_wind_speed"] * part
            yield f"max_wind_{name}", strongest
            yield f"max_{name}", np.maximum(strongest, strongest / 4)
            yield f"min_{name}", np.minimum(strongest, strongest / 4)
            yield f"avg_{name}", 0.6 * strongest
        for name, swing in (("d2m", 4), ("t2m", 9), ("sp", 270), ("tp", used["max_tp"])):
            yield f"min_{name}", used[f"max_{name}"] - swing
            yield f"avg_{name}", used[f"max_{name}"] - swing * 0.55
        # The real daily maximum and mean exceed 1 here and there.
        yield "max_rh", used["min_rh"] + 0.38
        yield "avg_rh", used["min_rh"] + 0.18
