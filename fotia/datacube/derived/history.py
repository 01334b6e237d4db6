"""Fire history: each past fire pixel, weighted by its age and its distance.

A day's layer is summed afresh from the list of fires, so it depends on no other day that was mapped.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property

import numpy as np

from fotia.base.digest import digest
from fotia.datacube.derived.fire_record import FireRecord
from fotia.datacube.derived.settings import FireHistory
from fotia.datacube.derived.spread import Points, Spread

# In fading times. An older fire would count less than a thousandth.
_MEMORY = 7
# In standard deviations of the time of year.
_SEASON_REACH = 3
_YEAR_DAYS = 365.25
# Where the known days weigh less than this, in days, the history is a gap.
_LEAST_KNOWN = 0.5


@dataclass(frozen=True)
class FadedFires:
    """The fires that one day's map may see, weighted by age."""

    fires: Points
    # The weights of all days, of the known ones, and of those on which each of the mask's cells was known, if they
    # differ by cell.
    all_days: float
    known_days: float
    known_by_cell: Points | None

    @classmethod
    def on(cls, day: date, history: FireHistory, record: FireRecord) -> "FadedFires":
        by_age = _weights_by_age(history.fading_days[0], history.season_days, history.lag)
        newest = day.toordinal() - history.lag
        listed = record.between(newest - by_age.size + 1, newest)
        weights = by_age.take(newest - listed.days)
        counted = np.flatnonzero((listed.values >= np.float32(history.at_least[0])) & (weights > 0))
        fires = Points(listed.rows.take(counted), listed.columns.take(counted), weights.take(counted))
        known_days = float(by_age.take(newest - listed.known_days).sum(dtype=np.float64))
        known_by_cell = None
        if listed.edges.size:
            rows, columns = np.nonzero(record.mask)
            changes = np.bincount(listed.edges, listed.edge_signs * by_age.take(newest - listed.edge_days), rows.size)
            known = (known_days - changes.cumsum()).astype(np.float32)
            known_by_cell = Points(rows.astype(np.int32), columns.astype(np.int32), known)
        return cls(fires, float(by_age.sum(dtype=np.float64)), known_days, known_by_cell)

    @property
    def is_known(self) -> bool:
        return self.known_days >= _LEAST_KNOWN

    @cached_property
    def digest(self) -> str:
        return digest(*self.fires, self.all_days, self.known_days, *(self.known_by_cell or ()))

    def around(self, spread: Spread, cells: np.ndarray | None) -> np.ndarray:
        """log(1 + count) at these cells, or on the whole grid. Unknown days are taken to be like the known ones."""

        def summed(points: Points) -> np.ndarray:
            return spread.whole(points) if cells is None else spread.at(points, cells)

        counts = summed(self.fires)
        counts *= np.float32(self.all_days) / self._known_around(summed)
        # Several times as fast as log1p.
        counts += 1
        return np.log(counts, out=counts)

    def _known_around(self, summed: Callable[[Points], np.ndarray]) -> np.ndarray | np.float32:
        if self.known_by_cell is None:
            return np.float32(self.known_days)
        land = summed(self.known_by_cell._replace(weights=np.ones_like(self.known_by_cell.weights)))
        known = np.divide(summed(self.known_by_cell), land, out=np.full_like(land, self.known_days), where=land > 0)
        known[known < _LEAST_KNOWN] = np.nan
        return known


@cache
def _weights_by_age(fading_days: int, season_days: int | None, lag: int) -> np.ndarray:
    """From the newest day that a map may see."""
    ages = np.arange(_MEMORY * fading_days)
    weights = np.exp(-ages / fading_days)
    if season_days:
        into_year = (ages + lag) % _YEAR_DAYS
        deviations = np.minimum(into_year, _YEAR_DAYS - into_year) / season_days
        weights *= np.where(deviations <= _SEASON_REACH, np.exp(-0.5 * deviations**2), 0)
    return weights.astype(np.float32)
