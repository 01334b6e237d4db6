"""The cells of a burnt area."""

import numpy as np
import shapely
from affine import Affine
from rasterio.features import geometry_mask

from fotia.datacube.grid import Grid


def cells_of(shape: shapely.Geometry, grid: Grid) -> np.ndarray:
    """The cells whose centres it holds. A fire too small to hold one still marks the cell that it lies in."""
    if not shapely.box(*grid.bounds).intersects(shape.envelope):
        return np.empty(0, int)
    columns, rows = ~grid.transform @ tuple(np.reshape(shape.bounds, (2, 2)).T)
    top = max(0, int(rows.min()))
    left = max(0, int(columns.min()))
    size = min(grid.shape[0], int(rows.max()) + 1) - top, min(grid.shape[1], int(columns.max()) + 1) - left
    if min(size) > 0:
        inside = geometry_mask([shape], size, grid.transform @ Affine.translation(left, top), invert=True)
        rows, columns = np.nonzero(inside)
        if rows.size:
            return (rows + top) * grid.shape[1] + columns + left
    column, row = np.floor(~grid.transform @ shape.representative_point().coords[0][:2]).astype(int)
    is_inside = 0 <= row < grid.shape[0] and 0 <= column < grid.shape[1]
    return np.array([row * grid.shape[1] + column] if is_inside else [], int)
