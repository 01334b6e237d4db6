import base64
import json
import zipfile
import zlib
from datetime import date

import numpy as np
import pytest
from pyproj import CRS

from fotia import FotiaError, open_cube
from fotia.datacube.grid import Grid
from fotia.viewer.geography import fire_shape
from fotia.viewer.ground import Ground, ground_of
from fotia.viewer.places import read_places
from fotia.viewer.rasters import graded_raster
from fotia.viewer.settings import Gazetteer
from tests.evaluation.cases import PROFILE, dataset_of

# Cells of 0.1°, from 23°E and 38.5°N.
GRID = Grid(38.45 - 0.1 * np.arange(10), 23.05 + 0.1 * np.arange(10))
PLACES = [("Μέγαρα", 23.34, 37.99, 23456), ("Αθήνα", 23.73, 37.98, 664046), ("Roma", 12.5, 41.9, 2318895)]


def geonames(path):
    line = "{4}\t{0}\tx\tx,y\t{2}\t{1}\t{5}\tPPL\tGR\t\t\t\t\t\t{3}\t\t70\tEurope/Athens\t2024-01-01\n"
    mountain = line.format('"Parnitha', 23.7, 38.2, 0, 9, "T")
    path.write_text("".join(line.format(*place, 1, "P") for place in PLACES) + mountain, "utf-8")


def zipped_geonames(path):
    geonames(path.with_name("GR.txt"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("readme.txt", "Readme for GeoNames")
        archive.write(path.with_name("GR.txt"), "GR.txt")


def greek_excel(path):
    lines = [f"{name};{lat};{lon};".replace(".", ",") + f"{n:,}".replace(",", ".") for name, lon, lat, n in PLACES]
    path.write_text("\n".join(["Οικισμοί", "", "NAME;Latitude;Longitude;Population", *lines]), "cp1253")


def points(path):
    features = [
        {"type": "Feature", "properties": {"name": name, "population": n}}
        | {"geometry": {"type": "Point", "coordinates": [lon, lat]}}
        for name, lon, lat, n in PLACES
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


@pytest.mark.parametrize(
    ("name", "write"),
    [("GR.txt", geonames), ("GR.zip", zipped_geonames), ("places.csv", greek_excel), ("places.geojson", points)],
)
def test_any_gazetteer_gives_the_places_on_the_grid_largest_first(tmp_path, name, write):
    write(tmp_path / name)
    places = read_places(Gazetteer(file=tmp_path / name), GRID)
    assert places.name.tolist() == ["Αθήνα", "Μέγαρα"]
    np.testing.assert_allclose(places[["column", "row"]], [[7.3, 5.2], [3.4, 5.1]])


def test_a_gazetteer_in_metres_without_populations_and_one_that_misses_the_grid(tmp_path):
    path = tmp_path / "towns.csv"
    path.write_text("town,x,y\nLamia,362500,4306500\n")
    grid = Grid(4_309_500 - 1000.0 * np.arange(8), 360_500 + 1000.0 * np.arange(8), CRS.from_epsg(2100))
    named = {"file": path, "name": "town", "lon": "x", "lat": "y"}
    assert read_places(Gazetteer(**named, crs="EPSG:2100"), grid).round(1).values.tolist() == [["Lamia", 2.5, 3.5]]
    with pytest.raises(FotiaError, match="No place of .*towns.csv lies on the grid"):
        read_places(Gazetteer(**named), grid)
    with pytest.raises(FotiaError, match="no column name"):
        read_places(Gazetteer(file=path), grid)


def test_foreign_land_is_not_sea():
    # Sea, foreign forest, no cover over high ground, no cover at sea level, a town at home, forest at home.
    layers = {"cover": [0, 1, np.nan, np.nan, 3, 1], "home": [0, 0, 0, 0, 1, 1], "DEM": [0, 9, 300, 0, 5, 5]}
    dataset = dataset_of(np.zeros((1, 2, 6))).assign({name: (("y", "x"), [row] * 2) for name, row in layers.items()})
    profile = PROFILE | {"region": "home"}

    def kinds(**more):
        return [Ground(kind).name for kind in ground_of(open_cube(dataset, profile | more), date(2021, 7, 1))[0]]

    assert kinds() == ["WATER", "OUTSIDE", "UNKNOWN", "UNKNOWN", "UNMAPPED", "UNMAPPED"]
    assert kinds(static={"DEM": {}}) == ["WATER", "OUTSIDE", "OUTSIDE", "WATER", "UNMAPPED", "UNMAPPED"]


def test_rounding_keeps_a_value_near_and_its_colour_exact():
    limits = [11.2, 21.3, 38]
    values = np.random.default_rng(0).uniform(0, 60, (40, 50)).astype(np.float32)
    values[0, :4] = np.nan, *limits
    raster = graded_raster(values, limits, np.arange(-0.5, 61))
    codes = np.frombuffer(zlib.decompress(base64.b64decode(raster["codes"])), np.uint8)
    known = values.ravel()[1:]
    assert codes[0] == 0 and np.abs([raster["values"][code] for code in codes[1:]] - known).max() <= 0.5
    assert [raster["steps"][code] for code in codes[1:]] == sum(known >= np.float32(x) for x in limits).tolist()


def test_a_fire_is_outlined_by_the_edges_of_its_cells():
    shape = fire_shape(np.array([5, 5, 6]), np.array([2, 3, 2]))
    (ring,) = shape["rings"]
    assert set(zip(ring[::2], ring[1::2], strict=True)) == {(2, 5), (4, 5), (4, 6), (3, 6), (3, 7), (2, 7)}
    assert (shape["x"], shape["y"]) == (2.83, 5.83)
