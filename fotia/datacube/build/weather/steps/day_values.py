"""From a day's hourly weather to the cube's variables."""

from collections.abc import Callable
from functools import cache

import numpy as np

from fotia.datacube.build.weather.variables import quantity_name, relative_humidity

_OVER_THE_DAY: dict[str, Callable[..., np.ndarray]] = {"max": np.max, "min": np.min, "avg": np.mean}


def made_from(variable: str) -> tuple[str, ...]:
    """The hourly quantities that a variable needs; none if steps cannot give it."""
    quantity = quantity_name(variable)
    if not quantity or variable == "noon_tp":
        return ()
    if quantity.startswith("wind"):
        return ("u10", "v10")
    return ("t2m", "d2m") if quantity == "rh" else (quantity,)


class DayValues:
    """`hourly` gives a quantity at the day's 24 hours, and for `tp` the rain in the hour that begins at each."""

    def __init__(self, hourly: Callable[[str], np.ndarray], noon: int) -> None:
        self._hourly = hourly
        self._noon = noon
        self._series = cache(self._series_of)

    def of(self, variable: str) -> np.ndarray:
        how, _, quantity = variable.partition("_")
        if how == "morning":
            rain = self._hourly("tp")
            # An empty sum would be 0 at sea too.
            return rain[: self._noon].sum(axis=0) if self._noon else 0 * rain[0]
        if how == "afternoon":
            return self._hourly("tp")[self._noon :].sum(axis=0)
        series = self._series(quantity)
        if how == "noon":
            return series[self._noon]
        if quantity in ("wind_u10", "wind_v10"):
            windiest = np.nan_to_num(self._series("wind_speed")).argmax(axis=0)
            return np.take_along_axis(series, windiest[None], axis=0)[0]
        return _OVER_THE_DAY[how](series, axis=0)

    def _series_of(self, quantity: str) -> np.ndarray:
        if quantity == "rh":
            return relative_humidity(self._hourly("t2m"), self._hourly("d2m"))
        if quantity == "wind_speed":
            return np.sqrt(self._hourly("u10") ** 2 + self._hourly("v10") ** 2)
        # FireCube's rain variables are statistics of the accumulation, so its maximum is the day's total.
        if quantity == "tp":
            return self._hourly("tp").cumsum(axis=0)
        return self._hourly(quantity.removeprefix("wind_"))
