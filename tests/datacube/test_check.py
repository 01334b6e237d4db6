import pandas as pd
import pytest
import xarray as xr

from fotia import check_cube


def test_check_says_what_is_lacking(run, synthetic_cube, tmp_path):
    assert "missing: 2018-08-01..2019-06-21" in run("cube", "check", synthetic_cube)
    with xr.open_dataset(synthetic_cube) as cube:
        broken = cube.drop_vars("sminx").assign(max_t2m=cube.max_t2m - 273.15)
        findings = check_cube(broken).query("status == 'problem'")
        broken.to_netcdf(tmp_path / "broken.nc")
    assert list(findings.subject) == ["max_t2m", "sminx"]
    assert "max_t2m, sminx" in run("cube", "check", "broken.nc", fails=True)


@pytest.mark.parametrize(("stored_on", "finding"), [("2021-08-03", "not shifted"), ("2021-08-02", "1 day early")])
def test_check_tests_the_dating_of_fires(synthetic_cube, stored_on, finding):
    with xr.open_dataset(synthetic_cube) as cube:
        cube = cube.isel(time=slice(9)).load()
    place = {"x": cube.x - cube.x[20].item() + 23.324, "y": cube.y - cube.y[20].item() + 38.794}
    cube = cube.assign_coords(place | {"time": pd.date_range("2021-07-30", periods=9)})
    cube.burned_areas[:] = cube.number_of_fires[:] = 0
    cube.burned_areas.sel(time=stored_on)[21, 19] = 1
    assert finding in check_cube(cube).set_index("subject").finding["North Evia fire"]
