"""Trains trees or logistic regression, on the features of the samples' own cells."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fotia.base.files import atomic_write, exclusive
from fotia.base.ownership import require_own
from fotia.datacube.cube import Cube
from fotia.forecast.kinds.cellwise import probabilities
from fotia.forecast.learners.logistic import fit_regressions
from fotia.forecast.learners.record import unscored_training, with_scores
from fotia.forecast.learners.trees import fit_forests, tree_parameters
from fotia.forecast.model import MEMBER_READERS, write_model
from fotia.forecast.samples.cells import CellSamples, load_cell_samples
from fotia.forecast.samples.settings import PAPERS_NEGATIVES
from fotia.forecast.selection import chosen_features, fill_gaps
from fotia.forecast.settings import TrainSettings
from fotia.learning.tracking import tracked


def train_cellwise(cube: Cube, out: Path, settings: TrainSettings, cache: Path, shared: Sequence[str] = ()) -> None:
    """`shared` are features to read in the same pass, for other models of the same samples."""
    names = chosen_features(cube.profile, settings.features, settings.without)
    is_trees = settings.learner == "trees"
    parameters = tree_parameters(settings.trees, names, cube.profile) if is_trees else {}
    with exclusive(out):
        require_own(out)
        samples = load_cell_samples(cube, settings.years, settings.full_sampling, shared or names, cache)
        samples = _with_ordinary_means(samples.of_features(names))
        fill_gaps(samples.columns, samples.features)
        training = unscored_training(cube, samples.table, settings)
        learned_from = samples.of_split("train")
        with tracked(out.name) as run:
            run.log_settings(training.settings)
            if is_trees:
                files = fit_forests(learned_from, samples.of_split("validation"), parameters, settings, run)
            else:
                files = fit_regressions(learned_from, settings)
            members = [MEMBER_READERS[settings.learner](content, len(names)) for content in files.values()]
            shift = _shift(learned_from)

            def mean_score(split: str) -> np.ndarray:
                return probabilities(members, samples.of_split(split).columns, shift).mean(axis=0)

            training = with_scores(training, samples.table, mean_score, run)
            with atomic_write(out) as draft:
                write_model(draft, files, {"learner": settings.learner, "shift": shift}, samples.features, training)


def _with_ordinary_means(samples: CellSamples) -> CellSamples:
    """Gaps take the mean of the training samples without fire. A layer's own mean counts the sea and foreign land."""
    is_ordinary = ((samples.table.split == "train") & ~samples.table.fire).to_numpy()
    channels = []
    for channel, column in zip(samples.features.channels, samples.columns, strict=True):
        known = column[is_ordinary & ~np.isnan(column)]
        channels.append(channel.updated(mean=float(known.mean(dtype=float))) if known.size else channel)
    daily = len(samples.features.daily)
    return replace(samples, features=samples.features.updated(daily=channels[:daily], static=channels[daily:]))


def _shift(samples: CellSamples) -> float:
    """What brings the log-odds to the paper's one fire in three samples, so that 0.5 means the same for any model."""
    weights = samples.table.groupby("fire").weight.sum()
    return math.log(weights.loc[False] / weights.loc[True] / PAPERS_NEGATIVES)
