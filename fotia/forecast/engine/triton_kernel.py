"""One day of a ConvLSTM as one Triton kernel: gather, multiply, gate and store, with no gates written to memory."""

import triton
import triton.language as tl


@triton.jit
def _sigmoid(x):  # type: ignore[no-untyped-def]
    # Triton's own cannot be interpreted if anything imported Triton before the interpreter was switched on.
    return 1 / (1 + tl.exp(-x))


@triton.jit
def step_kernel(  # type: ignore[no-untyped-def]
    gates,
    gate_rows,
    old_hidden,
    old_memory,
    rows,
    matrix,
    new_hidden,
    new_memory,
    cells,
    middle,
    TAPS: tl.constexpr,
    HIDDEN: tl.constexpr,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
):
    """`matrix` is (TAPS, 4, WIDTH in, WIDTH out), where WIDTH is HIDDEN filled up to a power of two with zeros."""
    cell = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    unit = tl.arange(0, WIDTH)
    there = cell < cells
    inside = there[:, None] & (unit < HIDDEN)[None, :]

    gate_row = tl.load(gate_rows + cell, mask=there, other=0).to(tl.int64)
    of_input = gates + gate_row[:, None] * (4 * HIDDEN) + unit[None, :]
    keep_new = tl.load(of_input, mask=inside, other=0.0).to(tl.float32)
    keep_old = tl.load(of_input + HIDDEN, mask=inside, other=0.0).to(tl.float32)
    show = tl.load(of_input + 2 * HIDDEN, mask=inside, other=0.0).to(tl.float32)
    candidate = tl.load(of_input + 3 * HIDDEN, mask=inside, other=0.0).to(tl.float32)

    memory = tl.full((BLOCK, WIDTH), 0.0, tl.float32)
    if TAPS > 0:
        for tap in range(TAPS):
            row = tl.load(rows + cell * TAPS + tap, mask=there, other=0).to(tl.int64)
            hidden = tl.load(old_hidden + row[:, None] * HIDDEN + unit[None, :], mask=inside, other=0.0)
            weights = matrix + (tap * 4 * WIDTH + unit[:, None]) * WIDTH + unit[None, :]
            # Without "ieee", float32 would be multiplied as TF32.
            keep_new = tl.dot(hidden, tl.load(weights), keep_new, input_precision="ieee")
            keep_old = tl.dot(hidden, tl.load(weights + WIDTH * WIDTH), keep_old, input_precision="ieee")
            show = tl.dot(hidden, tl.load(weights + 2 * WIDTH * WIDTH), show, input_precision="ieee")
            candidate = tl.dot(hidden, tl.load(weights + 3 * WIDTH * WIDTH), candidate, input_precision="ieee")
        own = tl.load(rows + cell * TAPS + middle, mask=there, other=0).to(tl.int64)
        memory = tl.load(old_memory + own[:, None] * HIDDEN + unit[None, :], mask=inside, other=0.0)

    memory = _sigmoid(keep_old) * memory + 4 * _sigmoid(keep_new) * (_sigmoid(candidate) - 0.5)
    shown = _sigmoid(show) * (2 * _sigmoid(memory) - 1)
    place = cell[:, None] * HIDDEN + unit[None, :]
    tl.store(new_memory + place, memory, mask=inside)
    tl.store(new_hidden + place, shown.to(new_hidden.dtype.element_ty), mask=inside)
