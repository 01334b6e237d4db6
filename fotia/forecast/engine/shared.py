"""Runs a plan on tiles, for all members."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from fotia.forecast.engine.arithmetic import Past, Product, Scratch, State, Step, dither_, pool
from fotia.forecast.engine.cost import buffer_bytes, largest_side, tile_bytes
from fotia.forecast.engine.crew import Crew, alone
from fotia.forecast.engine.fused import FusedStep
from fotia.forecast.engine.layout import Batch, Layout
from fotia.forecast.engine.plan import Depth, Group, Plan, plan_for
from fotia.forecast.engine.scene import Box, Scene, tiles
from fotia.forecast.engine.stages import Program, Weights, stored_types

_CPU_BYTES = 440_000_000
_GPU_BYTES = 8_000_000_000
# Cells at a time: on a CPU, few enough to stay in the cache.
_CPU_BATCH = 4096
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

    def __init__(
        self, programs: Sequence[Program], scene: Scene, device: torch.device, crew: Crew | None = None
    ) -> None:
        self.programs, self.scene, self.device = programs, scene, device
        self._crew = crew or alone(device)
        self._scratch = Scratch(device)
        self._prepared: dict[tuple[object, ...], Any] = {}
        self._batch = _CPU_BATCH if device.type == "cpu" else _GPU_BATCH
        self._budget = _CPU_BYTES
        if device.type == "cuda":
            self._budget = min(_GPU_BYTES, torch.cuda.get_device_properties(device).total_memory // 4)

    def plan(self, recipe: Recipe) -> Plan:
        return plan_for(self.programs[0].stages, recipe.depth)

    def side(self, recipe: Recipe) -> int:
        return largest_side(self.plan(recipe), recipe.dtype, self._budget)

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
        # Every depth has a dense matrix of its own, and many members' would add up.
        kernels = {group.kernel for groups in plan.groups for group in groups}
        self._prepared = {key: made for key, made in self._prepared.items() if key[0] in kernels}
        together = max(1, self._budget // tile_bytes(plan, recipe.dtype, boxes[0].height, boxes[0].width))
        parts = []
        for start in range(0, len(boxes), together):
            days, layout = self._cut(plan, boxes[start : start + together])
            # A buffer that grew half way through would be held twice.
            cells = [layout.count(number) for number in range(len(plan.stages))]
            for name, size in buffer_bytes(plan.stages, recipe.dtype, cells).items():
                self._scratch.reserve(name, size)
            parts.append(torch.stack([self._run(program, recipe, layout, days) for program in self.programs]))
            del days, layout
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
        return days.flatten(1, 3), Layout(plan, torch.from_numpy(mask).flatten(0, 1).to(self.device), self._batch)

    def _run(self, program: Program, recipe: Recipe, layout: Layout, days: Tensor) -> Tensor:
        values: list[Tensor] = []
        states: dict[int, State] = {}
        inputs, types = iter(days), stored_types(program.stages, recipe.dtype)
        for number, (stage, weights) in enumerate(zip(program.stages, program.weights, strict=True)):
            shape = layout.count(number), stage.width
            values.append(self._scratch.get(stage.buffer, types[number], *shape))
            if stage.kind == "step":
                states[number] = State(values[-1], self._scratch.get(stage.memory, torch.float32, *shape))
                old = states.get(stage.reads[0].source)
                task = partial(self._step, layout, weights, recipe, values[-2], old, states[number])
            else:
                source = values[stage.reads[0].source] if stage.reads else next(inputs)
                task = partial(self._fill, layout, weights, stage.kind, source, values[-1])
            self._crew(task, layout.batches(number))
        scores = torch.cat([program.head(part) for part in values[-1][: layout.pixels].split(self._batch)])
        return scores[:, 1] - scores[:, 0]

    def _fill(
        self, layout: Layout, weights: Weights, kind: str, source: Tensor, new: Tensor, batch: Batch, scratch: Scratch
    ) -> None:
        [rows] = layout.reads(batch)
        if kind == "product":
            product = self._prepare(partial(Product, bias=weights.bias), weights, batch.group, source.dtype, kind)
            cells = product(source, rows, scratch)
        else:
            cells = pool(source, rows, scratch, mean=kind == "mean")
        for layer in weights.pointwise:
            cells = layer(cells.float()[None, None].movedim(-1, 1)).movedim(1, -1)[0, 0]
        new[batch.rows] = dither_(cells) if kind == "day" and new.dtype == torch.bfloat16 else cells

    def _step(
        self, layout: Layout, weights: Weights, recipe: Recipe, gates: Tensor, old: State | None, new: State,
        batch: Batch, scratch: Scratch,
    ) -> None:  # fmt: skip
        step = self._prepare(FusedStep if recipe.fused else Step, weights, batch.group, recipe.dtype, recipe.fused)
        reads = layout.reads(batch)
        past = old and Past(old, reads[0], batch.group.kernel.index(_MIDDLE))
        step(gates, reads[-1], past, State(new.hidden[batch.rows], new.memory[batch.rows]), scratch)

    def _prepare(
        self, make: Callable[..., Any], weights: Weights, group: Group, dtype: torch.dtype, use: object
    ) -> Any:
        """`make` of the weights of a group's taps, made once."""
        key = group.kernel, id(weights), dtype, use
        if key not in self._prepared:
            matrix = weights.matrix
            if matrix is not None:
                places, signs = zip(*group.kernel, strict=True)
                matrix = (matrix[:, places] * matrix.new_tensor(signs)[:, None]).to(self.device)
            self._prepared[key] = make(matrix, dtype=dtype)
        return self._prepared[key]
