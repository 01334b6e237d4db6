import shutil
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.stats import percentileofscore

import fotia
from fotia import FotiaError
from fotia.datacube.stack import Stack
from fotia.nightly import products
from fotia.nightly.archive import Archive
from fotia.nightly.conditions import Conditions
from tests.nightly.nights import EVE, night, status_of

TOMORROW = EVE + timedelta(1)
BRIEFING = products._briefing


def latest(folder, day):
    issue = Archive(folder / "products").latest(day)
    return issue, xr.load_dataset(folder / "products" / issue.folder / "map.nc").isel(time=0)


def test_without_a_model_the_classes_are_the_fwis(project, monkeypatch):
    monkeypatch.setattr(products, "_briefing", BRIEFING)
    for made in "products", "model":
        shutil.rmtree(project / made)
    assert night(project, EVE).kind.tolist() == ["fwi", "fwi"]
    issue, product = latest(project, TOMORROW)
    assert "Fire Weather Index alone" in product.notes and "calibrated_probability" not in product
    expected = 1 + sum(product.fwi >= limit for limit in np.float32([11.2, 21.3, 38, 50]))
    np.testing.assert_array_equal(product.danger_class, expected.where(product.fwi.notnull()))
    districts = pd.read_csv(project / "products" / issue.folder / "districts.csv")
    assert districts.mean_fwi.is_monotonic_decreasing and "mean_probability" not in districts
    assert status_of(project)["outcome"] == "ok" and not (project / "products" / "maps").exists()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda model: (model / "member-0.safetensors").write_bytes(b""), "is damaged"),
        (shutil.rmtree, "is not a model"),
    ],
)
def test_a_model_that_cannot_run_gives_the_fwi_and_a_failure(spoil, cause, project, providers):
    spoil(project / "model")
    with pytest.raises(FotiaError, match=cause):
        night(project, EVE)
    assert [issue.kind for issue in Archive(project / "products").issues[TOMORROW]] == ["model"]
    providers.write_evening(project / "downloads", TOMORROW)
    with pytest.raises(FotiaError, match=f"(?s){cause}.*out all the same, from the FWI alone"):
        night(project, TOMORROW)
    assert latest(project, TOMORROW + timedelta(1))[0].kind == "fwi"
    status = status_of(project)
    assert status["outcome"] == "degraded" and cause in status["causes"][0]
    assert cause in (project / "products/page/status.js").read_text()


def test_a_broken_satellite_file_does_not_hold_back_the_weather(project, providers):
    providers.write_evening(project / "downloads", TOMORROW)
    max((project / "downloads").rglob("*LST_Day*")).write_bytes(b"<html>")
    with pytest.raises(FotiaError, match="LST_Day"):
        night(project, TOMORROW, days_ahead=1)
    issue, product = latest(project, TOMORROW + timedelta(1))
    assert issue.kind == "model" and "carried forward" in product.notes and "old forecast" not in product.notes
    feeds = status_of(project)["feeds"]
    assert feeds["forecast"] == {"newest": str(TOMORROW), "age_days": 0} and feeds["lst_day"]["age_days"] == 1


def test_a_crash_after_the_map_is_out_loses_nothing(project, providers, monkeypatch):
    providers.write_evening(project / "downloads", TOMORROW)
    monkeypatch.setattr("fotia.nightly.night.update_scores", lambda *_: 1 / 0)
    with pytest.raises(FotiaError, match="ZeroDivisionError"):
        night(project, TOMORROW, days_ahead=1)
    assert f'"firstComing":"{TOMORROW + timedelta(1)}"' in (project / "products/index.html").read_text()
    assert status_of(project)["outcome"] == "degraded"


def test_a_first_night_that_fails_says_so_and_leaves_the_folder_usable(project, snapshot):
    shutil.rmtree(project / "products")
    with pytest.raises(FotiaError, match="the weather ends"):
        night(project, EVE + timedelta(9))
    status = status_of(project)
    assert (status["outcome"], status["feeds"]["forecast"]["age_days"]) == ("failed", 9)
    assert "the weather ends" in (project / "products/index.html").read_text()
    assert night(project, EVE, days_ahead=1).written.all()


def test_a_damaged_record_is_told_to_the_pages_readers(project):
    (project / "products/issues/2025-07-16/1/issue.json").write_text("{")
    with pytest.raises(FotiaError, match="issue.json is damaged"):
        night(project, EVE)
    assert status_of(project)["outcome"] == "failed" and "damaged" in (project / "products/page/status.js").read_text()


def test_the_products_carry_the_cubes_weather_in_plain_units(issued):
    issue, product = latest(issued, TOMORROW)
    cube = Stack(issued / "cube.zarr")
    mapped = product.danger_class.notnull().values
    expected = {
        "wind": 3.6 * cube.read("max_wind_speed", TOMORROW),
        "humidity": 100 * cube.read("min_rh", TOMORROW),
        "temperature": cube.read("max_t2m", TOMORROW) - 273.15,
        "rain": 1000 * cube.read("max_tp", TOMORROW),
        "dc": cube.read("dc", TOMORROW),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(product[name].values[mapped], values[mapped], atol=0.051)
    districts = pd.read_csv(issued / "products" / issue.folder / "districts.csv")
    assert districts.max_wind_kmh.max() == pytest.approx(float(product.wind.max()))
    assert districts.min_humidity_percent.min() == pytest.approx(float(product.humidity.min()))


def test_firecubes_wrong_labels_do_not_reach_the_products(synthetic_cube):
    day = date(2021, 7, 20)
    humidity = Conditions(fotia.open_cube(synthetic_cube)).variables(day)["humidity"].values[0]
    known = ~np.isnan(humidity)
    np.testing.assert_allclose(humidity[known], 100 * Stack(synthetic_cube).read("min_rh", day)[known], rtol=1e-6)


def test_the_fwis_percentile_against_scipy(synthetic_cube):
    conditions = Conditions(fotia.open_cube(synthetic_cube))
    with xr.open_dataset(synthetic_cube) as cube:
        fwi = cube.fwi.load()
    for day in 10, 11:
        found = conditions.variables(date(2021, 7, day))["fwi_percentile"].values[0]
        around = [
            pd.Timestamp(year, 7, day, 10) + pd.Timedelta(days=n) for year in (2018, 2019) for n in range(-10, 11)
        ]
        for row, column in np.argwhere(~np.isnan(found))[::200]:
            cell = fwi.isel(y=row, x=column)
            expected = percentileofscore(cell.sel(time=around), cell.sel(time=f"2021-07-{day}").item(), kind="mean")
            assert found[row, column] == pytest.approx(expected)
        assert np.isfinite(found).sum() > 400
    assert "fwi_percentile" not in conditions.variables(date(2019, 7, 10))
