"""Finds the cheapest depth and precision that keep the tolerance, by trying them on small boxes of the map."""

from collections.abc import Iterator
from functools import cached_property
from math import hypot, isqrt

import numpy as np
import torch

from fotia.forecast.engine.cost import tile_work
from fotia.forecast.engine.devices import half_precision
from fotia.forecast.engine.plan import Depth
from fotia.forecast.engine.planes import Box
from fotia.forecast.engine.runner import Runner, Scheme

_DEPTHS = [Depth(*depth) for depth in [(0, 0), (1, 0), (2, 0), (2, 1), (3, 1), (3, 2), (4, 2), (5, 3), (6, 4), (7, 5)]]
_BOX_SIDE = 4
_FEWEST_BOXES = 12
_MOST_BOXES = 64
# The boxes' exact values cost about this share of a run.
_SHARE = 0.015
# A whole map's largest error, in root mean squares. On trained models we measured up to 11 for depth, 6 for rounding.
_DEPTH_TAIL = 13
_ROUNDING_TAIL = 7
# The most that a probability moves with its log-odds.
_STEEPEST = 0.25


class Chooser:
    def __init__(self, runner: Runner, tolerance: float, fused: bool) -> None:
        self._runner = runner
        self._tolerance = tolerance
        self._exact = Scheme(fused=fused)
        self._pixels = np.flatnonzero(runner.planes.mask)
        # Most schemes fail on the first few boxes, and so cost little.
        self._rounds: list[tuple[Box, ...]] = []
        self._tried: dict[tuple[Scheme, tuple[Box, ...]], np.ndarray] = {}

    def schemes(self) -> Iterator[Scheme]:
        """Those that pass on the boxes, cheapest first, and at last the exact ones."""
        if self._tolerance and self._worth_trying():
            count = np.clip(_SHARE * self._likely_work / self._box_work, _FEWEST_BOXES, _MOST_BOXES)
            boxes = tuple(map(self._box_at, np.random.default_rng(0).choice(self._pixels, int(count))))
            self._rounds = [boxes[: len(boxes) // 4], boxes[len(boxes) // 4 :]]
            yield from filter(self._passes, self._shortcuts)
        yield self._exact
        if self._exact.fused:
            yield Scheme()

    def mind(self, pixel: int) -> None:
        """Later schemes must also pass at this pixel, counted in row order."""
        self._rounds.insert(0, (self._box_at(self._pixels[pixel]),))

    def work(self, scheme: Scheme) -> float:
        """Of one member on the whole map, roughly."""
        side = max(1, min(self._runner.side(scheme), isqrt(len(self._pixels))))
        return tile_work(self._runner.plan(scheme), scheme.dtype, side) * len(self._pixels) / side**2

    @cached_property
    def _depths(self) -> list[Depth | None]:
        plan = self._runner.plan(self._exact)
        padded_steps = any(stage.kind == "step" and plan.classes(n) > 1 for n, stage in enumerate(plan.stages))
        return [*_DEPTHS, None] if padded_steps else [None]

    @cached_property
    def _shortcuts(self) -> list[Scheme]:
        dtypes = filter(None, [half_precision(self._runner.device), torch.float32])
        schemes = [Scheme(depth, dtype, self._exact.fused) for dtype in dtypes for depth in self._depths]
        works = {scheme: self.work(scheme) for scheme in schemes if self._runner.side(scheme)}
        return sorted((scheme for scheme in works if works[scheme] < 0.85 * works[self._exact]), key=works.__getitem__)

    @cached_property
    def _box_work(self) -> float:
        return tile_work(self._runner.plan(self._exact), torch.float32, _BOX_SIDE)

    @property
    def _likely_work(self) -> float:
        return self.work(self._shortcuts[len(self._shortcuts) // 3])

    def _worth_trying(self) -> bool:
        """Trials cost up to six times the boxes' exact values."""
        least = min(6, 1 + len(self._depths)) * _FEWEST_BOXES * self._box_work
        exact = self.work(self._exact)
        return exact > least and bool(self._shortcuts) and exact > least + self._likely_work

    def _box_at(self, pixel: int) -> Box:
        rows, columns = self._runner.planes.mask.shape
        height = min(_BOX_SIDE, rows)
        width = min(_BOX_SIDE, columns)
        top, left = divmod(int(pixel), columns)
        return Box(min(top, rows - height), min(left, columns - width), height, width)

    def _passes(self, scheme: Scheme) -> bool:
        """Depth and rounding are measured apart, rounding at the cheapest depth, because their tails differ."""
        cheapest = self._exact._replace(depth=self._depths[0])
        for rounds in range(1, len(self._rounds) + 1):
            depth = self._worst(scheme._replace(dtype=torch.float32), self._exact, rounds, _DEPTH_TAIL)
            rounding = self._worst(cheapest._replace(dtype=scheme.dtype), cheapest, rounds, _ROUNDING_TAIL)
            if not hypot(depth, rounding) <= self._tolerance:
                return False
        return True

    def _worst(self, scheme: Scheme, reference: Scheme, rounds: int, tail: float) -> float:
        """The largest error in probability to expect on the map, if the later rounds were to find no error at all."""
        if scheme == reference:
            return 0.0
        found = [self._odds(scheme, boxes) - self._odds(reference, boxes) for boxes in self._rounds[:rounds]]
        errors = np.abs(np.concatenate(found, axis=1), dtype=np.float64)
        pixels = sum(self._runner.planes.mask[box.slices].sum() for boxes in self._rounds for box in boxes)
        typical = np.sqrt(np.square(errors).sum(axis=1).max() / pixels)
        return _STEEPEST * float(np.maximum(tail * typical, 2 * errors.max()))

    def _odds(self, scheme: Scheme, boxes: tuple[Box, ...]) -> np.ndarray:
        if (scheme, boxes) not in self._tried:
            self._tried[scheme, boxes] = self._runner.boxes(scheme, boxes)
        return self._tried[scheme, boxes]
