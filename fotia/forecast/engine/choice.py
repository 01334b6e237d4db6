"""Finds the cheapest depth and precision that keep the tolerance, by trying them on small boxes of the map."""

from collections.abc import Iterator
from functools import cached_property
from math import isqrt

import numpy as np
import torch

from fotia.forecast.engine.cost import tile_work
from fotia.forecast.engine.devices import half_precision
from fotia.forecast.engine.plan import Depth
from fotia.forecast.engine.scene import Box
from fotia.forecast.engine.shared import Recipe, Runner

_DEPTHS = [(0, 0), (1, 0), (2, 0), (3, 0), (2, 1), (3, 1), (4, 1), (3, 2), (4, 2), (5, 2), (5, 3), (6, 4), (7, 5)]
_BOX_SIDE = 5
_FEWEST_BOXES, _MOST_BOXES = 8, 64
# The boxes' exact values cost about this share of a run.
_SHARE = 0.025
# An error counts as if the log-odds were this much nearer to even, where it would move the probability more.
_DOUBT = 1.5


class Chooser:
    def __init__(self, runner: Runner, tolerance: float, fused: bool) -> None:
        self._runner, self._tolerance = runner, tolerance
        self._exact = Recipe(fused=fused)
        self._pixels = np.flatnonzero(runner.scene.mask)
        # Each box's exact log-odds (members, pixels). The hardest box comes first.
        self._truth: dict[Box, np.ndarray] = {}

    def recipes(self) -> Iterator[Recipe]:
        """Those that pass on the boxes, cheapest first, and at last the exact ones."""
        if self._tolerance and self._worth_trying():
            drawn = np.random.default_rng(0).choice(self._pixels, self._box_count)
            self._learn([self._box_at(pixel) for pixel in drawn])
            yield from filter(self._passes, self._shortcuts)
        yield self._exact
        if self._exact.fused:
            yield Recipe()

    def mind(self, pixel: int) -> None:
        """Later recipes must also pass at this pixel, counted in row order."""
        if self._truth:
            self._learn([self._box_at(self._pixels[pixel])])

    def work(self, recipe: Recipe) -> float:
        """Of one member on the whole map, roughly."""
        side = max(1, min(self._runner.side(recipe), isqrt(len(self._pixels))))
        return tile_work(self._runner.plan(recipe), recipe.dtype, side) * len(self._pixels) / side**2

    @cached_property
    def _shortcuts(self) -> list[Recipe]:
        plan = self._runner.plan(self._exact)
        padded_steps = any(stage.kind == "step" and plan.classes(n) > 1 for n, stage in enumerate(plan.stages))
        depths = [*(Depth(*depth) for depth in _DEPTHS if padded_steps), None]
        dtypes = filter(None, [half_precision(self._runner.device), torch.float32])
        recipes = [Recipe(depth, dtype, self._exact.fused) for dtype in dtypes for depth in depths]
        works = {recipe: self.work(recipe) for recipe in recipes if self._runner.side(recipe)}
        return sorted((recipe for recipe in works if works[recipe] < 0.85 * works[self._exact]), key=works.__getitem__)

    @cached_property
    def _box_work(self) -> float:
        return tile_work(self._runner.plan(self._exact), torch.float32, _BOX_SIDE)

    @property
    def _likely_work(self) -> float:
        return self.work(self._shortcuts[len(self._shortcuts) // 4])

    @property
    def _box_count(self) -> int:
        return int(np.clip(_SHARE * self._likely_work / self._box_work, _FEWEST_BOXES, _MOST_BOXES))

    def _worth_trying(self) -> bool:
        """Trials and a closer spot check cost about four times the boxes' exact values."""
        least = 4 * _FEWEST_BOXES * self._box_work
        exact = self.work(self._exact)
        return exact > least and bool(self._shortcuts) and exact > least + self._likely_work

    def _box_at(self, pixel: int) -> Box:
        rows, columns = self._runner.scene.mask.shape
        height, width = min(_BOX_SIDE, rows), min(_BOX_SIDE, columns)
        top, left = divmod(int(pixel), columns)
        return Box(min(top, rows - height), min(left, columns - width), height, width)

    def _learn(self, boxes: list[Box]) -> None:
        found = dict(zip(boxes, self._by_box(self._exact, boxes), strict=True))
        self._truth = found | self._truth

    def _by_box(self, recipe: Recipe, boxes: list[Box]) -> list[np.ndarray]:
        ends = np.cumsum([np.count_nonzero(self._runner.scene.mask[box.slices]) for box in boxes])
        return np.split(self._runner.boxes(recipe, boxes), ends[:-1], axis=1)

    def _passes(self, recipe: Recipe) -> bool:
        """Most recipes fail on the two hardest boxes, and so cost little."""
        boxes = list(self._truth)
        for part in filter(None, [boxes[:2], boxes[2:]]):
            found = self._by_box(recipe, part)
            errors = {box: _feared_error(self._truth[box], odds) for box, odds in zip(part, found, strict=True)}
            hardest = sorted(errors, key=errors.__getitem__, reverse=True)
            if errors[hardest[0]] > self._tolerance / 2:
                self._truth = {box: self._truth[box] for box in hardest} | self._truth
                return False
        return True


def probability_of(log_odds: np.ndarray) -> np.ndarray:
    return torch.from_numpy(log_odds).sigmoid().numpy()


def _feared_error(exact: np.ndarray, found: np.ndarray) -> float:
    if not np.isfinite(found).all():
        return np.inf
    probability = probability_of(np.maximum(np.abs(exact) - _DOUBT, 0))
    return float((np.abs(found - exact) * probability * (1 - probability)).max())
