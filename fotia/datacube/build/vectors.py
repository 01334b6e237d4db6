"""Lines and polygons from GeoJSON, GeoPackage or shapefile."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from rasterio.features import rasterize

from fotia.base.errors import FotiaError, explaining, listed
from fotia.datacube.build.settings import Zones
from fotia.datacube.build.table_values import key_of
from fotia.datacube.build.tables import column_key
from fotia.datacube.grid import Grid

_SUFFIXES = (".geojson", ".json", ".gpkg", ".shp", ".zip", ".fgb")


def read_shapes(path: Path, fields: Sequence[str]) -> tuple[gpd.GeoSeries, pd.DataFrame]:
    """The geometries and the named attributes, both numbered from 1."""
    if path.suffix.lower() not in _SUFFIXES or not path.is_file():
        raise FotiaError(f"{path} is not an existing {', '.join(_SUFFIXES)} file.")
    with explaining(f"Cannot read {path}", RuntimeError, ValueError):
        frame = gpd.read_file(path)
    if not isinstance(frame, gpd.GeoDataFrame) or frame.crs is None:
        raise FotiaError(f"{path} has no geometry or names no coordinate system. A shapefile needs its .prj beside it.")
    if frame.crs.is_geographic and len(frame) and np.abs(frame.total_bounds).max() > 360:
        raise FotiaError(f"{path} claims to be in degrees, but its coordinates are not.")
    frame.index += 1
    held = {column_key(name): name for name in frame.columns.drop(frame.geometry.name)}
    if len(frame) and (lacking := [name for name in fields if column_key(name) not in held]):
        raise FotiaError(f"{path} has no attribute {listed(lacking)}. It has {listed(held.values(), 30)}.")
    columns: dict[str, Any] = {name: frame[held[column_key(name)]] if len(frame) else [] for name in fields}
    return frame.geometry, pd.DataFrame(columns, frame.index, dtype=object)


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
