"""The synthetic cube's static world: coasts, mountains, towns, roads, rivers and land cover."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from fotia.datacube import corine
from fotia.datacube.synth.fields import fractal_noise, smooth_noise

_SEA = 44
_LAKE = 41
_LAND_SHARE = 0.6
# From the valley floor to the summits: grid codes, and how readily each burns.
_COVER_BY_HEIGHT = {12: 0.25, 17: 0.5, 20: 0.4, 18: 0.3, 21: 0.7, 28: 2.0, 24: 2.4, 29: 1.6, 23: 0.4, 26: 0.7, 32: 0.2}
_EDITIONS = (2006, 2012, 2018)


class Terrain:
    def __init__(self, shape: tuple[int, int], seed: int, land: np.ndarray | None = None) -> None:
        random = np.random.default_rng([seed, 0])
        self.shape = shape
        relief = fractal_noise(random, shape, min(160, max(shape) / 2.5))
        self.land = relief >= np.quantile(relief, 1 - _LAND_SHARE) if land is None else land
        inland = ndimage.distance_transform_edt(self.land).astype(np.float32)
        mountains = np.maximum(fractal_noise(random, shape, 40) + 0.9, 0) ** 1.5
        self.elevation = np.minimum(480 * mountains * (1 - np.exp(-inland / 6)), 2750)
        self.coast = self.land & (inland <= 1)
        towns = smooth_noise(random, shape, 4)
        self.population = np.exp(2.8 + 1.3 * towns + 0.6 * smooth_noise(random, shape, 40) - self.elevation / 700)
        self.road_distance, self.river_distance = (_distance_to_lines(random, shape, cells) for cells in (7, 12))
        self.greenness = fractal_noise(random, shape, 20)
        self._covers = dict(zip(_EDITIONS, self._cover_editions(random), strict=True))
        fuel = np.zeros(_SEA + 1, np.float32)
        fuel[list(_COVER_BY_HEIGHT)] = list(_COVER_BY_HEIGHT.values())
        self.fuel = fuel[self._covers[_EDITIONS[-1]]]

    def on_land(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.land, values, np.nan).astype(np.float32)

    def layers(self) -> Iterator[tuple[str, np.ndarray]]:
        """Every static variable, as FireCube stores it."""
        for year, cover in self._covers.items():
            yield f"CLC_{year}", cover
            for group, codes in enumerate(corine.GROUPS.values()):
                own = np.isin(cover, codes).astype(np.float32)
                yield f"CLC_{year}_{group}", (0.6 * own + 0.4 * ndimage.uniform_filter(own, 3)).clip(0, 1)
        south, east = np.gradient(self.elevation, 900)
        yield "DEM", self.on_land(self.elevation)
        yield "SLOPE", self.on_land(np.degrees(np.arctan(np.hypot(south, east))))
        yield "ASPECT", self.on_land(np.degrees(np.arctan2(-east, south)) % 360)
        yield "ROUGHNESS", self.on_land(ndimage.morphological_gradient(self.elevation, 3))
        yield "ROAD_DISTANCE", self.on_land(self.road_distance)
        yield "WATERWAY_DISTANCE", self.on_land(self.river_distance)
        for year in range(2009, 2022):
            yield f"POP_DENS_{year}", self.on_land(self.population * 0.995 ** (year - 2009))

    def _cover_editions(self, random: np.random.Generator) -> Iterator[np.ndarray]:
        height = self.elevation / 400 + fractal_noise(random, self.shape, 10)
        limits = np.quantile(height[self.land], np.linspace(0, 1, len(_COVER_BY_HEIGHT) + 1)[1:-1])
        lakes = smooth_noise(random, self.shape, 6) - self.elevation / 1000 > 2.2
        for town_size in (420, 380, 340):
            height = height + 0.03 * smooth_noise(random, self.shape, 3)
            cover = np.array(list(_COVER_BY_HEIGHT))[np.digitize(height, limits)]
            classes = [~self.land, lakes, self.population > 3 * town_size, self.population > town_size]
            yield np.select(classes, [_SEA, _LAKE, 1, 2], cover).astype(np.uint8)


def _distance_to_lines(random: np.random.Generator, shape: tuple[int, int], cells: float) -> np.ndarray:
    """In km, to the winding lines on which a smooth field changes sign; slightly negative on them."""
    side = smooth_noise(random, shape, cells) > 0
    lines = side ^ ndimage.binary_erosion(side, border_value=1)
    return (0.9 * ndimage.distance_transform_edt(~lines) - 0.05).astype(np.float32)
