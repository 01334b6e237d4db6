"""What every learner records of its training."""

from collections.abc import Callable
from datetime import date

import numpy as np
import pandas as pd

from fotia.base.progress import log
from fotia.datacube.cube import Cube
from fotia.forecast.model import Training, day_fingerprint
from fotia.forecast.sample_scores import sample_scores
from fotia.forecast.samples.sampling import SPLITS
from fotia.forecast.samples.settings import Years
from fotia.forecast.settings import TrainSettings
from fotia.learning.tracking import Run


def unscored_training(cube: Cube, table: pd.DataFrame, settings: TrainSettings) -> Training:
    """All that is known before the fit, of a model of these samples."""
    parts = {split: table[table.split == split] for split in SPLITS}
    counts = {
        split: {"fire": int(part.fire.sum()), "no_fire": int((~part.fire).sum())} for split, part in parts.items()
    }
    shown = (f"{split} {count['fire']} and {count['no_fire']}" for split, count in counts.items())
    log.info("Samples, fire and no fire: %s", ", ".join(shown))
    return Training(
        profile=cube.profile,
        years=Years.of({split: part.day.dt.year.unique().tolist() for split, part in parts.items()}),
        settings=settings.recipe(),
        samples=counts,
        scores={},
        cube=_fingerprints(cube, parts["train"]),
    )


def with_scores(
    training: Training, table: pd.DataFrame, probabilities: Callable[[str], np.ndarray], run: Run
) -> Training:
    """The record with the scores of the validation and test samples, whose `probabilities` come by split."""
    scores = {}
    for split in ("validation", "test"):
        scores[split] = sample_scores(probabilities(split), table.fire[table.split == split].to_numpy())
        run.log_metrics({f"{split}_{name}": score for name, score in scores[split].items()})
    return training.updated(scores=scores, mlflow_run=run.id)


def _fingerprints(cube: Cube, samples: pd.DataFrame) -> dict[date, str]:
    """Of up to five fire days, spread over the training years."""
    days = sorted(set(samples.day[samples.fire].dt.date))
    return {day: mark for day in days[:: len(days) // 5 + 1] if (mark := day_fingerprint(cube, day))}
