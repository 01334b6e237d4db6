"""One method tested on one fold. A finished trial is stored, and never run again."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fotia.base.digest import digest
from fotia.base.errors import explaining
from fotia.base.files import write_json
from fotia.base.progress import log, progress
from fotia.detection.dataset.folds import Folds, Patch
from fotia.detection.landsat.scene import LandsatScene
from fotia.detection.masks.mask import FIRE
from fotia.detection.scan import rule_mask
from fotia.detection.settings import SegmenterSettings
from fotia.detection.study.measures import count_pixels, measures, recall_by_size


@dataclass(frozen=True)
class Outcome:
    counts: dict[str, int]
    # For a few patches, by name, the flat places of the pixels found: enough to draw them.
    examples: dict[str, list[int]]


def trial(method: str | SegmenterSettings, folds: Folds, fold: int, runs: Path) -> Outcome:
    """Test a rule on `fold`, or a network that is first trained on the other folds."""
    name = method if isinstance(method, str) else f"{method.network}-{digest(method.decisive())[:8]}"
    model = runs / f"{name}-fold{fold}"
    stored = runs / f"{model.name}.json"
    patches = folds.of(fold)
    if stored.exists():
        with explaining(f"{stored} is damaged; remove it to test again", ValueError, TypeError):
            outcome = Outcome(**json.loads(stored.read_bytes()))
        if not (undrawn := [patch for patch in example_patches(patches) if patch.name not in outcome.examples]):
            return outcome
        detector = _detector(method, folds, fold, model)
        for patch in undrawn:
            with patch.open() as (scene, _):
                outcome.examples[patch.name] = _places(detector(scene))
    else:
        log.info("Trial %s", model.name)
        outcome = _score_patches(_detector(method, folds, fold, model), patches)
    write_json(stored, vars(outcome))
    return outcome


def _places(mask: np.ndarray) -> list[int]:
    return np.flatnonzero(mask == FIRE).tolist()


def score_segmenter(model: Path, folds: Folds, fold: int, device: str = "auto") -> pd.Series:
    """A trained model's measures, and its recall by fire size, on one fold."""
    outcome = _score_patches(_model_detector(model, device), folds.of(fold))
    counts = pd.DataFrame([outcome.counts])
    return measures(counts).join(recall_by_size(counts)).iloc[0]


def _score_patches(detector: Callable[[LandsatScene], np.ndarray], patches: list[Patch]) -> Outcome:
    counts = Counter[str]()
    examples = {}
    drawn = example_patches(patches)
    for patch in progress(patches, "Testing"):
        with patch.open() as (scene, label):
            mask = detector(scene)
        counts.update(count_pixels(mask, label))
        if patch in drawn:
            examples[patch.name] = _places(mask)
    return Outcome(dict(counts), examples)


def example_patches(patches: list[Patch]) -> list[Patch]:
    """Those with little, middling and much fire, and last the one with the most."""
    ranked = sorted([patch for patch in patches if patch.fire_pixels] or patches, key=lambda patch: patch.fire_pixels)
    return list(dict.fromkeys([*(ranked[int(share * len(ranked))] for share in (0.1, 0.5, 0.9)), ranked[-1]]))


def _detector(
    method: str | SegmenterSettings, folds: Folds, fold: int, model: Path
) -> Callable[[LandsatScene], np.ndarray]:
    if isinstance(method, str):
        return lambda scene: rule_mask(scene.with_sun_assumed(), method)
    from fotia.detection.segmentation.hardware import scoring_device
    from fotia.detection.segmentation.training import train_on_folds

    if not model.exists():
        train_on_folds(folds, model, method.updated(validation_fold="none"), fold)
    return _model_detector(model, scoring_device(method.hardware))


def _model_detector(model: Path, device: str) -> Callable[[LandsatScene], np.ndarray]:
    from fotia.detection.segmentation.model import load_segmenter

    segmenter = load_segmenter(model, device)
    return lambda scene: segmenter.segment(scene)[0]
