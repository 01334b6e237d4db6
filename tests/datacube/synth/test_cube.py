import json

import numpy as np
import pytest
import xarray as xr
from scipy import ndimage

from fotia import synthesize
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
        (["--seed", "-1"], "seed: Input should be greater"),
        (["--size", "big"], "not a size"),
        (["--size", "900000x900000"], "Each side"),
        (["--days", "03/08/2021"], "year first"),
        (["--days", "1900-01-01..2200-01-01"], "Too many days"),
    ],
)
def test_bad_options(run, options, cause):
    assert cause in run("cube", "synth", "--out", "cube.nc", *options, fails=True)
