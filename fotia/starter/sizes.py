"""Roughly what a new project will download and store, in bytes."""

import math

from fotia.datacube.grid import Grid
from fotia.feeds.area import Area

_WEATHER_VARIABLES = 5
# ERA5-Land's GRIB has 16 bits for each cell of land. The sea takes none, so this errs high.
_BYTES_A_VALUE = 2
_BYTES_A_MESSAGE = 200
# A global field at 0.25°, as ECMWF packs it.
_FORECAST_FIELD_BYTES = 750_000
# Ten days: 49 steps of three hours, then 24 of six.
_FORECAST_STEPS = 73
# On the first night, a week of earlier runs to 36 hours bridges the days since the reanalysis ends.
_BRIDGE_STEPS = 7 * 13
# Land cover and elevation, at up to 32 pixels along a cell.
_STATIC_BYTES_A_CELL = 2000
_BYTES_A_COUNTRY = 5_000_000
# The weather, the FWI's parts and the fires, as float32.
_CUBE_BYTES_A_CELL = 17 * 4


def download_sizes(grid: Grid, days: int, countries: int) -> dict[str, float]:
    area = Area.around(grid)
    weather_cells = (area.east - area.west) * (area.north - area.south) * 100
    weather_a_day = 24 * _WEATHER_VARIABLES * (weather_cells * _BYTES_A_VALUE + _BYTES_A_MESSAGE)
    forecast_step = _WEATHER_VARIABLES * _FORECAST_FIELD_BYTES
    return {
        "past weather, once": days * weather_a_day,
        "land cover, elevation and population, once": math.prod(grid.shape) * _STATIC_BYTES_A_CELL
        + countries * _BYTES_A_COUNTRY,
        "the last week's forecasts, once": _BRIDGE_STEPS * forecast_step,
        "the forecast, weather and fires, each night": _FORECAST_STEPS * forecast_step + weather_a_day,
    }


def cube_size(grid: Grid, days: int) -> float:
    """Before compression."""
    return math.prod(grid.shape) * days * _CUBE_BYTES_A_CELL


def in_words(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{math.ceil(size / 1e7) * 10} MB"
