import re
from datetime import date

import geopandas as gpd
import numpy as np
import pytest
import shapely
from pyproj import Geod

import fotia
from fotia.datacube.build.target_grid import target_grid
from fotia.datacube.grid import cell_metres


@pytest.mark.parametrize(
    ("bounds", "timezone", "country", "months", "side"),
    [
        ("20.1, 36.3, 24.3, 40.5", "Europe/Athens", "GRC", [6, 7, 8, 9], 2000),
        ("-73.9 -39.6 -71.5 -35.9", "America/Santiago", "CHL", [12, 1, 2, 3], 1000),
        ([-124.5, 32.5, -114.1, 42], "America/Los_Angeles", "USA", [6, 7, 8, 9], 5000),
        ([235.5, 32.5, 245.9, 42], "America/Los_Angeles", "USA", [6, 7, 8, 9], 5000),
        ([177, -18.5, -179, -16], "Pacific/Fiji", "FJI", [7, 8, 9, 10], 2000),
        ([98.5, 17, 100.5, 19.5], "Asia/Bangkok", "THA", [12, 1, 2, 3, 4], 1000),
    ],
)
def test_a_project_suits_its_place(bounds, timezone, country, months, side, tmp_path):
    project = fotia.load_project(fotia.init(bounds=bounds, out=tmp_path).path)
    assert (str(project.build.timezone), str(project.nightly.timezone)) == (timezone, timezone)
    assert country in project.fetch.worldpop.countries and project.evaluate.months == months
    assert project.fetch.since.year == project.train.years.train[0] == date.today().year - 5
    assert project.fetch.folder == tmp_path / "downloads"
    grid = target_grid(project.build.grid)
    np.testing.assert_allclose(cell_metres(grid), side, rtol=0.01)
    west, south, east, north = map(float, re.findall(r"-?[\d.]+", str(bounds)))
    rows, _ = grid.locate([west, west, east, east], [south, north, south, north])
    assert (rows >= 0).all()


def test_polygons_become_the_mask_and_the_districts(run, tmp_path):
    halves = [shapely.box(179.5, -16.7, 180, -16.3), shapely.box(-180, -17, -179.8, -16.6)]
    gpd.GeoDataFrame({"Όνομα": ["West", "East"]}, geometry=halves, crs=4326).to_file(tmp_path / "fiji.gpkg")
    title = 'Fire: "now" # {{ 1 }}\nfetch: null'
    printed = run("init", "--region", "fiji.gpkg", "--field", "όνομα", "--title", title)
    project = fotia.load_project()
    assert project.nightly.title == title and project.build.profile["region"] == "district"
    assert gpd.read_file(project.nightly.districts.file).name.tolist() == ["West", "East"]
    width = Geod(ellps="WGS84").inv(179.5, -16.6, -179.8, -16.6)[2]
    assert target_grid(project.build.grid).shape[1] == pytest.approx(width / 1000, abs=2)
    assert "FIRMS_MAP_KEY" in printed and ".cdsapirc" in printed and "each night" in printed


def test_the_real_greek_districts(shared_data, tmp_path):
    made = fotia.init(region=shared_data / "greece" / "forest_districts.geojson", out=tmp_path)
    project = fotia.load_project(made.path)
    assert "GRC" in project.fetch.worldpop.countries and str(project.build.timezone) == "Europe/Athens"
    assert len(gpd.read_file(project.nightly.districts.file)) == 106


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "either --bounds"),
        (["--bounds", "19,3, 34,7, 28,4, 41,8"], "four numbers"),
        (["--bounds", "19,42,28,34"], "west, south, east, north"),
        (["--bounds", "28,34,19,42"], "spans 351°"),
        (["--bounds", "-180,30,180,40"], "spans 360°"),
        (["--bounds", "-40,20,-38,22"], "open sea"),
        (["--bounds", "400000,4200000,448000,4240000"], "less than or equal to 360"),
        (["--region", "absent.geojson"], "absent.geojson"),
    ],
)
def test_a_bad_region_is_refused_and_nothing_is_written(words, cause, run, tmp_path):
    assert cause in run("init", *words, fails=True)
    assert not list(tmp_path.iterdir())


def test_a_project_file_is_never_replaced(run, tmp_path):
    (tmp_path / "fotia.yaml").write_text("cube: mine.nc")
    assert "already exists" in run("init", "--bounds", "23,38,24,39", fails=True)
    assert (tmp_path / "fotia.yaml").read_text() == "cube: mine.nc"
