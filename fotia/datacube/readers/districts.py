"""Named polygons, and the cells that lie in each."""

from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.features import rasterize

from fotia.base.errors import FotiaError, listed
from fotia.datacube.grid import Grid
from fotia.datacube.readers.placing import on_grid
from fotia.datacube.readers.settings import Zones
from fotia.datacube.readers.table_values import key_of
from fotia.datacube.readers.vectors import read_shapes

_MOST_OVERLAP = 0.2


@dataclass(frozen=True)
class Districts:
    """Polygons that share a name are one district."""

    names: list[Any]
    shapes: gpd.GeoSeries
    # The district that holds each cell's centre, counted from 1; 0 is none. Where polygons overlap, the last wins.
    cells: np.ndarray

    @classmethod
    def read(cls, zones: Zones, grid: Grid) -> "Districts":
        shapes, columns = read_shapes(zones.file, [zones.field], zones, polygons=True)
        drawn = ~(shapes.isna() | shapes.is_empty)
        shapes = shapes[drawn]
        names = columns[zones.field][drawn]
        if names.isna().any():
            raise FotiaError(f"Polygon {listed(names.index[names.isna()])} of {zones.file} has no {zones.field}.")
        numbers = pd.factorize(names.map(key_of))[0] + 1
        cells = np.zeros(grid.shape, np.int32)
        outlines = on_grid(shapes, grid)
        layers = columns[".part"][drawn].to_numpy()
        for layer in pd.unique(layers[~shapely.is_empty(outlines)]):
            chosen = (layers == layer) & ~shapely.is_empty(outlines)
            numbered = zip(outlines[chosen], numbers[chosen], strict=True)
            held = rasterize(numbered, grid.shape, transform=grid.transform, dtype=np.int32)
            # Layers that lie side by side belong together, but not provinces and their municipalities.
            is_contested = (held > 0) & (cells > 0) & (held != cells)
            if is_contested.sum() > _MOST_OVERLAP * min(np.count_nonzero(held), np.count_nonzero(cells)):
                raise FotiaError(f"{zones.file} holds {listed(pd.unique(layers))}, which overlap. Choose a `layer`.")
            cells = np.where(held > 0, held, cells)
        if not cells.any():
            raise FotiaError(f"No polygon of {zones.file} holds a cell of the grid.")
        groups = shapes.groupby(numbers)
        joined = [group.iloc[0] if len(group) == 1 else group.make_valid().union_all() for _, group in groups]
        return cls(names.groupby(numbers).first().tolist(), gpd.GeoSeries(joined, crs=shapes.crs), cells)

    def numbered(self) -> np.ndarray:
        """The cells by the districts' own numbers if all have a positive whole one, else by their order."""
        keys = [key_of(name) for name in self.names]
        own = all(key.isdecimal() and 0 < int(key) < 2**31 for key in keys)
        return np.array([0, *map(int, keys)], np.int32)[self.cells] if own else self.cells
