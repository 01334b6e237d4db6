"""Runs the Triton kernel in place of `Step`, once it has been seen to agree with it."""

import warnings
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from fotia.forecast.engine.arithmetic import Past, Scratch, State, Step, round_together

# Past this hidden size the four gates no longer fit a GPU's registers.
_WIDEST = 32
BLOCK = 128
WARPS = 8


class FusedStep:
    """The same contract as `Step`."""

    def __init__(self, matrix: Tensor | None, dtype: torch.dtype) -> None:
        self._matrix = None
        if matrix is not None:
            hidden = matrix.shape[2]
            by_tap = round_together(matrix, dtype).unflatten(0, (4, hidden)).permute(2, 0, 3, 1)
            self._matrix = functional.pad(by_tap, (0, _width(hidden) - hidden) * 2).contiguous()

    def __call__(self, gates: Tensor, rows: Tensor, past: Past | None, new: State, scratch: Scratch) -> None:
        from fotia.forecast.engine.triton_kernel import step_kernel

        cells, hidden = new.hidden.shape
        # On the first day the kernel reads no past, but its pointers must still be tensors.
        old, old_rows, middle = (past.state, past.rows, past.middle) if past else (new, rows, 0)
        matrix = gates if self._matrix is None else self._matrix
        step_kernel[(-(-cells // BLOCK),)](
            gates,
            rows,
            old.hidden,
            old.memory,
            old_rows,
            matrix,
            new.hidden,
            new.memory,
            cells,
            middle,
            TAPS=old_rows.shape[1] if past else 0,
            HIDDEN=hidden,
            WIDTH=_width(hidden),
            BLOCK=BLOCK,
            num_warps=WARPS,
        )


@cache
def kernel_works(device: torch.device, hidden: int) -> bool:
    """Whether the kernel compiles on this device and gives what PyTorch gives. If not, that is said once."""
    if hidden > _WIDEST:
        return False
    try:
        for dtype, allowed in (torch.float32, 1e-5), (torch.float16, 1e-2):
            fused, plain = (_try(make, device, hidden, dtype) for make in (FusedStep, Step))
            torch.testing.assert_close(fused, plain, atol=allowed, rtol=allowed)
    # Triton may be absent, lack a C compiler or reject the GPU, and has no one exception for these.
    except Exception as problem:
        warnings.warn(f"The fused GPU kernel is not used, so maps take longer: {problem}", stacklevel=2)
        return False
    return True


def _try(make: type[Step | FusedStep], device: torch.device, hidden: int, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """A first and a second step on seeded numbers."""
    seeded = torch.Generator().manual_seed(0)
    cells = 2 * BLOCK
    gates = torch.randn(cells, 4 * hidden, generator=seeded).to(device, dtype)
    matrix = torch.randn(4 * hidden, 9, hidden, generator=seeded).to(device) / hidden**0.5
    rows = torch.randint(cells, (cells, 9), generator=seeded, dtype=torch.int32).to(device)
    first, second = (State(gates.new_empty(cells, hidden), matrix.new_empty(cells, hidden)) for _ in range(2))
    make(None, dtype)(gates, rows[:, :1].contiguous(), None, first, Scratch(device))
    make(matrix, dtype)(gates, rows[:, 1:2].contiguous(), Past(first, rows, 4), second, Scratch(device))
    return second.hidden, second.memory


def _width(hidden: int) -> int:
    """Triton multiplies blocks whose sides are powers of two, from 16 up."""
    return max(16, 1 << (hidden - 1).bit_length())
