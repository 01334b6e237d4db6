"""Runs a plan on tiles, for all members."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from fotia.forecast.engine.arithmetic import Past, Product, Scratch, State, Step
from fotia.forecast.engine.cost import tile_bytes
from fotia.forecast.engine.fused import FusedStep
from fotia.forecast.engine.layout import GRAIN, Batch, Layout
from fotia.forecast.engine.plan import Depth, Group, Plan, plan_for
from fotia.forecast.engine.scene import Box, Scene, tiles
from fotia.forecast.engine.stages import Program, Weights, stored_types

_LARGEST_SIDE = 1024
_CPU_BYTES = 440_000_000
_GPU_BYTES = 8_000_000_000
# Cells at a time: for each CPU thread about what its cache holds.
_CPU_BATCH = 3072
_GPU_BATCH = 1 << 19
# The tap of a 3 x 3 window that is the cell itself.
_MIDDLE = (4, 1)


class Recipe(NamedTuple):
    """How a map is computed: at what depth (None is exact), in what precision, and whether by the Triton kernel."""

    depth: Depth | None = None
    dtype: torch.dtype = torch.float32
    fused: bool = False


class Runner:
    """Gives log-odds of fire. One thread's own: it holds working memory."""

    def __init__(self, programs: Sequence[Program], scene: Scene, device: torch.device) -> None:
        self.programs, self.scene, self.device = programs, scene, device
        self._scratch = Scratch(device)
        self._prepared: dict[tuple[object, ...], Any] = {}
        self._batch = _CPU_BATCH * min(torch.get_num_threads(), 8) if device.type == "cpu" else _GPU_BATCH
        self._budget = _CPU_BYTES
        if device.type == "cuda":
            self._budget = min(_GPU_BYTES, torch.cuda.get_device_properties(device).total_memory // 4)

    def plan(self, recipe: Recipe) -> Plan:
        return plan_for(self.programs[0].stages, recipe.depth)

    def side(self, recipe: Recipe) -> int:
        """The side of the largest tile that fits the memory; 0 if none does."""
        size = partial(tile_bytes, self.plan(recipe), recipe.dtype)
        return bisect_right(range(1, _LARGEST_SIDE + 1), self._budget, key=lambda side: size(side, side))

    def whole(self, recipe: Recipe) -> np.ndarray:
        """(members, pixels of the mask in row order)."""
        mask = self.scene.mask
        result = np.empty((len(self.programs), np.count_nonzero(mask)), np.float32)
        order = np.cumsum(mask, dtype=np.int32).reshape(mask.shape) - 1
        self._scratch = Scratch(self.device)
        for box in tiles(mask, self.side(recipe)):
            result[:, order[box.slices][mask[box.slices]]] = self.boxes(recipe, [box])
        return result

    def boxes(self, recipe: Recipe, boxes: Sequence[Box]) -> np.ndarray:
        """(members, pixels of the mask in one box after another), for boxes of one size."""
        plan = self.plan(recipe)
        together = max(1, self._budget // tile_bytes(plan, recipe.dtype, boxes[0].height, boxes[0].width))
        parts = []
        for start in range(0, len(boxes), together):
            days, layout = self._cut(plan, boxes[start : start + together])
            parts.append(torch.stack([self._run(program, recipe, layout, days) for program in self.programs]))
        return torch.cat(parts, 1).cpu().numpy()

    def _cut(self, plan: Plan, boxes: Sequence[Box]) -> tuple[Tensor, Layout]:
        """The boxes' inputs (days, cells, C), one below another, each with the margin that the plan reads."""
        (first, last), (_, _, height, width) = plan.reach, boxes[0]
        shape = len(boxes), height + last - first, width + last - first
        days = self._scratch.get("inputs", torch.float32, len(self.scene.daily), *shape, self.scene.channels)
        mask = np.zeros(shape, bool)
        for number, box in enumerate(boxes):
            self.scene.copy_into(days[:, number], box.top + first, box.left + first)
            mask[number][Box(-first, -first, height, width).slices] = self.scene.mask[box.slices]
        return days.flatten(1, 3), Layout(plan, torch.from_numpy(mask).flatten(0, 1).to(self.device))

    def _run(self, program: Program, recipe: Recipe, layout: Layout, days: Tensor) -> Tensor:
        values: list[Tensor] = []
        states: dict[int, State] = {}
        inputs, last, types = iter(days), len(program.stages) - 1, stored_types(program.stages, recipe.dtype)
        for number, (stage, weights) in enumerate(zip(program.stages, program.weights, strict=True)):
            shape = layout.count(number) + GRAIN, stage.width
            values.append(self._scratch.get(stage.buffer, types[number], *shape))
            batches = layout.batches(number, self._batch_for(layout.plan.groups[number]))
            if stage.kind == "step":
                states[number] = State(values[-1], self._scratch.get(f"{stage.buffer} memory", torch.float32, *shape))
                self._step(weights, recipe, batches, values[-2], states.get(stage.reads[0].source), states[number])
            else:
                source = values[stage.reads[0].source] if stage.reads else next(inputs)
                for batch in batches:
                    values[-1][batch.rows] = self._cells(stage.kind, weights, batch, source)
        scores = torch.cat([program.head(part) for part in values[-1][: layout.count(last)].split(self._batch)])
        return scores[:, 1] - scores[:, 0]

    def _batch_for(self, groups: Sequence[Group]) -> int:
        """Fewer cells at a time where each has very many taps."""
        taps = max(len(group.kernel) for group in groups)
        return max(GRAIN, self._batch // (1 + taps // 512) // GRAIN * GRAIN)

    def _cells(self, kind: str, weights: Weights, batch: Batch, source: Tensor) -> Tensor:
        rows = batch.reads[0]
        if kind == "product":
            product = self._prepare(partial(Product, bias=weights.bias), weights, batch.group, source.dtype, kind)
            cells = product(source, rows, self._scratch)
        else:
            cells = source.index_select(0, rows[:, 0])
            for tap in rows.unbind(1)[1:]:
                other = self._scratch.gather("taps", source, tap)
                cells = torch.maximum(cells, other, out=cells) if kind == "max" else cells.float().add_(other)
            cells = cells / rows.shape[1] if kind == "mean" else cells
        for layer in weights.pointwise:
            cells = layer(cells.float()[None, None].movedim(-1, 1)).movedim(1, -1)[0, 0]
        return cells

    def _step(
        self, weights: Weights, recipe: Recipe, batches: Iterator[Batch], gates: Tensor, old: State | None, new: State
    ) -> None:
        make = FusedStep if recipe.fused else Step
        for batch in batches:
            step = self._prepare(make, weights, batch.group, recipe.dtype, recipe.fused)
            past = old and Past(old, batch.reads[0], batch.group.kernel.index(_MIDDLE))
            step(gates, batch.reads[-1], past, State(new.hidden[batch.rows], new.memory[batch.rows]), self._scratch)

    def _prepare(
        self, make: Callable[..., Any], weights: Weights, group: Group, dtype: torch.dtype, use: object
    ) -> Any:
        """`make` of the weights of a group's taps, made once."""
        key = id(weights), group.kernel, dtype, use
        if key not in self._prepared:
            matrix = weights.matrix
            if matrix is not None:
                places, signs = zip(*group.kernel, strict=True)
                matrix = (matrix[:, places] * matrix.new_tensor(signs)[:, None]).to(self.device)
            self._prepared[key] = make(matrix, dtype=dtype)
        return self._prepared[key]
