"""Whether another tool's values are probabilities, percentages or an index. What is unclear is left undecided."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fotia.datacube.conversion import conversion
from fotia.evaluation.settings import Unit

# No-data codes that files often fail to declare.
_CODES = (-1, 255, 999, 9999, 32767, 65535)
ROUNDING = 1e-5
_WORDS: dict[Unit, set[str]] = {
    "percent": {"%", "pct", "percent", "percentage"},
    "probability": {"prob", "probs", "proba", "probability", "probabilities", "chance"},
    "index": {"index", "fwi", "class", "classes"},
}


@dataclass(frozen=True)
class Extent:
    """The range of some maps' values, without gaps and no-data codes."""

    low: float
    high: float
    whole_numbers: bool

    @classmethod
    def of(cls, maps: Iterable[np.ndarray]) -> Self:
        low = np.inf
        high = -np.inf
        whole = True
        for values in maps:
            held = values[~np.isnan(values) & ~np.isin(values, _CODES)]
            low = float(held.min(initial=low))
            high = float(held.max(initial=high))
            whole = whole and np.array_equal(held, held.round())
        return cls(low, high, whole) if low <= high else cls(0, 0, False)

    def __str__(self) -> str:
        return f"from {self.low:.3g} to {self.high:.3g}"

    def within(self, full: float) -> bool:
        return self.low >= -ROUNDING and self.high <= full * (1 + ROUNDING)

    @property
    def class_limits(self) -> tuple[int, ...]:
        """Whole numbers from 1 to at most 10 are danger classes."""
        is_classes = self.whole_numbers and self.low >= 1 and self.high <= 10
        return tuple(range(2, int(self.high) + 1)) if is_classes else ()

    @property
    def codes(self) -> tuple[int, ...]:
        """In an index that takes values like them, -1 or 255 is just another value."""
        return tuple(code for code in _CODES if not min(self.low, 0) * 10 <= code <= max(self.high, 0) * 2)


def stated_unit(variable: str, attributes: Mapping[Any, Any]) -> Unit | None:
    """What the variable's `units`, or whole words of its names, say that it is. The forecast's name has no say."""
    if conversion(attributes.get("units"), "%") == (1, 0):
        return "percent"
    labels = " ".join(map(str, [variable, attributes.get("long_name", ""), attributes.get("units", "")]))
    words = {word.lower() for word in re.findall(r"%|[A-Z]?[a-z]+|[A-Z]+(?![a-z])", labels)}
    return next((unit for unit, telling in _WORDS.items() if words & telling), None)


def unit_of(extent: Extent, stated: Unit | None, threshold: float | None) -> Unit | None:
    """None where the values could be read in two ways."""
    if extent.within(1) and (threshold is None or threshold <= 1):
        # Fractions are often labelled `%`, and real chances of fire are under 1%.
        return None if stated == "percent" else "probability"
    if stated in ("probability", "percent"):
        return "percent" if extent.within(100) and not extent.within(1) else None
    is_index = stated == "index" or threshold is not None or extent.class_limits or not extent.within(100)
    return "index" if is_index else None


def how_to_settle(name: str) -> str:
    return f"Say what it holds with --unit {name}=probability, --unit {name}=percent or --unit {name}=index."
