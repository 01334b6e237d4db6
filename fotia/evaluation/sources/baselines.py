"""A climatology of the cube's own fires: the baseline that knows where fires have been."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from fotia.base.digest import digest
from fotia.base.progress import progress
from fotia.datacube.cube import Cube
from fotia.evaluation.daily.cache import Cache
from fotia.evaluation.daily.observed import fire_pixels
from fotia.evaluation.forecast import Forecast, ValueMeaning
from fotia.evaluation.sources.smoothing import BurnedCells, best_smoothing

# This share of the mean rate is spread evenly, so that no cell is given no chance at all.
_EVEN_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class FixedMap:
    """The same (y, x) map every day."""

    cube: Cube
    layer: np.ndarray
    digest: str

    def version(self, day: date) -> str:
        return self.digest

    def values(self, day: date) -> np.ndarray:
        return self.layer[self.cube.mask(day)]


class PastFires:
    """Makes climatologies of a cube's fires, and reads each year once for them all."""

    def __init__(self, cube: Cube, cache: Cache) -> None:
        self.cube = cube
        self.cache = cache
        self._years: dict[tuple[date, ...], tuple[list[BurnedCells], np.ndarray]] = {}

    def climatology(self, years: Sequence[int], scored: Sequence[date], smoothing: float | None) -> Forecast | None:
        """How often each cell's surroundings burned in the scored months of those years; None if they saw no fire.

        A scored year is never among them. Without a `smoothing`, in cells, those years choose their own. It flags the
        cells that burned more often than the average.
        """
        months = {day.month for day in scored}
        unseen = set(years) - {day.year for day in scored}
        days = [day for day in self.cube.days if day.year in unseen and day.month in months]
        if not days:
            return None
        mask = self.cube.mask(days[-1])
        notes: tuple[str, ...] = ()
        if smoothing is None:
            smoothing = self._kept(days, "smoothing", lambda: np.array(best_smoothing(*self._read(days), mask))).item()
            notes = (f"The climatology is smoothed over {smoothing:g} cells, which its own years chose.",)
        rates = self._kept(days, smoothing, lambda: _fire_rates(*self._read(days), smoothing))
        if not rates[mask].any():
            return None
        scale = float(f"{np.percentile(rates[mask], 99.5):.1g}")
        meaning = ValueMeaning(float(rates[mask].mean()), scale, is_chance=True)
        first, last = days[0].year, days[-1].year
        label = f"Climatology {first}" if first == last else f"Climatology {first}–{last}"
        source = FixedMap(self.cube, rates, digest(rates))
        return Forecast("climatology", "climatology", source, meaning, label, notes=notes, smoothing=smoothing)

    def _kept(self, days: Sequence[date], what: object, make: Callable[[], np.ndarray]) -> np.ndarray:
        cube = self.cube
        if not isinstance(cube.stack.source, Path):
            return make()
        key = digest(cube.stack.version(), cube.profile.fires, cube.mask_key, days, what)
        return self.cache.array("climatology", key, make)

    def _read(self, days: Sequence[date]) -> tuple[list[BurnedCells], np.ndarray]:
        """Each fire day's burned cells, and (y, x) the number of days on which each cell was seen."""
        burned = []
        seen = np.zeros(self.cube.grid.shape, np.float32)
        for year in progress(sorted({day.year for day in days}), "Climatology"):
            own = tuple(day for day in days if day.year == year)
            if own not in self._years:
                self._years[own] = _read_year(self.cube, own)
            burned += self._years[own][0]
            seen += self._years[own][1]
        return burned, seen


def _read_year(cube: Cube, days: Sequence[date]) -> tuple[list[BurnedCells], np.ndarray]:
    burned = []
    seen = np.zeros(cube.grid.shape, np.uint16)
    cells_of = None
    for day in days:
        if (observed := cube.fires(day)) is None:
            continue
        mask = cube.mask(day)
        if mask is not cells_of:
            cells_of = mask
            cells = np.flatnonzero(mask)
        seen += mask if observed.unknown is None else mask & ~observed.unknown
        fires, _ = fire_pixels(day, observed, cells)
        if fires.is_fire_day:
            burned.append(BurnedCells(day, cells[fires.cell[fires.on_mask]], fires.weights(fires.on_mask)))
    return burned, seen


def _fire_rates(fires: Sequence[BurnedCells], seen: np.ndarray, smoothing: float) -> np.ndarray:
    burned = BurnedCells.counted(fires, seen.shape)
    mean = burned.sum(dtype=float) / max(1, seen.sum(dtype=float))
    near_burned, near_seen = (gaussian_filter(counts, smoothing, mode="constant") for counts in (burned, seen))
    local = np.divide(near_burned, near_seen, out=np.full_like(near_seen, mean), where=near_seen > 0)
    return ((1 - _EVEN_SHARE) * local + _EVEN_SHARE * mean).astype(np.float32)
