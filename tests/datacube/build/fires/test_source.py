import re
from datetime import date, datetime

import geopandas as gpd
import numpy as np
import openpyxl
import pandas as pd
import pytest
import shapely

from fotia.base.errors import FotiaError
from fotia.datacube.build.cubes import append_cube
from fotia.datacube.stack import Stack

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
    "windows-1253": CLEAN.replace("ha\n", "ha,Δήμος\n").encode("cp1253"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "trailing commas": CLEAN.replace("5\n", "5,,\n"),
    "spelled out": CLEAN.replace("lon,lat", "Longitude,Latitude"),
    "0 to 360 and beyond": CLEAN.replace("22.85", "-337.15"),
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
        ("date;lon;lat;ha\n13/7/2024;23.1052;38.1052;1.250\n13/7/2024;23.1552;38.1552;30\n", "1.250 may have"),
        (CLEAN + "Ιουλ 04,23,38,1\n" * 3, "3 dates cannot be read"),
        (CLEAN + "2024-07-04,38.1,23.05,1\n" * 40, "holds 3 of the 43 .* swapped"),
        (CLEAN[: CLEAN.index("2024-07-15")] + "2024-07-15,-23.05,38.1,1\n" * 200, "Nearly all fires .* miss the grid"),
        (
            "date,lon,lat,ha\n" + "2024-07-03,23,38,5 ha\n" * 3,
            "no readable number in ha for 3 of its 3 rows, such as row 2",
        ),
        ("date,lon,lat,ha\n" + "2024-07-03,23,38,\n" * 30, "no readable number in ha"),
        ("date,lon,lat,ha\n2024-07-03,23°03',38°06',1\n", "no location"),
        (CLEAN.replace("lat", "y"), "no column lat.*date, lon, y, ha"),
        (CLEAN.replace("ha\n", "ha,HA\n"), "more than one column ha"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(incidents, text, cause):
    with pytest.raises(FotiaError, match=cause):
        incidents(text)


def test_a_filter_that_keeps_nothing_makes_no_quiet_days(incidents):
    text = "date,kind,lon,lat,ha\n2024-07-03,ΔΑΣΙΚΗ,23,38,1\n2024-07-04,ΔΑ"
    with pytest.raises(FotiaError, match="`keep` matches no row"):
        incidents(text[: text.index("2024-07-04")], keep={"kind": "ΔΑΣΟΣ"})
    with pytest.raises(FotiaError, match="breaks off"):
        incidents(text.encode()[:-1], keep={"kind": "ΔΑΣΙΚΗ"})


def test_detections_without_a_confidence_make_no_quiet_days(build, tmp_path):
    (tmp_path / "a.csv").write_text("latitude,longitude,acq_date,confidence\n" + "38.1,23.05,2024-07-01,\n" * 3)
    with pytest.raises(FotiaError, match="no readable number in confidence"):
        build(days="2024-07-01", fires={"hot": {"kind": "firms", "files": "a.csv", "min_confidence": 30}})


@pytest.mark.parametrize("end", ["\0" * 99, '2024-07-15,23,38,"1'], ids=["zeros", "open quote"])
def test_other_ends_of_a_cut_download(incidents, end):
    cube = incidents(CLEAN + end, covers="2024-07-01..2024-07-31")
    assert np.isnan(cube.read("burned", date(2024, 7, 16))).all()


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


def test_settings_settle_what_is_ambiguous(incidents):
    text = "Ημέρα;lon;lat;ha\n3/7/2024;23.105;38.105;1.250\n3/7/2024;23.105;38.105;30\n".encode("cp737")
    cube = incidents(text, date="Ημέρα", encoding="cp737", day_first=True, decimal=",")
    assert cube.read("burned", date(2024, 7, 3)).sum() == 1280


def test_a_footer_is_no_sign_of_a_cut_file(incidents):
    assert_holds_the_clean_table(incidents(CLEAN + "Total: 3 fires"))


def test_fires_by_size_from_one_table(incidents):
    assert incidents(CLEAN, at_least=1, count=True).read("burned", date(2024, 7, 3)).sum() == 2
    large = incidents(CLEAN, at_least=100)
    assert [large.read("burned", date(2024, 7, day)).sum() for day in (3, 15)] == [1250, 0]


def test_a_national_table_speaks_for_a_small_region_within(incidents):
    elsewhere = "".join(
        f"2024-07-{day:02},{lon},{lat},1\n" for day in range(2, 17) for lon, lat in [(21, 37), (25, 40)]
    )
    cube = incidents("date,lon,lat,ha\n" + elsewhere)
    assert all((cube.read("burned", day) == 0).all() for day in cube.days)


@pytest.mark.parametrize(
    ("kind", "text", "more", "day"),
    [
        ("firms", "acq_date,acq_time\n2024-07-02,530", {}, 1),
        ("firms", "acq_date,acq_time\n2024-07-02,08:00", {}, 2),
        ("firms", "acq_date,acq_time\n2024-07-02,", {}, 2),
        ("incidents", "date\n2024-07-01T22:30:00-07:00", {}, 1),
        ("incidents", "date\n2024-07-02T05:30:00.000Z", {}, 1),
        ("incidents", "date\n2024-07-02 05:30", {}, 2),
        ("incidents", "date\n1719898200000", {}, 1),
        ("incidents", "date\n1719878400000", {}, 2),
        ("incidents", "date,time\n2024-07-02,5:30 AM", {"timezone": "UTC"}, 1),
        ("incidents", "date,time\n2024-07-02,5:30 PM", {"timezone": "UTC"}, 2),
        ("incidents", "date\n2024-07-02 03:30", {"timezone": "America/New_York"}, 1),
    ],
)
def test_a_timed_row_falls_on_the_regions_day(build, tmp_path, kind, text, more, day):
    header, row = text.split("\n")
    (tmp_path / "fires.csv").write_text(f"latitude,longitude,{header}\n38.15,-120.85,{row}\n")
    grid = {"crs": "EPSG:4326", "resolution": 0.1, "bounds": [239, 38, 239.2, 38.2]}
    days = "2024-07-01..2024-07-02"
    cube = build(grid=grid, days=days, fires={"hot": {"kind": kind, "files": "fires.csv", "covers": days} | more})
    assert [cube.read("hot", when).sum() for when in cube.days] == [day == 1, day == 2]


def test_landsat_points_leave_the_rest_unknown(build, settings_of, tmp_path):
    rows = "".join(f"38.1,23.05,2024-07-0{day},L8,OLI,0\n" for day in (1, 3))
    (tmp_path / "points.csv").write_text("latitude,longitude,acq_date,satellite,instrument,type\n" + rows)
    cube = build(days="2024-07-01..2024-07-03", fires={"hot": {"kind": "firms", "files": "points.csv"}})
    layers = np.array([cube.read("hot", day) for day in cube.days])
    assert np.argwhere(~np.isnan(layers)).tolist() == [[0, 2, 2], [2, 2, 2]]
    assert np.nansum(layers) == 2
    cube.close()
    for lost in "points.csv", f"{cube.source.name}.hot.fires.parquet":
        (tmp_path / lost).unlink()
    append_cube(settings_of(fires={"hot": {"kind": "firms", "files": "points.csv"}}), cube.source)
    np.testing.assert_array_equal([Stack(cube.source).read("hot", day) for day in cube.days], layers)


def burnt(shapes, day="2024-07-03"):
    return gpd.GeoDataFrame({"firedate": [day] * len(shapes)}, geometry=shapes, crs=4326)


def test_polygons_with_latitude_first_are_refused(build, tmp_path):
    burnt([shapely.box(38.05, 23.05, 38.1, 23.1)]).to_file(tmp_path / "effis.geojson")
    with pytest.raises(FotiaError, match="swapped"):
        build(days="2024-07-03", fires={"burnt": {"kind": "polygons", "files": "effis.geojson"}})


@pytest.mark.parametrize(
    "shape",
    [
        shapely.box(179.8, -17, 180.2, -16.9),
        shapely.box(-180.2, -17, -179.8, -16.9),
        shapely.Polygon([(179.8, -17), (-179.8, -17), (-179.8, -16.9), (179.8, -16.9)]),
        shapely.MultiPolygon([shapely.box(179.8, -17, 180, -16.9), shapely.box(-180, -17, -179.8, -16.9)]),
    ],
)
def test_a_polygon_across_the_date_line(build, tmp_path, shape):
    burnt([shape, shapely.box(-1, -17, 1, -16.8)]).to_file(tmp_path / "fiji.geojson")
    grid = {"crs": "EPSG:4326", "resolution": 0.1, "bounds": [179.7, -17, 180.3, -16.8]}
    cube = build(grid=grid, days="2024-07-03", fires={"burnt": {"kind": "polygons", "files": "fiji.geojson"}})
    assert cube.read("burnt", cube.days[0]).tolist() == [[0] * 6, [0, 1, 1, 1, 1, 0]]


def test_each_layer_of_burnt_areas_is_used(build, tmp_path):
    for month in "07", "08":
        burnt([shapely.box(23, 38.05, 23.2, 38.15)], f"2024-{month}-01").to_file(tmp_path / "a.gpkg", layer=month)
    cube = build(days=["2024-07-01", "2024-08-01"], fires={"burnt": {"kind": "polygons", "files": "a.gpkg"}})
    assert [cube.read("burnt", day).sum() for day in cube.days] == [2, 2]
