"""A blend: the weighted mean of other models' log-odds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from fotia.datacube.inputs import DayInputs
from fotia.forecast.features import Features
from fotia.forecast.predictor import Predictor, Scores, log_odds_of
from fotia.forecast.selection import inputs_for
from fotia.forecast.settings import EngineSettings


@dataclass(frozen=True)
class Part:
    # The parts' weights add up to 1.
    weight: float
    features: Features
    predictor: Predictor


@dataclass(frozen=True, repr=False)
class BlendPredictor:
    features: Features
    parts: Sequence[Part]

    @property
    def cells_explained_cheaply(self) -> int | None:
        return min(filter(None, (part.predictor.cells_explained_cheaply for part in self.parts)), default=None)

    def scores(self, inputs: DayInputs, mask: np.ndarray, engine: EngineSettings) -> Scores:
        total = np.zeros(np.count_nonzero(mask))
        method: dict[str, Any] = {}
        # A small error in a score near 0 is a large one in its log-odds, which another part may lift to matter.
        exact = engine.updated(tolerance=0)
        for part in self.parts:
            scores = part.predictor.scores(inputs_for(part.features, self.features, inputs), mask, exact)
            total += part.weight * log_odds_of(scores.members)
            method |= scores.method
        return Scores(expit(total).astype(np.float32)[None], method)

    def contributions(
        self, inputs: DayInputs, mask: np.ndarray, groups: np.ndarray, engine: EngineSettings
    ) -> np.ndarray:
        group_of = {channel.name: group for channel, group in zip(self.features.channels, groups, strict=True)}
        total = np.zeros((groups.max() + 1, np.count_nonzero(mask)), np.float32)
        for part in self.parts:
            own_groups = np.array([group_of[channel.name] for channel in part.features.channels])
            own_inputs = inputs_for(part.features, self.features, inputs)
            found = part.predictor.contributions(own_inputs, mask, own_groups, engine)
            total[: len(found)] += part.weight * found
        return total


def part_folder(number: int) -> str:
    return f"part-{number}"
