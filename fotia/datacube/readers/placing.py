"""Shapes in a grid's coordinates, whichever way their longitudes or the grid's are counted."""

import geopandas as gpd
import numpy as np
import shapely

from fotia.datacube.grid import Grid


def on_grid(shapes: gpd.GeoSeries, grid: Grid) -> np.ndarray:
    """On a grid in degrees, a shape across the date line stays in one piece, and lies within 180° of the grid."""
    placed = shapes.to_crs(grid.crs).to_numpy().copy()
    if not grid.crs.is_geographic:
        # A projection has no place for the far side of the Earth.
        return np.where(np.isinf(shapely.bounds(placed)).any(axis=1), shapely.Polygon(), placed)
    points, part = shapely.get_coordinates(shapely.get_parts(placed), return_index=True)
    if not len(points):
        return placed
    steps = np.diff(points[:, 0], prepend=points[0, 0])
    # An edge of exactly 360° is meant to go round the world.
    turns = np.where(np.abs(steps) == 360, 0, np.round(steps / 360))
    lon = points[:, 0] - 360 * np.cumsum(turns)
    starts = np.flatnonzero(np.diff(part, prepend=-1))
    middles = (np.minimum.reduceat(lon, starts) + np.maximum.reduceat(lon, starts)) / 2
    turns_away = np.round((middles - grid.x.mean()) / 360).repeat(np.diff([*starts, len(lon)]))
    points[:, 0] -= 360 * (np.cumsum(turns) + turns_away)
    return shapely.set_coordinates(placed, points)
