"""What a tile costs in memory and in work. Choices rest on these counts, never on a clock, so that runs repeat."""

from collections import defaultdict

import torch

from fotia.forecast.engine.plan import Plan
from fotia.forecast.engine.stages import Stage, stored_types

# In float32 multiply-adds that take as long on a CPU: reading one tap, and passing once over one value.
_TAP = 600
_VALUE = 60
_PASSES = {"day": 4, "product": 1, "max": 1, "mean": 1, "step": 8}


def tile_bytes(plan: Plan, dtype: torch.dtype, height: int, width: int) -> int:
    """The working memory of a tile without sea."""
    first, last = plan.reach
    area = (height + last - first) * (width + last - first)
    buffers: dict[str, int] = defaultdict(int)
    types = stored_types(plan.stages, dtype)
    for number, stage in enumerate(plan.stages):
        cells = int(plan.cells(number, height, width).sum())
        buffers[stage.buffer] = max(buffers[stage.buffer], cells * stage.width * types[number].itemsize)
        buffers["layout"] += 4 * (cells + area * plan.classes(number))
        if stage.kind == "day":
            buffers["inputs"] += 4 * area * stage.width
        if stage.kind == "step":
            buffers[f"{stage.buffer} memory"] = max(buffers[f"{stage.buffer} memory"], cells * stage.width * 4)
    return sum(buffers.values())


def tile_work(plan: Plan, dtype: torch.dtype, side: int) -> float:
    """The work of one member on a square tile without sea."""
    work, types = 0.0, stored_types(plan.stages, dtype)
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
