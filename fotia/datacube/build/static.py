"""The config's static sections as sources."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from fotia.base.errors import FotiaError, listed
from fotia.datacube import corine
from fotia.datacube.build.built_profile import feature_of, points_unit
from fotia.datacube.build.fires.points import points_layer
from fotia.datacube.build.fires.settings import Points
from fotia.datacube.build.layers import terrain
from fotia.datacube.build.layers.land_cover import cover_layers
from fotia.datacube.build.layers.legends import legend_of
from fotia.datacube.build.layers.rasters import static_layer
from fotia.datacube.build.layers.settings import LandCoverMap, Lines, Raster
from fotia.datacube.build.settings import BuildSettings
from fotia.datacube.build.source import StaticSource
from fotia.datacube.grid import Grid
from fotia.datacube.readers.districts import Districts
from fotia.datacube.readers.settings import Zones
from fotia.datacube.writer import Stored

_Read = Callable[[str], np.ndarray]


def static_sources(settings: BuildSettings, grid: Grid) -> Iterator[StaticSource]:
    for name, raster in settings.static.items():
        yield StaticSource({name: _stored(name, feature_of(name, raster).unit)}, partial(_raster, name, raster, grid))
    for name, elevation in settings.slopes.items():
        if elevation not in settings.static:
            raise FotiaError(f"The slope {name} is of {elevation}, which is not under `static`.")
        yield StaticSource({name: _stored(f"slope of {elevation}", "degrees")}, partial(_slope, elevation, grid))
    for year, path in settings.corine.items():
        shares = {f"CLC_{year}_{number}": _stored(f"share of {group}") for number, group in enumerate(corine.GROUPS)}
        majority = Stored("static", "int8", {"long_name": "commonest Corine class, as a grid code"}, -1)
        yield StaticSource({f"CLC_{year}": majority} | shares, partial(_corine, path, grid))
    for year, cover in settings.land_cover.items():
        shares = {f"cover_{year}_{group}": _stored(f"share of {group}") for group in legend_of(cover).groups}
        classes = Stored("static", "int16", {"long_name": "class of land cover"}, -1)
        yield StaticSource({f"cover_{year}": classes} | shares, partial(_cover, cover, grid))
    for name, points in settings.points.items():
        long_name = f"sum of {listed(points.sum)}" if points.sum else "number of points"
        yield StaticSource({name: _stored(long_name, points_unit(points))}, partial(_points, points, grid))
    for name, lines in settings.distances.items():
        yield StaticSource({name: _stored("distance to the nearest line", "km")}, partial(_distance, lines, grid))
    for name, zones in settings.zones.items():
        stored = Stored("static", "int32", {"long_name": "the polygon that holds the cell's centre; 0 is none"})
        yield StaticSource({name: stored}, partial(_zones, zones, grid))


def _stored(long_name: str, unit: str = "1") -> Stored:
    return Stored("static", attrs={"long_name": long_name, "units": unit})


def _raster(name: str, raster: Raster, grid: Grid, read: _Read) -> list[np.ndarray]:
    return [static_layer(raster, feature_of(name, raster), grid)]


def _slope(elevation: str, grid: Grid, read: _Read) -> list[np.ndarray]:
    return [terrain.slope(read(elevation), grid)]


def _corine(path: Path, grid: Grid, read: _Read) -> np.ndarray:
    return cover_layers(LandCoverMap(files=[path], legend="corine"), grid, is_assumed=True)


def _cover(cover: LandCoverMap, grid: Grid, read: _Read) -> np.ndarray:
    return cover_layers(cover, grid)


def _points(points: Points, grid: Grid, read: _Read) -> list[np.ndarray]:
    return [points_layer(points, grid)]


def _distance(lines: Lines, grid: Grid, read: _Read) -> list[np.ndarray]:
    return [terrain.distance_km(lines, grid)]


def _zones(zones: Zones, grid: Grid, read: _Read) -> list[np.ndarray]:
    return [Districts.read(zones, grid).numbered()]
