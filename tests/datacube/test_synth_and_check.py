import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import ndimage

from fotia import check_cube, synthesize
from fotia.datacube import corine
from fotia.datacube.synth.cube import _grid


@pytest.fixture(scope="module")
def schema(shared_data):
    return json.loads((shared_data / "firecube" / "schema.json").read_text())


def test_the_layout_is_firecubes(schema, tmp_path):
    cube = synthesize(tmp_path / "cube.nc", "30x40", "2021-08-01..2021-08-05", all_variables=True)
    assert set(cube.coords) == set(schema["coords"])
    assert (cube.time.dt.hour == 10).all()
    found = {name: (list(values.dims), values.units) for name, values in cube.data_vars.items()}
    assert found == {entry["name"]: (entry["dims"], entry["attrs"]["units"]) for entry in schema["variables"]}
    for entry in schema["variables"]:
        assert entry["dtype"] in (None, cube[entry["name"]].dtype)
        if statistics := entry.get("sample_stats"):
            span = statistics["max"] - statistics["min"]
            assert statistics["min"] - span / 20 <= cube[entry["name"]].mean() <= statistics["max"], entry["name"]
    assert cube.ndvi.mean() > 1e7
    assert cube.lai.max() == np.float32(25.4)


def test_the_full_grid_and_corine_legend_are_firecubes(schema):
    grid = _grid((983, 1253))
    for axis in "yx":
        ends = [schema["coords"][axis][end] for end in ("first", "last")]
        np.testing.assert_allclose(getattr(grid, axis)[[0, -1]], ends, rtol=0, atol=1e-10)
    assert [list(codes) for codes in corine.GROUPS.values()] == [g["codes"] for g in schema["clc"]["fraction_groups"]]
    assert list(corine.THREE_DIGIT_CODES) == list(schema["clc"]["index_to_level3_code"].values())


def test_a_seed_gives_one_cube_in_either_format(tmp_path):
    names_and_seeds = ("a.nc", 1), ("b.zarr", 1), ("c.nc", 2)
    a, b, c = (
        synthesize(tmp_path / name, "8x9", "2021-07-01..2021-07-03", seed=seed) for name, seed in names_and_seeds
    )
    xr.testing.assert_equal(a, b)
    assert not a.max_t2m.equals(c.max_t2m)


def test_there_is_something_to_learn(synthetic_cube):
    cube = xr.load_dataset(synthetic_cube)
    has_fire, burned = cube.number_of_fires > 0, cube.burned_areas == 1
    assert 0.3 < has_fire.mean() < 0.85
    np.testing.assert_array_equal(burned.any(("y", "x")), has_fire)
    assert cube.fwi.where(burned).mean() > 1.2 * cube.fwi.mean()
    assert max(np.bincount(ndimage.label(day)[0].ravel())[1:].max(initial=0) for day in burned.values) > 8
    assert (cube.lst_day.isnull() & cube.DEM.notnull()).any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--size", "big"], "not a size"),
        (["--size", "900000x900000"], "Each side"),
        (["--days", "03/08/2021"], "year first"),
        (["--days", "1900-01-01..2200-01-01"], "Too many days"),
    ],
)
def test_bad_options(run, options, cause):
    assert cause in run("cube", "synth", "--out", "cube.nc", *options, fails=True)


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
