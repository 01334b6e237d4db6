"""One day of the Canadian Fire Weather Index system, on plain arrays.

Equation numbers are those of Van Wagner and Pickett (1985). Everything is float32, the precision that a cube
stores the codes in, so a run that resumes from stored codes equals an unbroken one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# By latitude band, south to north, and month (Lawson and Armitage 2008). The standard values are the northernmost.
_DAY_LENGTH_BANDS = (-30, -15, 15, 30)
_DAY_LENGTHS = np.array(
    [
        [11.5, 10.5, 9.2, 7.9, 6.8, 6.2, 6.5, 7.4, 8.7, 10.0, 11.2, 11.8],
        [10.1, 9.6, 9.1, 8.5, 8.1, 7.8, 7.9, 8.3, 8.9, 9.4, 9.9, 10.2],
        [9.0] * 12,
        [7.9, 8.4, 8.9, 9.5, 9.9, 10.2, 10.1, 9.7, 9.1, 8.6, 8.1, 7.8],
        [6.5, 7.5, 9.0, 12.8, 13.9, 13.9, 12.4, 10.9, 9.4, 8.0, 7.0, 6.0],
    ],
    np.float32,
)
_DRYING_BANDS = (-15, 15)
_NORTHERN_DRYING = [-1.6, -1.6, -1.6, 0.9, 3.8, 5.8, 6.4, 5.0, 2.4, 0.4, -1.6, -1.6]
_DRYING = np.array([np.roll(_NORTHERN_DRYING, 6), [1.39] * 12, _NORTHERN_DRYING], np.float32)

# The temporaries of this many cells stay in the processor's cache.
_BLOCK = 16_384


class Codes(NamedTuple):
    """The moisture codes that carry over from day to day. The defaults are the standard start of a season."""

    ffmc: ArrayLike = 85.0
    dmc: ArrayLike = 6.0
    dc: ArrayLike = 15.0


class FireWeather(NamedTuple):
    ffmc: np.ndarray
    dmc: np.ndarray
    dc: np.ndarray
    isi: np.ndarray
    bui: np.ndarray
    fwi: np.ndarray

    @property
    def codes(self) -> Codes:
        return Codes(self.ffmc, self.dmc, self.dc)


def fwi_step(
    temperature: ArrayLike,
    humidity: ArrayLike,
    wind: ArrayLike,
    rain: ArrayLike,
    yesterday: Codes | tuple[ArrayLike, ArrayLike, ArrayLike],
    month: int,
    latitude: ArrayLike = 46.0,
) -> FireWeather:
    """Today's system from noon °C, % and km/h, and the mm of the 24 hours to noon. All arrays broadcast.

    A cell where any input is NaN is NaN in every output. `yesterday` is the day before's `.codes`, or at a season's
    start `(85, 6, 15)`.

    Example:
        today = fotia.fwi_step(17.0, 42.0, 25.0, 0.0, (85, 6, 15), month=4)
        print(today.fwi, today.codes)
    """
    day_length = _DAY_LENGTHS[np.digitize(np.asarray(latitude), _DAY_LENGTH_BANDS), month - 1]
    drying = _DRYING[np.digitize(np.asarray(latitude), _DRYING_BANDS), month - 1]
    given = (temperature, humidity, wind, rain, *yesterday, day_length, drying)
    inputs = np.broadcast_arrays(*(np.asarray(values, np.float32) for values in given))
    flat = [values.reshape(-1) for values in inputs]
    outputs = np.empty((len(FireWeather._fields), flat[0].size), np.float32)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        for start in range(0, flat[0].size, _BLOCK):
            block = slice(start, start + _BLOCK)
            _step(outputs[:, block], *(values[block] for values in flat))
    return FireWeather(*outputs.reshape(len(outputs), *inputs[0].shape))


def _step(out: np.ndarray, *inputs: np.ndarray) -> None:
    t, h, w, rain, ffmc, dmc, dc, day_length, drying = inputs
    h = np.clip(h, 0, 100)
    out[0] = _fine_fuel_code(t, h, w, rain, ffmc)
    out[1] = _wetted_duff(dmc, rain) + 1.894e-4 * np.maximum(t + 1.1, 0) * (100 - h) * day_length  # 16, 17
    out[2] = _wetted_drought(dc, rain) + np.maximum(0.18 * np.maximum(t + 2.8, 0) + drying / 2, 0)  # 22, 23
    out[3] = _spread_index(out[0], w)
    out[4] = _build_up_index(out[1], out[2])
    out[5] = _weather_index(out[3], out[4])
    out[:, np.isnan(t + h + w + rain + ffmc + dmc + dc)] = np.nan


def _power(base: np.ndarray, exponent: float) -> np.ndarray:
    """NumPy vectorises exp and log on more processors than it does power."""
    return np.exp(exponent * np.log(base))


def _fine_moisture(ffmc: np.ndarray) -> np.ndarray:
    return 147.2 * (101 - ffmc) / (59.5 + ffmc)  # 1


def _fine_fuel_code(t: np.ndarray, h: np.ndarray, w: np.ndarray, rain: np.ndarray, ffmc: np.ndarray) -> np.ndarray:
    moisture = _fine_moisture(ffmc)
    wet = np.flatnonzero(rain > 0.5)
    before = moisture[wet]
    net = rain[wet] - 0.5  # 2
    gain = 42.5 * net * np.exp(-100 / (251 - before)) * (1 - np.exp(-6.93 / net))  # 3a
    moisture[wet] = np.minimum(before + gain + 0.0015 * np.maximum(before - 150, 0) ** 2 * np.sqrt(net), 250)  # 3b
    near_saturation = np.exp((h - 100) / 10)
    warmth = 0.18 * (21.1 - t) * (1 - np.exp(-0.115 * h))
    when_drying = 0.942 * _power(h, 0.679) + 11 * near_saturation + warmth  # 4
    when_wetting = 0.618 * _power(h, 0.753) + 10 * near_saturation + warmth  # 5
    dries = moisture > when_drying
    equilibrium = np.where(dries, when_drying, np.maximum(moisture, when_wetting))
    share = np.where(dries, h, 100 - h) / 100
    rate = 0.424 * (1 - _power(share, 1.7)) + 0.0694 * np.sqrt(w) * (1 - ((share**2) ** 2) ** 2)  # 6a, 7a
    decades = rate * 0.581 * np.exp(0.0365 * t)  # 6b, 7b
    moisture = equilibrium + (moisture - equilibrium) * np.exp(-np.log(np.float32(10)) * decades)  # 8, 9
    return np.clip(59.5 * (250 - moisture) / (147.2 + moisture), 0, 101)  # 10


def _wetted_duff(dmc: np.ndarray, rain: np.ndarray) -> np.ndarray:
    """Equations 12 and 15 as the Canadian Forest Service's own programs have them."""
    wet = np.flatnonzero(rain > 1.5)
    before = dmc[wet]
    net = 0.92 * rain[wet] - 1.27  # 11
    deep = np.where(before <= 65, 14 - 1.3 * np.log(before), 6.2 * np.log(before) - 17.2)
    slope = np.where(before <= 33, 100 / (0.5 + 0.3 * before), deep)  # 13
    free_moisture = 280 * np.exp(-0.023 * before) + 1000 * net / (48.77 + slope * net)  # 12, 14
    wetted = dmc.copy()
    wetted[wet] = np.maximum(43.43 * (5.6348 - np.log(free_moisture)), 0)  # 15
    return wetted


def _wetted_drought(dc: np.ndarray, rain: np.ndarray) -> np.ndarray:
    wet = np.flatnonzero(rain > 2.8)
    before = dc[wet]
    net = 0.83 * rain[wet] - 1.27  # 18
    wetted = dc.copy()
    wetted[wet] = np.maximum(before - 400 * np.log(1 + 3.937 * net / 800 * np.exp(before / 400)), 0)  # 19 to 21
    return wetted


def _spread_index(ffmc: np.ndarray, w: np.ndarray) -> np.ndarray:
    moisture = _fine_moisture(ffmc)
    return 0.208 * 91.9 * np.exp(0.05039 * w - 0.1386 * moisture) * (1 + _power(moisture, 5.31) / 4.93e7)  # 24 to 26


def _build_up_index(dmc: np.ndarray, dc: np.ndarray) -> np.ndarray:
    share = 0.8 * dc / (dmc + 0.4 * dc)
    index = np.where(share >= 1, dmc * share, dmc - (1 - share) * (0.92 + _power(0.0114 * dmc, 1.7)))  # 27
    # fmax also makes 0 of the 0 / 0 that two codes of 0 give.
    return np.fmax(index, 0)


def _weather_index(isi: np.ndarray, bui: np.ndarray) -> np.ndarray:
    duff = np.where(bui <= 80, 0.626 * _power(bui, 0.809) + 2, 1000 / (25 + 108.64 * np.exp(-0.023 * bui)))  # 28
    intensity = 0.1 * isi * duff  # 29
    return np.where(intensity > 1, np.exp(2.72 * _power(0.434 * np.log(np.maximum(intensity, 1)), 0.647)), intensity)
