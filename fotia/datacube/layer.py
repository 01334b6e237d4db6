"""One feature on one day, as float32 with NaN for gaps."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from fotia.base.digest import digest
from fotia.datacube.spill import SpilledLayers
from fotia.datacube.units import LayerSummary

# Ten days of larger layers would not fit in a modest memory.
_MOST_CELLS_IN_MEMORY = 2_000_000


class StoredLayer:
    """Values that are held, in memory or in a temporary file."""

    def __init__(self, values: np.ndarray, label: str, coverage: float = 1) -> None:
        self.label = label
        self.summary = LayerSummary.of(values)
        self.digest = digest(values)
        # The share of the mapped cells that have a value.
        self.coverage = coverage
        self._values: np.ndarray | SpilledLayers = values
        if values.size > _MOST_CELLS_IN_MEMORY:
            self._values = SpilledLayers(values.shape, values.dtype)
            self._values.write(0, 0, values)

    def rows(self, rows: slice = slice(None)) -> np.ndarray:
        return self._values.read(0, rows) if isinstance(self._values, SpilledLayers) else self._values[rows]

    def at(self, cells: np.ndarray) -> np.ndarray:
        """The values of cells that are numbered in row order."""
        return self.rows().take(cells)


class LazyLayer:
    """Values that are worked out when asked for. `at` costs only its cells; `rows` and `summary` cost the grid."""

    def __init__(self, compute: Callable[[np.ndarray | None], np.ndarray], label: str, inputs_digest: str) -> None:
        self.label = label
        self.digest = inputs_digest
        self._compute = compute
        self._last: tuple[np.ndarray, np.ndarray] | None = None

    @property
    def summary(self) -> LayerSummary:
        return self._whole.summary

    def rows(self, rows: slice = slice(None)) -> np.ndarray:
        return self._whole.rows(rows)

    def at(self, cells: np.ndarray) -> np.ndarray:
        """The last answer is kept for a blend's other parts, so write to neither it nor `cells`."""
        if self._last is None or not (cells is self._last[0] or np.array_equal(cells, self._last[0])):
            self._last = cells, self._compute(cells)
        return self._last[1]

    @cached_property
    def _whole(self) -> StoredLayer:
        return StoredLayer(self._compute(None), self.label)


Layer = StoredLayer | LazyLayer
