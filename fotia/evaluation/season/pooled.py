"""All cells of all days ranked together, from the days' knots and the fire pixels' exact scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from fotia.evaluation.daily.day_statistics import FireRanks
from fotia.evaluation.daily.quantile_sketch import cells_above
from fotia.evaluation.season.bootstrap import Bootstrap, Resampled

# Every fire pixel weighs the same, or every fire does.
Counting = Literal["pixels", "fires"]

# Resamples see the fire pixels' scores in steps, each with at most one in so many of the pixels, and of the fires.
_RESAMPLED_LEVELS = 200


@dataclass(frozen=True, eq=False)
class _Levels:
    """At each of some ascending values (last axis): what burned there, and the cells above it and tied with it."""

    burned: dict[Counting, np.ndarray]
    above: np.ndarray
    tied: np.ndarray
    cells: np.ndarray


@dataclass(frozen=True, eq=False)
class _Counted:
    # At every fire pixel's score: the best count, and the two extremes that the knots allow.
    best: _Levels
    extremes: tuple[_Levels, _Levels]
    # In steps. The first row is of the days as they were, and each further one of a resample.
    stepped: _Levels


@dataclass(frozen=True, eq=False)
class PooledRanks:
    days: Sequence[FireRanks]
    # For each day's scored fire pixels: one over the size of the pixel's fire.
    fire_weights: Sequence[np.ndarray]
    bootstrap: Bootstrap
    _recalls: dict[tuple[object, ...], list[Resampled]] = field(default_factory=dict)

    @cached_property
    def curve_areas(self) -> dict[str, Resampled]:
        """`auroc`, `auprc` (average precision, as scikit-learn's) and the most by which each can be off."""
        names = "auroc", "auprc"
        if not 0 < self._burned["pixels"].sum() < sum(day.cells for day in self.days):
            return {key: Resampled(np.nan) for name in names for key in (name, f"{name}_error_bound")}
        values = _curve_areas(self._counted.best)
        bounds = np.max([np.abs(_curve_areas(end) - values) for end in self._counted.extremes], axis=0)
        figures = self._around(values, _curve_areas(self._counted.stepped), "pixels")
        errors = {f"{name}_error_bound": Resampled(float(bound)) for name, bound in zip(names, bounds, strict=True)}
        return dict(zip(names, figures, strict=True)) | errors

    def recall(self, areas: Sequence[float] | np.ndarray, counting: Counting) -> list[Resampled]:
        """The share caught in each top percent of all the cells. Each resample finds its own top."""
        if not self._burned["pixels"].any():
            return [Resampled(np.nan) for _ in areas]
        key = counting, *areas
        if key not in self._recalls:
            stepped = _recall(self._counted.stepped, areas, counting)
            self._recalls[key] = self._around(self.recall_values(areas, counting), stepped, counting)
        return self._recalls[key]

    def recall_values(self, areas: Sequence[float] | np.ndarray, counting: Counting) -> np.ndarray:
        """As `recall`, without the resamples."""
        if not self._burned["pixels"].any():
            return np.full(len(areas), np.nan)
        return _recall(self._counted.best, areas, counting)[:, 0]

    def recall_error_bound(self, areas: Sequence[float], counting: Counting) -> float:
        if not self._burned["pixels"].any():
            return np.nan
        values = _recall(self._counted.best, areas, counting)
        return max(float(np.abs(_recall(end, areas, counting) - values).max()) for end in self._counted.extremes)

    def _around(self, values: np.ndarray, stepped: np.ndarray, counting: Counting) -> list[Resampled]:
        """The steps say how far a resample strays from a value, which itself needs none."""
        draws = (stepped[:, 1:] - stepped[:, :1] + values[:, None]).clip(0, 1)
        return [
            self.bootstrap.around(value, own, self._burned[counting]) for value, own in zip(values, draws, strict=True)
        ]

    @cached_property
    def _burned(self) -> dict[Counting, np.ndarray]:
        """By day."""
        pixels = np.array([weights.size for weights in self.fire_weights])
        return {"pixels": pixels, "fires": np.array([weights.sum() for weights in self.fire_weights])}

    @cached_property
    def _counted(self) -> _Counted:
        scores = [day.scores[day.scored].astype(float) for day in self.days]
        levels, level = np.unique(np.concatenate(scores), return_inverse=True)
        weights: dict[Counting, np.ndarray] = {
            "pixels": np.ones(level.size),
            "fires": np.concatenate(self.fire_weights),
        }
        burned = {counting: np.bincount(level, weight) for counting, weight in weights.items()}
        steps = np.union1d(_even_steps(burned["pixels"]), _even_steps(burned["fires"]))

        totals = np.zeros((4, levels.size))
        by_day = np.empty((2, len(self.days), steps.size))
        for number, day in enumerate(self.days):
            # A map that stays the same shares its knots between the days.
            if number == 0 or day.knots is not self.days[number - 1].knots:
                counts = np.array(cells_above(day.knots, levels))
            totals += counts
            by_day[:, number] = counts[:2, steps]
        above, tied, too_high, too_low = totals
        cells = np.array([day.cells for day in self.days], float)

        day_of_pixel = np.repeat(np.arange(len(scores)), [own.size for own in scores])
        place = day_of_pixel * steps.size + steps.searchsorted(level, "right") - 1
        drawn = np.vstack([np.ones(len(self.days)), self.bootstrap.weights(len(self.days))])
        drawn_burned = {
            counting: drawn @ np.bincount(place, weight, by_day[0].size).reshape(by_day[0].shape)
            for counting, weight in weights.items()
        }
        fewest = _Levels(burned, above - too_high, tied, cells.sum())
        most = _Levels(burned, above + too_low, tied, cells.sum())
        stepped = _Levels(drawn_burned, drawn @ by_day[0], drawn @ by_day[1], drawn @ cells)
        return _Counted(_Levels(burned, above, tied, cells.sum()), (fewest, most), stepped)


def _even_steps(burned: np.ndarray) -> np.ndarray:
    """The places of the levels that split what burned into even parts."""
    reached = burned.cumsum()
    return reached.searchsorted(reached[-1] * np.arange(_RESAMPLED_LEVELS) / _RESAMPLED_LEVELS, "right")


def _curve_areas(levels: _Levels) -> np.ndarray:
    fires = levels.burned["pixels"]
    total = fires.sum(axis=-1)
    found = fires[..., ::-1].cumsum(axis=-1)[..., ::-1]
    others_above = (fires * (levels.above + levels.tied / 2)).sum(axis=-1) - total**2 / 2
    with np.errstate(invalid="ignore", divide="ignore"):
        auroc = 1 - others_above / (total * (levels.cells - total))
        auprc = (fires * found / np.maximum(levels.above + levels.tied, found.clip(1))).sum(axis=-1) / total
    return np.array([auroc.clip(0, 1), auprc])


def _recall(levels: _Levels, areas: Sequence[float] | np.ndarray, counting: Counting) -> np.ndarray:
    """(area, row). From the top down, the catch rises evenly across each level's tied cells, and is flat between."""
    above, tied, burned = (
        np.atleast_2d(part)[:, ::-1] for part in (levels.above, levels.tied, levels.burned[counting])
    )
    found = burned.cumsum(axis=1)
    spent = np.stack([above, above + tied], axis=-1).reshape(len(found), -1)
    caught = np.stack([found - burned, found], axis=-1).reshape(len(found), -1)
    budgets = np.atleast_1d(levels.cells)[:, None] * np.asarray(areas, float) / 100
    rows = [np.interp(*row) for row in zip(budgets, spent, caught, strict=True)]
    with np.errstate(invalid="ignore"):
        return np.array(rows).T / found[:, -1]
