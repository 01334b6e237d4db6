"""The cells that a tile needs from each class. Only these are computed, so the sea costs nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fotia.forecast.engine.plan import Group, Plan

# Batches are a multiple of this many cells, because the CPU library compiles a product anew for each shape.
GRAIN = 128


@dataclass(frozen=True)
class Batch:
    """Cells of one group: the rows of the stage's buffer that they fill, and the rows (cells, taps) of each read."""

    group: Group
    rows: slice
    reads: list[Tensor]


class Layout:
    """A cell is known by its place in (class, y, x), flattened; its values lie in a row of the stage's buffer."""

    def __init__(self, plan: Plan, mask: Tensor) -> None:
        """`mask` (y, x) marks the corners of the patches, and leaves room around them for the plan's reach."""
        self.plan, self._width, self.area = plan, mask.shape[1], mask.numel()
        self._cells: dict[int, list[Tensor]] = {}
        self._rows: dict[int, Tensor] = {}
        # How many cells read each cell (class, place) of a stage. PyTorch adds integers far faster than booleans.
        readers = {len(plan.stages) - 1: mask.view(1, -1).int()}
        for stage in reversed(range(len(plan.stages))):
            needed = readers.pop(stage).clamp_(max=1)
            self._list(stage, needed.bool())
            self._spread(stage, needed, readers)

    def count(self, stage: int) -> int:
        return sum(map(len, self._cells[stage]))

    def batches(self, stage: int, most: int) -> Iterator[Batch]:
        """A group's last batch is filled up with repeats, whose rows the next group overwrites.

        A `day` reads no stage; its batches give the places of its cells.
        """
        start = 0
        for group, cells in zip(self.plan.groups[stage], self._cells[stage], strict=True):
            steps = [self._steps(group, read) for read in range(len(group.reads))]
            padded = torch.cat([cells, cells[-1:].expand(-len(cells) % GRAIN)])
            for done in range(0, len(padded), most):
                part = padded[done : done + most]
                reads = self._look_up(group, steps, part) or [part[:, None]]
                yield Batch(group, slice(start + done, start + done + len(part)), reads)
            start += len(cells)

    def _list(self, stage: int, needed: Tensor) -> None:
        groups = self.plan.groups[stage]
        self._cells[stage] = [_places(needed[group.classes]) + group.classes.start * self.area for group in groups]
        cells = torch.cat(self._cells[stage])
        self._rows[stage] = cells.new_empty(needed.numel())
        self._rows[stage].index_put_((cells,), torch.arange(len(cells), dtype=cells.dtype, device=cells.device))

    def _spread(self, stage: int, needed: Tensor, readers: dict[int, Tensor]) -> None:
        for group in self.plan.groups[stage]:
            for taps in group.reads:
                if taps.source not in readers:
                    readers[taps.source] = needed.new_zeros(self.plan.classes(taps.source), self.area)
                classes = torch.as_tensor(taps.classes.T.copy(), dtype=torch.int32, device=needed.device)
                for sources, shift in zip(classes, (taps.shifts @ (self._width, 1)).tolist(), strict=True):
                    ahead, behind = max(shift, 0), max(-shift, 0)
                    cells = needed[group.classes, behind : self.area - ahead]
                    readers[taps.source][:, ahead : self.area - behind].index_add_(0, sources, cells)

    def _steps(self, group: Group, read: int) -> Tensor:
        """What to add to a cell of each class to reach each of its taps."""
        taps, own = group.reads[read], np.arange(group.classes.start, group.classes.stop)[:, None]
        steps = (taps.classes - own) * self.area + taps.shifts @ (self._width, 1)
        return torch.as_tensor(steps, dtype=torch.int32, device=self._rows[0].device)

    def _look_up(self, group: Group, steps: list[Tensor], cells: Tensor) -> list[Tensor]:
        # Most batches on a CPU lie within one class, and one row of steps serves all their cells.
        alike = cells.is_cpu and int(cells[0]) // self.area == int(cells[-1]) // self.area
        classes = (cells[:1] if alike else cells) // self.area - group.classes.start
        steps = [step.index_select(0, classes) for step in steps]
        return [
            self._rows[taps.source].index_select(0, (step + cells[:, None]).view(-1)).view(len(cells), -1)
            for taps, step in zip(group.reads, steps, strict=True)
        ]


def _places(marks: Tensor) -> Tensor:
    if marks.is_cpu:  # NumPy is several times faster at this.
        return torch.from_numpy(np.flatnonzero(marks.numpy()).astype(np.int32))
    return marks.view(-1).nonzero().view(-1).int()
