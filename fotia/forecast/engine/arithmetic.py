"""The sums of a stage in plain PyTorch, on cells gathered from rows of a buffer. They serve any width and device."""

from dataclasses import dataclass
from math import prod

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear

# Taps are gathered this many values at a time, to stay in the cache.
_BLOCK_VALUES = 384
# Steps of the golden ratio spread most evenly over the 16 bits that bfloat16 drops.
DITHER_STEP = 40503


class Scratch:
    """Memory that is used again and again: fresh pages cost about as much as the arithmetic done in them."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self._memory: dict[str, Tensor] = {}

    def get(self, name: str, dtype: torch.dtype, *shape: int) -> Tensor:
        size = prod(shape) * dtype.itemsize
        self.reserve(name, size)
        return self._memory[name][:size].view(dtype).view(shape)

    def reserve(self, name: str, size: int) -> None:
        if name not in self._memory or len(self._memory[name]) < size:
            self._memory.pop(name, None)
            self._memory[name] = self._allocate(size)

    def _allocate(self, size: int) -> Tensor:
        if self.device.type != "cpu":
            return torch.empty(size, dtype=torch.uint8, device=self.device)
        # NumPy asks for huge pages, which PyTorch does not; but it does not start on a cache line.
        memory = np.empty(size + 64, np.uint8)
        return torch.from_numpy(memory[-memory.ctypes.data % 64 :])

    def gather(self, name: str, values: Tensor, rows: Tensor) -> Tensor:
        """`values[rows]` for rows (cells, taps), as (cells, taps * width)."""
        gathered = self.get(name, values.dtype, rows.numel(), values.shape[1])
        return torch.index_select(values, 0, rows.reshape(-1), out=gathered).view(len(rows), -1)


class Product:
    """A matrix (outputs, taps, inputs), made ready for one precision."""

    def __init__(self, matrix: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        self._bias = None if bias is None else bias.to(dtype)
        self._taps = max(1, _BLOCK_VALUES // matrix.shape[2])
        self._blocks = [round_together(block, dtype).flatten(1) for block in matrix.split(self._taps, 1)]

    def __call__(self, values: Tensor, rows: Tensor, scratch: Scratch, plus: Tensor | None = None) -> Tensor:
        """The bias, or else `plus`, added to the matrix times `values[rows]`."""
        first, *others = zip(self._blocks, rows.split(self._taps, 1), strict=True)
        cells = scratch.gather("taps", values, first[1])
        total = linear(cells, first[0], self._bias) if plus is None else plus.addmm_(cells, first[0].T)
        for block, taps in others:
            total = total.float().add_(linear(scratch.gather("taps", values, taps), block))
        return total


def pool(values: Tensor, rows: Tensor, scratch: Scratch, mean: bool) -> Tensor:
    """The largest of `values[rows]` over the taps, or their mean."""
    cells = scratch.gather("pooled", values, rows[:, 0])
    for tap in rows.unbind(1)[1:]:
        other = scratch.gather("taps", values, tap)
        cells = cells.float().add_(other) if mean else torch.maximum(cells, other, out=cells)
    return cells / rows.shape[1] if mean else cells


def round_together(matrix: Tensor, dtype: torch.dtype) -> Tensor:
    """Round a matrix (outputs, taps, inputs) so that its sums over taps stay nearly as they were.

    Neighbouring cells are alike, so plain rounding errors add up over a whole patch. Here each tap's error is carried
    to the next smaller tap, and only that of the smallest is left.
    """
    if dtype == matrix.dtype:
        return matrix.contiguous()
    order = matrix.abs().argsort(dim=1, descending=True, stable=True)
    rounded = []
    carried = torch.zeros_like(matrix[:, 0])
    for tap in matrix.gather(1, order).unbind(1):
        rounded.append((tap + carried).to(dtype))
        carried += tap - rounded[-1]
    return matrix.new_empty(matrix.shape, dtype=dtype).scatter_(1, order, torch.stack(rounded, 1))


def dither_(cells: Tensor) -> Tensor:
    """Round float32 cells (cells, C) to what bfloat16 holds, up or down in turn, so that the mean is kept.

    Where the inputs are flat (gaps, the sea, beyond the grid) every cell would otherwise make the same error.
    """
    spread = torch.arange(len(cells), dtype=torch.int32, device=cells.device).mul_(DITHER_STEP).bitwise_and_(0xFFFF)
    cells.view(torch.int32).add_(spread[:, None]).bitwise_and_(-0x10000)
    return cells


@dataclass(frozen=True)
class State:
    """A ConvLSTM's hidden state, and twice its cell state, which is always float32."""

    hidden: Tensor
    memory: Tensor


@dataclass(frozen=True)
class Past:
    """The last step's state, the rows (cells, taps) to read from it, and which tap is the cell itself."""

    state: State
    rows: Tensor
    middle: int


class Step:
    """One day of a ConvLSTM. `matrix` acts on the last hidden state; the first day has none."""

    def __init__(self, matrix: Tensor | None, dtype: torch.dtype) -> None:
        self._product = None if matrix is None else Product(matrix, None, dtype)

    def __call__(self, gates: Tensor, rows: Tensor, past: Past | None, new: State, scratch: Scratch) -> None:
        """Fill `new`. `gates[rows]` is the input's part of the gates, the candidate's doubled."""
        gates = scratch.gather("input gates", gates, rows)
        if past and self._product:
            gates = self._product(past.state.hidden, past.rows, scratch, plus=gates)
        if gates.dtype != torch.float32:
            gates = scratch.get("float gates", torch.float32, *gates.shape).copy_(gates)
        keep_new, keep_old, show, candidate = gates.sigmoid_().chunk(4, 1)
        work = torch.sub(candidate, 0.5, out=scratch.get("work", torch.float32, *candidate.shape))
        if past:
            torch.index_select(past.state.memory, 0, past.rows[:, past.middle], out=new.memory).mul_(keep_old)
        else:
            new.memory.zero_()
        new.memory.addcmul_(work, keep_new, value=4)
        # tanh(c) = 2 sigmoid(2c) - 1, and PyTorch's sigmoid is up to eight times faster.
        new.hidden.copy_(torch.sigmoid(new.memory, out=work).mul_(2).sub_(1).mul_(show))
