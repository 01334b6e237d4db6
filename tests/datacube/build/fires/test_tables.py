import re
from datetime import date, datetime

import geopandas as gpd
import numpy as np
import openpyxl
import pandas as pd
import pytest
import shapely
import yaml
from hypothesis import given
from hypothesis import strategies as st

from fotia.base.errors import FotiaError
from fotia.datacube.build.cubes import build_cube
from fotia.datacube.build.fires.listed import ListedFires
from fotia.datacube.build.fires.settings import BurntAreas, Firms, Incidents
from fotia.datacube.build.settings import BuildSettings, GridSettings
from fotia.datacube.build.target_grid import target_grid
from fotia.datacube.readers.table_dates import read_dates
from fotia.datacube.readers.table_values import read_numbers
from fotia.datacube.stack import Stack
from tests.places import CONFIGS

GREECE = CONFIGS / "greece-sources.yaml"
FIRECUBE = target_grid(GridSettings(like="firecube"))

CLEAN = "date,lon,lat,ha\n2024-07-03,23.05,38.11,12.5\n2024-07-03,23.06,38.12,1250\n2024-07-15,22.85,37.9,0.25\n"
AS_SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "greek excel": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
    "tabs and capitals": CLEAN.replace(",", "\t").upper(),
    "title and empty rows": "Fires of 2024\n\n" + CLEAN.replace("\n", "\n,,,\n"),
    "day first": re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\3/\2/\1 14:30", CLEAN),
    "month first": re.sub(r"(\d{4})-0(\d)-(\d\d)", r"\2/\3/\1", CLEAN),
    "month names": re.sub(r"(\d{4})-07-(\d\d)", r"\2-Jul-\1", CLEAN),
    "serial numbers": CLEAN.replace("2024-07-03", "45476").replace("2024-07-15", "45488"),
    "thousands": CLEAN.replace("1250", '"1,250"'),
    "full width": CLEAN.replace("12.5", "１２．５"),
}


@pytest.fixture
def incidents(build, tmp_path):
    def built(text=None, files="fires.csv", days="2024-07-02..2024-07-16", **more):
        if text is not None:
            (tmp_path / files).write_bytes(text.encode() if isinstance(text, str) else text)
        return build(days=days, fires={"burned": {"kind": "incidents", "files": files, "area": "ha"} | more})

    return built


def assert_holds_the_clean_table(cube):
    expected = np.zeros((15, 5, 6))
    expected[[0, -1]], expected[1, 2, 2], expected[13, 4, 0] = np.nan, 1262.5, 0.25
    np.testing.assert_array_equal([cube.read("burned", day) for day in cube.days], expected)


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_table_as_people_save_it(incidents, form):
    cube = incidents(AS_SAVED[form])
    assert_holds_the_clean_table(cube)
    assert cube.changes.unused.empty


def test_a_workbooks_visible_sheets(incidents, tmp_path):
    book = openpyxl.Workbook()
    header, first = ["Date", "Lon", "Lat", "HA"], datetime(2024, 7, 3, 14)
    sheets = {
        "north": [["Fires"], header, [first, 23.05, 38.11, 12.5], [first, "23.06", "38.12", 1250]],
        "south": [header, ["2024-07-15", 22.85, 37.9, 0.25]],
        "hidden": [header, [first, 23.3, 38.3, 99]],
    }
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "fires.xlsx")
    assert_holds_the_clean_table(incidents(files="fires.xlsx"))


def test_overlapping_downloads_count_once(incidents, tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN)
    (tmp_path / "b.csv").write_text(CLEAN[: CLEAN.index("2024-07-15")])
    assert_holds_the_clean_table(incidents(files="?.csv"))


def test_rows_that_cannot_be_used_are_counted_and_listed(incidents, tmp_path):
    bad = [
        "soon,23,38,1",
        "2024-07-04,0,0,1",
        "2024-07-04,Not Found,,1",
        "2024-07-04,5,50,1",
        "2024-07-04,23,38,=big",
        "2024-07-04,23,38,1,5",
    ]
    cube = incidents(CLEAN + "\n".join(bad))
    assert_holds_the_clean_table(cube)
    listed = pd.read_csv(f"{cube.source}.unused.csv")
    assert listed["row"].tolist() == [5, 6, 7, 8, 9, 10]
    reasons = [
        "no date",
        "no location",
        "no location",
        "outside the grid",
        "no readable area",
        "more cells than the header",
    ]
    assert listed["reason"].tolist() == reasons
    assert "no location (2)" in str(cube.changes)


def test_quiet_days_are_known_only_where_the_table_vouches_for_them(incidents):
    mistyped = incidents(CLEAN + "2042-07-04,23,38,1\n")
    assert np.isnan(mistyped.read("burned", date(2024, 7, 16))).all()
    stated = incidents(CLEAN, covers="2024-01-01..2024-12-31")
    assert (stated.read("burned", date(2024, 7, 16)) == 0).all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("date,lon,lat,ha\n03/07/2024,23,38,1", "03/07/2024 may be day first"),
        ('date,lon,lat,ha\n2024-07-03,23,38,"1,250"', "1,250 may have a decimal or a thousands mark"),
        (CLEAN.replace("lon,lat", "lat,lon"), "swapped"),
        ("date,lon,lat,ha\n2024-07-03,420000,4210000,1", "another `crs`"),
        ("date,lon,lat,ha\n2024-07-03,2,48,1", "No row .* outside the grid"),
        (CLEAN.replace("lat", "y"), "no column lat.*date, lon, y, ha"),
        (CLEAN.replace("ha\n", "ha,HA\n"), "more than one column ha"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(incidents, text, cause):
    with pytest.raises(FotiaError, match=cause):
        incidents(text)


@given(st.lists(st.text("0123456789-/.,:eT JulΔ²", max_size=12), max_size=4))
def test_no_text_crashes_the_parsers(texts):
    cells = pd.Series(texts, dtype=object)
    assert all(day is None or 1900 <= day.year <= 2100 for day in read_dates(cells, True, "").tolist())
    assert not np.isinf(read_numbers(cells.to_frame(), ",", "").to_numpy()).any()


def test_polygons_mark_their_cells_and_a_small_one_is_not_lost(build, tmp_path):
    shapes = [
        shapely.box(22.7, 38.15, 23.0, 38.4),
        shapely.box(23.31, 37.86, 23.32, 37.87),
        shapely.box(9, 40, 10, 41),
        None,
    ]
    dates = pd.to_datetime(["2024-07-03 11:00"] * 4)
    gpd.GeoDataFrame({"FIREDATE": dates}, geometry=shapes, crs=4326).to_crs(3035).to_file(tmp_path / "effis.gpkg")
    cube = build(days="2024-07-03", fires={"burned_areas": {"kind": "polygons", "files": "effis.gpkg"}})
    assert np.argwhere(cube.read("burned_areas", cube.days[0]) == 1).tolist() == [
        [0, 0],
        [0, 1],
        [1, 0],
        [1, 1],
        [4, 5],
    ]
    assert cube.changes.unused["reason"].tolist() == ["outside the grid", "no outline"]


def test_classes_by_district(build, tmp_path):
    boxes = [shapely.box(22.8, 37.8, 23, 38.4), shapely.box(23, 37.8, 23.2, 38.4)]
    gpd.GeoDataFrame({"name": ["ΑΓΙΑΣ", "ΠΟΡΟΥ"]}, geometry=boxes, crs=4326).to_file(tmp_path / "districts.geojson")
    table = "date,district,class\n2024-07-03,Αγιάς,3\n2024-07-03,ΠΟΡΟΥ,5\n2024-07-03,Atlantis,1\n2024-07-04,ΠΟΡΟΥ,2\n"
    (tmp_path / "risk.csv").write_text(table, encoding="utf-8")
    classes = {"official": {"files": "risk.csv", "districts": {"file": "districts.geojson", "field": "name"}}}
    cube = build(classes=classes)
    rows = [cube.read("official", day)[0, ::2] for day in cube.days]
    np.testing.assert_array_equal(rows, [[3, 5, np.nan], [np.nan, 2, np.nan]])
    assert cube.changes.unused["reason"].tolist() == ["no polygon has this name"]
    (tmp_path / "risk.csv").write_text(table + "2024-07-04,ΠΟΡΟΥ,4", encoding="utf-8")
    with pytest.raises(FotiaError, match="Row 6 .* second class"):
        build(classes=classes)


def test_the_greek_cube_cell_for_cell(shared_data, tmp_path):
    (tmp_path / "greece").symlink_to(shared_data / "greece")
    settings = BuildSettings.of(yaml.safe_load(GREECE.read_bytes())["build"], tmp_path / "fotia.yaml")
    days = ["2023-08-18..2023-08-24", "2024-07-31..2024-08-02", "2024-08-11", "2025-08-08..2025-08-13"]
    build_cube(settings.updated(days=days), tmp_path / "cube.zarr")
    ours, theirs = Stack(tmp_path / "cube.zarr"), Stack(shared_data / "greece" / "cube_2023_2025.nc")
    assert ours.grid.matches(theirs.grid) and len(ours.days) == 17
    for name in "burned_ha", "official_class":
        assert all(np.array_equal(ours.read(name, day), theirs.read(name, day), equal_nan=True) for day in ours.days)


def total(source):
    return sum(amounts.sum() for _, amounts in source._fires.values())


@pytest.mark.parametrize("year", range(2020, 2026))
def test_the_agencys_own_workbooks(shared_data, year):
    """With the settings that the config offers in a comment, against pandas reading by position."""
    commented = re.search(r"    # burned_ha:\n(    #.*\n)+", GREECE.read_text(encoding="utf-8"))[0]
    path = shared_data / "greece" / "raw_samples" / f"Dasikes_Pyrkagies_{year}_sample.xlsx"
    settings = Incidents.of(yaml.safe_load(commented.replace("    # ", ""))["burned_ha"] | {"files": path})
    source = ListedFires("burned_ha", settings, FIRECUBE)
    table = pd.read_excel(path, header=3 if year == 2025 else 1)
    lon, lat = (pd.to_numeric(table.iloc[:, place], errors="coerce") for place in (2, 3))
    located = lon.between(18.7, 28.9) & lat.between(34.3, 42.3)
    first = 15 if year == 2025 else 14
    assert len(source.unused[0]) == 300 - located.sum() and located.sum() > 200
    assert total(source) == pytest.approx(table[located].iloc[:, first : first + 8].sum().sum() / 10)
    assert set(source._fires) == set(pd.to_datetime(table[located].iloc[:, 6], dayfirst=True).dt.date)


def test_firms_keeps_near_real_time_rows_and_drops_static_sources(shared_data):
    path = shared_data / "greece" / "raw_samples" / "fire_archive_M-C61_sample.csv"
    table = pd.read_csv(path).query("longitude < 28.9")
    fires = table[table["type"].isna() | (table["type"] == 0)]
    assert 0 < fires["type"].isna().sum() < len(fires) < len(table)
    assert total(ListedFires("a", Firms(kind="firms", files=path), FIRECUBE)) == len(fires)
    sure = ListedFires("a", Firms(kind="firms", files=path, min_confidence=80), FIRECUBE)
    assert total(sure) == (fires["confidence"] >= 80).sum()


def test_effis_polygons_keep_their_area(shared_data):
    path = shared_data / "greece" / "effis_burnt_areas_2026.geojson"
    source = ListedFires("a", BurntAreas(kind="polygons", files=path), FIRECUBE)
    # A cell is 65 ha at 38°N.
    assert source.unused[0].empty and 65 * total(source) == pytest.approx(31_232, rel=0.1)
