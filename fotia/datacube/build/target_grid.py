"""The grid that a config asks for."""

from contextlib import closing
from pathlib import Path

import numpy as np
from pyproj import CRS

from fotia.base import limits
from fotia.base.errors import FotiaError
from fotia.datacube.build.settings import GridSettings
from fotia.datacube.grid import Grid, firecube_grid, parse_crs, usual_longitudes
from fotia.datacube.rasters.formats import is_geotiff
from fotia.datacube.rasters.geotiff import bands_of, open_raster
from fotia.datacube.readers.warp import band_image
from fotia.datacube.stack import Stack


def target_grid(settings: GridSettings) -> Grid:
    if settings.like is None:
        assert settings.crs and settings.resolution and settings.bounds
        crs = parse_crs(settings.crs)
        return _filling(crs, settings.resolution, *_eastward(settings.bounds, crs))
    grid = firecube_grid() if settings.like == "firecube" else _grid_of(Path(settings.like))
    if settings.bounds is None:
        return grid
    west, south, east, north = _eastward(settings.bounds, grid.crs)
    x = np.sort(grid.x - 360 * np.floor((grid.x - west) / 360)) if grid.crs.is_geographic else grid.x
    return _grid(grid.y[(grid.y >= south) & (grid.y <= north)], x[(x >= west) & (x <= east)], grid.crs)


def _eastward(bounds: tuple[float, float, float, float], crs: CRS) -> tuple[float, float, float, float]:
    """Bounds from 179 to -179 cross the date line. Those more than half way round are taken to be swapped."""
    west, south, east, north = bounds
    if west < east:
        return bounds
    if not (crs.is_geographic and 180 <= west - east < 360):
        raise FotiaError("The grid's `bounds` go west, south, east, north.")
    return west, south, east + 360, north


def _grid(y: np.ndarray, x: np.ndarray, crs: CRS) -> Grid:
    """With the longitudes that it has when it is read back."""
    if crs.is_geographic and x.size:
        x = x + 360 * np.round((usual_longitudes(x)[0] - x[0]) / 360)
    return Grid(y, x, crs)


def _filling(crs: CRS, step: float, west: float, south: float, east: float, north: float) -> Grid:
    height, width = (int(np.ceil(round(min(span / step, 1e12), 6))) for span in (north - south, east - west))
    limits.refuse_above(limits.GRID_CELLS, height * width, "grid cells")
    fits_the_earth = max(abs(south), abs(north)) <= 90 and max(abs(west), east - west) <= 360
    if min(height, width) < 2 or crs.is_geographic and not fits_the_earth:
        raise FotiaError(
            f"The grid's `bounds` and `resolution` must be in the units of {crs.name}: {crs.axis_info[0].unit_name}s."
        )
    return _grid(north - step * (np.arange(height) + 0.5), west + step * (np.arange(width) + 0.5), crs)


def _grid_of(path: Path) -> Grid:
    if not is_geotiff(path):
        with closing(Stack(path)) as stack:
            return stack.grid
    with open_raster(path) as raster:
        image = band_image(bands_of(raster)[0])
    height, width = image.shape
    t = image.transform
    limits.refuse_above(limits.GRID_CELLS, height * width, "grid cells")
    if t.b or t.d:
        raise FotiaError(f"{path} is rotated, and a cube's grid cannot be.")
    return _grid(np.sort(t.f + t.e * (np.arange(height) + 0.5))[::-1], t.c + t.a * (np.arange(width) + 0.5), image.crs)
