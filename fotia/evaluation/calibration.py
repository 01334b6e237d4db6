"""What turns a model's score into a real probability and a danger class: a file in the model's folder."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from fotia.base.errors import FotiaError, explaining
from fotia.base.files import read_versioned_json, write_json
from fotia.base.settings import Settings

FORMAT_VERSION = 1
CALIBRATION_FILE = "calibration.json"
CLASS_NAMES = ("low", "medium", "high", "very high", "extreme")

# float32 cannot tell a score from 1 past a logit of 17.
_LOWEST_SCORE = 1e-12
_HIGHEST_SCORE = 1 - 2**-25


class Calibration(Settings):
    """probability = sigmoid(slope * logit(score) + intercept), for one cell on one day."""

    model_hash: str
    slope: Annotated[float, Field(ge=0)]
    intercept: float
    # The scores at which classes 2, 3, 4 and 5 start.
    class_limits: tuple[float, float, float, float]
    # What it was fitted on.
    years: list[int]
    days: int
    fire_pixels: int
    base_rate: float

    def probability(self, scores: np.ndarray) -> np.ndarray:
        """The chance that a cell is a fire pixel, as float32. NaN stays NaN."""
        odds = np.exp(np.minimum(self.slope * logit(scores) + self.intercept, 50))
        return (odds / (1 + odds)).astype(np.float32)

    def danger_class(self, scores: np.ndarray) -> np.ndarray:
        """Classes 1 to 5 as uint8, and 0 where the score is NaN."""
        classes = 1 + np.digitize(scores, np.array(self.class_limits, np.float32))
        return np.where(np.isnan(scores), 0, classes).astype(np.uint8)


def logit(scores: np.ndarray) -> np.ndarray:
    """Finite even for scores of exactly 0 and 1."""
    inside = np.clip(np.asarray(scores, np.float64), _LOWEST_SCORE, _HIGHEST_SCORE)
    return np.log(inside / (1 - inside))


def save_calibration(model_folder: Path, calibration: Calibration) -> None:
    write_json(model_folder / CALIBRATION_FILE, {"format_version": FORMAT_VERSION} | calibration.model_dump())


def load_calibration(model_folder: Path, model_hash: str) -> Calibration | None:
    """The model's calibration, or None if it has none. One that was fitted for another model is an error."""
    path = model_folder / CALIBRATION_FILE
    if not path.exists():
        return None
    with explaining(f"{path} is damaged", OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        stored = read_versioned_json(path, FORMAT_VERSION)
    calibration = Calibration.of(stored, path)
    if calibration.model_hash != model_hash:
        raise FotiaError(f"{path} was fitted for another model. Run `fotia calibrate` again.")
    return calibration
