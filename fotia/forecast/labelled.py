"""The samples and a day's features as labelled arrays, for people who bring another learner."""

from datetime import date
from pathlib import Path
from typing import Unpack

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from fotia.base.errors import FotiaError
from fotia.base.options import lists_options, with_options
from fotia.datacube.cube import Cube, open_cube
from fotia.datacube.inputs import InputReader
from fotia.datacube.profile import ProfileLike
from fotia.datacube.stack import Source
from fotia.forecast.mapping import one_day
from fotia.forecast.samples.cells import load_cell_samples, read_cell_samples
from fotia.forecast.selection import chosen_features, columns_of
from fotia.forecast.settings import SampleOptions, TrainSettings


@lists_options(TrainSettings)
def training_samples(
    cube: Cube | Source,
    settings: TrainSettings | None = None,
    *,
    profile: ProfileLike | None = None,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """The samples that trees would learn from: `features(sample, feature)`, `fire` and `weight`.

    Each has its `split`, `time`, `y` and `x`. Features are in the profile's units, with NaN for gaps. `settings` is a
    project's `train` section, which the options override. Nothing is written unless a `cache` is given.

    Example:
        samples = fotia.training_samples("cube.nc", months=7)
        print(samples.features.sel(feature="max_t2m").groupby(samples.fire).mean())
    """
    (settings,) = with_options(options, settings or TrainSettings())
    cube = open_cube(cube, profile)
    names = chosen_features(cube.profile, settings.features, settings.without)
    cube.require_features(names)
    sampling = settings.sampling.filled_in(sees_patches=False)
    if settings.cache:
        samples = load_cell_samples(cube, settings.years, sampling, names, Path(settings.cache))
    else:
        samples = read_cell_samples(cube, settings.years, sampling, names)
    table = samples.table
    labels = {"split": ("sample", table.split.to_numpy(str)), "time": ("sample", table.day.to_numpy())}
    return xr.Dataset(
        {
            "features": _labelled(
                cube, names, samples.columns, "sample", table.row.to_numpy(), table.column.to_numpy()
            ),
            "fire": ("sample", table.fire.to_numpy()),
            "weight": ("sample", table.weight.to_numpy()),
        },
        labels,
    )


def day_features(cube: Cube | Source, day: str | date, *, profile: ProfileLike | None = None) -> xr.DataArray:
    """(cell, feature): what the map for `day` may see of each mapped cell, as in `training_samples`.

    Example:
        print(fotia.day_features("cube.nc", "2021-07-20").sel(feature=["max_t2m", "DEM"]))
    """
    cube = open_cube(cube, profile)
    day = one_day(day, cube)
    daily = [*cube.profile.daily_features]
    static = [*cube.profile.static_features]
    inputs = InputReader(cube).inputs(day, 1, daily, static)
    mask = cube.mask(day)
    features = _labelled(cube, daily + static, columns_of(inputs, np.flatnonzero(mask)), "cell", *np.nonzero(mask))
    return features.assign_coords(time=np.datetime64(day, "ns"))


def as_map(
    cube: Cube | Source, day: str | date, scores: ArrayLike, *, profile: ProfileLike | None = None
) -> xr.DataArray:
    """A score for each cell of `day_features` as a map (time, y, x), which `evaluate` takes.

    Example:
        heat = fotia.day_features("cube.nc", "2021-07-20").sel(feature="max_t2m")
        print(fotia.as_map("cube.nc", "2021-07-20", heat / 330))
    """
    cube = open_cube(cube, profile)
    day = one_day(day, cube)
    mask = cube.mask(day)
    if np.shape(scores) != (np.count_nonzero(mask),):
        raise FotiaError(f"{day} needs a score for each of {np.count_nonzero(mask)} cells, not {np.shape(scores)}.")
    values = np.full((1, *mask.shape), np.nan, np.float32)
    values[0, mask] = scores
    coordinates = cube.grid.coordinates() | {"time": xr.Variable("time", [np.datetime64(day, "ns")])}
    return xr.DataArray(values, coordinates, ("time", "y", "x"), "score", {"grid_mapping": "spatial_ref"})


def _labelled(
    cube: Cube, names: list[str], values: np.ndarray, along: str, rows: np.ndarray, columns: np.ndarray
) -> xr.DataArray:
    coordinates = {
        "feature": names,
        "group": ("feature", [cube.profile.group_of(name) for name in names]),
        "y": (along, cube.grid.y[rows]),
        "x": (along, cube.grid.x[columns]),
    }
    return xr.DataArray(values.T, coordinates, (along, "feature"), "features")
