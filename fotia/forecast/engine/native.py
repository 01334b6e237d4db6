"""Runs stages by the CPU kernels, in place of `arithmetic`. They take widths that are multiples of 16."""

from typing import NamedTuple

import numpy as np
import torch
from numba.core.registry import cpu_target
from torch import Tensor, nn
from torch.nn import functional

from fotia.forecast.engine import cpu_kernels
from fotia.forecast.engine.arithmetic import Scratch, State, round_together
from fotia.forecast.engine.simd import BLOCK
from fotia.forecast.engine.stages import Stage, Weights
from fotia.forecast.engine.tile_layout import Batch, TileLayout
from fotia.forecast.networks import ChannelNorm

# What Numba compiles for, which a user may have narrowed.
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
# The most blocks of outputs at once, such that six cells' sums fit the registers.
_WIDEST_PANEL = 4 if "+avx512f" in _FEATURES else 1


class Packed(NamedTuple):
    """A matrix in the order that the kernels read it, and a tuple with an item for each block of a panel."""

    weights: np.ndarray
    panel: tuple[int, ...]


def can_run(stage: Stage, weights: Weights, inputs: int, dtype: torch.dtype) -> bool:
    """Whether there is a kernel for a stage that reads so many channels of this type."""
    after = [type(layer) for layer in weights.pointwise]
    if dtype != torch.float32 and not (dtype == torch.bfloat16 and inputs > 1 and "+avx512bf16" in _FEATURES):
        return False
    if stage.kind == "day":
        return after == [ChannelNorm]
    return (
        stage.kind != "mean"
        and stage.width % BLOCK == 0
        and (not after or stage.kind == "product" and after == [nn.ReLU])
    )


def pack(matrix: Tensor | None, dtype: torch.dtype) -> Packed:
    """From a matrix (outputs, taps, inputs)."""
    matrix = round_together(torch.zeros(BLOCK * _WIDEST_PANEL, 1, 2) if matrix is None else matrix, dtype)
    blocks = next(n for n in (4, 2, 1) if n <= _WIDEST_PANEL and len(matrix) % (n * BLOCK) == 0)
    per_word = 4 // dtype.itemsize
    if matrix.shape[2] % per_word:
        matrix = torch.cat([matrix[..., :-1], functional.pad(matrix[..., -1:], (1, 0))], 2)
    panels = matrix.unflatten(2, (-1, per_word)).unflatten(0, (-1, blocks * BLOCK)).permute(0, 2, 3, 1, 4)
    return Packed(_flat(panels.contiguous()), (0,) * blocks)


def normalise(
    planes: tuple[np.ndarray, np.ndarray], places: np.ndarray, weights: Weights, new: Tensor, batch: Batch, _: Scratch
) -> None:
    scale, shift = (_flat(parameter.detach()) for parameter in weights.pointwise[0].parameters())
    cpu_kernels.normalise(places[batch.cells.numpy()], *planes, scale, shift, _flat(new[batch.rows]))


def convolve(layout: TileLayout, batch: Batch, source: Tensor, packed: Packed, weights: Weights, new: Tensor) -> None:
    bias = torch.zeros(new.shape[1]) if weights.bias is None else weights.bias.detach()
    floor = 0.0 if weights.pointwise else -np.inf
    taps = _taps(layout, batch, 0, source)
    cpu_kernels.convolve(
        batch.cells.numpy(), taps, packed.weights, _flat(bias), floor, _flat(new[batch.rows]), packed.panel
    )


def largest(layout: TileLayout, batch: Batch, source: Tensor, new: Tensor) -> None:
    cpu_kernels.largest(batch.cells.numpy(), _taps(layout, batch, 0, source), _flat(new[batch.rows]))


def step(
    layout: TileLayout, batch: Batch, gates: Tensor, packed: Packed, old: State | None, middle: int, new: State
) -> None:
    of_input = _taps(layout, batch, -1, gates)
    past = _taps(layout, batch, 0, old.hidden) if old else of_input._replace(steps=np.empty((0, 0), np.int32))
    state = _flat((old or new).memory), _flat(new.hidden[batch.rows]), _flat(new.memory[batch.rows])
    cpu_kernels.step(batch.cells.numpy(), of_input, past, middle, packed.weights, *state, packed.panel)


def _taps(layout: TileLayout, batch: Batch, read: int, source: Tensor) -> cpu_kernels.Taps:
    rows = layout.rows[batch.group.reads[read].source].numpy()
    steps = batch.steps[read].numpy()
    return cpu_kernels.Taps(_flat(source), source.shape[1], rows, steps, layout.area, batch.group.classes.start)


def _flat(tensor: Tensor) -> np.ndarray:
    return (tensor.view(torch.int16) if tensor.dtype == torch.bfloat16 else tensor).view(-1).numpy()
