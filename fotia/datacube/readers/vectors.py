"""Points, lines and polygons from GeoJSON, GeoPackage, FlatGeobuf or shapefile, zipped or not.

GDAL picks a driver by a file's content, and some drivers open whatever files the content names. So it is only shown
files that begin as their format does, and never GeoJSON, which is plain text.
"""

import json
import re
import sqlite3
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fotia.base.errors import FotiaError, explaining, listed
from fotia.datacube.grid import refuse_file_references
from fotia.datacube.readers.containers import content_of, is_chosen, members, part_name
from fotia.datacube.readers.settings import Opening
from fotia.datacube.readers.text import as_utf8, column_key, encoding_of

if TYPE_CHECKING:
    import geopandas as gpd

_SIGNATURES = {".gpkg": b"SQLite format 3\0", ".shp": b"\0\0\x27\x0a", ".fgb": b"fgb\3fgb"}
SUFFIXES = (".geojson", ".json", *_SIGNATURES)
_MALFORMED = RuntimeError, ValueError, LookupError, TypeError, AttributeError, OSError, sqlite3.Error
_CODE_PAGE_BYTE = 29
# None, and "Windows ANSI" in its two forms, which programs write whatever the text.
_ANY_CODE_PAGE = b"\x00", b"\x03", b"\x57"
_POLYGONS = ("Polygon", "MultiPolygon", "GeometryCollection")


def read_shapes(
    path: Path,
    fields: Sequence[str],
    opening: Opening | None = None,
    optional: Sequence[str] = (),
    polygons: bool = False,
) -> tuple["gpd.GeoSeries", pd.DataFrame]:
    """The geometries and the named attributes, both numbered from 1. `.part` names the layer that each is from.

    The layers that have the attributes are joined. With `polygons`, layers of points or lines give way to the others.
    """
    opening = opening or Opening()
    if path.suffix.lower() not in (*SUFFIXES, ".zip") or not path.is_file():
        raise FotiaError(f"{path} is not an existing {', '.join(SUFFIXES)} or .zip file.")
    with members(path, SUFFIXES, opening.layer) as files:
        layers = dict(layer for member, file in files.items() for layer in layers_of(file, member, path, opening))
    layers = _belonging(layers, fields, polygons, path, opening)
    for name, layer in layers.items():
        _require_coordinates(layer, part_name(str(path), name))
    crs = next(iter(layers.values())).crs
    shapes = pd.concat([layer.geometry.to_crs(crs) for layer in layers.values()], ignore_index=True)
    tables = [_attributes(layer, fields, optional).assign(**{".part": name}) for name, layer in layers.items()]
    numbers = pd.RangeIndex(1, len(shapes) + 1)
    return shapes.set_axis(numbers), pd.concat(tables).set_axis(numbers)


def layers_of(file: Path, member: str, path: Path, opening: Opening) -> Iterator[tuple[str, pd.DataFrame]]:
    """The chosen layers of `file`, which is `path` or its unpacked `member`, with their names."""
    import pyogrio
    from shapely.errors import ShapelyError

    where = part_name(str(path), member)
    with explaining(f"Cannot read {where}", ShapelyError, *_MALFORMED):
        if file.suffix.lower() not in _SIGNATURES:
            if not member or is_chosen(opening.layer, member, ""):
                yield from _geojson(as_utf8(content_of(file), opening.encoding, where), member, where)
            return
        _require_format(file, where)
        file = file.absolute()
        names = [str(name) for name, _ in pyogrio.list_layers(file)]
        for name in names:
            if is_chosen(opening.layer, member, name):
                encoding = _shapefile_encoding(file, opening, where) if file.suffix.lower() == ".shp" else None
                with warnings.catch_warnings():
                    # Heights and measures are dropped, as they should be.
                    warnings.filterwarnings("ignore", "Measured")
                    layer = pyogrio.read_dataframe(file, name, encoding, force_2d=True, datetime_as_string=True)
                if "geometry" in layer and layer.crs is not None:
                    refuse_file_references(layer.crs.to_wkt(), where)
                yield part_name(member, name if len(names) > 1 else ""), layer


def as_rows(layer: pd.DataFrame) -> list[list[Any]]:
    """A header and rows. Points give `longitude` and `latitude`, unless the attributes have those."""
    table = pd.DataFrame(layer).drop(columns="geometry", errors="ignore")
    is_placed = "geometry" in layer and layer.crs is not None
    if is_placed and (layer.geom_type.dropna() == "Point").all():
        points = layer.geometry.to_crs("EPSG:4326")
        held = {column_key(name) for name in table}
        axes = {"longitude": points.x, "latitude": points.y}
        table = table.assign(**{name: values for name, values in axes.items() if name not in held})
    return [list(table), *table.astype(object).to_numpy().tolist()]


def _geojson(text: bytes, member: str, where: str) -> Iterator[tuple[str, pd.DataFrame]]:
    import geopandas as gpd
    from shapely.geometry import shape

    content = json.loads(text)
    kind = content.get("type") if isinstance(content, dict) else None
    if kind == "FeatureCollection":
        features = content["features"]
    elif kind == "Feature":
        features = [content]
    elif kind and ("coordinates" in content or "geometries" in content):
        features = [{"geometry": content}]
    elif member:
        # A zip's metadata.
        return
    else:
        raise FotiaError(f"{where} is not GeoJSON.")
    table = pd.DataFrame([feature.get("properties") or {} for feature in features], dtype=object)
    table = table.map(lambda cell: str(cell) if isinstance(cell, list | dict) else cell, na_action="ignore")
    shapes = [shape(feature["geometry"]) if feature.get("geometry") else None for feature in features]
    yield member, gpd.GeoDataFrame(table, geometry=shapes, crs=_geojson_crs(content.get("crs"), where))


def _geojson_crs(stated: Any, where: str) -> str:
    """Only a code is accepted: a link, or a PROJ string, could name a file."""
    if not stated or "CRS84" in str(stated).replace(":", ""):
        return "EPSG:4326"
    properties = stated.get("properties", {})
    name = f"{stated.get('type')}:{properties['code']}" if "code" in properties else properties.get("name", "")
    if not (code := re.search(r"(EPSG|ESRI)\b.*?(\d+)$", name, re.IGNORECASE)):
        raise FotiaError(f"{where} does not name its coordinate system by an EPSG code.")
    return f"{code[1]}:{code[2]}"


def _require_format(file: Path, where: str) -> None:
    suffix = file.suffix.lower()
    with file.open("rb") as opened:
        start = opened.read(1024)
    # GDAL looks for other formats' marks up to the first zero byte, which a real file has early on.
    if not start.startswith(_SIGNATURES[suffix]) or b"\0" not in start[:16]:
        raise FotiaError(f"{where} is not the {suffix} file that its name says.")
    # GDAL reads the shapes past the end as empty ones. The header gives the length in 16-bit words.
    if suffix == ".shp" and file.stat().st_size < 2 * int.from_bytes(start[24:28]):
        raise FotiaError(f"{where} is cut short. Fetch it again.")
    if suffix == ".gpkg":
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?immutable=1", uri=True)) as database:
            stored_nowhere = "SELECT sql FROM sqlite_master WHERE type = 'table' AND NOT ifnull(rootpage, 0)"
            virtual = [sql for (sql,) in database.execute(stored_nowhere)]
        if not all(
            re.fullmatch(r'CREATE VIRTUAL TABLE ("[^"]+"|\w+) USING rtree ?\([\w, ]+\)', sql) for sql in virtual
        ):
            raise FotiaError(f"{where} has a virtual table, which could read other files. Save its layers afresh.")


def _shapefile_encoding(file: Path, opening: Opening, where: str) -> str | None:
    """Where neither a .cpg file nor the .dbf names a code page, GDAL would take any text for Latin-1."""
    import pyogrio

    if opening.encoding or any(file.with_suffix(suffix).exists() for suffix in (".cpg", ".CPG")):
        return opening.encoding
    if any(_names_code_page(file.with_suffix(suffix)) for suffix in (".dbf", ".DBF")):
        return None
    table = pyogrio.read_dataframe(file, encoding="ISO-8859-1", read_geometry=False)
    texts = [*table, *pd.unique(table.select_dtypes(exclude="number").to_numpy().ravel())]
    content = "\n".join(text for text in texts if isinstance(text, str)).encode("latin-1")
    return encoding_of(content, where).replace("_", "-")


def _names_code_page(table: Path) -> bool:
    if not table.exists():
        return False
    with table.open("rb") as opened:
        opened.seek(_CODE_PAGE_BYTE)
        return opened.read(1) not in _ANY_CODE_PAGE


def _belonging(
    layers: dict[str, Any], fields: Sequence[str], polygons: bool, path: Path, opening: Opening
) -> dict[str, Any]:
    if not layers and opening.layer:
        raise FotiaError(f"{path} has no layer {listed(opening.layer)}.")
    drawn = {name: layer for name, layer in layers.items() if "geometry" in layer}
    if not drawn:
        raise FotiaError(f"{path} has no geometry.")
    filled = {name: layer for name, layer in drawn.items() if len(layer)}
    if not filled:
        return drawn
    fitting = {name: layer for name, layer in filled.items() if not _lacking(layer, fields)}
    if not fitting:
        likeliest = min(filled.values(), key=lambda layer: len(_lacking(layer, fields)))
        held = listed(likeliest.columns.drop("geometry"), 30) or "none"
        raise FotiaError(f"{path} has no attribute {listed(_lacking(likeliest, fields))}. It has {held}.")
    if polygons:
        return {name: layer for name, layer in fitting.items() if layer.geom_type.isin(_POLYGONS).any()} or fitting
    if len(fitting) > 1 and not fields and not opening.layer:
        raise FotiaError(f"{path} holds {listed(fitting)}. Name those to use with `layer`.")
    return fitting


def _lacking(layer: pd.DataFrame, fields: Sequence[str]) -> list[str]:
    held = {column_key(name) for name in layer}
    return [name for name in fields if column_key(name) not in held]


def _require_coordinates(layer: "gpd.GeoDataFrame", where: str) -> None:
    if layer.crs is None:
        raise FotiaError(f"{where} names no coordinate system. A shapefile needs its .prj beside it.")
    if layer.crs.is_geographic and (np.abs(layer.bounds) > 360).any(axis=None):
        raise FotiaError(f"{where} claims to be in degrees, but its coordinates are not.")


def _attributes(layer: pd.DataFrame, fields: Sequence[str], optional: Sequence[str]) -> pd.DataFrame:
    held = {column_key(name): name for name in layer}
    names = [*fields, *(name for name in optional if column_key(name) in held)]
    columns: dict[str, Any] = {name: layer[held[column_key(name)]] if len(layer) else [] for name in names}
    return pd.DataFrame(columns, layer.index, dtype=object)
