"""Named polygons, and the cells that lie in each."""

from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from rasterio.features import rasterize

from fotia.base.errors import FotiaError, listed
from fotia.datacube.grid import Grid
from fotia.datacube.readers.settings import Zones
from fotia.datacube.readers.table_values import key_of
from fotia.datacube.readers.vectors import read_shapes


@dataclass(frozen=True)
class Districts:
    """Polygons that share a name are one district."""

    names: list[Any]
    shapes: gpd.GeoSeries
    # The district that holds each cell's centre, counted from 1; 0 is none. Where polygons overlap, the last wins.
    cells: np.ndarray

    @classmethod
    def read(cls, zones: Zones, grid: Grid) -> "Districts":
        shapes, columns = read_shapes(zones.file, [zones.field])
        drawn = ~(shapes.isna() | shapes.is_empty)
        shapes, names = shapes[drawn], columns[zones.field][drawn]
        if names.isna().any():
            raise FotiaError(f"Polygon {listed(names.index[names.isna()])} of {zones.file} has no {zones.field}.")
        numbers = pd.factorize(names.map(key_of))[0] + 1
        cells = np.zeros(grid.shape, np.int32)
        if len(shapes):
            rasterize(zip(shapes.to_crs(grid.crs), numbers, strict=True), out=cells, transform=grid.transform)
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
