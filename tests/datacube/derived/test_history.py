from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from fotia import FotiaError, open_cube
from fotia.datacube.derived.spread import Points, Spread
from fotia.datacube.grid import Grid, parse_crs
from fotia.datacube.inputs import InputReader
from tests.cubes import FIRST_DAY, PROFILE_VALUES, small_cube

DAY = date(2020, 7, 30)
HISTORY = {"kind": "fire_history", "at_least": [0, 5], "fading_days": [3, 400], "km": [0, 1.4]}


def cube_with_fires(days=40, seed=0):
    """Cells of 1 km, with fires of many sizes."""
    dataset = small_cube(days, seed=seed)
    random = np.random.default_rng(seed)
    dataset.burned[:] = (random.random(dataset.burned.shape) < 0.03) * random.uniform(0, 10, dataset.burned.shape)
    return dataset.assign_coords(y=4e6 - 1000.0 * np.arange(9), x=5e5 + 1000.0 * np.arange(12))


def reader_of(source, **history):
    return InputReader(
        open_cube(source, PROFILE_VALUES | {"crs": "EPSG:32634", "derived": {"fires": HISTORY | history}})
    )


def layers_of(reader, day=DAY):
    names = [name for name in reader.features if name.startswith("fires")]
    return dict(zip(names, reader.inputs(day, 1, names, []).layers, strict=True))


def values_of(reader, day=DAY):
    return np.array([layer.rows() for layer in layers_of(reader, day).values()])


def plain_history(dataset, day, least, fading, km, season=None):
    """The definition, one cell and one day at a time."""
    mask = dataset.cover.values > 0
    rows, columns = np.indices(mask.shape)
    ages = np.arange(7 * fading)
    weights = np.exp(-ages / fading)
    if season:
        apart = np.abs((ages + 2 + 182.625) % 365.25 - 182.625)
        weights *= np.exp(-0.5 * (apart / season) ** 2) * (apart <= 3 * season)
    ages_held = (pd.Timestamp(day) - pd.DatetimeIndex(dataset.time)).days.values - 2
    used = (ages_held >= 0) & (ages_held < ages.size)
    burned = dataset.burned.values[used]
    fires = np.tensordot(weights[ages_held[used]], (burned > 0) & (burned >= least), 1)
    known = np.tensordot(weights[ages_held[used]], ~np.isnan(burned), 1)
    history = np.empty(mask.shape)
    for row, column in np.ndindex(mask.shape):
        near = np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / (2 * km**2 + 1e-9))
        near *= np.maximum(abs(rows - row), abs(columns - column)) <= 3 * km + 0.5
        exposure = np.average(known, weights=near * mask + 1e-300)
        history[row, column] = np.log1p((near * fires).sum() * weights.sum() / exposure) if exposure >= 0.5 else np.nan
    return history


@pytest.mark.parametrize("unknown", ["nothing", "days", "cells"])
def test_history_is_its_definition(unknown):
    dataset = cube_with_fires()
    if unknown == "days":
        dataset.burned[20:25] = np.nan
        dataset = dataset.drop_isel(time=[3, 26])
    if unknown == "cells":
        dataset.burned[10:27, :4] = np.nan
        dataset.burned[:, 8, 3:9] = np.nan
    mask = dataset.cover.values > 0
    layers = layers_of(reader_of(dataset))
    assert len(layers) == 8
    for name, definition in (
        ("fires_3d_0km", (0, 3, 0)),
        ("fires_from5_3d_1.4km", (5, 3, 1.4)),
        ("fires_400d_1.4km", (0, 400, 1.4)),
    ):
        expected = plain_history(dataset, DAY, *definition)
        np.testing.assert_allclose(layers[name].rows()[mask], expected[mask], atol=2e-3)


def test_a_season_counts_the_same_weeks_of_earlier_years():
    dataset = cube_with_fires(days=500)
    day = FIRST_DAY + timedelta(420)
    layer = layers_of(reader_of(dataset, season_days=15), day)["fires_400d_0km"]
    np.testing.assert_allclose(layer.rows(), plain_history(dataset, day, 0, 400, 0, season=15), atol=1e-5)


def test_unknown_days_are_not_fire_free():
    dataset = cube_with_fires()
    dataset.burned[:] = 1
    whole = values_of(reader_of(dataset))
    dataset.burned[5:26] = np.nan
    np.testing.assert_allclose(values_of(reader_of(dataset)), whole, rtol=1e-5)
    dataset.burned[26:] = np.nan
    inputs = reader_of(dataset).inputs(DAY, 1, ["fires_3d_0km", "fires_400d_0km"], [])
    assert [layer is None for layer in inputs.layers] == [True, False]
    assert "(recent fires)" in inputs.notes[0]


def test_changing_later_fires_changes_no_earlier_map():
    dataset = cube_with_fires()
    before = layers_of(reader_of(dataset))
    changed = dataset.copy(deep=True)
    changed.burned.loc["2020-07-29":] = 7
    changed.burned[-3, :3] = np.nan
    for name, layer in layers_of(reader_of(changed)).items():
        np.testing.assert_array_equal(layer.rows(), before[name].rows())
        assert layer.digest == before[name].digest
    changed.burned.loc["2020-07-28"] = 7
    assert all(layer.digest != before[name].digest for name, layer in layers_of(reader_of(changed)).items())


def test_fires_that_were_moved_back_are_not_seen_early():
    dataset = cube_with_fires()
    moved = dataset.assign(burned=dataset.burned.shift(time=-1)).isel(time=slice(-1))
    dataset.burned[0] = np.nan
    profile = reader_of(dataset).cube.profile.updated(fires={"variable": "burned", "shift": -1})
    np.testing.assert_array_equal(values_of(InputReader(open_cube(moved, profile))), values_of(reader_of(dataset)))


def test_a_map_does_not_depend_on_the_days_run_with_it():
    dataset = cube_with_fires(days=220)
    day = date(2021, 1, 20)
    reader = reader_of(dataset)
    for other in [*reader.cube.days[5::9], DAY]:
        layers_of(reader, other)
    np.testing.assert_array_equal(values_of(reader, day), values_of(reader_of(dataset), day))


def reads_and_values(path, day):
    reader = reader_of(path)
    reads = []
    read = reader.cube.stack.read
    reader.cube.stack.read = lambda name, *day: reads.extend(day) or read(name, *day)
    values = values_of(reader, day)
    reader.cube.stack.close()
    return reads, values


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_a_night_reads_only_the_days_that_changed(tmp_path):
    dataset = cube_with_fires(days=30).drop_vars(["heat", "ground"])
    dataset["time"] = pd.date_range("2017-07-01", periods=26, freq="40D").append(pd.date_range("2020-07-27", DAY))
    path = tmp_path / "cube.zarr"
    dataset.isel(time=slice(-1)).to_zarr(path, encoding={"burned": {"chunks": (1, 9, 12)}}, zarr_format=3)
    assert len(reads_and_values(path, DAY - timedelta(1))[0]) == 29
    dataset.burned[4] = 6
    dataset[["burned"]].isel(time=[4]).drop_vars(["y", "x"]).to_zarr(path, region={"time": slice(4, 5)})
    dataset[["burned"]].isel(time=[-1]).to_zarr(path, append_dim="time")
    reads, values = reads_and_values(path, DAY)
    assert sorted(reads) == [date(2017, 12, 8), DAY]
    np.testing.assert_array_equal(values, values_of(reader_of(dataset)))
    assert reads_and_values(path, DAY)[0] == []


def test_a_rewritten_file_or_a_damaged_list_is_read_again(tmp_path):
    path = tmp_path / "cube.nc"
    for seed in (0, 1):
        dataset = cube_with_fires()
        dataset["burned"] = cube_with_fires(seed=seed).burned
        dataset.to_netcdf(path)
        np.testing.assert_array_equal(reads_and_values(path, DAY)[1], values_of(reader_of(dataset)))
    assert reads_and_values(path, DAY)[0] == []
    (kept,) = (tmp_path / ".cube.nc.fires").iterdir()
    kept.write_bytes(kept.read_bytes()[:100])
    np.testing.assert_array_equal(reads_and_values(path, DAY)[1], values_of(reader_of(dataset)))


def test_a_cube_that_was_replaced_while_open_misleads_no_later_run(tmp_path):
    cube_with_fires().to_netcdf(tmp_path / "cube.nc")
    stale = reader_of(tmp_path / "cube.nc")
    revised = cube_with_fires()
    revised.burned[20] = 6
    revised.to_netcdf(tmp_path / "new.nc")
    (tmp_path / "new.nc").replace(tmp_path / "cube.nc")
    values_of(stale)
    stale.cube.stack.close()
    np.testing.assert_array_equal(reads_and_values(tmp_path / "cube.nc", DAY)[1], values_of(reader_of(revised)))


def test_history_cannot_see_its_own_day():
    with pytest.raises(FotiaError, match="lag.*greater than or equal to 1"):
        reader_of(cube_with_fires(), lag=0)


@pytest.mark.parametrize("km", [0.1, 0.6, 3, 4, 9, 25, 400])
def test_spreading_is_a_gaussian_and_the_same_at_single_cells(km):
    grid = Grid(4e6 - 1000.0 * np.arange(90), 5e5 + 500.0 * np.arange(130), parse_crs("EPSG:32634"))
    random = np.random.default_rng(0)
    rows, columns = np.indices(grid.shape)
    spread = Spread(grid, km)
    for row, column in [(0, 0), (89, 129), *random.integers(90, size=(5, 2))]:
        point = Points(np.int32([row]), np.int32([column]), np.float32([1]))
        exact = np.exp(-((rows - row) ** 2 + (columns - column) ** 2 / 4) / (2 * km**2))
        np.testing.assert_allclose(spread.whole(point), exact, atol=0.045)
    points = Points(*random.integers(90, size=(2, 500), dtype=np.int32), random.random(500, np.float32))
    cells = np.array([0, 90 * 130 - 1, *random.integers(90 * 130, size=20)])
    np.testing.assert_array_equal(spread.at(points, cells), spread.whole(points).take(cells))
