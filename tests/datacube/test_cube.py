from datetime import timedelta

import numpy as np
import pytest
import xarray as xr
from scipy.ndimage import gaussian_filter

from fotia import FotiaError, open_cube
from fotia.datacube.cube import NO_CLASS
from fotia.datacube.grid import firecube_grid
from fotia.datacube.inputs import InputReader, MissingInput
from fotia.datacube.leaks import refuse_leaks
from fotia.datacube.profile import Profile, merge_changes
from tests.cubes import DAY, FIRST_DAY, PROFILE_VALUES, inputs_of, small_cube


def profile_with(**changes):
    return Profile.of(merge_changes(PROFILE_VALUES, changes))


def test_a_mask_comes_from_any_variables():
    dataset = small_cube()
    dataset["forest"] = (dataset.height / 1000).where(dataset.cover > 0)
    dataset["shrub"] = dataset.cover / 10
    fractions = open_cube(
        dataset, profile_with(land_cover=None, mask={"variable": ["forest", "shrub"], "at_least": 0.5})
    )
    np.testing.assert_array_equal(fractions.mask(DAY), dataset.forest + dataset.shrub >= 0.5)
    assert (fractions.land_cover(DAY) == NO_CLASS).all()
    assert fractions.land_cover_names() == {}
    both = open_cube(dataset.assign(high=dataset.height > 400), profile_with(mask="high"))
    np.testing.assert_array_equal(both.mask(DAY), (dataset.height > 400) & (dataset.cover > 0))
    with pytest.raises(FotiaError, match="which cells are mapped"):
        profile_with(land_cover=None)
    with pytest.raises(FotiaError, match="No cell .* left to map"):
        open_cube(dataset, profile_with(mask={"variable": "shrub", "at_least": 1})).mask(DAY)


@pytest.mark.parametrize("unburned", [0, np.nan])
def test_a_cropped_firecube_keeps_its_quiet_days(unburned):
    dataset = small_cube(shape=(20, 30)).assign_coords(firecube_grid((20, 30)).coordinates())
    dataset["count"] = dataset.burned.sum(["y", "x"])
    dataset["burned"] = dataset.burned.where(dataset.burned > 0, unburned)
    profile = profile_with(fires={"missing": "unburned", "count": "count"})
    crop = dataset.isel(y=slice(5), x=slice(8))
    cube = open_cube(crop, profile)
    burned = [int(cube.fires(day).burned.sum()) for day in cube.days]
    assert burned == crop.burned.sum(["y", "x"]).values.tolist()
    assert 0 in burned

    dataset.burned[11] = np.nan
    assert (open_cube(dataset, profile).fires(DAY) is None) == (unburned == 0)
    dataset["count"].attrs["cells"] = 600
    assert open_cube(dataset, profile).fires(DAY) is None, "the count is of these very cells"


def test_what_was_moved_with_the_fires_is_moved_back():
    dataset = small_cube()
    moved = dataset.assign({name: dataset[name].shift(time=-1) for name in ("burned", "heat")})
    profile = profile_with(fires={"shift": -1}, indices={"heat": {"threshold": 300}})
    assert inputs_of(moved, profile=profile).digest == inputs_of(dataset).digest
    cube = open_cube(moved, profile)
    np.testing.assert_array_equal(cube.fires(DAY).burned, dataset.burned[11])
    assert cube.index_day("heat", DAY) == DAY - timedelta(1)
    with pytest.raises(MissingInput, match="no value of heat"):
        inputs_of(moved, FIRST_DAY, 1, profile)
    for unmoved in ({"fires": {"shift": -1}, "daily": {"heat": {"shift": 0}}}, {"fires": {"shift": 1}}):
        assert inputs_of(dataset, profile=profile_with(**unmoved)).digest == inputs_of(dataset).digest


def test_a_daily_variable_may_come_in_editions():
    dataset = small_cube(days=200)
    yearly = {f"t_{year}": dataset.heat.where(dataset.time.dt.year == year) for year in (2020, 2021)}
    split = dataset.drop_vars("heat").assign(yearly)
    day = FIRST_DAY + timedelta(185)
    profile = profile_with(daily={"heat": {"variable": "t_{year}"}})
    assert inputs_of(split, day, profile=profile).digest == inputs_of(dataset, day).digest


@pytest.mark.parametrize(
    "changes",
    [
        {"daily": {"burned": {}}},
        {"daily": {"scars": {"variable": "burned", "transform": "log1p"}}},
        {"static": {"burned": {}}},
        {"fires": {"related": "heat"}},
        {"fires": {"shift": -1}, "daily": {"burned": {"lag": 1, "shift": 0}}},
    ],
)
def test_the_fires_are_no_input_on_their_own_day(changes):
    cube = open_cube(small_cube(), profile_with(**changes))
    with pytest.raises(FotiaError, match="fires that it is to forecast"):
        InputReader(cube).inputs(DAY, 1, [*cube.profile.daily], [*cube.profile.static])


def test_earlier_fires_are_an_input_but_fires_are_no_index():
    dataset = small_cube()
    cube = open_cube(dataset, profile_with(fires={"shift": -1}, daily={"burned": {"lag": 1}}))
    (layer,) = InputReader(cube).inputs(DAY, 1, ["burned"], []).layers
    np.testing.assert_array_equal(layer.rows(), cube.fires(DAY - timedelta(1)).burned)
    with pytest.raises(FotiaError, match="cannot be an index"):
        cube.index_day("burned", DAY)


@pytest.mark.parametrize(
    "made",
    [
        lambda burned: burned * 40,
        lambda burned: np.where(burned > 0, 1, np.nan),
        lambda burned: 1 - burned,
        lambda burned: gaussian_filter(burned, (0, 3, 3), truncate=20),
    ],
)
def test_the_fires_are_found_under_another_name(made):
    dataset = small_cube(shape=(30, 30))
    dataset.burned[:] = 0
    for step in range(1, 14, 2):
        dataset.burned[step, 8 + step, 20 - step] = 1
    dataset["smoke"] = dataset.burned.copy(data=made(dataset.burned.values))
    days = [FIRST_DAY + timedelta(step) for step in range(1, 14, 2)]
    with pytest.raises(FotiaError, match="smoke marks the fires"):
        refuse_leaks(open_cube(dataset, profile_with(daily={"smoke": {}})), days, ["heat", "smoke"])
    refuse_leaks(open_cube(dataset, profile_with(daily={"smoke": {"lag": 1}})), days, ["heat", "smoke"])
    haze = {"haze": {"kind": "nearby", "feature": "smoke", "km": 2}}
    with pytest.raises(FotiaError, match="smoke marks the fires"):
        refuse_leaks(open_cube(dataset, profile_with(daily={"smoke": {}}, derived=haze)), days, ["haze_2km"])


def test_a_map_without_days_makes_no_fire_history():
    dataset = small_cube()
    history = {"kind": "fire_history", "variable": "all_fires", "fading_days": 5, "km": 0}
    cube = open_cube(dataset.assign(all_fires=dataset.burned.sum("time")), profile_with(derived={"past": history}))
    with pytest.raises(FotiaError, match="all_fires has no days"):
        InputReader(cube).inputs(DAY, 1, ["past_5d_0km"], [])


def test_weather_that_foretells_every_fire_is_no_leak():
    dataset = small_cube(shape=(30, 30))
    cube = open_cube(dataset.assign(burned=xr.where(dataset.heat > 309.9, 1.0, 0.0)), profile_with())
    refuse_leaks(cube, cube.days, ["heat"])


def test_a_layer_that_covers_little_land_is_named():
    dataset = small_cube()
    assert inputs_of(dataset).notes == []
    dataset.height[:, 2:] = dataset.heat[11, 1:] = np.nan
    land = dataset.cover.values > 0
    assert inputs_of(dataset).notes == [
        f"heat on 2020-07-12 has no value on {land[1:].sum() / land.sum():.0%} of the mapped cells.",
        f"height has no value on {land[:, 2:].sum() / land.sum():.0%} of the mapped cells.",
    ]
