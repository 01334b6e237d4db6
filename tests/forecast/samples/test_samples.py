import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.stats import chisquare

from fotia import FotiaError, open_cube
from fotia.datacube.inputs import InputReader
from fotia.forecast.samples.cells import load_cell_samples
from fotia.forecast.samples.patches import load_samples
from fotia.forecast.samples.sampling import choose_samples
from fotia.forecast.samples.settings import Sampling, Years
from tests.cubes import PROFILE, small_cube

FEW = Sampling(max_positives=20)


def at_samples(variable, table):
    where = {"y": table.row, "x": table.column}
    cells = variable.isel({axis: xr.DataArray(values.to_numpy(), dims="sample") for axis, values in where.items()})
    if "time" not in variable.dims:
        return cells.values
    return cells.sel(time=xr.DataArray(pd.to_datetime(table.day).to_numpy(), dims="sample")).values


@pytest.fixture(scope="module")
def dataset(synthetic_cube):
    return open_cube(synthetic_cube).to_xarray().load()


def test_two_negatives_from_quiet_days_match_each_positive(dataset):
    table = choose_samples(open_cube(dataset), Years(), Sampling(), 10)
    table["cover"] = at_samples(dataset.CLC_2018, table)
    np.testing.assert_array_equal(at_samples(dataset.burned_areas, table) == 1, table.fire)
    assert table.cover.between(12, 32).all()
    assert not table.duplicated().any()
    assert (dataset.number_of_fires.sel(time=pd.to_datetime(table.day[~table.fire]).values) == 0).all()
    counts = table.groupby(["split", "cover", "fire"]).size().unstack()
    assert (counts[False] == 2 * counts[True]).all()
    years = table.groupby("split").day.agg(lambda days: {day.year for day in days})
    assert years.to_dict() == {"train": {2018}, "validation": {2019}, "test": {2021}}
    burned = dataset.burned_areas.sel(time="2018-07").where((dataset.CLC_2018 >= 12) & (dataset.CLC_2018 <= 32))
    assert table.fire[table.split == "train"].sum() == burned.sum()


def test_where_every_day_has_a_fire_negatives_come_from_anywhere_or_keep_their_distance():
    dataset = small_cube(shape=(40, 40))
    dataset["burned"] *= 0
    dataset.burned[:, 5, 5] = dataset.cover[5, 5] = 1
    dataset.burned[:, 30:] = np.nan
    auto, anywhere, table = (
        choose_samples(open_cube(dataset, PROFILE), Years(train=2020, test=[]), Sampling(negatives_from=source), 1)
        for source in ("auto", "anywhere", "same-day")
    )
    assert auto.equals(anywhere) and not auto.equals(table)
    negatives = table[~table.fire]
    assert len(negatives) == 2 * 14
    assert (np.hypot(negatives.row - 5, negatives.column - 5) >= 12).all()
    assert (negatives.row < 30).all(), "cells that nobody saw are not negatives"


def test_negatives_from_anywhere_are_all_that_is_known_not_to_burn():
    dataset = small_cube(days=40)
    dataset.burned[13, :4] = np.nan
    dataset.burned[15] = np.nan
    cube = open_cube(dataset, PROFILE)
    july = {"negatives_from": "anywhere", "months": 7}
    table = choose_samples(cube, Years(train=2020), Sampling.of(july | {"negatives_per_positive": 1000}), 1)
    offered = (dataset.burned == 0) & (dataset.cover > 0) & (dataset.time.dt.month == 7)
    # A day gives samples once the nine before it are in the cube.
    assert (~table.fire).sum() == offered[9:].sum()
    assert at_samples(offered, table[~table.fire]).all()
    assert not table.duplicated().any()


def test_negatives_from_anywhere_favour_no_day_and_no_cell():
    dataset = small_cube(days=12, shape=(40, 40))
    dataset.burned[1:6] = 0
    dataset.burned[7, :20] = np.nan
    sampling = Sampling(negatives_from="anywhere", negatives_per_positive=20)
    negatives = choose_samples(open_cube(dataset, PROFILE), Years(train=2020), sampling, 1).query("~fire")
    offered = (dataset.burned == 0) & (dataset.cover > 0)
    for drawn, possible in ((negatives.day, offered.sum(["y", "x"])), (negatives.row, offered.sum(["time", "x"]))):
        assert chisquare(drawn.value_counts().sort_index(), len(negatives) * possible / possible.sum()).pvalue > 0.01


def test_larger_fires_weigh_more():
    dataset = small_cube()
    dataset["burned"] *= np.random.default_rng(0).choice([0.5, 1, 5, 80], dataset.burned.shape)
    sampling = Sampling(negatives_from="anywhere", fires_at_least=1, size_weights={50: 10, 5: 3})
    table = choose_samples(open_cube(dataset, PROFILE), Years(train=2020), sampling, 1)
    table["size"] = at_samples(dataset.burned, table)
    assert set(zip(table["size"][table.fire], table.weight[table.fire], strict=True)) == {(1, 1), (5, 3), (80, 10)}
    assert (table.weight[~table.fire] == 1).all()


@pytest.mark.parametrize(("history", "patch"), [(10, 25), (1, 47)])
def test_samples_hold_the_features_that_maps_are_made_from(synthetic_cube, tmp_path, history, patch):
    cube = open_cube(synthetic_cube)
    samples, reader = load_samples(cube, Years(), FEW, history, patch, tmp_path), InputReader(cube)
    assert isinstance(samples.patches, np.memmap)
    for index, sample in samples.table.iloc[::12].iterrows():
        inputs = samples.features.read(reader, sample.day.date())
        daily, static = samples.features.window(inputs, slice(sample.row, sample.row + 1), (40, 52), patch // 2)
        expected = np.concatenate([*daily, static])[..., sample.column : sample.column + patch]
        np.testing.assert_allclose(samples.patches[index], expected, atol=1e-4, rtol=1e-3)
    assert 40_000 * samples.patches[0].nbytes < 25e9


def test_nothing_fitted_sees_later_years(dataset, tmp_path):
    later = dataset.time.dt.year > 2018
    changed = dataset.assign(max_t2m=dataset.max_t2m + 9 * later, POP_DENS_2021=3 * dataset.POP_DENS_2021)
    first, second = (load_samples(open_cube(source), Years(), FEW, 1, 25, tmp_path) for source in (dataset, changed))
    assert not first.folder.exists(), "samples of the cube's earlier state are removed"
    assert first.features == second.features
    train, test = first.indices("train"), first.indices("test")
    np.testing.assert_array_equal(first.patches[train], second.patches[train])
    assert not np.array_equal(first.patches[test], second.patches[test])


def test_the_cache_is_reused_without_reading_the_cube(synthetic_cube, tmp_path, monkeypatch):
    cube = open_cube(synthetic_cube)
    first = load_samples(cube, Years(), FEW, 1, 25, tmp_path)
    monkeypatch.setattr(cube.stack, "read", None)
    assert load_samples(cube, Years(), FEW, 1, 25, tmp_path).folder == first.folder
    (first.folder / "patches").write_bytes(b"cut short")
    with pytest.raises(FotiaError, match="damaged"):
        load_samples(cube, Years(), FEW, 1, 25, tmp_path)


def test_years_must_not_overlap_or_miss_the_cube(synthetic_cube):
    with pytest.raises(FotiaError, match="2019 is in more than one"):
        Years.of({"train": "2017..2019", "validation": 2019})
    assert Years.of({"train": "2018..2020"}).model_dump() == {
        "train": [2018, 2019, 2020],
        "validation": [],
        "test": [2021],
    }
    with pytest.raises(FotiaError, match="training years .2010.*It holds 2018-06-22"):
        choose_samples(open_cube(synthetic_cube), Years(train=2010), FEW, 1)


def test_a_rewritten_cube_is_read_again_where_ctime_is_the_time_of_creation(tmp_path, monkeypatch):
    def as_on_windows(path, **options):
        state = os.stat(path, **options)  # noqa: PTH116
        return os.stat_result(state, {"st_mtime": state.st_mtime, "st_mtime_ns": state.st_mtime_ns, "st_ctime_ns": 0})

    monkeypatch.setattr(Path, "stat", as_on_windows)
    means = []
    for warming in (0, 5):
        dataset = small_cube()
        dataset["heat"] += warming
        dataset.to_netcdf(tmp_path / "cube.nc")
        cube = open_cube(tmp_path / "cube.nc", PROFILE)
        means.append(load_cell_samples(cube, Years(train=2020), FEW, ["heat"], tmp_path / "cache").columns.mean())
        cube.stack.close()
    assert means[1] - means[0] == pytest.approx(5, abs=1e-3)
