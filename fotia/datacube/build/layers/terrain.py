"""Static layers that are derived: slope, and distance to lines."""

from pathlib import Path

import numpy as np
import shapely
from pyproj import CRS, Transformer
from scipy.spatial import KDTree

from fotia.base import limits
from fotia.base.errors import FotiaError, listed
from fotia.datacube.build.layers.settings import Lines
from fotia.datacube.grid import Grid, cell_metres
from fotia.datacube.readers.catalogue import require_files
from fotia.datacube.readers.table_values import matching
from fotia.datacube.readers.vectors import read_shapes

# A distance is measured to points this far apart along the lines, so it is at most half of this too long.
_LINE_STEP_METRES = 100
_METRES_PER_DEGREE = 111_320
_CELLS_AT_ONCE = 1_000_000


def slope(elevation: np.ndarray, grid: Grid) -> np.ndarray:
    """Degrees, by Horn's method on the cube's cells. A missing neighbour counts as level with the cell."""
    height, width = grid.shape
    padded = np.pad(elevation.astype(np.float32), 1, constant_values=np.nan)
    southward, eastward = np.zeros((2, height, width), np.float32)
    for down, right in np.ndindex(3, 3):
        rise = np.nan_to_num(padded[down : down + height, right : right + width] - elevation)
        southward += (down - 1) * (2 - abs(right - 1)) * rise
        eastward += (right - 1) * (2 - abs(down - 1)) * rise
    dy, dx = cell_metres(grid)
    degrees = np.degrees(np.arctan(np.hypot(southward / dy[:, None], eastward / dx[:, None]) / 8))
    return np.where(np.isnan(elevation), np.nan, degrees)


def distance_km(lines: Lines, grid: Grid) -> np.ndarray:
    """From each cell's centre to the nearest line, or to the outline of a polygon."""
    points = np.concatenate([_points_along(path, lines) for path in require_files(lines.files)])
    if not len(points):
        raise FotiaError(f"{listed(lines.files)} holds no line" + (" that `keep` lets through." if lines.keep else "."))
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    distances = np.empty(grid.shape, np.float32)
    for start in range(0, distances.size, _CELLS_AT_ONCE):
        cells = np.unravel_index(np.arange(start, min(start + _CELLS_AT_ONCE, distances.size)), grid.shape)
        distances[cells] = tree.query(_geocentric(*grid.lonlat(*cells), "EPSG:4326"), workers=-1)[0] / 1000
    return distances


def _points_along(path: Path, lines: Lines) -> np.ndarray:
    shapes, columns = read_shapes(path, list(lines.keep), lines)
    for column, values in lines.keep.items():
        shapes = shapes[matching(columns[column][shapes.index], values)]
    step = _LINE_STEP_METRES / (_METRES_PER_DEGREE if shapes.crs.is_geographic else 1)
    geometries = shapes.to_numpy()
    if shapes.crs.is_geographic:
        geometries = shapely.transform(geometries, _the_short_way)
    length = np.nansum(shapely.length(geometries))
    limits.refuse_above(limits.GRID_CELLS, int(length / step), f"100 m pieces of line in {path}")
    x, y = shapely.get_coordinates(shapely.segmentize(geometries, step)).T
    return _geocentric(x, y, shapes.crs)


def _the_short_way(points: np.ndarray) -> np.ndarray:
    """A line from 179.9 to -179.9 crosses the date line, and does not go round the Earth."""
    return np.column_stack([np.unwrap(points[:, 0], period=360), points[:, 1]])


def _geocentric(x: np.ndarray, y: np.ndarray, crs: object) -> np.ndarray:
    """Metres from the Earth's centre, where a straight line is as long as the way over ground to 0.01% at 300 km."""
    x = (x + 180) % 360 - 180 if CRS(crs).is_geographic else x
    return np.column_stack(Transformer.from_crs(crs, "EPSG:4978", always_xy=True).transform(x, y, np.zeros_like(x)))
