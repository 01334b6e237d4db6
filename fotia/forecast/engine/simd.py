"""Rows of float32 that live in vector registers, for Numba kernels. Numba's own loops keep their sums in memory.

Arrays are contiguous, indexed as if flat, and either float32 or the bits of bfloat16 as int16. No index is checked.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

# Lanes come in blocks of this many: one AVX-512 register, which LLVM splits up on other processors.
BLOCK = 16

_FLOAT = ir.FloatType()
_WORD = ir.IntType(32)
_HALF = ir.IntType(16)

Typed = tuple[Any, Callable[..., Any]]


class Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Lanes({count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(_FLOAT, lanes.count))


@intrinsic
def load(_: Any, array: Any, at: Any, blocks: Any) -> Typed:
    """As many blocks from `array[at:]` as the tuple `blocks` is long, which Numba knows when it compiles."""
    count = BLOCK * len(blocks)

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        if array.dtype == types.float32:
            return _read(context, builder, array, given[0], given[1], ir.VectorType(_FLOAT, count))
        halves = _read(context, builder, array, given[0], given[1], ir.VectorType(_HALF, count))
        words = builder.zext(halves, ir.VectorType(_WORD, count))
        return builder.bitcast(builder.shl(words, words.type(16)), ir.VectorType(_FLOAT, count))

    return Lanes(count)(array, types.intp, blocks), emit


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Typed:
    """To bfloat16 it rounds to the nearest, ties to even."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        values = given[2]
        if array.dtype != types.float32:
            words = builder.bitcast(values, ir.VectorType(_WORD, lanes.count))
            odd = builder.and_(builder.lshr(words, words.type(16)), words.type(1))
            rounded = builder.lshr(builder.add(words, builder.add(odd, words.type(0x7FFF))), words.type(16))
            values = builder.trunc(rounded, ir.VectorType(_HALF, lanes.count))
        builder.store(values, _address(context, builder, array, given[0], given[1], values.type), align=2)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def add_product(_: Any, total: Any, weights: Any, at: Any, values: Any, where: Any) -> Typed:
    """`total + weights[at:] * values[where]`. In bfloat16, each lane takes a pair of weights and two values."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        kind = _FLOAT if values.dtype == types.float32 else _WORD
        row = _read(context, builder, weights, given[1], given[2], ir.VectorType(kind, total.count))
        value = _spread(builder, _read(context, builder, values, given[3], given[4], kind), total.count)
        if kind == _FLOAT:
            return _call(builder, f"llvm.fmuladd.v{total.count}f32", row, value, given[0])
        blocks = []
        for start in range(0, total.count, BLOCK):
            parts = (_shuffle(builder, x, x, range(start, start + BLOCK)) for x in (given[0], row, value))
            blocks.append(_call(builder, "llvm.x86.avx512bf16.dpbf16ps.512", *parts))
        while len(blocks) > 1:
            pairs = zip(blocks[::2], blocks[1::2], strict=True)
            blocks = [_shuffle(builder, a, b, range(2 * a.type.count)) for a, b in pairs]
        return blocks[0]

    return total(total, weights, types.intp, values, types.intp), emit


@intrinsic
def values_per_word(_: Any, array: Any) -> Typed:
    """In 32 bits. Unlike `itemsize`, it is a constant to the compiler."""
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, 32 // array.dtype.bitwidth)


@intrinsic
def prefetch(_: Any, address: Any) -> Typed:
    """Start to bring a line into the second cache. Any address is safe."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        pointer = builder.inttoptr(given[0], ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, _WORD, _WORD, _WORD])
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, _WORD(0), _WORD(2), _WORD(1)])

    return types.void(types.intp), emit


@intrinsic
def fma(_: Any, lanes: Any, factor: Any, term: Any) -> Typed:
    """`lanes * factor + term`, where the last two may be plain numbers."""
    return _each_lane(
        lambda builder, *given: _call(builder, f"llvm.fmuladd.v{lanes.count}f32", *given), lanes, factor, term
    )


@intrinsic
def larger(_: Any, lanes: Any, other: Any) -> Typed:
    """A NaN in `lanes` is kept."""
    return _each_lane(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a), lanes, other)


@intrinsic
def reciprocal(_: Any, lanes: Any) -> Typed:
    return _each_lane(lambda builder, values: builder.fdiv(values.type(1.0), values), lanes)


@intrinsic
def as_exponent(_: Any, lanes: Any) -> Typed:
    """Moves the lowest bits of each lane to where a float32 keeps its exponent."""

    def emit(builder: Any, values: Any) -> Any:
        words = builder.bitcast(values, ir.VectorType(_WORD, lanes.count))
        return builder.bitcast(builder.shl(words, words.type(23)), values.type)

    return _each_lane(emit, lanes)


def _each_lane(operation: Callable[..., Any], lanes: Lanes, *others: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return operation(builder, *(_spread(builder, v, lanes.count) if v.type == _FLOAT else v for v in given))

    return lanes(lanes, *(other if isinstance(other, Lanes) else types.float32 for other in others)), emit


def _address(context: Any, builder: Any, array_type: Any, array: Any, at: Any, kind: Any) -> Any:
    first = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(first, [at]), kind.as_pointer())


def _read(context: Any, builder: Any, array_type: Any, array: Any, at: Any, kind: Any) -> Any:
    return builder.load(_address(context, builder, array_type, array, at, kind), align=2)


def _spread(builder: Any, value: Any, count: int) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, count)(ir.Undefined), value, _WORD(0))
    return _shuffle(builder, one, one, [0] * count)


def _shuffle(builder: Any, first: Any, second: Any, order: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_WORD, len(order))([*order]))


def _call(builder: Any, name: str, *given: Any) -> Any:
    kind = ir.FunctionType(given[0].type, [value.type for value in given])
    return builder.call(get_or_insert_function(builder.module, kind, name), given)
