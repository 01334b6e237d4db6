"""Synthetic cubes and trained models for the benchmarks, made once and kept in `work/`."""

from pathlib import Path

import numpy as np

from benchmarks.measure import SHARED_DATA, WORK

# Long enough for the composites' lag: the last three days have every input.
FULL_DAYS = "2021-07-07..2021-08-03"
FULL_DAY = "2021-08-03"


def real_coast() -> np.ndarray | None:
    """Land on FireCube's grid, if the public data lies beside the checkout."""
    import xarray as xr

    path = SHARED_DATA / "greece" / "static_grid.nc"
    return xr.load_dataset(path).land.values > 0 if path.exists() else None


def _cube(name: str, *arguments, **options) -> Path:
    from fotia.datacube.synth import synthesize

    if not (WORK / name).exists():
        synthesize(WORK / name, *arguments, **options).close()
    return WORK / name


def full_cube() -> Path:
    """983 x 1253 cells."""
    return _cube("full.nc", "983x1253", FULL_DAYS, land=real_coast())


def training_cube() -> Path:
    return _cube("training.nc")


def trained_model(name: str, seamless: bool = False, members: int = 1) -> Path:
    """A model with real skill: an untrained one would hide border errors."""
    from fotia.forecast.training import train

    path = WORK / f"{name}{'-seamless' * seamless}-{members}"
    if not path.exists():
        recipe = {"epochs": 4, "batch_size": 32, "learning_rate": 1e-3, "weight_decay": 1e-4}
        sampling = {"max_positives": 400 if seamless else 800}
        train(training_cube(), path, network=name, seamless=seamless, members=members, sampling=sampling, **recipe)
    return path


def sevenfold(name: str, seamless: bool = False) -> Path:
    """Seven copies of a trained model, which take as long to map as seven members do."""
    from fotia.forecast.learners.network import save_networks
    from fotia.forecast.model import load_model

    model = load_model(trained_model(name, seamless))
    path = model.path.with_name(f"{model.name}-seven-times")
    if not path.exists():
        save_networks(path, model.networks * 7, model.features, model.training)
    return path
