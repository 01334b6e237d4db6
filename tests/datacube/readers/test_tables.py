import csv
import gzip
import io
import zipfile
from datetime import date

import geopandas as gpd
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fotia.base.errors import FotiaError
from fotia.datacube.readers.delimited import parse_body
from fotia.datacube.readers.rows import read_table
from fotia.datacube.readers.settings import Table, TableFormat
from fotia.datacube.readers.table_dates import read_dates, read_times
from fotia.datacube.readers.table_values import read_numbers


def test_one_call_gives_numbers_texts_and_days(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"Station;Day;T\n07434;13/1/1996;7,6\n2A;14/1/1996;\nx;;1\n"))
    settings = Table(files=tmp_path / "*.gz", date="day")
    table = read_table(settings.files, numbers=["t"], texts=["station"], settings=settings)
    assert table["station"].tolist() == ["07434", "2A"]
    assert table["day"].tolist() == [date(1996, 1, 13), date(1996, 1, 14)]
    np.testing.assert_array_equal(table["t"], [7.6, np.nan])


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Μάνδρας", "cp1253"), ("ΘΗΒΩΝ", "cp1253"), ("Gréolières", "cp1252"), ("−1 250°", "utf-8"), ("Θήβα", "utf-16")],
)
def test_usual_encodings_are_recognised(tmp_path, name, encoding):
    (tmp_path / "a.csv").write_bytes(f"place;ha\r\n{name};12,5\r\n".encode(encoding))
    assert read_table(tmp_path / "a.csv", texts=["place"])["place"].tolist() == [name]


def test_encoding_overrules(tmp_path):
    (tmp_path / "a.csv").write_bytes("place\nВарна\n".encode("cp1251"))
    assert (
        read_table(tmp_path / "a.csv", texts=["place"], settings=TableFormat(encoding="cp1251")).iloc[0, 0] == "Варна"
    )
    with pytest.raises(FotiaError, match="not utf-8 text"):
        read_table(tmp_path / "a.csv", texts=["place"], settings=TableFormat(encoding="utf8"))
    with pytest.raises(FotiaError, match="not a text encoding"):
        TableFormat.of({"encoding": "zlib"})


def test_a_zip_gives_the_tables_and_points_that_belong(tmp_path):
    points = gpd.GeoDataFrame({"ha": [3]}, geometry=gpd.points_from_xy([23], [38]), crs=4326)
    points.to_crs(2100).to_file(tmp_path / "points.gpkg")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("2023/fires.csv", "lon,lat,ha\n21,36,1\n")
        archive.writestr("../fires.csv", "ha;lat;lon\n2;37;22\n")
        archive.writestr("__MACOSX/._fires.csv", "lon,lat,ha\n9,9,9\n")
        archive.writestr("README.txt", "Fires.")
        archive.write(tmp_path / "points.gpkg", "points.gpkg")
    table = read_table(tmp_path / "a.zip", numbers=["lon", "lat", "ha"]).sort_values("ha")
    np.testing.assert_allclose(table, [[21, 36, 1], [22, 37, 2], [23, 38, 3]])
    assert read_table(tmp_path / "a.zip", numbers=["ha"], settings=TableFormat(layer="points"))["ha"].tolist() == [3]


@pytest.mark.parametrize(
    ("other", "cause"), [("2024.csv", "2024.csv in .* every column but ha"), ("b.zip", "another zip")]
)
def test_a_zip_asks_about_a_part_that_may_belong(tmp_path, other, cause):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("2023.csv", "id,lon,lat,ha\n1,21,36,1\n")
        archive.writestr(other, "id,lon,lat,hectares\n2,21,36,2\n")
    columns = ["id", "lon", "lat", "ha"]
    with pytest.raises(FotiaError, match=cause):
        read_table(tmp_path / "a.zip", numbers=columns)
    assert len(read_table(tmp_path / "a.zip", numbers=columns, settings=TableFormat(layer=2023))) == 1


def test_geojson_without_a_feature_is_an_empty_table(tmp_path):
    (tmp_path / "a.geojson").write_text('{"type": "FeatureCollection", "features": []}')
    assert read_table(tmp_path / "a.geojson", numbers=["lon", "ha"]).empty


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip", "a.xlsx", "a.xls", "a.gpkg", "a.geojson"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(b"ha\n1\n" * 99)[:-12])
    with pytest.raises(FotiaError, match=name):
        read_table(tmp_path / name, numbers=["ha"])


def test_a_value_in_a_sheets_far_corner_does_not_take_all_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "ha"
    book.active["XFD9000"] = 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(FotiaError, match="Too many cells"):
        read_table(tmp_path / "a.xlsx", numbers=["ha"])


def test_date_cells_among_typed_dates():
    def days(*cells):
        return read_dates(pd.Series(cells, dtype=object), None, "").astype(str).tolist()

    assert days(date(2024, 7, 2), "13/07/2024") == ["2024-07-02", "2024-07-13"]
    assert days(date(2024, 2, 7), "13/07/2024") == ["2024-07-02", "2024-07-13"]
    with pytest.raises(FotiaError, match="2024-05-06 may mean 2024-06-05"):
        days(date(2024, 5, 6), "13/01/2024", "13/12/2024")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text('ab"\nΔ', max_size=4), min_size=3, max_size=3), min_size=1, max_size=5))
def test_quoted_cells_are_those_that_the_csv_module_wrote(rows):
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    cells = parse_body(file.getvalue().encode(), 0, ",", 3, [0, 1, 2])[[0, 1, 2]].fillna("")
    assert cells.to_numpy().tolist() == [[cell.strip() for cell in row] for row in rows]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text("0123456789-+/.,:eT JulΔ²", max_size=12), max_size=4), st.sampled_from([object, "str"]))
def test_no_text_crashes_the_parsers(texts, dtype):
    cells = pd.Series(texts, dtype=dtype)
    assert all(day is None or 1900 <= day.year <= 2100 for day in read_dates(cells, True, "").tolist())
    assert not (read_times(cells, alone=True)[0] > 24 * 60).any()
    assert not np.isinf(read_numbers(cells.to_frame(), ",", "").to_numpy()).any()
