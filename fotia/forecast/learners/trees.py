"""Fits gradient-boosted trees with LightGBM."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fotia.base.errors import FotiaError, explaining, listed
from fotia.base.progress import progress
from fotia.datacube.profile import Profile
from fotia.forecast.kinds.trees import Forest
from fotia.forecast.learners.settings import TreeSettings
from fotia.forecast.samples.cells import CellSamples
from fotia.forecast.selection import features_called
from fotia.forecast.settings import TrainSettings
from fotia.learning.tracking import Run

if TYPE_CHECKING:
    from lightgbm import Booster, Dataset

_POINTS_ON_A_CURVE = 20
_CHECKED_SAMPLES = 2000
# fotia runs the rounds itself, so these would do nothing.
_OWN_PARAMETERS = {"num_iterations", "early_stopping_round", "early_stopping_min_delta", "metric", "seed"}


def tree_parameters(settings: TreeSettings, names: Sequence[str], profile: Profile) -> dict[str, Any]:
    """LightGBM's parameters, tried on a few made-up samples so that a mistake shows before the cube is read."""
    from lightgbm import Booster, Dataset
    from lightgbm.basic import LightGBMError

    rising = features_called(settings.rising, profile)
    falling = features_called(settings.falling, profile)
    if both := [name for name in rising if name in falling]:
        raise FotiaError(f"{listed(both)} cannot be both `rising` and `falling`.")
    directions = dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)
    parameters = {
        "objective": "binary",
        "metric": "binary_logloss",
        "num_leaves": settings.leaves,
        "min_data_in_leaf": settings.min_leaf,
        "learning_rate": settings.rate,
        "feature_fraction": settings.feature_share,
        "bagging_fraction": settings.sample_share,
        "bagging_freq": 1,
        "lambda_l2": settings.l2,
        "monotone_constraints": [directions.get(name, 0) for name in names] if directions else [],
        # The members share one binning of the features, whatever their seeds.
        "data_random_seed": 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    } | settings.lightgbm
    with explaining("LightGBM refuses `train.trees`", LightGBMError):
        trial = Booster(parameters, Dataset(np.eye(2, len(names)), [0, 1], params=parameters))
    known = set(re.findall(r"^\[(\w+):", trial.model_to_string(), re.MULTILINE)) - _OWN_PARAMETERS
    if unknown := sorted(settings.lightgbm.keys() - known):
        raise FotiaError(
            f"`train.trees.lightgbm` cannot take {listed(unknown)}. Use the main names of LightGBM's parameters, "
            "not their aliases; the number of trees is `rounds`, and the seed is `train.seed`."
        )
    return parameters


def fit_forests(
    samples: CellSamples, validation: CellSamples, parameters: dict[str, Any], settings: TrainSettings, run: Run
) -> dict[str, bytes]:
    """A file for each member. The validation samples only draw the curves."""
    from lightgbm import Booster
    from lightgbm.basic import LightGBMError

    dataset = _dataset(samples, parameters, None)
    watched = _dataset(validation, parameters, dataset) if len(validation.table) else None
    files = {}
    for member in range(settings.members):
        with explaining("LightGBM cannot fit the trees", LightGBMError):
            booster = Booster(parameters | {"seed": (settings.seed * 1000 + member) % 2**31}, dataset)
            if watched is not None:
                booster.add_valid(watched, "validation")
            _boost(booster, settings.trees.rounds, f"member-{member}", run)
        content = booster.model_to_string().encode()
        _require_usable(Forest.read(content, len(samples.columns)), samples)
        files[f"member-{member}.txt"] = content
    return files


def _dataset(samples: CellSamples, parameters: dict[str, Any], binned_as: "Dataset | None") -> "Dataset":
    from lightgbm import Dataset

    fire = samples.table.fire.to_numpy(np.float32)
    weights = samples.table.weight.to_numpy(np.float32)
    return Dataset(samples.columns.T, fire, binned_as, weights, params=parameters)


def _boost(booster: "Booster", rounds: int, member: str, run: Run) -> None:
    logged = set(np.linspace(1, rounds, _POINTS_ON_A_CURVE).round().tolist())
    for number in progress(range(1, rounds + 1), f"Growing the trees of {member}"):
        booster.update()
        if number in logged:
            losses = {"train": booster.eval_train(), "validation": booster.eval_valid()}
            run.log_metrics({f"{member}/{split}_loss": loss[0][2] for split, loss in losses.items() if loss}, number)


def _require_usable(forest: Forest, samples: CellSamples) -> None:
    some = samples.columns[:, :: len(samples.table) // _CHECKED_SAMPLES + 1]
    mapped = forest.log_odds(some)
    expected = forest.booster.predict(some.T, raw_score=True)
    if "average_output" in forest.text or not np.allclose(mapped, np.asarray(expected), atol=1e-4):
        raise FotiaError(
            "fotia maps sums of trees with plain thresholds and constant leaves, and `train.trees.lightgbm` asks for "
            "others, such as linear trees, categories or a random forest."
        )
    if not np.ptp(mapped):
        raise FotiaError(
            f"The trees found no split in {len(samples.table):,} samples, so every map would be flat. "
            "Lower `train.trees.min_leaf`, or learn from more fires."
        )
