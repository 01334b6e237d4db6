import errno
import json
import os
import re
import shutil
from datetime import UTC, date, datetime, timedelta

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from filelock import FileLock

from fotia.base.errors import FotiaError
from fotia.datacube.build.cubes import build_cube
from fotia.datacube.stack import Stack
from fotia.evaluation.calibration import load_calibration
from fotia.forecast.mapping import predict
from fotia.forecast.model import load_model
from fotia.nightly import products
from fotia.nightly.archive import Archive
from fotia.nightly.clock import Clock
from fotia.nightly.night import run_nightly
from fotia.nightly.settings import NightlySettings
from fotia.project import load_project
from tests.nightly.nights import EVE, HOSTILE, night, skip_slow_products, status_of


@pytest.fixture
def issue(issued):
    return issued / "products" / "issues" / "2025-07-16" / "1"


def test_the_map_file(issued, issue):
    product, model = xr.load_dataset(issue / "map.nc"), load_model(issued / "model")
    scores, members = product.fire_probability, product.member_probability
    np.testing.assert_array_equal(scores, predict(issued / "cube.zarr", model, "2025-07-16").fire_probability)
    np.testing.assert_allclose(product.spread, members.values.std(axis=0), atol=1e-6)
    np.testing.assert_allclose(product.calibrated_probability, 1 / (1 + np.exp(8) * (1 - scores) / scores), rtol=1e-3)
    limits = np.float32(load_calibration(model.path, model.hash).class_limits)
    np.testing.assert_array_equal(
        product.danger_class, (1 + sum(scores >= limit for limit in limits)).where(scores >= 0)
    )
    assert (product.issue_time, product.valid_day, product.model_hash) == (
        "2025-07-15T16:00:00Z",
        "2025-07-16",
        model.hash,
    )
    assert product.forecast_reference_time == np.datetime64("2025-07-15T16:00")


def test_the_change_is_against_the_day_before_and_every_district_has_reasons(issue):
    first, second = (xr.load_dataset(issue.parents[1] / f"2025-07-{day}/1/map.nc").isel(time=0) for day in (16, 17))
    np.testing.assert_array_equal(second.change, second.danger_class.values - first.danger_class.values)
    assert "change" not in first and {"wind", "dryness", "land"} < set(first.group_name.values)
    table = pd.read_csv(issue / "districts.csv")
    assert (table.raised_by.notna() | table.lowered_by.notna()).all()


def test_the_map_file_passes_the_cf_checker(issue, tmp_path):
    from compliance_checker.cf.cf_1_8 import CF1_8Check
    from compliance_checker.runner import CheckSuite, ComplianceChecker

    CheckSuite.checkers["cf:1.8"] = CF1_8Check
    report = tmp_path / "report.txt"
    passed, failed = ComplianceChecker.run_checker(
        str(issue / "map.nc"), ["cf:1.8"], 0, "strict", output_filename=str(report)
    )
    assert passed and not failed, report.read_text()


def test_the_geotiffs_are_cloud_optimised_and_land_in_place(issue):
    from rio_cogeo import cog_validate

    product = xr.load_dataset(issue / "map.nc").isel(time=0)
    for file, values in (
        ("probability.tif", product.calibrated_probability),
        ("danger.tif", product.danger_class.fillna(0)),
    ):
        assert cog_validate(issue / file, strict=True)[0]
        with rasterio.open(issue / file) as image:
            assert (image.crs.to_epsg(), tuple(image.bounds)) == (2100, (400_000, 4_200_000, 448_000, 4_240_000))
            np.testing.assert_array_equal(image.read(1), values)
            assert next(image.sample([(403_500, 4_231_500)]))[0] == values.sel(x=403_500, y=4_231_500)


def test_the_districts_against_a_spatial_join(issued, issue):
    cells = (
        xr.load_dataset(issue / "map.nc")[["calibrated_probability", "danger_class"]]
        .to_dataframe()
        .dropna()
        .reset_index()
    )
    points = gpd.GeoDataFrame(cells, geometry=gpd.points_from_xy(cells.x, cells.y), crs=2100)
    joined = points.sjoin(gpd.read_file(issued / "downloads/static/districts.geojson").to_crs(2100)).groupby("name")
    expected = joined["calibrated_probability"].mean().sort_values(ascending=False)
    outlines, table = gpd.read_file(issue / "districts.geojson"), pd.read_csv(issue / "districts.csv")
    assert outlines["district"].tolist() == expected.index.tolist() and f"'{HOSTILE}" in table["district"].tolist()
    np.testing.assert_allclose(table["mean_probability"], expected, rtol=1e-4)
    top_tenth = joined["danger_class"].agg(lambda classes: sorted(classes)[-int(np.ceil(len(classes) / 10))])
    assert table["danger_class"].tolist() == top_tenth[expected.index].tolist()
    assert outlines.set_index("district").geometry["South Plain"].bounds == pytest.approx((23.03, 37.8, 23.26, 38.1))


def test_a_late_satellite_product_is_carried_forward_and_said_so_up_to_its_age(project, providers, caplog):
    for later in range(1, 5):
        providers.write_forecast(project / "downloads", EVE + timedelta(later))
    folder = night(project, EVE + timedelta(3), days_ahead=1, catch_up_days=0).folder[0]
    said = "lst_day for 2025-07-18 is carried forward from 2025-07-15"
    assert said in xr.load_dataset(folder / "map.nc").notes and said in (project / "products/index.html").read_text()
    with pytest.raises(FotiaError, match="no value of lst_day for 2025-07-19 or the 3 days before"):
        night(project, EVE + timedelta(4))
    assert caplog.text.count("cannot map") == 0 and len(status_of(project)["causes"]) == 1


def test_an_old_forecast_is_said_so_up_to_its_age(project, providers):
    assert "old forecast" not in night(project, EVE).notes.sum()
    folder = night(project, EVE + timedelta(1)).folder[0]
    said = "old forecast, of 2025-07-15: none of 2025-07-16 had arrived"
    assert said in xr.load_dataset(folder / "map.nc").notes and said in pd.read_csv(folder / "districts.csv").notes[0]
    assert said in (project / "products/index.html").read_text()
    with pytest.raises(FotiaError, match="for 2025-07-17 is from 2025-07-15.*none from before 2025-07-16"):
        night(project, EVE + timedelta(1), forecast_max_age=0)
    # A download that broke off before tomorrow's end leaves the last hours to the old one.
    tonight = project / "downloads/forecast/forecast_2025-07-16.nc"
    providers.weather(EVE + timedelta(1), 36, 0.25).to_netcdf(tonight)
    assert said in night(project, EVE + timedelta(1)).notes[0]
    providers.write_forecast(project / "downloads", EVE + timedelta(1))
    assert "old forecast" not in night(project, EVE + timedelta(1)).notes.sum()


def test_the_newest_run_is_not_old_where_it_starts_before_midnight(project):
    # The run of 00 UTC is of the 14th here, and the next comes out at about 19:00.
    project = load_project(project / "fotia.yaml")
    notes = [
        run_nightly(project.cube, None, project.nightly, now=now, timezone="Atlantic/Cape_Verde").notes[0]
        for now in ("2025-07-15T18:30", "2025-07-15T22:00")
    ]
    assert ["old forecast" in note for note in notes] == [False, True]


def test_a_forecast_is_no_newer_than_its_file(project, providers):
    ahead = project / "downloads/forecast/ahead.nc"
    providers.weather(date(2025, 7, 18), 25, 0.25).to_netcdf(ahead)
    os.utime(ahead, (datetime(2025, 7, 15, 12, tzinfo=UTC).timestamp(),) * 2)
    with pytest.raises(FotiaError, match="for 2025-07-18 is from 2025-07-15"):
        night(project, date(2025, 7, 17))


def test_a_rehearsal_is_kept_apart_from_real_issues(run, project, snapshot):
    before = snapshot(project / "products")
    assert "products-rehearsal/issues/2025-07-17/1 issued. A rehearsal" in run("nightly", "--now", "2025-07-16T19:00")
    assert snapshot(project / "products") == before
    assert "<h1>REHEARSAL" in (project / "products-rehearsal/index.html").read_text()
    assert "holds rehearsals" in run("nightly", "--out", "products-rehearsal", fails=True)


def test_a_changed_grid_is_not_ignored(run, project):
    config = project / "fotia.yaml"
    config.write_text(config.read_text().replace("448000", "450000"))
    assert "has another grid" in run("nightly", fails=True)


def test_a_rerun_changes_nothing(run, project, snapshot):
    before = snapshot(project)
    assert not night(project, EVE)["written"].any()
    assert snapshot(project) == before
    assert "the weather ends on 2025-07-17" in run("nightly", fails=True)


def test_two_runs_at_once_do_not_collide(run, project):
    with FileLock(project / ".products.lock"):
        assert "Another fotia run" in run("nightly", fails=True)


def test_it_takes_over_no_folder_and_needs_a_calibration(run, project):
    assert "did not write" in run("nightly", "--out", "downloads", fails=True)
    (project / "model" / "calibration.json").unlink()
    assert "fotia calibrate" in run("nightly", fails=True)


def test_it_needs_no_fire_data_and_no_sources(run, project, synthetic_cube):
    (project / "fotia.yaml").unlink()
    xr.load_dataset(synthetic_cube).drop_vars(["burned_areas", "fwi"]).to_netcdf(project / "other.nc")
    command = "nightly", "--cube", "other.nc", "--model", "model", "--out", "other"
    assert "fotia nightly --now 2021-07-30T19:00" in run(*command, fails=True)
    printed = run(*command, "--now", "2021-07-30T19:00")
    assert (
        printed.count("issued") == 1 and "No fire is known yet" in (project / "other-rehearsal/index.html").read_text()
    )


def test_a_day_is_coming_until_its_deadline():
    settings = NightlySettings.of({"timezone": "Europe/Athens"})
    times = ["2025-07-15T19:00", "2025-07-16T08:59", "2025-07-16T06:00+00:00"]
    assert [Clock.of(settings, datetime.fromisoformat(time)).first_coming.day for time in times] == [16, 16, 17]


def spoil_forecast(change):
    def spoil(downloads, evening, patch):
        path = downloads / "forecast" / f"forecast_{evening}.nc"
        change(xr.load_dataset(path)).to_netcdf(path)

    return spoil


def cut_forecast(downloads, evening, patch):
    path = downloads / "forecast" / f"forecast_{evening}.nc"
    path.write_bytes(path.read_bytes()[:9000])


def fill_disk(downloads, evening, patch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    patch.setattr(products, "_geotiff", full)


def spoil_fires(downloads, evening, patch):
    (downloads / "fires" / "incidents_2025.csv").write_text("<html>Service unavailable</html>")


# By night: what goes wrong, and what the error says. Each is put right, and the night run again.
FAULTS = {
    2: (
        spoil_forecast(lambda hourly: hourly.assign(t2m=hourly.t2m.copy(data=hourly.t2m - 273.15))),
        "t2m .* other units",
    ),
    3: (cut_forecast, "truncated"),
    8: (fill_disk, "No space left"),
    9: (spoil_fires, "no column date"),
    10: (spoil_forecast(lambda hourly: hourly.drop_vars("d2m")), "lacks d2m"),
}
MISSED = {4, 5, 6, 11}
NIGHTS = 12


@pytest.fixture(scope="module")
def nights(issued, tmp_path_factory, providers, snapshot):
    """Nights with faults in the files. Gives the folder, and each night's files as they were when it ended."""
    folder = shutil.copytree(issued, tmp_path_factory.mktemp("nights"), dirs_exist_ok=True)
    downloads, kept = folder / "downloads", {}
    with pytest.MonkeyPatch.context() as quick:
        skip_slow_products(quick)
        for number in range(1, NIGHTS + 1):
            evening = EVE + timedelta(number)
            providers.write_evening(downloads, evening)
            if number in FAULTS:
                spoil, cause = FAULTS[number]
                with pytest.MonkeyPatch.context() as patch, pytest.raises(FotiaError, match=cause):
                    spoil(downloads, evening, patch)
                    night(folder, evening, days_ahead=1)
                tomorrow = Archive(folder / "products").latest(evening + timedelta(1))
                # Last night's forecast still gives a map, and only a full disk none.
                assert (tomorrow is None) == (spoil is fill_disk)
                assert status_of(folder)["outcome"] == ("degraded" if tomorrow else "failed")
                providers.write_evening(downloads, evening)
            if number not in MISSED:
                night(folder, evening, days_ahead=1)
                kept = snapshot(folder / "products" / "issues") | kept
    return folder, kept


def test_the_nights_equal_one_batch_run(nights, tmp_path):
    folder, _ = nights
    build_cube(load_project(folder / "fotia.yaml").build, tmp_path / "batch.nc")
    nightly, batch = Stack(folder / "cube.zarr"), Stack(tmp_path / "batch.nc")
    xr.testing.assert_equal(nightly._parts[0].dataset.load(), batch._parts[0].dataset.load())
    last = EVE + timedelta(NIGHTS + 1)
    issued = xr.load_dataset(folder / "products" / "maps" / f"{last}.nc").fire_probability
    np.testing.assert_array_equal(issued, predict(tmp_path / "batch.nc", folder / "model", last).fire_probability)


def test_missed_nights_are_caught_up_and_no_issue_ever_changes(nights, snapshot):
    folder, kept = nights
    issues = Archive(folder / "products").issues
    assert sorted(issues) == [EVE + timedelta(later) for later in range(1, NIGHTS + 2)]
    assert {(day - EVE).days - 1 for day in issues if issues[day][-1].late} == MISSED
    assert [issue.number for issue in issues[date(2025, 7, 17)]] == [1, 2]
    assert snapshot(folder / "products" / "issues") == kept


def test_the_running_score_counts_the_days_that_were_mapped_in_time(nights):
    folder = nights[0] / "products"
    scores = pd.read_csv(folder / "scores.csv", parse_dates=["date"])
    cube = Stack(nights[0] / "cube.zarr")
    for row in scores.itertuples():
        mapped = xr.load_dataset(folder / "maps" / f"{row.date:%F}.nc").fire_probability.values[0] >= 0
        assert row.fire_pixels == (mapped & (cube.read("burned_ha", row.date.date()) > 0)).sum()
    timely = scores[~scores["late"]]
    caught = (timely["recall_top_20"] * timely["fire_pixels"]).sum() / timely["fire_pixels"].sum()
    page = json.loads(re.search('id="content">(.*?)</script>', (folder / "index.html").read_text())[1])
    assert page["score"]["map"][2] == pytest.approx(caught) and page["score"]["days"] == len(timely)
    assert sum(day["late"] for day in page["days"]) == len(MISSED)
