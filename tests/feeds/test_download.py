import logging
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
import rasterio

from fotia import BuildSettings, FetchSettings, FotiaError
from fotia.feeds.download import fetch_feeds
from tests.feeds import synthetic_earth
from tests.feeds.servers import FIRMS_KEY, Fault

BOUNDS = [22.8, 37.8, 23.2, 38.1]
SHORT = {"days": 1, "model": "aifs-single"}


@pytest.fixture
def fetch(servers, tmp_path):
    """Gives each feed's outcome by its name."""

    def fetched(bounds=BOUNDS, resolution=0.1, **section):
        build = BuildSettings.of({"grid": {"crs": "EPSG:4326", "resolution": resolution, "bounds": bounds}})
        settings = FetchSettings.of(servers.redirected({"since": "2026-07-31"} | section), tmp_path / "fotia.yaml")
        servers.requests.clear()
        return {outcome.feed: outcome for outcome in fetch_feeds(build, settings, servers.now)}

    return fetched


@pytest.fixture
def held(tmp_path):
    return lambda pattern: sorted(path.name for path in (tmp_path / "downloads").glob(pattern) if path.name[0] != ".")


def test_only_the_lacking_days_variables_and_area_are_asked_for(fetch, servers, held):
    assert fetch(era5_land={})["era5-land"][1:] == (2, "", "")
    assert held("era5-land/*") == ["2026-07-31..2026-07-31-preliminary.grib", "2026-08-01..2026-08-02-preliminary.grib"]
    newest = servers.jobs[0]["request"]
    assert (newest["area"], newest["day"], len(newest["variable"])) == ([38.4, 22.5, 37.5, 23.5], ["01", "02"], 5)
    assert fetch(era5_land={})["era5-land"].new_files == 0 and not servers.asked("execution")
    servers.now += timedelta(1)
    fetch(era5_land={})
    assert [job["request"]["day"] for job in servers.jobs[2:]] == [["03"]]


def test_a_request_keeps_its_place_in_the_queue_and_the_queue_is_not_flooded(fetch, servers, held):
    servers.queue_polls = 10**6
    outcome = fetch(era5_land={"at_once": 2}, since="2026-01-01", minutes=0)["era5-land"]
    assert outcome.remark.startswith("214 days are still to come") and not outcome.problem
    assert [job["request"]["month"] for job in servers.jobs] == ["08", "07"]
    servers.queue_polls = 6
    fetch(era5_land={}, since="2026-08-01")
    assert len(servers.jobs) == 2 and held("era5-land/*") == ["2026-08-01..2026-08-02-preliminary.grib"]


def test_a_queue_that_takes_hours_still_yields_the_history_night_by_night(fetch, servers, held):
    servers.queue_time = timedelta(hours=5)
    for _ in range(3):
        assert not fetch(era5_land={"at_once": 2}, minutes=0)["era5-land"].problem
        servers.now += timedelta(1)
    assert [name[5:22] for name in held("era5-land/*")] == [
        "07-31..2026-07-31",
        "08-01..2026-08-02",
        "08-03..2026-08-03",
    ]


def test_a_request_that_finds_the_queue_full_is_made_again(fetch, servers, held):
    servers.queue_limit = 1
    servers.queue_polls = 2
    assert fetch(era5_land={})["era5-land"][1:] == (2, "", "")
    assert [job["rejected"] for job in servers.jobs] == [False, True, False]


def test_a_clients_own_fault_stops_no_other_feed(fetch, servers):
    servers.faults = [Fault("execution", status=201, body={"links": []})]
    outcomes = fetch(era5_land={}, firms={})
    assert "link not found" in outcomes["era5-land"].problem and not outcomes["firms"].problem


def test_a_request_that_the_store_has_forgotten_is_made_again(fetch, servers, held):
    servers.queue_polls = 5
    fetch(era5_land={}, since="2026-08-02", minutes=0)
    servers.jobs[0]["expired"] = True
    assert not fetch(era5_land={}, since="2026-08-02")["era5-land"].problem
    assert len(servers.jobs) == 2 and len(held("era5-land/*")) == 1


def test_a_failed_request_is_reported_and_stops_no_other_feed(fetch, servers, held):
    servers.job_failure = "MARS is down"
    outcomes = fetch(era5_land={}, firms={})
    assert "MARS is down" in outcomes["era5-land"].problem and outcomes["firms"].new_files == 2
    servers.job_failure = None
    assert fetch(era5_land={})["era5-land"].new_files == 2


def test_a_file_is_named_by_the_whole_days_that_it_holds(fetch, servers, held):
    servers.faults = [Fault("collections", status=200, body={"extent": {"temporal": {"interval": [[None, None]]}}})]
    assert not fetch(era5_land={}, since="2026-08-01")["era5-land"].problem
    assert servers.jobs[0]["request"]["day"][-1] == "07"
    assert held("era5-land/*") == ["2026-08-01..2026-08-02-preliminary.grib"]


def test_final_weather_replaces_the_preliminary_files(fetch, servers, held, monkeypatch):
    fetch(era5_land={}, since="2026-08-01")
    servers.now += timedelta(130)
    monkeypatch.setattr(type(servers), "reanalysis_end", pd.Timestamp("2026-08-03 18:00").to_pydatetime())
    fetch(era5_land={}, since="2026-08-01")
    assert held("era5-land/*") == ["2026-08-01..2026-08-02.grib"]


def test_a_cut_transfer_goes_on_where_it_stopped_also_in_the_next_run(fetch, servers, held, tmp_path):
    servers.faults = [Fault("worldpop", times=2, cut=True)]
    assert "IncompleteRead" in fetch(worldpop={"countries": "grc"}, tries=2)["worldpop"].problem
    assert not held("worldpop/*")
    servers.sent_bytes = 0
    fetch(worldpop={"countries": "grc"})
    whole = synthetic_earth.population(*servers.land)
    assert next(tmp_path.glob("downloads/worldpop/*.tif")).read_bytes() == whole
    assert 0 < servers.sent_bytes < 0.8 * len(whole)


def test_a_page_in_the_place_of_a_file_is_not_kept(fetch, servers, held):
    servers.faults = [Fault(path, status=200, body=b"<html>Sign in</html>") for path in ("worldpop", "cds/files")]
    outcomes = fetch(worldpop={"countries": "GRC"}, era5_land={})
    assert "not a whole GeoTIFF" in outcomes["worldpop"].problem and "not whole GRIB" in outcomes["era5-land"].problem
    assert not held("*/*.tif") + held("*/*.grib")
    outcomes = fetch(worldpop={"countries": ["GRC", "VAT"]}, era5_land={})
    assert outcomes["worldpop"][1:] == (1, "WorldPop has no file for VAT", "") and len(held("*/*.grib")) == 2


def test_the_providers_limits_are_waited_out(fetch, servers, pauses):
    servers.faults = [
        Fault("area", status=403, body=b"Exceeding allowed transaction limit."),
        Fault("execution", status=429, headers={"Retry-After": 17}),
        Fault("jobs/0", times=2, status=502),
    ]
    assert not any(outcome.problem for outcome in fetch(firms={}, era5_land={}).values())
    assert pauses == [600, 17, 2, 4]


def test_a_late_run_gives_way_to_the_one_before_and_old_runs_are_pruned(fetch, servers, held):
    section = {"era5_land": {}, "forecast": SHORT, "since": "2026-08-02"}
    servers.faults = [Fault(r"GET /ecmwf.*-24h.*grib2 bytes", cut=True), Fault(r"ecmwf.*-12h.*index", cut=True)]
    assert not fetch(**section)["forecast"].problem
    # ECMWF's own server no longer has the first three.
    assert held("forecast/*") == [f"2026-08-0{day}T00" for day in range(2, 9)]
    assert len(servers.asked("/aws/20260808")) == 1 and servers.asked("/aws/20260803")
    assert (held("forecast/*08T00/*")[-1], held("forecast/*07T00/*")[-1]) == ("072.grib2", "036.grib2")

    servers.now += timedelta(1)
    servers.forecast_delay = timedelta(hours=17)
    fetch(**section)
    assert held("forecast/*")[-1] == "2026-08-08T12" and held("forecast/*08T00/*")[-1] == "036.grib2"
    servers.now += timedelta(3)
    servers.forecast_delay = timedelta(hours=8)
    fetch(**section)
    assert (held("forecast/*")[0], held("forecast/*")[-1]) == ("2026-08-04T00", "2026-08-12T00")


def test_lost_runs_leave_no_gap_and_runs_do_not_pile_up_without_a_reanalysis(fetch, servers, held, capfd, monkeypatch):
    monkeypatch.setattr("fotia.feeds.open_forecast._USUAL_BRIDGE", timedelta(1))
    servers.faults = [Fault("/20260807/00z|/20260809/", times=99, status=404)]
    fetch(forecast=SHORT)
    servers.now += timedelta(2)
    assert fetch(forecast=SHORT)["forecast"].remark == "no mirror has the run of 2026-08-09"
    assert held("forecast/*") == ["2026-08-07T12", "2026-08-08T00", "2026-08-10T00"]
    assert held("forecast/*08T00/*")[-1] == "048.grib2"
    servers.now += timedelta(33)
    fetch(forecast=SHORT)
    assert "2026-08-08T00" not in held("forecast/*") and "\r" not in capfd.readouterr().err


def test_a_run_appears_whole_with_only_the_wanted_fields(fetch, servers, held, tmp_path):
    import eccodes

    section = {"era5_land": {}, "forecast": {"days": 5}, "since": "2026-08-07", "tries": 1}
    servers.reanalysis_delay = timedelta(0)
    servers.faults = [Fault("20260808000000-60h", times=2)]
    assert "503" in fetch(**section)["forecast"].problem and not held("forecast/*")
    fetch(**section)
    assert not servers.asked("20260808000000-63h")
    assert held("forecast/*08T00/*") == [f"{step:03}.grib2" for step in [*range(0, 144, 3), *range(144, 169, 6)]]
    with eccodes.FileReader(str(tmp_path / "downloads/forecast/2026-08-08T00/060.grib2")) as messages:
        assert [message["paramId"] for message in messages] == [167, 168, 165, 166, 228]


def test_the_archives_fires_follow_the_near_real_time_ones(fetch, servers, held, tmp_path):
    fetch(firms={}, since="2026-04-29")
    assert held("firms/*SP*") == ["VIIRS_NOAA20_SP_2026-04-29..2026-04-30.csv"]
    assert held("firms/*NRT*")[-1] == "VIIRS_NOAA20_NRT_2026-08-01..2026-08-07-recent.csv"
    may = pd.read_csv(tmp_path / "downloads/firms/VIIRS_NOAA20_NRT_2026-05-01..2026-05-31.csv")
    days = [date(2026, 5, day) for day in range(1, 32)]
    longitudes = [float(row.split(",")[1]) for day in days for row in synthetic_earth.detections(day, *servers.land)]
    assert may.longitude.dropna().tolist() == [longitude for longitude in longitudes if 22.5 <= longitude <= 23.5]
    servers.now += timedelta(25)
    assert fetch(firms={}, since="2026-04-29")["firms"].new_files == 3
    assert held("firms/*SP*")[-1] == "VIIRS_NOAA20_SP_2026-05-01..2026-05-31.csv"


def test_late_detections_are_not_lost(fetch, servers, held, tmp_path):
    servers.firms_delay = timedelta(hours=40)
    for _ in range(4):
        fetch([22, 37, 24, 39], firms={}, since="2026-08-06")
        servers.now += timedelta(1)
    days = (
        pd.concat(map(pd.read_csv, tmp_path.glob("downloads/firms/*.csv"))).dropna().acq_date.value_counts().to_dict()
    )
    seen = {
        f"2026-08-0{day}": list(synthetic_earth.detections(date(2026, 8, day), *servers.land)) for day in (6, 7, 8, 9)
    }
    assert days == {day: len(rows) for day, rows in seen.items() if rows} and "2026-08-07" in days
    assert held("firms/*") == ["VIIRS_NOAA20_NRT_2026-08-06..2026-08-10-recent.csv"]


@pytest.mark.parametrize(("west", "hour", "last"), [(-121, 26, "08-08"), (23, 16, "08-07"), (175, 5, "08-07")])
def test_an_evenings_fires_reach_the_end_of_the_regions_yesterday(west, hour, last, fetch, servers, held):
    servers.now = servers.now.replace(hour=0) + timedelta(hours=hour)
    fetch([west, 38, west + 0.2, 38.2], firms={}, since="2026-08-05")
    assert held("firms/*")[-1].endswith(f"{last}-recent.csv")


def test_no_key_reaches_a_message_a_log_or_a_file(fetch, servers, monkeypatch, caplog, tmp_path):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("CDSAPI_KEY", "a-mistyped-key")
    servers.faults = [Fault("area", times=99, status=500)]
    outcomes = fetch(firms={}, era5_land={})
    assert "500" in outcomes["firms"].problem and "Authentication failed" in outcomes["era5-land"].problem
    written = "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    said = f"{outcomes}{caplog.text}{written}"
    assert "urllib3" in said and FIRMS_KEY not in said and "a-mistyped-key" not in said


def test_a_missing_or_wrong_key_is_explained(fetch, monkeypatch, tmp_path):
    monkeypatch.setenv("FIRMS_MAP_KEY", "wrong")
    monkeypatch.delenv("CDSAPI_KEY")
    monkeypatch.setenv("CDSAPI_RC", str(tmp_path / "absent"))
    outcomes = fetch(firms={}, era5_land={})
    assert outcomes["firms"].problem == "FIRMS says: Invalid MAP_KEY." and ".cdsapirc" in outcomes["era5-land"].problem


def test_tiles_are_cropped_and_thinned_and_the_sea_is_asked_for_once(fetch, servers, held, tmp_path):
    servers.sea_tiles = {(37, 22)}
    servers.faults = [Fault(r"GET /elevation.* bytes=", times=2, cut=True), Fault("HEAD /worldcover")]
    outcomes = fetch(worldcover={}, elevation={})
    assert [outcome[1:] for outcome in outcomes.values()] == [(1, "", ""), (3, "", "")]
    with rasterio.open(next(tmp_path.glob("downloads/elevation/*N38_00_E023*"))) as tile:
        assert tile.bounds == pytest.approx((23, 38, 23.5, 38.4), abs=0.005)
        assert next(tile.sample([(23.251, 38.2)]))[0] == pytest.approx(synthetic_earth.height(23.251), abs=2)
    with rasterio.open(next(tmp_path.glob("downloads/worldcover/*N36E021*"))) as tile:
        assert tile.res[0] == pytest.approx(0.005, rel=0.01)
        assert np.bincount(tile.read(1).ravel())[[10, 20, 40]] / np.prod(tile.shape) == pytest.approx(
            [0.4, 0.3, 0.3], abs=0.02
        )
    fetch(worldcover={}, elevation={})
    assert not servers.requests


def test_tiles_appear_all_together(fetch, servers, held):
    servers.faults = [Fault("N38_00_E023", status=403)]
    assert "403" in fetch(elevation={})["elevation"].problem and not held("elevation/*")
    fetch(elevation={})
    assert len(held("elevation/*")) == 4 and not servers.asked("E022")


def test_a_region_across_the_date_line(fetch, servers, held):
    outcomes = fetch([179.6, -16.6, -179.6, -16.4], elevation={}, firms={}, era5_land={}, since="2026-08-02")
    assert not any(outcome.problem for outcome in outcomes.values())
    assert [name[22:33] for name in held("elevation/*")] == ["S17_00_E179", "S17_00_W180"]
    assert servers.asked("/179.3,-16.9,180,-16.1/") and servers.asked("/-180,-16.9,-179.3,-16.1/")
    assert servers.jobs[0]["request"]["area"] == [-16.1, 179.3, -16.9, 180.7]


def test_downloads_of_a_smaller_area_are_not_mixed_with_new_ones(fetch):
    fetch(firms={})
    fetch([22.9, 37.8, 23.2, 38.1], firms={})
    with pytest.raises(FotiaError, match="do not cover this grid"):
        fetch([22.8, 37.8, 24, 38.1], firms={})
