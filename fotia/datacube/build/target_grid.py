"""The grid that a config asks for."""

from contextlib import closing
from pathlib import Path

import numpy as np
from pyproj import CRS

from fotia.base import limits
from fotia.base.errors import FotiaError
from fotia.datacube.build.settings import GridSettings
from fotia.datacube.grid import Grid, firecube_grid, parse_crs
from fotia.datacube.readers.warp import is_geotiff, open_geotiff
from fotia.datacube.stack import Stack


def target_grid(settings: GridSettings) -> Grid:
    if settings.like is None:
        assert settings.crs and settings.resolution and settings.bounds
        return _filling(parse_crs(settings.crs), settings.resolution, *settings.bounds)
    grid = firecube_grid() if settings.like == "firecube" else _grid_of(Path(settings.like))
    west, south, east, north = settings.bounds or grid.bounds
    return Grid(grid.y[(grid.y >= south) & (grid.y <= north)], grid.x[(grid.x >= west) & (grid.x <= east)], grid.crs)


def _filling(crs: CRS, step: float, west: float, south: float, east: float, north: float) -> Grid:
    height, width = (int(np.ceil(round(min(span / step, 1e12), 6))) for span in (north - south, east - west))
    limits.refuse_above(limits.GRID_CELLS, height * width, "grid cells")
    if min(height, width) < 2 or crs.is_geographic and max(abs(south), abs(north), abs(west) / 4, abs(east) / 4) > 90:
        raise FotiaError(
            f"The grid's `bounds` and `resolution` must be in the units of {crs.name}: {crs.axis_info[0].unit_name}s."
        )
    return Grid(north - step * (np.arange(height) + 0.5), west + step * (np.arange(width) + 0.5), crs)


def _grid_of(path: Path) -> Grid:
    if not is_geotiff(path):
        with closing(Stack(path)) as stack:
            return stack.grid
    with open_geotiff(path) as image:
        height, width = image.shape
        t = image.transform
        limits.refuse_above(limits.GRID_CELLS, height * width, "grid cells")
        if t.b or t.d:
            raise FotiaError(f"{path} is rotated, and a cube's grid cannot be.")
        return Grid(
            np.sort(t.f + t.e * (np.arange(height) + 0.5))[::-1], t.c + t.a * (np.arange(width) + 0.5), image.crs
        )
