from datetime import date

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from fotia.base.errors import FotiaError
from fotia.datacube.build.cubes import append_cube, build_cube
from fotia.datacube.build.weather.settings import FwiSettings
from fotia.datacube.fwi import Codes, fwi_step
from tests.datacube.build.weather.samples import by_day

LAT = np.array([37.5, 38.0, 38.5])
LON = np.array([22.5, 23.0, 23.5])
VARIABLES = {"max_t2m": "tx", "min_rh": "hu", "max_wind_speed": {"variable": "fg", "unit": "km/h"}, "max_tp": "rr"}
EXTREMES = FwiSettings.of({"weather": "extremes"})


def daily(first, days, **values):
    usual = {"tx": (30, "Celsius"), "hu": (25, "%"), "fg": (18, ""), "rr": (0, "mm")}
    variables = {
        name: (("time", "lat", "lon"), np.full((days, 3, 3), values.get(name, value), float), {"units": unit})
        for name, (value, unit) in usual.items()
    }
    return xr.Dataset(variables, {"time": pd.date_range(first, periods=days), "lat": LAT, "lon": LON})


@pytest.fixture
def settings(settings_of):
    return settings_of(weather={"sources": [{"kind": "daily", "files": "obs*.nc", "variables": VARIABLES}]})


def test_a_file_for_each_variable_builds_and_grows(settings, tmp_path):
    cube = tmp_path / "cube.nc"
    weather = daily("2024-05-01", 4)
    for name in weather:
        weather[[name]].where(weather.time < weather.time[2]).to_netcdf(tmp_path / f"obs_{name}.nc")
    with pytest.raises(FotiaError, match="fwi.weather: extremes"):
        build_cube(settings, cube)
    assert len(build_cube(settings, cube, EXTREMES).added) == 2
    daily("2024-05-02", 2, tx=32).to_netcdf(tmp_path / "obs_0.nc")
    assert append_cube(settings, cube, EXTREMES).added == [date(2024, 5, 3)]
    assert by_day(cube, "max_t2m") == pytest.approx([303.15, 305.15, 305.15])
    assert by_day(cube, "fwi")[0] == pytest.approx(fwi_step(30, 25, 18, 0, Codes(), 5).fwi, rel=1e-4)


def test_values_move_from_the_files_height_to_the_cells(settings_of, build, tmp_path):
    ground = xr.DataArray(np.full((3, 3), 1000.0), {"lat": LAT, "lon": LON}, attrs={"units": "m"})
    ground.to_dataset(name="orog").to_netcdf(tmp_path / "obs_ground.nc")
    fine = {"lat": np.arange(37.8, 38.4, 0.05), "lon": np.arange(22.7, 23.5, 0.05)}
    (ground.interp(fine) - 800).to_dataset(name="z").to_netcdf(tmp_path / "dem.nc")
    daily("2024-05-01", 1).to_netcdf(tmp_path / "obs.nc")
    source = {"kind": "daily", "files": "obs*.nc", "variables": VARIABLES, "height": "orog"}
    build("cube.nc", fwi=False, static={"DEM": {"files": "dem.nc"}}, weather={"sources": [source]})
    assert by_day(tmp_path / "cube.nc", "max_t2m") == pytest.approx(303.15 + 5.2)


def test_a_wrong_label_is_refused(settings, tmp_path):
    daily("2024-05-01", 1, tx=300).to_netcdf(tmp_path / "obs.nc")
    with pytest.raises(FotiaError, match="tx for 2024-05-01 .* other units"):
        build_cube(settings, tmp_path / "cube.nc", EXTREMES)
