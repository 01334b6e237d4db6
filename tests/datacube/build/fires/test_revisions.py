import datetime
import os
import zipfile

import geopandas as gpd
import openpyxl
import pytest
import shapely

from fotia.base.errors import FotiaError


def table(*rows, ids=True):
    """Rows of id, day of July, column of the grid and hectares."""
    lines = [f"{id},2024-07-{day:02},{22.85 + column / 10:.3f},38.105,{ha}" for id, day, column, ha in rows]
    return "\n".join([f"{'id' if ids else 'note'},date,lon,lat,ha", *lines, ""])


FIRST, LAST = (1, 1, 0, 5), (9, 4, 5, 1)
JULY = "2024-07-01..2024-07-31"
EARLIER = [FIRST, (2, 2, 2, 18), LAST]
REVISIONS = {
    "larger": ((2, 2, 2, 20), [5, 20, 0, 1]),
    "smaller": ((2, 2, 2, 3), [5, 3, 0, 1]),
    "re-dated": ((2, 3, 2, 18), [5, 0, 18, 1]),
    "moved": ((2, 2, 4, 18), [5, 18, 0, 1]),
    "all at once": ((2, 3, 4, 20), [5, 0, 20, 1]),
    "moved off the grid": ((2, 2, 30, 18), [5, 0, 0, 1]),
}


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_revised_row_replaces_the_earlier_one(update, revision):
    row, expected = REVISIONS[revision]
    later = table(FIRST, row, LAST)
    update({"a.csv": table(*EARLIER)})
    assert update({"a.csv": later}) == expected
    assert update({"a.csv": None, "z_2024-07-05.csv": table(*EARLIER), "b_2024-07-06.csv": later}, "new.nc") == expected
    assert update({"b_2024-07-06.csv": None}, "new.nc") == expected


@pytest.mark.parametrize("revision", ["larger", "re-dated", "moved"])
def test_a_file_without_ids_can_be_corrected(update, revision):
    row, expected = REVISIONS[revision]
    update({"a.csv": table(*EARLIER, ids=False)})
    assert update({"a.csv": table(FIRST, row, LAST, ids=False)}) == expected


def test_the_download_that_reaches_further_is_the_later_whatever_its_name(update, tmp_path):
    files = {"a.csv": table(FIRST, (2, 2, 2, 20), LAST, ids=False), "b.csv": table(*EARLIER[:2], ids=False)}
    assert update(files) == [5, 20, 0, 1]
    assert update.changes.unused[["row", "reason"]].to_numpy().tolist() == [["3", "replaced by another version"]]
    os.utime(tmp_path / "b.csv")
    assert update({}) == [5, 20, 0, 1] and "up to date" in str(update.changes)


def test_fires_at_one_place_stay_apart_once_a_file_has_listed_them_together(update):
    both = (1, 1, 0, 30), (2, 1, 0, 2)
    update({"whole.csv": table(*both, ids=False)})
    assert update({"a.csv": table(both[0], LAST, ids=False), "b.csv": table(both[1], LAST, ids=False)})[0] == 32
    assert update({"whole.csv": None})[0] == 32


def season(column, hectares):
    return [(0, day, column, hectares) for day in range(1, 13)]


def test_files_that_list_different_fires_add_up_where_they_meet(update):
    small = table(*season(0, 1), ids=False)
    large = table((0, 1, 0, 50), *season(3, 20)[1:], ids=False)
    update({"small.csv": small})
    assert update({"large.csv": large}) == [51, 21, 21, 21]
    assert update({}, "new.nc") == [51, 21, 21, 21]
    assert update({"small.csv": small.replace(",1\n", ",2\n")}) == [52, 22, 22, 22]
    assert update({"small.csv": None, "large.csv": None}) == [52, 22, 22, 22]


def test_two_lists_of_corrections_are_not_different_fires(update):
    update({"a_2024-07-13.csv": table(*season(0, 1), *season(1, 1), ids=False)})
    assert update({"a_2024-07-13.csv": None, "b_2024-07-14.csv": table(*season(0, 2), ids=False)}) == [3] * 4
    assert update({"c_2024-07-15.csv": table((0, 1, 0, 7), *season(1, 3), ids=False)}) == [10, 5, 5, 5]


@pytest.mark.parametrize(("name", "more"), [("a.csv", {"covers": JULY}), (f"a_{JULY}.csv", {})])
@pytest.mark.parametrize("order", [1, -1])
def test_a_download_that_is_cut_between_two_rows(update, caplog, name, more, order):
    rows = [(day * 10 + cell, day, cell, 1) for day in range(1, 32) for cell in range(3)][::order]
    days = "2024-07-01", "2024-07-31"
    assert update({name: table(*rows[:20])}, days=days, **more) == [3, None][::order]
    assert "stops dead" in caplog.text
    closed = table(*rows[:20]) + f",{days[::order][1]},,,\n"
    assert update({name: closed}, "closed.nc", days=days, **more) == [3, 0][::order]
    assert update({name: table(*rows)}, days=days, **more) == [3, 3]


def test_a_busy_file_may_end_where_the_next_begins(update):
    rows = [(day * 10 + cell, day, cell, 1) for day in range(1, 11) for cell in range(3)]
    files = {"a.csv": table(*rows), "b.csv": table((999, 12, 0, 1))}
    assert update(files, days=["2024-07-11", "2024-07-31"], covers=JULY) == [0, 0]


def test_row_numbers_are_no_identity(update):
    first = table((1, 1, 0, 5), (2, 2, 2, 18))
    assert update({"a.csv": first, "b.csv": table((1, 2, 2, 18), (2, 3, 4, 7), (3, 4, 0, 1))}) == [5, 18, 7, 1]


def test_a_named_id_is_trusted(update):
    files = {"a.csv": table((1, 1, 0, 5), ids=False), "b.csv": table((1, 4, 5, 6), ids=False)}
    assert update(files, id="note") == [0, None, None, 6]


def test_a_fire_that_is_called_off_goes(update):
    rows = "id,date,lon,lat,ha,state\n1,2024-07-01,23,38,5,fire\n2,2024-07-02,23.2,38,9,{}\n"
    update({"a.csv": rows.format("fire")}, drop={"state": "false alarm"})
    assert update({"a.csv": rows.format("False alarm")}, drop={"state": "false alarm"})[:2] == [5, 0]


def test_a_fire_that_is_no_longer_listed_stays_until_asked(update, caplog):
    update({"a.csv": table(*EARLIER)})
    assert update({"a.csv": table(FIRST, LAST)}) == [5, 18, 0, 1]
    assert "no longer lists 1 fires of 2024-07-02" in caplog.text
    assert update({}, replace="2024-07-02") == [5, 0, 0, 1]


def test_a_corrected_setting_takes_effect(update):
    update({"a.csv": table(*EARLIER)})
    assert update({}, to_hectares=2) == [10, 36, 0, 2]


def test_a_late_row_wipes_nothing_when_the_old_file_is_gone(update):
    update({"old.csv": table(*EARLIER)})
    late = table((7, 2, 2, 1)) + "8,2025-01-02,23,38,1\n10,2025-01-03,23,38,1\n"
    assert update({"old.csv": None, "new.csv": late}) == [5, 19, 0, 1]


def test_a_download_that_broke_off(update):
    newest_first = table(*((day * 10 + cell, day, cell, 1250) for day in (4, 3, 2, 1) for cell in range(2)))
    assert update({"a.csv": newest_first}) == [2500] * 4
    start = newest_first.index("31,2024-07-03")
    for length in 8, 20, len("31,2024-07-03,22.950,38.105,12"):
        assert update({"a.csv": newest_first[: start + length]}) == [2500] * 4
    files = {"a.csv": newest_first[: start + 20]}
    assert update(files, "new.nc", covers="2024-07-01..2024-07-31") == [None, None, None, 2500]


def test_an_unclosed_quote_swallows_no_row(update):
    places = ['"Old mill', "Village", '"Quarry"', '"Two\nlines"']
    rows = "".join(f"2024-07-0{day},23,38,10,{place}\n" for day, place in enumerate(places, 1))
    assert update({"a.csv": "date,lon,lat,ha,place\n" + rows}) == [10] * 4


def test_dates_that_excel_swapped_are_put_back(update, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["date", "lon", "lat", "ha"])
    for day in range(1, 21):
        book.active.append([datetime.datetime(2024, day, 7) if day <= 12 else f"{day}/07/2024", 23.105, 38.105, 10])
    book.save(tmp_path / "fires.xlsx")
    assert update({}, days="2024-07-01..2024-07-20", files="fires.xlsx") == [10] * 20


def test_the_ledger_can_be_lost_or_damaged(update, tmp_path):
    update({"a.csv": table(*EARLIER)})
    (tmp_path / "cube.nc.burned.fires.parquet").write_text("damaged")
    assert update({"a.csv": None, "b.csv": table((7, 2, 4, 1))}) == [5, 19, 0, 1]
    assert update({"c.csv": table((2, 2, 2, 3))}) == [5, 4, 0, 1]


@pytest.mark.parametrize("stored", ["built-fires-1.nc", "fire-ledger-1"])
def test_stored_cubes_keep_their_fires_and_take_revisions(update, stored_format, tmp_path, stored):
    """They hold 5 ha on the 1st, 18 and 7 on the 3rd, and 1 on the 4th."""
    path = stored_format(stored, tmp_path)
    files = {"fires.csv": "id,date,lon,lat,ha\n2,2024-07-03,23.15,38.1,20\n5,2024-07-05,23,38,2\n"}
    assert update(files, path / "cube.nc" if path.is_dir() else path, "2024-07-05") == [5, 0, 27, 1, 2]


def test_a_stored_fire_on_an_edge_counts_once_whichever_side_the_cube_has_it(update, tmp_path):
    update({"a.csv": "date,lon,lat,ha\n2024-07-01,22.999,38.051,5\n"})
    (tmp_path / "cube.nc.burned.fires.parquet").unlink()
    assert update({"a.csv": "date,lon,lat,ha\n2024-07-01,23,38.05,5\n"})[0] == 5


def detections(*rows):
    lines = [f"38.105,{lon},2024-07-0{day},{time},{satellite},{version}" for lon, day, time, satellite, version in rows]
    return "\n".join(["latitude,longitude,acq_date,acq_time,satellite,version", *lines, ""])


def test_an_overwritten_24_hour_file_adds_up(update):
    update({"a.csv": detections((23, 1, 1030, "N", "2.0NRT"), (23.1, 1, 1210, "N", "2.0NRT"))}, kind="firms")
    later = detections((23.1, 1, 1210, "N", "2.0NRT"), (23, 1, 2030, "N", "2.0NRT"), (23, 2, 1030, "N", "2.0NRT"))
    assert update({"a.csv": later}, kind="firms") == [3, 1, None, None]


def test_the_archive_replaces_its_satellites_near_real_time_rows(update, tmp_path):
    quick = detections(*((23.001, day, 930, "T", "6.1NRT") for day in (1, 2, 3, 4)), (23, 1, 1100, "N", "2.0NRT"))
    archive = detections((23.004, 1, 931, "Terra", "6.03"), (23.2, 3, 930, "Terra", "6.03"))
    assert update({"z.csv": quick}, kind="firms") == [2, 1, 1, 1]
    assert update({"a.csv": archive}, kind="firms") == [2, 0, 1, 1]
    assert update({"a.csv": None}, kind="firms") == [2, 0, 1, 1]
    with zipfile.ZipFile(tmp_path / "order.zip", "w") as order:
        for name, text in {"fire_nrt.csv": quick, "fire_archive.csv": archive, "Readme.txt": "Thank you."}.items():
            order.writestr(name, text)
    assert update({}, "new.nc", kind="firms", files="order.zip") == [2, 0, 1, 1]


def test_a_files_name_can_state_its_period(update):
    california = {"crs": "EPSG:4326", "resolution": 0.1, "bounds": [-121, 38, -120.8, 38.2]}
    first = "VIIRS_NOAA20_NRT_2024-07-01..2024-07-02.csv"
    files = {first: detections((-120.9, 2, 2100, "N20", "2.0NRT"))}
    assert update(files, kind="firms", grid=california) == [0, None, None, None]
    files = {first: None, "VIIRS_NOAA20_NRT_2024-07-03..2024-07-04.csv": detections()}
    assert update(files, kind="firms", grid=california) == [0, 1, 0, None]
    files = {"VIIRS_NOAA20_SP_2024-07-01..2024-07-31.csv": detections()}
    assert update(files, kind="firms", grid=california) == [0, 0, 0, 0]


def test_a_redrawn_burnt_area_replaces_the_earlier_one(update, tmp_path):
    def draw(day, *wests):
        shapes = [shapely.box(west, 38.05, west + 0.1, 38.25) for west in wests]
        columns = {"id": 7, "firedate": [f"2024-07-0{day}"] * len(wests)}
        gpd.GeoDataFrame(columns, geometry=shapes, crs=4326).to_file(tmp_path / "effis.geojson")

    draw(1, 22.9, 23.0)
    assert update({}, kind="polygons", files="effis.geojson", id="id") == [4, None, None, None]
    draw(2, 23.1)
    assert update({}, kind="polygons", files="effis.geojson", id="id") == [0, 2, None, None]


def test_a_file_of_another_region_makes_no_quiet_day(update):
    update({"a.csv": table(FIRST)})
    abroad = "date,lon,lat,ha\n" + "".join(f"2024-07-0{day},-3,40,1\n" for day in (1, 2, 3, 4))
    assert update({"b.csv": abroad}) == [5, None, None, None]
    with pytest.raises(FotiaError, match="outside the grid"):
        update({"a.csv": None}, "new.nc", covers="2024-07-01..2024-07-04")
