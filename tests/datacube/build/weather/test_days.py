"""A day is the region's day."""

from datetime import date, datetime

import numpy as np
import pytest
import xarray as xr

from fotia.base.errors import FotiaError
from fotia.datacube.build.cubes import append_cube, build_cube
from fotia.datacube.build.provenance import stored_offers
from fotia.datacube.day_clock import OFFSET_ATTRIBUTE, DayClock
from tests.datacube.build.weather.samples import by_day, save, sources, steps


def grid_at(west):
    return {"crs": "EPSG:4326", "resolution": 0.1, "bounds": [west + 0.3, 37.9, west + 0.6, 38.1]}


@pytest.mark.parametrize(
    ("west", "timezone", "offset"),
    [(-121, None, -8), (149, None, 10), (22.5, None, 0), (22.5, "Europe/Athens", 2), (-121, "UTC", 0), (77, 5.5, 5.5)],
)
def test_a_day_runs_from_the_regions_midnight(build, tmp_path, west, timezone, offset):
    hours = np.arange(73)
    save(steps("2024-07-01", 73, west=west, t2m=280 + hours / 2, tp=hours % 5 * 1e-4), tmp_path / "w.nc")
    cube = build("cube.nc", grid=grid_at(west), timezone=timezone, days="2024-07-02", weather=sources("w.nc"))
    own = hours[24 - round(offset) :][:24]
    assert DayClock.of_cube(cube.attrs).utc_offset == offset
    assert by_day(tmp_path / "cube.nc", "max_t2m") == pytest.approx(280 + own[-1] / 2)
    assert by_day(tmp_path / "cube.nc", "max_tp") == pytest.approx(((own + 1) % 5).sum() * 1e-4, rel=1e-5)
    noon = own[own % 24 == round(12 - (west + 0.5) / 15) % 24]
    assert by_day(tmp_path / "cube.nc", "noon_t2m") == pytest.approx(280 + noon / 2)


def test_a_day_is_joined_from_a_reanalysis_and_a_forecast_on_another_grid(build, tmp_path):
    save(steps("2024-07-01", 24, west=-121, spacing=0.25, t2m=300, u10=9, v10=0), tmp_path / "era5.nc")
    save(steps("2024-07-02", 12, 3, west=-121, t2m=305), tmp_path / "forecast.nc")
    weather = {"sources": [{"files": "era5.nc"}, {"files": "forecast.nc", "rain": "since-start"}]}
    cube = build("cube.nc", grid=grid_at(-121), weather=weather)
    assert cube.days == [date(2024, 7, 1), date(2024, 7, 2)]
    assert by_day(tmp_path / "cube.nc", "max_t2m") == pytest.approx([305, 305])
    assert by_day(tmp_path / "cube.nc", "max_wind_speed") == pytest.approx([9, 5])
    made = stored_offers(cube, "weather")[date(2024, 7, 2)].forecast_at
    assert made.replace(tzinfo=None) == datetime(2024, 7, 2)
    assert DayClock.of_cube(cube.attrs).day_of(made) == date(2024, 7, 1)


def test_a_cube_keeps_its_days_and_one_that_states_none_is_on_utc(settings_of, tmp_path):
    cube = tmp_path / "cube.nc"
    settings = settings_of(grid=grid_at(-121), weather=sources("w*.nc"), fwi=False)
    save(steps("2024-07-01", 24, west=-121), tmp_path / "w1.nc")
    with pytest.raises(FotiaError, match=r"lacks t2m.*a day in UTC-08:00.*build.timezone: UTC"):
        build_cube(settings, cube)
    build_cube(settings, tmp_path / "utc.nc", timezone=0)
    stored = xr.load_dataset(tmp_path / "utc.nc", decode_cf=False)
    del stored.attrs[OFFSET_ATTRIBUTE]
    stored.assign_attrs(fotia_cube_format=1).to_netcdf(cube)
    save(steps("2024-07-02", 24, west=-121), tmp_path / "w2.nc")
    assert append_cube(settings, cube).added == [date(2024, 7, 2)]
    with pytest.raises(FotiaError, match="are in UTC, and `build.timezone` gives UTC-08:00"):
        append_cube(settings.updated(timezone="America/Los_Angeles"), cube)
