from datetime import date

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from fotia.base.errors import FotiaError
from fotia.datacube.build.cubes import update_fwi
from fotia.datacube.build.weather.settings import FwiSettings
from fotia.datacube.fwi import Codes, FireWeather, fwi_step

NOON = {"temperature": "t", "humidity": "h", "wind": "w", "rain": "p"}


def summer(days=120, shape=(6, 5), seed=0):
    """Hot and dry, with a storm on one day in fifteen."""
    random, size = np.random.default_rng(seed), (days, *shape)
    rain = random.exponential(12, size) * (random.random(size) < 1 / 15)
    layers = {
        "t": random.uniform(22, 44, size),
        "h": random.uniform(5, 100, size),
        "w": random.gamma(3, 6, size),
        "p": rain,
    }
    units = {"t": "degC", "h": "%", "w": "km/h", "p": "mm"}
    return xr.Dataset(
        {name: (("time", "lat", "lon"), values, {"units": units[name]}) for name, values in layers.items()},
        {
            "time": pd.date_range("2021-06-01", periods=days),
            "lat": np.linspace(40, -40, shape[0]),
            "lon": np.arange(shape[1]),
        },
    )


def test_matches_the_published_table(shared_data):
    codes = Codes()
    for row in pd.read_csv(shared_data / "fwi" / "van_wagner_pickett_1985.csv").itertuples():
        today = fwi_step(row.temp_c, row.rh_pct, row.wind_kmh, row.rain_mm, codes, row.month)
        codes = today.codes
        assert np.array(today) == pytest.approx([getattr(row, name) for name in today._fields], abs=0.0501)


def test_matches_xclim_on_a_hot_dry_summer_at_every_latitude():
    from xclim.compute.fire import fire_weather_ufunc

    weather, codes, ours = summer(), Codes(), []
    for step, stamp in enumerate(weather.indexes["time"]):
        ours.append(
            fwi_step(*(weather[name].values[step] for name in "thwp"), codes, stamp.month, weather.lat.values[:, None])
        )
        codes = ours[-1].codes
    theirs = fire_weather_ufunc(tas=weather.t, hurs=weather.h, sfcWind=weather.w, pr=weather.p, lat=weather.lat)
    assert (theirs["BUI"] > 80).mean() > 0.3
    for place, name in enumerate(FireWeather._fields):
        expected = theirs[name.upper()].transpose("time", "lat", "lon")
        np.testing.assert_allclose(np.array(ours)[:, place], expected, rtol=1e-4, atol=2e-3, err_msg=name)


def test_codes_of_zero_give_a_buildup_index_of_zero():
    today = fwi_step(-5, 100, 0, 80, Codes(10, 0, 0), month=1)
    assert (today.dmc, today.dc, today.bui) == (0, 0, 0)
    assert np.isfinite(today).all()


@pytest.mark.parametrize("missing", range(4))
def test_missing_weather_gives_no_value(missing):
    weather = [30.0, 20.0, 10.0, 0.0]
    weather[missing] = np.nan
    assert np.isnan(fwi_step(*weather, Codes(), 7)).all()


def fwi_of(weather, folder, name="fwi.nc", **settings):
    weather.to_netcdf(folder / "weather.nc")
    changes = update_fwi(folder / "weather.nc", FwiSettings.of({"weather": NOON, "out": folder / name} | settings))
    return changes, xr.load_dataset(folder / name, **({"consolidated": False} if name.endswith("zarr") else {}))


def test_night_by_night_equals_one_run(tmp_path):
    weather = summer(8)
    for nights in 5, 6, 8:
        changes, nightly = fwi_of(weather.isel(time=slice(nights)), tmp_path, "nightly.zarr")
    assert (changes.added, changes.replaced) == ([date(2021, 6, 7), date(2021, 6, 8)], {})
    xr.testing.assert_equal(nightly, fwi_of(weather, tmp_path)[1])
    weather["p"][5] = 30
    changes, revised = fwi_of(weather, tmp_path, "nightly.zarr")
    assert changes.replaced == {"fwi": [date(2021, 6, day) for day in (6, 7, 8)]}
    xr.testing.assert_equal(revised, fwi_of(weather, tmp_path, "again.nc")[1])


def test_units_come_from_the_labels(tmp_path):
    weather = summer(4)
    other = weather.assign(t=weather.t + 273.15, h=weather.h / 100, w=weather.w / 3.6, p=weather.p / 1000)
    for name, unit in zip("thwp", ["K", "%", "m s**-1", "m"], strict=True):
        other[name].attrs["units"] = unit
    np.testing.assert_allclose(
        fwi_of(other, tmp_path, "si.nc")[1].fwi, fwi_of(weather, tmp_path)[1].fwi, rtol=1e-3, atol=1e-3
    )
    other.t.attrs["units"] = "degC"
    with pytest.raises(FotiaError, match="t on 2021-06-01 seems to be in other units"):
        fwi_of(other, tmp_path, "wrong.nc")


def test_a_cell_keeps_its_codes_over_a_day_without_weather(tmp_path):
    weather = summer(4)
    weather["t"][2, 0, 0] = np.nan
    cell = fwi_of(weather, tmp_path)[1].isel(y=0, x=0)
    assert np.isnan(cell.fwi[2]) and cell.dc[2] == cell.dc[1] and cell.dc[3] > cell.dc[1]


def test_a_missing_day_is_an_error_and_a_winter_a_fresh_start(tmp_path):
    weather = summer(45)
    with pytest.raises(FotiaError, match="no weather for 2021-06-03"):
        fwi_of(weather.isel(time=[0, 1, 3]), tmp_path)
    two_seasons = fwi_of(weather.isel(time=[0, 1, 43, 44]), tmp_path)[1]
    np.testing.assert_array_equal(two_seasons.dc[2:], fwi_of(weather.isel(time=[43, 44]), tmp_path, "late.nc")[1].dc)


def test_the_command_leaves_a_foreign_cube_alone(run, synthetic_cube, tmp_path):
    xr.load_dataset(synthetic_cube).isel(time=slice(3)).to_netcdf(tmp_path / "cube.nc")
    assert "--extremes --out fwi.zarr" in run("cube", "fwi", "--cube", "cube.nc", fails=True)
    assert "--extremes" in run("cube", "fwi", "--cube", "cube.nc", "--out", "fwi.nc", fails=True)
    assert "changes no other cube" in run(
        "cube", "fwi", "--cube", "cube.nc", "--out", "cube.nc", "--extremes", fails=True
    )
    assert "Added 2018-06-22..2018-06-24" in run("cube", "fwi", "--cube", "cube.nc", "--out", "fwi.nc", "--extremes")
    assert "up to date" in run("cube", "fwi", "--cube", "cube.nc", "--out", "fwi.nc", "--extremes")
