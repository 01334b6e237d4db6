"""The named places on a grid, from a gazetteer."""

import csv
import io
import re

import numpy as np
import pandas as pd
from pyproj import Transformer

from fotia.base.errors import FotiaError, explaining
from fotia.datacube.grid import WGS84, Grid
from fotia.datacube.readers.containers import content_of, members
from fotia.datacube.readers.rows import Rows
from fotia.viewer.settings import Gazetteer

_MOST_PLACES = 30_000
# GeoNames' own files have no header: a number, and 18 more columns.
_GEONAMES_LINE = re.compile(rb"\d+(\t[^\t\n]*){18}\n")
_GEONAMES_COLUMNS = {1: "name", 4: "lat", 5: "lon", 6: "kind", 14: "population"}


def read_places(gazetteer: Gazetteer, grid: Grid) -> pd.DataFrame:
    """`name`, `column` and `row` of the places on the grid, largest first."""
    if not gazetteer.file.is_file():
        raise FotiaError(f"The gazetteer {gazetteer.file} does not exist.")
    places = _geonames(gazetteer)
    if places is None:
        places = _table(gazetteer)
    x, y = Transformer.from_crs(WGS84, grid.crs, always_xy=True).transform(places.lon, places.lat)
    west, south, east, north = grid.bounds
    if grid.crs.is_geographic:
        x = west + (x - west) % 360
    is_on_grid = (x >= west) & (x < east) & (y > south) & (y <= north)
    column, row = ~grid.transform @ (x[is_on_grid], y[is_on_grid])
    places = places[is_on_grid].assign(column=column, row=row).dropna(subset="name")
    if places.empty:
        raise FotiaError(f"No place of {gazetteer.file} lies on the grid. Check its `lon`, `lat` and `crs`.")
    largest = places.sort_values("population", ascending=False, kind="stable").head(_MOST_PLACES)
    return largest[["name", "column", "row"]].astype({"name": str})


def _table(gazetteer: Gazetteer) -> pd.DataFrame:
    columns = [gazetteer.name, gazetteer.lon, gazetteer.lat]
    rows = Rows.of_table(gazetteer.file, gazetteer, columns, [gazetteer.population])
    (lon, lat), _ = rows.points(gazetteer)
    # Only their order matters, so every mark in them may be taken for one of thousands.
    written = rows.cells.reindex(columns=[gazetteer.population])[gazetteer.population].astype(str)
    digits = written.str.replace(r"\.\d{1,2}$|\D", "", regex=True)
    population = pd.to_numeric(digits, errors="coerce")
    places = {"name": rows.cells[gazetteer.name], "lon": lon, "lat": lat, "population": population}
    return pd.DataFrame({key: np.asarray(values) for key, values in places.items()})[rows.usable]


def _geonames(gazetteer: Gazetteer) -> pd.DataFrame | None:
    """Its towns and villages, if the file is one of GeoNames'."""
    if gazetteer.file.suffix.lower() not in (".txt", ".zip"):
        return None
    with members(gazetteer.file, (".txt", ".csv", ".shp", ".gpkg", ".geojson", ".xlsx")) as files:
        for file in files.values():
            content = content_of(file)
            if _GEONAMES_LINE.match(content):
                with explaining(f"Cannot read {gazetteer.file}", ValueError):
                    places = pd.read_csv(
                        io.BytesIO(content),
                        sep="\t",
                        header=None,
                        usecols=list(_GEONAMES_COLUMNS),
                        dtype={1: str, 4: float, 5: float, 14: float},
                        quoting=csv.QUOTE_NONE,
                        keep_default_na=False,
                        na_values=[""],
                    )
                return places.rename(columns=_GEONAMES_COLUMNS).query("kind == 'P'")
    return None
