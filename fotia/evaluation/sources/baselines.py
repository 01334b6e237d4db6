"""Forecasts that come with the cube: its indices and class maps, and a climatology of its fires."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from fotia.base.digest import digest
from fotia.base.progress import progress
from fotia.datacube.cube import Cube
from fotia.evaluation.daily.cache import Cache
from fotia.evaluation.forecast import Forecast, ValueMeaning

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


def climatology(
    cube: Cube, years: Sequence[int], scored: Sequence[date], smoothing: float, cache: Cache
) -> Forecast | None:
    """How often each cell's surroundings burned in the scored months of those years; None if they saw no fire.

    A scored year is never among them. It flags the cells that burned more often than the average.
    """
    months = {day.month for day in scored}
    unseen = set(years) - {day.year for day in scored}
    days = [day for day in cube.days if day.year in unseen and day.month in months]
    if not days:
        return None
    if isinstance(cube.stack.source, Path):
        profile = cube.profile
        key = digest(cube.stack.version(), profile.fires, profile.land_cover, profile.region, days, smoothing)
        rates = cache.array("climatology", key, lambda: _fire_rates(cube, days, smoothing))
    else:
        rates = _fire_rates(cube, days, smoothing)
    on_mask = rates[cube.mask(days[-1])]
    if not on_mask.any():
        return None
    meaning = ValueMeaning(float(on_mask.mean()), float(f"{np.percentile(on_mask, 99.5):.1g}"), is_chance=True)
    used = sorted({day.year for day in days})
    label = f"Climatology {used[0]}" + (f"–{used[-1]}" if used[1:] else "")
    return Forecast("climatology", "climatology", FixedMap(cube, rates, digest(rates)), meaning, label)


def _fire_rates(cube: Cube, days: Sequence[date], smoothing: float) -> np.ndarray:
    burned, seen = np.zeros((2, *cube.grid.shape), np.uint16)
    for day in progress(days, "Climatology"):
        if fires := cube.fires(day):
            burned += fires.burned & cube.mask(day)
            seen += cube.mask(day) if fires.unknown is None else cube.mask(day) & ~fires.unknown
    mean = burned.sum() / max(1, seen.sum())
    near_burned, near_seen = (gaussian_filter(c.astype(np.float32), smoothing, mode="constant") for c in (burned, seen))
    local = np.divide(near_burned, near_seen, out=np.full_like(near_seen, mean), where=near_seen > 0)
    return ((1 - _EVEN_SHARE) * local + _EVEN_SHARE * mean).astype(np.float32)
