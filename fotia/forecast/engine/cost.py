"""What a tile costs in memory and in work. Choices rest on these counts, never on a clock, so that runs repeat."""

from bisect import bisect_right
from collections import defaultdict
from functools import lru_cache

import torch

from fotia.forecast.engine.plan import Plan
from fotia.forecast.engine.stages import Stage, stored_types

_LARGEST_SIDE = 1024
# In float32 multiply-adds that take as long on a CPU: reading one tap, and passing once over one value.
_TAP = 600
_VALUE = 60
_PASSES = {"day": 4, "product": 1, "max": 1, "mean": 1, "step": 8}


@lru_cache(maxsize=256)
def largest_side(plan: Plan, dtype: torch.dtype, budget: int) -> int:
    """Of a square tile that fits so many bytes; 0 if none does."""
    return bisect_right(range(1, _LARGEST_SIDE + 1), budget, key=lambda side: tile_bytes(plan, dtype, side, side))


def tile_bytes(plan: Plan, dtype: torch.dtype, height: int, width: int) -> int:
    """The working memory of a tile without sea."""
    first, last = plan.reach
    area = (height + last - first) * (width + last - first)
    cells = [int(plan.cells(number, height, width).sum()) for number in range(len(plan.stages))]
    layout = sum(cells) + area * sum(map(plan.classes, range(len(cells))))
    inputs = area * sum(stage.width for stage in plan.stages if stage.kind == "day")
    return sum(buffer_bytes(plan.stages, dtype, cells).values()) + 4 * (layout + inputs)


def buffer_bytes(stages: tuple[Stage, ...], dtype: torch.dtype, cells: list[int]) -> dict[str, int]:
    """The size of each buffer, if the stages have so many cells."""
    sizes: dict[str, int] = defaultdict(int)
    for stage, stored, count in zip(stages, stored_types(stages, dtype), cells, strict=True):
        sizes[stage.buffer] = max(sizes[stage.buffer], count * stage.width * stored.itemsize)
        if stage.kind == "step":
            sizes[stage.memory] = max(sizes[stage.memory], count * stage.width * 4)
    return sizes


def tile_work(plan: Plan, dtype: torch.dtype, side: int) -> float:
    """The work of one member on a square tile without sea."""
    work = 0.0
    types = stored_types(plan.stages, dtype)
    for number, stage in enumerate(plan.stages):
        cells = plan.cells(number, side, side)
        for group in plan.groups[number]:
            taps = len(group.kernel)
            products = taps * multiply_adds(plan.stages, stage) * types[number - 1].itemsize / 4
            work += cells[group.classes].sum() * (products + taps * _TAP + _PASSES[stage.kind] * stage.width * _VALUE)
    return work


def patch_work(stages: tuple[Stage, ...]) -> float:
    """The work of one forward pass."""
    work = 0.0
    for stage in stages:
        taps = sum(down.taps * across.taps for _, (down, across) in stage.reads[:1])
        each = taps * multiply_adds(stages, stage) + 2 * _PASSES[stage.kind] * stage.width * _VALUE
        work += stage.sides[0] * stage.sides[1] * each
    return work


def multiply_adds(stages: tuple[Stage, ...], stage: Stage) -> int:
    """For one tap of one cell."""
    if stage.kind == "product":
        return stages[stage.reads[0].source].width * stage.width
    return 4 * stage.width**2 if stage.kind == "step" and len(stage.reads) > 1 else 0
