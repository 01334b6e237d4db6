"""Chooses the pixels and days that a model learns from: fire pixels, and pixels without fire."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import date

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from fotia.base.days import describe_days, runs_of
from fotia.base.errors import FotiaError, listed
from fotia.base.progress import log, progress
from fotia.datacube.cube import Cube
from fotia.forecast.samples.settings import PAPERS_NEGATIVES, Sampling, Years

SPLITS = ("train", "validation", "test")

# Networks that see fewer days still get the ConvLSTM's samples, so that their scores compare.
_COMMON_HISTORY = 10
_LEAST_QUIET_SHARE = 0.1
_DRAWS = 20
# More negatives than this teach little and fill the memory.
_PLENTY = 2_000_000

# Cells are numbered in row order.
Cells = dict[date, np.ndarray]


def choose_samples(cube: Cube, years: Years, sampling: Sampling, history: int) -> pd.DataFrame:
    """One row a sample, by day: `split`, `day`, `row`, `column`, `fire` and `weight`.

    No split's choice depends on another's.
    """
    days = [day for day in _days_with_history(cube, history) if day.month in sampling.months]
    parts = []
    for number, split in enumerate(SPLITS):
        random = np.random.default_rng([sampling.seed, number])
        sampler = _Sampler(cube, [day for day in days if day.year in getattr(years, split)], sampling, random)
        positives = sampler.positives()
        negatives = sampler.negatives(positives)
        parts.append(_rows(cube, positives).assign(split=split, fire=True, weight=sampler.weights(positives)))
        parts.append(_rows(cube, negatives).assign(split=split, fire=False, weight=1.0))
    table = pd.concat(parts, ignore_index=True)
    if table.fire[table.split == "train"].nunique() < 2:
        when = f"training years ({listed(years.train, 12)})"
        if len(sampling.months) < 12:
            when += f" and months ({listed(sampling.months, 12)})"
        raise FotiaError(
            f"{cube.label} gives no fire and no-fire samples in the {when}. "
            f"It holds {describe_days(cube.days)}. Choose the years with --train-years, or `train.years` in fotia.yaml."
        )
    return table.sort_values("day", kind="stable", ignore_index=True)


def _rows(cube: Cube, cells: Cells) -> pd.DataFrame:
    days = np.array([*cells], "datetime64[ns]").repeat([len(each) for each in cells.values()])
    rows, columns = np.divmod(np.concatenate([np.zeros(0, int), *cells.values()]), cube.grid.shape[1])
    return pd.DataFrame({"day": days, "row": rows, "column": columns})


def _days_with_history(cube: Cube, history: int) -> list[date]:
    own, common = ([day for run in runs_of(cube.days) for day in run[n - 1 :]] for n in (history, _COMMON_HISTORY))
    return common if len(own) > len(common) >= len(own) / 2 else own


class _Sampler:
    """Reads the fires of one split's days, once."""

    def __init__(self, cube: Cube, days: list[date], sampling: Sampling, random: np.random.Generator) -> None:
        self.cube = cube
        self.sampling = sampling
        self.random = random
        self.burned: Cells = {}
        self.partly_unknown: set[date] = set()
        # The fire variable's values on the burned cells.
        self._sizes: dict[date, np.ndarray] = {}
        self._unburned_counts: dict[date, int] = {}
        self._pools: dict[tuple[int, int | None], np.ndarray] = {}
        for day in progress(days, "Finding fires"):
            if fires := cube.fires(day, sampling.fires_at_least):
                self.burned[day] = np.flatnonzero(fires.burned)
                if fires.values is not None:
                    self._sizes[day] = fires.values.flat[self.burned[day]]
                self._unburned_counts[day] = int(np.count_nonzero(self._unburned(day, fires.unknown)))
                if fires.unknown is not None and (fires.unknown & cube.mask(day)).any():
                    self.partly_unknown.add(day)

    def positives(self) -> Cells:
        found = {day: cells[self.cube.mask(day).flat[cells]] for day, cells in self.burned.items()}
        total = sum(map(len, found.values()))
        kept = iter(self.random.permutation(total) < (self.sampling.max_positives or total))
        chosen = {day: cells[np.fromiter(kept, bool, len(cells))] for day, cells in found.items()}
        return {day: cells for day, cells in chosen.items() if len(cells)}

    def weights(self, positives: Cells) -> np.ndarray:
        sizes = [self._sizes[day][self.burned[day].searchsorted(cells)] for day, cells in positives.items()]
        values = np.concatenate([np.zeros(0, np.float32), *sizes])
        weights = np.ones(len(values))
        for size, weight in sorted(self.sampling.size_weights.items()):
            weights[values >= size] = weight
        return weights

    def negatives(self, positives: Cells) -> Cells:
        quiet = [day for day, cells in self.burned.items() if not len(cells) and day not in self.partly_unknown]
        source = self.sampling.negatives_from
        if source == "auto" and len(quiet) < _LEAST_QUIET_SHARE * len(self.burned):
            log.info("Nearly every day has a fire, so no-fire samples come from any day")
            source = "anywhere"
        if source == "anywhere":
            return self._anywhere(sum(map(len, positives.values())))
        if source == "same-day":
            return {day: self._draw(day, self._classes(day, cells), self._far(day)) for day, cells in positives.items()}
        if positives and not quiet:
            raise FotiaError("No day is without fire. Set `train.sampling.negatives_from` to anywhere.")
        wanted = defaultdict(list)
        for day, cells in positives.items():
            for cover in self._classes(day, cells):
                wanted[quiet[self.random.integers(len(quiet))]].append(cover)
        return {day: self._draw(day, classes, lambda cell: True) for day, classes in wanted.items()}

    def _anywhere(self, positives: int) -> Cells:
        """Each cell and day that is known to be without fire is as likely as any other, so both where and when show."""
        ends = np.cumsum([0, *self._unburned_counts.values()])
        wanted = min(positives * self._ratio, max(_PLENTY, positives * PAPERS_NEGATIVES), ends[-1])
        drawn = np.sort(self.random.choice(ends[-1], wanted, replace=False, shuffle=False))
        by_day = np.split(drawn, drawn.searchsorted(ends[1:]))
        return {
            day: np.flatnonzero(self._unburned(day, self._unknown(day)))[places - first]
            for day, places, first in zip(self.burned, by_day, ends, strict=False)
            if len(places)
        }

    def _unburned(self, day: date, unknown: np.ndarray | None) -> np.ndarray:
        cells = self.cube.mask(day).copy() if unknown is None else self.cube.mask(day) & ~unknown
        cells.flat[self.burned[day]] = False
        return cells

    def _unknown(self, day: date) -> np.ndarray | None:
        """Read again, since a layer for each day would not fit in memory."""
        fires = self.cube.fires(day, self.sampling.fires_at_least) if day in self.partly_unknown else None
        return fires.unknown if fires else None

    @property
    def _ratio(self) -> int:
        return self.sampling.negatives_per_positive or PAPERS_NEGATIVES

    def _classes(self, day: date, cells: np.ndarray) -> list[int]:
        return np.repeat(self.cube.land_cover(day).flat[cells], self._ratio).tolist()

    def _far(self, day: date) -> Callable[[int], bool]:
        """A test for cells known to be without fire, and far from the day's fires."""
        width = self.cube.grid.shape[1]
        fires = KDTree(np.column_stack(np.divmod(self.burned[day], width)))
        unknown = self._unknown(day)
        return lambda cell: (
            (unknown is None or not unknown.flat[cell])
            and fires.query(divmod(cell, width))[0] >= self.sampling.fire_distance
        )

    def _draw(self, day: date, classes: list[int], allowed: Callable[[int], bool]) -> np.ndarray:
        """A distinct cell for each class: of that class where one can be had."""
        drawn: dict[int, None] = {}
        for cover in classes:
            fitting = (cell for cell in self._candidates(day, cover) if cell not in drawn and allowed(cell))
            if (cell := next(fitting, None)) is not None:
                drawn[cell] = None
        return np.array(list(drawn), int)

    def _candidates(self, day: date, cover: int) -> Iterator[int]:
        for wanted in [cover, None] if self.sampling.match_land_cover else [None]:
            mask = self.cube.mask(day)
            # The cube keeps one mask for each land-cover edition.
            key = id(mask), wanted
            if key not in self._pools:
                self._pools[key] = np.flatnonzero(
                    mask if wanted is None else mask & (self.cube.land_cover(day) == wanted)
                )
            if len(pool := self._pools[key]):
                yield from self.random.choice(pool, _DRAWS * (1 if wanted else 10)).tolist()
