"""Runs a plan on tiles, for all members."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from fotia.forecast.engine.arithmetic import Past, Product, Scratch, State, Step, dither_, pool
from fotia.forecast.engine.cost import buffer_bytes, largest_side, tile_bytes
from fotia.forecast.engine.fused import FusedStep
from fotia.forecast.engine.plan import Depth, Group, Plan, plan_for
from fotia.forecast.engine.planes import Box, Planes, tiles
from fotia.forecast.engine.stages import Program, Weights, stored_types
from fotia.forecast.engine.thread_pool import ThreadPool, alone
from fotia.forecast.engine.tile_layout import Batch, TileLayout

_CPU_BYTES = 440_000_000
_GPU_BYTES = 8_000_000_000
# Laying a tile out takes one thread, and memory.
_LAID_OUT_TOGETHER = 2
# Cells at a time: enough to outweigh Python, and few enough to share among threads.
_CPU_BATCH = 12_288
_GPU_BATCH = 1 << 19
# The tap of a 3 x 3 window that is the cell itself.
_MIDDLE = (4, 1)


class Scheme(NamedTuple):
    """How a map is computed: at what depth (None is exact), in what precision, and whether by the Triton kernel."""

    depth: Depth | None = None
    dtype: torch.dtype = torch.float32
    fused: bool = False


@dataclass
class Tile:
    """Boxes of the inputs, one below another, each with the margin that the plan reads."""

    planes: Planes
    boxes: list[Box]
    layout: TileLayout
    scratch: Scratch

    @cached_property
    def places(self) -> np.ndarray:
        return np.ravel([self.planes.places(box) for box in self.boxes])

    @cached_property
    def inputs(self) -> Tensor:
        """(days, cells, C), on the device."""
        shape = len(self.planes.daily), len(self.boxes), *self.boxes[0][2:], self.planes.channels
        days = self.scratch.get("inputs", torch.float32, *shape)
        for number, box in enumerate(self.boxes):
            self.planes.copy_into(days[:, number], box.top, box.left)
        return days.flatten(1, 3)


class Runner:
    """Gives log-odds of fire. One thread's own: it holds working memory."""

    def __init__(
        self, programs: Sequence[Program], planes: Planes, device: torch.device, threads: ThreadPool | None = None
    ) -> None:
        self.programs = programs
        self.planes = planes
        self.device = device
        self._threads = threads or alone(device)
        self._scratch = Scratch(device)
        self._prepared: dict[tuple[object, ...], Any] = {}
        self._batch = _CPU_BATCH if device.type == "cpu" else _GPU_BATCH
        self._budget = _CPU_BYTES
        # Imported here, so that a GPU machine needs no Numba.
        self._native: Any = import_module("fotia.forecast.engine.native") if device.type == "cpu" else None
        if device.type == "cuda":
            self._budget = min(_GPU_BYTES, torch.cuda.get_device_properties(device).total_memory // 4)

    def plan(self, scheme: Scheme) -> Plan:
        return plan_for(self.programs[0].stages, scheme.depth)

    def side(self, scheme: Scheme) -> int:
        return largest_side(self.plan(scheme), scheme.dtype, self._budget)

    def whole(self, scheme: Scheme) -> np.ndarray:
        """(members, pixels of the mask in row order)."""
        mask = self.planes.mask
        result = np.empty((len(self.programs), np.count_nonzero(mask)), np.float32)
        order = np.cumsum(mask, dtype=np.int32).reshape(mask.shape) - 1
        self._scratch = Scratch(self.device)
        boxes = list(tiles(mask, self.side(scheme)))
        for box, odds in zip(boxes, self._tiles(scheme, [[box] for box in boxes]), strict=True):
            result[:, order[box.slices][mask[box.slices]]] = odds
        return result

    def boxes(self, scheme: Scheme, boxes: Sequence[Box]) -> np.ndarray:
        """(members, pixels of the mask in one box after another), for boxes of one size."""
        together = max(1, self._budget // tile_bytes(self.plan(scheme), scheme.dtype, *boxes[0][2:]))
        groups = [boxes[start : start + together] for start in range(0, len(boxes), together)]
        return np.concatenate(list(self._tiles(scheme, groups)), 1)

    def _tiles(self, scheme: Scheme, groups: Sequence[Sequence[Box]]) -> Iterator[np.ndarray]:
        plan = self.plan(scheme)
        # Every depth has a dense matrix of its own, and many members' would add up.
        kernels = {group.kernel for stage in plan.groups for group in stage}
        self._prepared = {key: made for key, made in self._prepared.items() if key[0] in kernels}
        for start in range(0, len(groups), _LAID_OUT_TOGETHER):
            for tile in self._threads(
                lambda boxes, _: self._tile(plan, boxes), groups[start : start + _LAID_OUT_TOGETHER]
            ):
                # A buffer that grew half way through would be held twice.
                cells = [tile.layout.count(number) for number in range(len(plan.stages))]
                for name, size in buffer_bytes(plan.stages, scheme.dtype, cells).items():
                    self._scratch.reserve(name, size)
                yield np.stack([self._run(program, scheme, tile) for program in self.programs])

    def _tile(self, plan: Plan, boxes: Sequence[Box]) -> Tile:
        first, last = plan.reach
        _, _, height, width = boxes[0]
        shape = height + last - first, width + last - first
        mask = np.zeros((len(boxes), *shape), bool)
        for number, box in enumerate(boxes):
            mask[number][Box(-first, -first, height, width).slices] = self.planes.mask[box.slices]
        layout = TileLayout(plan, torch.from_numpy(mask).flatten(0, 1).to(self.device), self._batch)
        return Tile(
            self.planes, [Box(box.top + first, box.left + first, *shape) for box in boxes], layout, self._scratch
        )

    def _run(self, program: Program, scheme: Scheme, tile: Tile) -> np.ndarray:
        values: list[Tensor] = []
        states: dict[int, State] = {}
        layout = tile.layout
        days = count()
        types = stored_types(program.stages, scheme.dtype)
        for number, (stage, weights) in enumerate(zip(program.stages, program.weights, strict=True)):
            shape = layout.count(number), stage.width
            values.append(new := self._scratch.get(stage.buffer, types[number], *shape))
            source = values[stage.reads[-1].source if stage.reads else number]
            native = (
                self._native
                and not scheme.fused
                and self._native.can_run(stage, weights, source.shape[1], source.dtype)
            )
            if stage.kind == "step":
                states[number] = State(new, self._scratch.get(stage.memory, torch.float32, *shape))
                step = self._native_step if native else self._step
                old = states.get(stage.reads[0].source)
                task = partial(step, layout, weights, scheme, source, old, states[number])
            elif stage.kind == "day" and native:
                task = partial(self._native.normalise, self.planes.of_day(next(days)), tile.places, weights, new)
            else:
                source = tile.inputs[next(days)] if stage.kind == "day" else source
                task = partial(self._native_fill if native else self._fill, layout, weights, stage.kind, source, new)
            self._threads(task, layout.batches(number))
        parts = values[-1][: layout.pixels].split(self._batch)
        scores = np.concatenate(self._threads(lambda part, _: program.head(part).cpu().numpy(), parts))
        return scores[:, 1] - scores[:, 0]

    def _fill(
        self,
        layout: TileLayout,
        weights: Weights,
        kind: str,
        source: Tensor,
        new: Tensor,
        batch: Batch,
        scratch: Scratch,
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
        self,
        layout: TileLayout,
        weights: Weights,
        scheme: Scheme,
        gates: Tensor,
        old: State | None,
        new: State,
        batch: Batch,
        scratch: Scratch,
    ) -> None:
        step = self._prepare(FusedStep if scheme.fused else Step, weights, batch.group, scheme.dtype, scheme.fused)
        reads = layout.reads(batch)
        past = old and Past(old, reads[0], batch.group.kernel.index(_MIDDLE))
        step(gates, reads[-1], past, State(new.hidden[batch.rows], new.memory[batch.rows]), scratch)

    def _native_fill(
        self, layout: TileLayout, weights: Weights, kind: str, source: Tensor, new: Tensor, batch: Batch, _: Scratch
    ) -> None:
        if kind == "max":
            self._native.largest(layout, batch, source, new)
        else:
            packed = self._prepare(self._native.pack, weights, batch.group, source.dtype, "packed")
            self._native.convolve(layout, batch, source, packed, weights, new)

    def _native_step(
        self,
        layout: TileLayout,
        weights: Weights,
        scheme: Scheme,
        gates: Tensor,
        old: State | None,
        new: State,
        batch: Batch,
        _: Scratch,
    ) -> None:
        packed = self._prepare(self._native.pack, weights, batch.group, scheme.dtype, "packed")
        self._native.step(layout, batch, gates, packed, old, batch.group.kernel.index(_MIDDLE) if old else 0, new)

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
