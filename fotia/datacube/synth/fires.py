"""Synthetic fires. They favour dry spells, wind, fuel and roads, so that there is something to learn."""

import numpy as np

from fotia.datacube.synth.fields import enlarge
from fotia.datacube.synth.terrain import Terrain
from fotia.datacube.synth.weather import SPACING, Weather

# Whatever the grid's size, about two in three summer days have a fire.
_SUMMER_FIRES_PER_DAY = 1.2
_MOST_FIRES_PER_DAY = 8
_LARGEST_RADIUS = 5


def ignite(terrain: Terrain, weather: Weather, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The day's burned cells, and the cells where its fires began."""
    danger = enlarge(1.1 * weather.dryness + 0.9 * np.log(weather.wind / 3), terrain.shape, SPACING)
    proneness = terrain.fuel * np.exp(-terrain.road_distance / 4 - terrain.elevation / 900)
    hazard = (proneness * np.exp(danger)).ravel().cumsum(dtype=float)
    expected = min(_SUMMER_FIRES_PER_DAY * hazard[-1] / max(proneness.sum(), 1e-9), _MOST_FIRES_PER_DAY)
    burned = np.zeros(terrain.shape, bool)
    starts = np.zeros(terrain.shape, bool)
    for cell in np.searchsorted(hazard, hazard[-1] * random.random(random.poisson(expected))):
        row, column = divmod(int(cell), terrain.shape[1])
        starts[row, column] = True
        radius = min(random.lognormal(-0.05 + 0.15 * danger[row, column], 0.55), _LARGEST_RADIUS)
        _burn(burned, row, column, radius, np.radians(weather.wind_direction[row // SPACING, column // SPACING]))
    return burned & terrain.land, starts


def _burn(burned: np.ndarray, row: int, column: int, radius: float, heading: float) -> None:
    """An ellipse along the wind. It spreads over any land, so some fire pixels lie off the mask."""
    reach = 2 * _LARGEST_RADIUS
    near = tuple(
        slice(max(at - reach, 0), min(at + reach + 1, n)) for at, n in zip((row, column), burned.shape, strict=True)
    )
    rows, columns = np.ogrid[near]
    along = (rows - row) * np.cos(heading) - (columns - column) * np.sin(heading)
    across = (rows - row) * np.sin(heading) + (columns - column) * np.cos(heading)
    burned[near] |= (along / 1.4) ** 2 + (across * 1.2) ** 2 <= radius**2
