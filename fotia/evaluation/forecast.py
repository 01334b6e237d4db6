"""A forecast is anything that yields a map for a day. Evaluation knows no more of it than this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, Protocol

import numpy as np

from fotia.base.errors import FotiaError
from fotia.evaluation.calibration import Calibration


class NoMap(FotiaError):
    """A forecast has no map for a day. The message says why."""


class MapSource(Protocol):
    """Asked for days in ascending order. It must pickle, to reach a cluster's workers."""

    def version(self, day: date) -> str | None:
        """A hash of all that the day's map depends on, or None if that is no cheaper than the map. Raises NoMap."""

    def values(self, day: date) -> np.ndarray:
        """Floats on the cells of the day's mask, in row order; NaN where there is no forecast."""


@dataclass(frozen=True)
class ValueMeaning:
    """What a forecast's values mean. The default is a network's score."""

    # A cell is flagged when its value is strictly above this. Without one, only ranks are scored.
    threshold: float | None = 0.5
    # Divides the values to bring them beside probabilities, as in FWI / 70.
    scale: float = 1
    # The values at which a new danger class starts.
    class_limits: tuple[float, ...] = ()
    # The values are real chances of fire, or this calibration makes them so.
    is_chance: bool = False
    calibration: Calibration | None = None
    # The value that the colours run to, where that is not `scale`.
    darkest: float | None = None

    def chances(self, values: np.ndarray) -> np.ndarray | None:
        if self.calibration:
            return self.calibration.probability(values)
        return values if self.is_chance else None

    @property
    def colour_limits(self) -> tuple[float, ...]:
        if self.class_limits and not self.calibration:
            return self.class_limits[:15]
        return tuple((self.darkest or self.scale) * tenth / 10 for tenth in range(1, 10))


# A `rule` combines an ensemble's members. A `subset` is the mean of some, and only tells skill against size.
# A `seed` is a model's recipe, trained once more.
Kind = Literal["model", "maps", "index", "climatology", "rule", "member", "subset", "seed"]


@dataclass(frozen=True, eq=False)
class Forecast:
    name: str
    kind: Kind
    source: MapSource
    meaning: ValueMeaning = ValueMeaning()
    label: str | None = None
    # The years that it was fitted on, each as `train` or `validation`.
    seen_years: Mapping[int, str] = field(default_factory=dict)
    # Recall, precision and so on over a model's test samples.
    test_scores: Mapping[str, float | None] = field(default_factory=dict)
    # What had to be assumed to read it, in words for the report.
    notes: tuple[str, ...] = ()
    # For a model: which inputs of a day's map were carried forward or missing, in words.
    input_gaps: Callable[[date], list[str]] | None = None
    # For a seed or a member: the name under which it is compared, together with its fellows.
    recipe: str | None = None
    # For a climatology: how far it spreads past fires, in cells.
    smoothing: float | None = None

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def is_repeat(self) -> bool:
        """One of several that differ only in their seed."""
        return self.kind in ("member", "seed")

    @property
    def is_baseline(self) -> bool:
        return self.kind in ("index", "climatology")
