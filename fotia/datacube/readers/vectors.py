"""Lines and polygons from GeoJSON, GeoPackage or shapefile."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from fotia.base.errors import FotiaError, explaining, listed
from fotia.datacube.readers.tables import column_key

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
