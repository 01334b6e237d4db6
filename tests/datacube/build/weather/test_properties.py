"""However the same weather is split into files, named, ordered, repeated or appended, the cube is the same."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from fotia.datacube.build.cubes import append_cube, build_cube
from tests.datacube.build.weather.samples import save, sources, steps
from tests.datacube.build.weather.test_stations import VARIABLES, reports

SEEDS = range(3)


def layers(cube):
    stored = xr.load_dataset(cube)
    return stored[[name for name in stored if stored[name].ndim == 3]].drop_attrs()


def assert_any_delivery_gives_one_cube(settings, folder, whole, parts, write, random, arrivals):
    """The parts arrive in any order, but for the first `arrivals`. Some come twice."""
    write(whole, folder / "w_whole")
    build_cube(settings, folder / "whole.nc")
    (folder / "w_whole").unlink()
    later = [*parts[arrivals:], *(parts[number] for number in random.choice(len(parts), 2))]
    for part in parts[:arrivals]:
        write(part, folder / f"w_{random.integers(1e9)}")
    build_cube(settings, folder / "grown.nc")
    for number in random.permutation(len(later)):
        write(later[number], folder / f"w_{random.integers(1e9)}")
    append_cube(settings, folder / "grown.nc")
    xr.testing.assert_equal(layers(folder / "grown.nc"), layers(folder / "whole.nc"))


@pytest.mark.parametrize("seed", SEEDS)
def test_steps(settings_of, tmp_path, seed):
    random = np.random.default_rng(seed)
    every, rain, period = [(1, "hourly", 1), (1, "since-midnight", 24), (3, "every-6h", 6)][seed % 3]
    count = 96 // every + 1
    fallen = random.uniform(0, 1e-3, count) * (random.random(count) < 0.4)
    totals = pd.Series(fallen).groupby((every * np.arange(count) - 1) // period).cumsum()
    whole = steps("2024-05-01", count, every, tp=totals.to_numpy())
    for name in "t2m", "d2m", "u10", "v10":
        whole[name].values += random.normal(0, 2, whole[name].shape).astype(np.float32)
    cuts = [0, *np.sort(random.choice(np.arange(count // 2, count), 2, replace=False)), count]
    parts = []
    for start, stop in pairwise(cuts):
        overlapping = np.arange(max(0, start - random.integers(4)), stop)
        period_part = whole.isel(valid_time=random.permutation(overlapping))
        names = random.permutation(list(whole))
        parts += [period_part[list(names[:2])], period_part[list(names[2:])].sortby("latitude")]
    settings = settings_of(weather=sources("w_*", rain=rain), timezone=int(random.integers(-3, 4)))
    assert_any_delivery_gives_one_cube(settings, tmp_path, whole, parts, save, random, arrivals=2)


@pytest.mark.parametrize("seed", SEEDS)
def test_stations(settings_of, tmp_path, seed):
    random = np.random.default_rng(seed)
    whole = reports(days=6, seed=seed).sample(frac=0.85, random_state=seed)
    whole.loc[random.random(len(whole)) < 0.1, "noon_c"] = np.nan
    is_first = (whole.date == whole.date.min()) | (random.random(len(whole)) < 0.3)
    rest = whole[~is_first]
    is_second = random.random(len(rest)) < 0.5
    parts = [whole[is_first], rest[is_second].iloc[:, ::-1], rest[~is_second]]
    source = {"kind": "stations", "files": "w_*", "variables": VARIABLES}

    def write(table, path):
        table.to_csv(path, index=False, sep=random.choice([",", ";"]))

    assert_any_delivery_gives_one_cube(
        settings_of(weather={"sources": [source]}), tmp_path, whole, parts, write, random, 1
    )
