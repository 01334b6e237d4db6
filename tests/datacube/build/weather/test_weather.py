import zipfile
from datetime import date

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from fotia.base.errors import FotiaError
from fotia.datacube.fwi import Codes, fwi_step

DAYS = [date(2024, 7, 1), date(2024, 7, 2)]


def era5():
    """49 random hours, on points that include the test grid's centres."""
    random = np.random.default_rng(0)
    lat, lon = np.round(np.arange(38.5, 37.65, -0.1), 1), np.round(np.arange(22.65, 23.6, 0.1), 2)
    ranges = {"t2m": (295, 310, "K"), "d2m": (275, 294, "K"), "sp": (9e4, 1e5, "Pa"), "tp": (0, 1e-3, "m")}
    ranges |= dict.fromkeys(["u10", "v10"], (-9, 9, "m s**-1"))
    axes, size = ("valid_time", "latitude", "longitude"), (49, lat.size, lon.size)
    hourly = xr.Dataset(
        {name: (axes, random.uniform(low, high, size), {"units": unit}) for name, (low, high, unit) in ranges.items()},
        {axes[0]: pd.date_range(DAYS[0], periods=49, freq="h"), "latitude": lat, "longitude": lon, "number": 0},
    )
    hourly["tp"][28:] = 0
    return hourly.assign_coords(expver=("valid_time", ["0001"] * 49))


def accumulated(hourly):
    """As ERA5-Land has it. Its first step holds a wet day before."""
    rain = hourly.tp.values
    totals = [np.full_like(rain[:1], 0.05), rain[1:25].cumsum(axis=0), rain[25:].cumsum(axis=0)]
    return hourly.assign(tp=hourly.tp.copy(data=np.concatenate(totals)))


@pytest.fixture
def cube_from(build, tmp_path):
    def built(*files, rain="hourly", extra=(), noon=None, **values):
        for number, hourly in enumerate(files):
            hourly.to_netcdf(tmp_path / f"weather{number}.nc")
        return build(
            **{"fwi": False} | values,
            weather={"sources": [{"files": "weather*", "rain": rain}], "extra": list(extra), "noon_utc": noon},
        )

    return built


def expected(day):
    """The plain definitions, with Buck's saturation pressure for the humidity."""
    hourly = era5().sel(latitude=slice(38.35, 37.85), longitude=slice(22.8, 23.4))
    first = 24 * DAYS.index(day)
    hours, rain = hourly.isel(valid_time=slice(first, first + 24)), hourly.tp.values[first + 1 : first + 25]

    def pressure(kelvin):
        celsius = kelvin.values - 273.15
        return np.exp((18.678 - celsius / 234.5) * celsius / (257.14 + celsius))

    humidity, speed = pressure(hours.d2m) / pressure(hours.t2m), np.hypot(hours.u10, hours.v10).values
    # Noon at 23°E is 10 UTC.
    return {f"max_{name}": hours[name].values.max(axis=0) for name in ("t2m", "d2m", "sp")} | {
        "max_tp": rain.sum(axis=0),
        "max_wind_speed": speed.max(axis=0),
        "min_rh": humidity.min(axis=0),
        "noon_t2m": hours.t2m.values[10],
        "noon_rh": humidity[10],
        "noon_wind_speed": speed[10],
        "morning_tp": rain[:10].sum(axis=0),
        "afternoon_tp": rain[10:].sum(axis=0),
    }


def assert_is_the_weather(cube, rain_error=1e-7):
    assert cube.days == DAYS
    for day in DAYS:
        for name, values in expected(day).items():
            tolerance = (
                {"rtol": 4e-3} if name.endswith("rh") else {"rtol": 2e-5, "atol": rain_error if "tp" in name else 1e-3}
            )
            np.testing.assert_allclose(cube.read(name, day), values, err_msg=name, **tolerance)


def old_store(hourly):
    """Packed, with `time`, and with preliminary hours under a second `expver`."""
    old = hourly.drop_vars(["expver", "number"]).rename(valid_time="time")
    final = old.time < old.time[30]
    mixed = xr.concat([old.where(final), old.where(~final)], pd.Index([1, 5], name="expver")).transpose("time", ...)
    for array in mixed.data_vars.values():
        low, high = float(array.min()), float(array.max())
        array.encoding = {
            "dtype": "int16",
            "scale_factor": (high - low) / 65000,
            "add_offset": (high + low) / 2,
            "_FillValue": -32767,
        }
    return [mixed]


def from_grib(hourly):
    steps = hourly.valid_time.values - hourly.valid_time.values[0]
    return [
        hourly.assign_coords(step=("valid_time", steps), time=hourly.valid_time.values[0]).swap_dims(valid_time="step")
    ]


def relabelled(hourly):
    changed = {"t2m": (hourly.t2m - 273.15, "degC"), "sp": (hourly.sp / 100, "hPa"), "tp": (hourly.tp * 1000, "mm")}
    return [hourly.assign({name: values.assign_attrs(units=unit) for name, (values, unit) in changed.items()})]


LAYOUTS = {
    "new store": lambda hourly: [hourly],
    "old store": old_store,
    "from GRIB": from_grib,
    "other labelled units": relabelled,
    "south first, axes turned": lambda hourly: [hourly.sortby("latitude").transpose("longitude", "valid_time", ...)],
    "hours shuffled": lambda hourly: [hourly.isel(valid_time=np.random.default_rng(0).permutation(49))],
    "rain in a file of its own": lambda hourly: [hourly[["tp"]], hourly.drop_vars("tp")],
    "split in mid-day": lambda hourly: [hourly.isel(valid_time=slice(13)), hourly.isel(valid_time=slice(13, None))],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_plain_daily_values(cube_from, layout):
    assert_is_the_weather(cube_from(*LAYOUTS[layout](era5())), rain_error=3e-7)


def test_era5_land_rain_is_the_days_own_total(cube_from):
    land = accumulated(era5())
    assert_is_the_weather(
        cube_from(land.isel(valid_time=slice(24)), land.isel(valid_time=slice(24, None)), rain="since-midnight")
    )


def test_a_forecasts_running_total(cube_from):
    hourly = era5()
    assert_is_the_weather(
        cube_from(hourly.assign(tp=hourly.tp.copy(data=hourly.tp.values.cumsum(axis=0))), rain="since-start")
    )


def test_the_wrong_kind_of_rain_is_refused(cube_from):
    with pytest.raises(FotiaError, match="Set `rain` to since-midnight,"):
        cube_from(accumulated(era5()), rain="hourly")
    with pytest.raises(FotiaError, match="Set `rain` to hourly,"):
        cube_from(era5(), rain="since-midnight")


def test_the_stores_zip_is_read_under_any_name(cube_from, tmp_path):
    with zipfile.ZipFile(tmp_path / "weather.nc", "w") as archive:
        for kind, part in ("../accum", era5()[["tp"]]), ("instant", era5().drop_vars("tp")):
            part.to_netcdf(tmp_path / "part")
            archive.write(tmp_path / "part", f"{kind}.nc")
    assert_is_the_weather(cube_from())


def test_longitudes_from_0_to_360(cube_from):
    hourly = era5()
    across = hourly.assign_coords(longitude=np.round(hourly.longitude - 23.1, 2) % 360).sortby("longitude")
    assert_is_the_weather(
        cube_from(across, noon=10, grid={"crs": "EPSG:4326", "resolution": 0.1, "bounds": [-0.3, 37.85, 0.3, 38.35]})
    )


def test_the_coast_takes_the_nearest_land(cube_from):
    hourly = era5()
    cube = cube_from(hourly.where(hourly.longitude < 23.1))
    coast = expected(DAYS[0])["max_t2m"][:, 2]
    np.testing.assert_allclose(cube.read("max_t2m", DAYS[0])[:, 2:], np.tile(coast[:, None], 4), rtol=1e-5)


def test_a_projected_grid_gets_a_linear_field_exactly(cube_from):
    hourly = era5()
    hourly["t2m"].values[:] = 300 + 4 * (hourly.latitude.values[:, None] - 38) + 7 * (hourly.longitude.values - 23)
    cube = cube_from(hourly, grid={"crs": "EPSG:2100", "resolution": 4000, "bounds": [400e3, 4200e3, 448e3, 4240e3]})
    lon, lat = cube.grid.lonlat(*np.indices(cube.grid.shape))
    np.testing.assert_allclose(cube.read("max_t2m", DAYS[0]), 300 + 4 * (lat - 38) + 7 * (lon - 23), atol=1e-3)


def test_fwi_takes_noon_weather_and_the_rain_since_yesterdays_noon(cube_from):
    cube, codes, earlier = cube_from(era5(), fwi=True), Codes(), 0
    for day in DAYS:
        noon = expected(day)
        rain = 1000 * (earlier + noon["morning_tp"])
        today = fwi_step(
            noon["noon_t2m"] - 273.15, 100 * noon["noon_rh"], 3.6 * noon["noon_wind_speed"], rain, codes, 7
        )
        codes, earlier = today.codes, noon["afternoon_tp"]
        np.testing.assert_allclose(cube.read("dmc", day), today.dmc, rtol=5e-3)
        np.testing.assert_allclose(cube.read("fwi", day), today.fwi, rtol=2e-2)


def test_more_of_firecubes_variables(cube_from):
    hourly = era5()
    hourly["u10"][5], hourly["v10"][5] = 20, 0
    cube = cube_from(hourly, extra=["max_wind_direction", "avg_t2m"])
    np.testing.assert_allclose(cube.read("max_wind_direction", DAYS[0]), 270, atol=1e-3)
    assert cube.read("avg_t2m", DAYS[0])[0, 0] == pytest.approx(hourly.t2m[:24, 2, 2].mean().item())


def test_hours_that_are_not_published_yet_are_no_day(cube_from):
    hourly = era5()
    assert cube_from(hourly.where(hourly.valid_time < hourly.valid_time[40])).days == DAYS[:1]


def with_hole(hourly):
    hourly["t2m"][7, 4, 4] = np.nan
    return hourly


FAULTS = {
    "t2m for 2024-07-01 .* other units": lambda h: h.assign(t2m=(h.t2m - 273.15).assign_attrs(units="K")),
    "tp for 2024-07-01 .* other units": lambda h: h.assign(tp=(h.tp * 1000).assign_attrs(units="m")),
    "units 'buckets'": lambda h: h.assign(tp=h.tp.assign_attrs(units="buckets")),
    "lacks d2m": lambda h: h.drop_vars("d2m"),
    "at 07 UTC": lambda h: h.drop_isel(valid_time=7),
    "repeats an hour": lambda h: h.isel(valid_time=[0, *range(49)]),
    "does not cover the cube's grid": lambda h: h.isel(longitude=slice(5)),
    "several values along number": lambda h: h.drop_vars("number").expand_dims(number=[1, 2]),
    "has missing values": with_hole,
}


@pytest.mark.parametrize("cause", FAULTS)
def test_faults_are_named_and_leave_no_cube(cube_from, cause, tmp_path):
    with pytest.raises(FotiaError, match=cause):
        cube_from(FAULTS[cause](era5()), fwi=True, days="2024-07-01..2024-07-02")
    assert not list(tmp_path.glob("cube*"))


def test_a_truncated_download(cube_from, tmp_path):
    era5().to_netcdf(tmp_path / "weather.nc")
    (tmp_path / "weather.nc").write_bytes((tmp_path / "weather.nc").read_bytes()[:50_000])
    with pytest.raises(FotiaError, match="weather.nc.*truncated"):
        cube_from()
