"""The cells that a tile needs from each class. Only these are computed, so the sea costs nothing."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fotia.forecast.engine.plan import Group, Plan, Taps


@dataclass(frozen=True)
class Batch:
    """Cells of one group, and the rows of the stage's buffer that they fill."""

    group: Group
    cells: Tensor
    rows: slice
    # For each read, what to add to a cell of each of the group's classes to reach each tap.
    steps: list[Tensor]


class TileLayout:
    """A cell is known by its place in (class, y, x), flattened; its values lie in a row of the stage's buffer."""

    def __init__(self, plan: Plan, mask: Tensor, largest_batch: int) -> None:
        """`mask` (y, x) marks the corners of the patches, and leaves room around them for the plan's reach."""
        self.plan = plan
        self._width = mask.shape[1]
        self.area = mask.numel()
        self.pixels = int(mask.sum())
        self._batches: dict[int, list[Batch]] = {}
        # For each stage, the row of each needed cell.
        self.rows: dict[int, Tensor] = {}
        # How many cells read each cell (class, place) of a stage. PyTorch adds integers far faster than booleans.
        readers = {len(plan.stages) - 1: mask.view(1, -1).int()}
        for stage in reversed(range(len(plan.stages))):
            needed = readers.pop(stage).clamp_(max=1)
            self._list(stage, needed.bool(), largest_batch)
            self._spread(stage, needed, readers)

    def count(self, stage: int) -> int:
        return self._batches[stage][-1].rows.stop

    def batches(self, stage: int) -> list[Batch]:
        return self._batches[stage]

    def reads(self, batch: Batch) -> list[Tensor]:
        """For each read, the rows (cells, taps) of its stage's buffer. A `day` reads the places of its cells."""
        cells = batch.cells[:, None]
        # Most batches on a CPU lie within one class, and one row of steps serves all their cells.
        alike = cells.is_cpu and int(cells[0]) // self.area == int(cells[-1]) // self.area
        classes = (batch.cells[:1] if alike else batch.cells) // self.area - batch.group.classes.start
        places = [(step.index_select(0, classes) + cells).view(-1) for step in batch.steps]
        rows = [self.rows[taps.source] for taps in batch.group.reads]
        return [of.index_select(0, at).view(len(cells), -1) for of, at in zip(rows, places, strict=True)] or [cells]

    def _list(self, stage: int, needed: Tensor, largest: int) -> None:
        rows = self.rows[stage] = torch.empty(needed.numel(), dtype=torch.int32, device=needed.device)
        start = 0
        self._batches[stage] = []
        for group in self.plan.groups[stage]:
            cells = _places(needed[group.classes]) + group.classes.start * self.area
            rows[cells] = torch.arange(start, start + len(cells), dtype=rows.dtype, device=rows.device)
            steps = [self._steps(group, taps).to(rows.device) for taps in group.reads]
            for part in cells.split(largest) if len(cells) else ():
                self._batches[stage].append(Batch(group, part, slice(start, start + len(part)), steps))
                start += len(part)

    def _spread(self, stage: int, needed: Tensor, readers: dict[int, Tensor]) -> None:
        for group in self.plan.groups[stage]:
            for taps in group.reads:
                if taps.source not in readers:
                    readers[taps.source] = needed.new_zeros(self.plan.classes(taps.source), self.area)
                classes = torch.as_tensor(taps.classes.T.copy(), dtype=torch.int32, device=needed.device)
                for sources, shift in zip(classes, (taps.shifts @ (self._width, 1)).tolist(), strict=True):
                    ahead = max(shift, 0)
                    behind = max(-shift, 0)
                    cells = needed[group.classes, behind : self.area - ahead]
                    readers[taps.source][:, ahead : self.area - behind].index_add_(0, sources, cells)

    def _steps(self, group: Group, taps: Taps) -> Tensor:
        own = np.arange(group.classes.start, group.classes.stop)[:, None]
        return torch.from_numpy((taps.classes - own) * self.area + taps.shifts @ (self._width, 1)).int()


def _places(marks: Tensor) -> Tensor:
    if marks.is_cpu:  # NumPy is several times faster at this.
        return torch.from_numpy(np.flatnonzero(marks.numpy()).astype(np.int32))
    return marks.view(-1).nonzero().view(-1).int()
