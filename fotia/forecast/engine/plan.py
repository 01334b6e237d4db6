"""Border classes: which maps of cells each stage needs, and where each map reads its neighbours.

Two positions of a patch have the same class if their taps read the same classes, counting "outside the patch" as
one. A class then has one value at each place of the grid, whichever patch it is seen in. Classes are found for each
axis alone; a class of the plane is a pair of them.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from fotia.forecast.engine.stages import Stage

# For each read of a stage and each of its taps, the class that is read; None outside the patch.
_Sources = tuple[tuple[int | None, ...], ...]
_Pair = tuple[int, int]


class Depth(NamedTuple):
    """How many cells from a patch's edges, and from its corners, the recurrent state still feels them."""

    edge: int
    corner: int

    @property
    def terms(self) -> list[tuple[int, int, int]]:
        """(sign, depth down, depth across) of the networks whose first dense layers are added up.

        The effects of the top and bottom and of the sides nearly add, so each is followed deeply with the other left
        out. Only where they meet are both followed at once. That takes about 4 k classes in place of 4 k².
        """
        edge, corner = self
        edges = [(1, edge, 0), (1, 0, edge)]
        return [*edges, (1, corner, corner), (-1, corner, 0), (-1, 0, corner)]


@dataclass(frozen=True)
class Taps:
    """What a group reads from one stage: the class (classes, taps), and how far away on the grid (taps, 2)."""

    source: int
    classes: np.ndarray
    shifts: np.ndarray


@dataclass(frozen=True)
class Group:
    """Classes of a stage that have the same taps inside the patch, and so share a matrix."""

    classes: slice
    # Of the first read: each tap's place in the kernel, and what its weights are multiplied by.
    kernel: tuple[tuple[int, int], ...]
    reads: tuple[Taps, ...]


@dataclass(frozen=True, eq=False)
class Plan:
    stages: tuple[Stage, ...]
    groups: tuple[tuple[Group, ...], ...]
    # For each stage, the first and last place (classes, 2) at which one patch needs a class, from the patch's corner.
    first: tuple[np.ndarray, ...]
    last: tuple[np.ndarray, ...]

    def classes(self, stage: int) -> int:
        return len(self.first[stage])

    @property
    def reach(self) -> tuple[int, int]:
        """The first and last place that one patch needs, along either axis."""
        return min(int(first.min()) for first in self.first), max(int(last.max()) for last in self.last)

    def cells(self, stage: int, height: int, width: int) -> np.ndarray:
        """At most how many cells of each class a full tile needs."""
        return (self.last[stage] - self.first[stage] + (height, width)).prod(axis=1)


class _Axis:
    def __init__(self, stages: tuple[Stage, ...], axis: int) -> None:
        self.stages = stages
        self.axis = axis
        self.sources: list[list[_Sources]] = [[] for _ in stages]
        self.strides: list[int] = []
        for number, stage in enumerate(stages):
            # Class 0 is the interior.
            self._class(number, tuple((0,) * read.windows[axis].taps for read in stage.reads))
            steps = [self.strides[read.source] * read.windows[axis].step for read in stage.reads]
            self.strides.append(steps[0] if steps else 1)

    def last_class(self, depth: int | None) -> int:
        """Sorts all positions into classes, and gives that of the last stage's only position."""
        found: list[list[int]] = []
        for number, stage in enumerate(self.stages):
            size = stage.sides[self.axis]
            inner = range(depth, size - depth) if depth is not None and stage.kind == "step" else ()
            found.append([0 if p in inner else self._class(number, self._read(stage, p, found)) for p in range(size)])
        return found[-1][0]

    def shifts(self, stage: int, read: int) -> list[int]:
        source, windows = self.stages[stage].reads[read]
        return [offset * self.strides[source] for offset in windows[self.axis].offsets]

    def _read(self, stage: Stage, position: int, found: list[list[int]]) -> _Sources:
        sources = []
        for source, windows in stage.reads:
            window = windows[self.axis]
            classes = found[source]
            places = (position * window.step + offset for offset in window.offsets)
            sources.append(tuple(classes[place] if 0 <= place < len(classes) else None for place in places))
        return tuple(sources)

    def _class(self, stage: int, sources: _Sources) -> int:
        if sources not in self.sources[stage]:
            self.sources[stage].append(sources)
        return self.sources[stage].index(sources)


class _Tap(NamedTuple):
    place: int
    shift: _Pair
    source: _Pair
    sign: int = 1


@lru_cache(maxsize=64)
def plan_for(stages: tuple[Stage, ...], depth: Depth | None) -> Plan:
    """The plan at a depth; None is exact."""
    axes = _Axis(stages, 0), _Axis(stages, 1)
    # For each stage, the taps of each read of each class that is needed.
    taps: list[dict[_Pair, list[list[_Tap]]]] = [{} for _ in stages]
    taps[-1][0, 0] = [_dense_taps(axes, depth)]
    for number in reversed(range(len(stages))):
        for reads in taps[number].values():
            for (source, _), read in zip(stages[number].reads, reads, strict=True):
                for pair in {tap.source for tap in read} - taps[source].keys():
                    taps[source][pair] = _taps(axes, source, pair)
    groups = _groups(stages, taps)
    return Plan(stages, groups, *_extents(groups))


def _taps(axes: tuple[_Axis, _Axis], stage: int, pair: _Pair) -> list[list[_Tap]]:
    reads = []
    for read in range(len(axes[0].stages[stage].reads)):
        down, across = (
            zip(axis.sources[stage][known][read], axis.shifts(stage, read), strict=True)
            for axis, known in zip(axes, pair, strict=True)
        )
        window = enumerate(product(down, across))
        reads.append([_Tap(n, (dy, dx), (y, x)) for n, ((y, dy), (x, dx)) in window if y is not None and x is not None])
    return reads


def _dense_taps(axes: tuple[_Axis, _Axis], depth: Depth | None) -> list[_Tap]:
    """The dense layer is linear, so the terms become one list of taps, in which most cancel."""
    signs: Counter[_Tap] = Counter()
    for sign, down, across in [(1, None, None)] if depth is None else depth.terms:
        for tap in _taps(axes, len(axes[0].stages) - 1, (axes[0].last_class(down), axes[1].last_class(across)))[0]:
            signs[tap] += sign
    return [tap._replace(sign=sign) for tap, sign in sorted(signs.items()) if sign]


def _groups(stages: tuple[Stage, ...], taps: list[dict[_Pair, list[list[_Tap]]]]) -> tuple[tuple[Group, ...], ...]:
    numbers: list[dict[_Pair, int]] = [{} for _ in stages]
    groups: list[list[Group]] = [[] for _ in stages]
    for number, stage in enumerate(stages):
        alike = defaultdict(list)
        for pair, reads in sorted(taps[number].items()):
            alike[tuple((tap.place, tap.sign) for read in reads[:1] for tap in read)].append(pair)
        for kernel, pairs in alike.items():
            classes = slice(len(numbers[number]), len(numbers[number]) + len(pairs))
            numbers[number] |= {pair: classes.start + n for n, pair in enumerate(pairs)}
            tables = []
            for read, (source, _) in enumerate(stage.reads):
                sources = [[numbers[source][tap.source] for tap in taps[number][pair][read]] for pair in pairs]
                shifts = [tap.shift for tap in taps[number][pairs[0]][read]]
                tables.append(Taps(source, np.array(sources), np.array(shifts)))
            groups[number].append(Group(classes, kernel, tuple(tables)))
    return tuple(map(tuple, groups))


def _extents(groups: tuple[tuple[Group, ...], ...]) -> tuple[tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
    far = np.iinfo(np.int32).max
    first = [np.full((stage[-1].classes.stop, 2), far) for stage in groups]
    last = [-places for places in first]
    first[-1][:] = last[-1][:] = 0
    for number in reversed(range(len(groups))):
        for group in groups[number]:
            for taps in group.reads:
                np.minimum.at(first[taps.source], taps.classes, first[number][group.classes, None] + taps.shifts)
                np.maximum.at(last[taps.source], taps.classes, last[number][group.classes, None] + taps.shifts)
    return tuple(first), tuple(last)
