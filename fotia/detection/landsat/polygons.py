"""Polygons from a GIS."""

from pathlib import Path
from typing import TYPE_CHECKING

from fotia.base.errors import FotiaError, listed

if TYPE_CHECKING:
    import geopandas as gpd

POLYGON_ENDINGS = (".geojson", ".gpkg", ".shp", ".fgb", ".zip")


def read_polygons(path: Path) -> "gpd.GeoSeries":
    """Several layers are refused, since one may be the draft that another corrects."""
    from fotia.datacube.readers.vectors import read_shapes

    shapes, attributes = read_shapes(path, [], polygons=True)
    if len(layers := attributes[".part"].unique()) > 1:
        raise FotiaError(f"{path} must have one layer of polygons, and has {listed(layers)}.")
    return shapes[~(shapes.isna() | shapes.is_empty)]
