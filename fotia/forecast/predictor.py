"""A model is anything that turns a day's inputs into a map. Whatever uses one knows no more of it than this."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from scipy.special import logit

from fotia.datacube.inputs import DayInputs
from fotia.forecast.settings import EngineSettings

# In float32 a score can round to 0 or 1, whose log-odds would be infinite.
_LOWEST = 1e-12
_HIGHEST = 1 - 1e-7


@dataclass(frozen=True)
class Scores:
    # Each member's fire probability on the mask's cells, in row order: float32 (member, cell).
    members: np.ndarray
    # How they were computed, for the map file's attributes.
    method: dict[str, Any] = field(default_factory=dict)


class Predictor(Protocol):
    """It must pickle, to reach a cluster's workers. Its inputs are those of the model's `features`."""

    @property
    def cells_explained_cheaply(self) -> int | None:
        """How many cells `contributions` gets through within a minute; None for a whole map."""

    def scores(self, inputs: DayInputs, mask: np.ndarray, engine: EngineSettings) -> Scores:
        """The day's map on the cells of `mask` (y, x)."""

    def contributions(
        self, inputs: DayInputs, mask: np.ndarray, groups: np.ndarray, engine: EngineSettings
    ) -> np.ndarray:
        """How far each group of features moves the members' mean log-odds from an ordinary cell's: (group, cell).

        `groups` numbers each channel's group from 0.
        """


def log_odds_of(members: np.ndarray) -> np.ndarray:
    """Of the map that these (member, cell) scores make."""
    return logit(members.mean(axis=0, dtype=np.float64).clip(_LOWEST, _HIGHEST))
