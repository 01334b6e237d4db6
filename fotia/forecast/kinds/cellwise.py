"""Models that score each cell from its own features: trees and logistic regression."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy.special import expit

from fotia.base.errors import explaining
from fotia.datacube.inputs import DayInputs
from fotia.forecast.features import Features
from fotia.forecast.predictor import Scores
from fotia.forecast.selection import columns_of, fill_gaps
from fotia.forecast.settings import EngineSettings
from fotia.learning.bundle import Bundle

# The features of this many cells are in memory at once: 100 of them take 0.2 GB.
_CELLS_AT_ONCE = 500_000


class Member(Protocol):
    """Its `columns` are float32 (channel, cell), without gaps."""

    def log_odds(self, columns: np.ndarray) -> np.ndarray: ...

    def contributions(self, columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """(group, cell), where `groups` numbers each channel's group."""


# Makes a member from its file and its number of channels.
MemberReader = Callable[[bytes, int], Member]


@dataclass(frozen=True, repr=False)
class CellwisePredictor:
    bundle: Bundle
    features: Features
    read_member: MemberReader

    cells_explained_cheaply = None

    def __reduce__(self) -> tuple[Any, ...]:
        return CellwisePredictor, (self.bundle, self.features, self.read_member)

    @cached_property
    def members(self) -> list[Member]:
        channels = len(self.features.channels)
        with explaining(f"The model {self.bundle.path} is damaged", ValueError, LookupError, TypeError, OverflowError):
            return [self.read_member(self.bundle.read(member), channels) for member in range(self.bundle.members)]

    def scores(self, inputs: DayInputs, mask: np.ndarray, engine: EngineSettings) -> Scores:
        shift = self.bundle.model["shift"]
        blocks = [probabilities(self.members, columns, shift) for columns in self._columns(inputs, mask)]
        return Scores(np.concatenate(blocks, axis=1))

    def contributions(
        self, inputs: DayInputs, mask: np.ndarray, groups: np.ndarray, engine: EngineSettings
    ) -> np.ndarray:
        blocks = []
        for columns in self._columns(inputs, mask):
            total = sum(member.contributions(columns, groups) for member in self.members)
            blocks.append(total / len(self.members))
        return np.concatenate(blocks, axis=1, dtype=np.float32)

    def _columns(self, inputs: DayInputs, mask: np.ndarray) -> Iterator[np.ndarray]:
        cells = np.flatnonzero(mask)
        for first in range(0, len(cells), _CELLS_AT_ONCE):
            yield fill_gaps(columns_of(inputs, cells[first : first + _CELLS_AT_ONCE]), self.features)


def probabilities(members: Sequence[Member], columns: np.ndarray, shift: float) -> np.ndarray:
    """float32 (member, cell). `shift` is added to the log-odds."""
    return np.array([expit(member.log_odds(columns) + shift) for member in members], np.float32)
