"""What the viewer draws on every day. Positions are (column, row) from the grid's north-west corner."""

from collections.abc import Iterable
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy import ndimage

from fotia.datacube.grid import Grid, cell_metres
from fotia.datacube.readers.districts import Districts
from fotia.datacube.readers.placing import on_grid
from fotia.viewer.ground import GROUND_COLOURS, Ground, cell_size, shorelines
from fotia.viewer.rasters import raster

# The pointer's degrees are interpolated in a mesh of this many points a side.
_MESH_POINTS = 33
# An outline may be off by this share of the grid's longer side, which is a pixel at four times the first view.
_OUTLINE_ERROR = 1 / 4000
_ABROAD = 40


def geography(
    grid: Grid, ground: np.ndarray, districts: Districts | None, places: pd.DataFrame | None
) -> dict[str, Any]:
    height, width = cell_size(grid)
    rows, columns = np.nonzero(ground == Ground.UNMAPPED)
    outlined = [] if districts is None else zip(districts.names, district_shapes(grid, districts), strict=True)
    # Districts have a truer coast than cells do.
    shore = [] if districts else shapely.simplify([shapely.LineString(line) for line in shorelines(ground)], 0.3)
    return {
        "rows": grid.shape[0],
        "columns": grid.shape[1],
        "extent": [int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1],
        "aspect": round(height / width, 4),
        "cellWidths": cell_metres(grid)[1].round(1).tolist(),
        "mesh": _mesh(grid),
        "ground": raster(ground) | {"colours": GROUND_COLOURS, "present": np.unique(ground).tolist()},
        "shore": _flat(shore),
        "districts": [{"name": str(name), "rings": _flat(rings_of(shape))} for name, shape in outlined],
        "places": [] if places is None else home_first(places, ground).round(2).to_numpy().tolist(),
    }


def home_first(places: pd.DataFrame, ground: np.ndarray) -> pd.DataFrame:
    """The order in which places are named: by size, but one abroad must be far larger to come before one at home."""
    home = ndimage.binary_dilation(ground == Ground.UNMAPPED, iterations=2)
    is_home = home[places.row.astype(int), places.column.astype(int)]
    ranks = np.arange(1, len(places) + 1)
    return places.iloc[np.argsort(np.where(is_home, ranks, _ABROAD * ranks), kind="stable")]


def district_shapes(grid: Grid, districts: Districts) -> np.ndarray:
    """In cells, and simplified."""
    shapes = gpd.GeoSeries(on_grid(districts.shapes, grid)).affine_transform((~grid.transform).to_shapely())
    return shapes.simplify(max(grid.shape) * _OUTLINE_ERROR).to_numpy()


def rings_of(shapes: Any) -> np.ndarray:
    """Twice over, since a repaired polygon may be a collection that holds a multipolygon."""
    return shapely.get_rings(shapely.get_parts(shapely.get_parts(shapes)))


def fire_shape(rows: np.ndarray, columns: np.ndarray) -> dict[str, Any]:
    """The middle of one fire's pixels, and their outline."""
    cells = shapely.box(columns, rows, columns + 1, rows + 1)
    return {
        "x": round(float(columns.mean()) + 0.5, 2),
        "y": round(float(rows.mean()) + 0.5, 2),
        "rings": _flat(rings_of(shapely.simplify(shapely.union_all(cells), 0))),
    }


def _flat(lines: Iterable[Any]) -> list[list[float]]:
    """Each line as x, y, x, y and so on."""
    return [shapely.get_coordinates(line).round(2).ravel().tolist() for line in lines]


def _mesh(grid: Grid) -> dict[str, Any]:
    rows, columns = (np.unique(np.linspace(0, size - 1, _MESH_POINTS).round().astype(int)) for size in grid.shape)
    lon, lat = grid.lonlat(*np.meshgrid(rows, columns, indexing="ij"))
    return {
        "rows": rows.tolist(),
        "columns": columns.tolist(),
        "lon": np.unwrap(np.unwrap(lon, period=360), period=360, axis=0).round(4).tolist(),
        "lat": lat.round(4).tolist(),
    }
