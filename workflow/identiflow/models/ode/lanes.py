"""Eight numbers that compiled code treats as one, so that it uses the processor's vector unit.

The lanes hold one quantity at each node of a step, or four complex numbers with the real parts
first. A *block* is an array (row, lane), or (row, column, lane) for `COLUMNS` of them at once.
`Lanes` take + − × / and `abs`; a number, or a single column, is repeated to match the other side.

This file is the only one that speaks to LLVM. Numba's own vectoriser gives up on loops so short.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from identiflow.models.ode.tape import COLUMNS, LANES, POINTS

intrinsic: Callable[[Any], Any] = extending.intrinsic
"""Callers leave out an intrinsic's first argument, which numba's own annotation does not say."""

HALF = LANES // 2
_VECTOR = ir.VectorType(ir.DoubleType(), HALF)
_ZERO = ir.Constant(_VECTOR, None)
_INDEX = ir.IntType(32)


class Lanes(types.Type):
    """In LLVM it is an array of vectors, two for each column."""

    def __init__(self, columns: int) -> None:
        self.halves = 2 * columns
        super().__init__(f"Lanes({columns})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.ArrayType(_VECTOR, kind.halves))


def _row_of(block: Any) -> Lanes:
    return Lanes(1 if block.ndim == 2 else COLUMNS)


def _copies(builder: Any, vector: Any, lane: int) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, HALF)([lane] * HALF))


def _repeat(builder: Any, number: Any) -> Any:
    return _copies(builder, builder.insert_element(_ZERO, number, _INDEX(0)), 0)


def _split(context: Any, builder: Any, kind: Any, value: Any, count: int) -> list[Any]:
    if isinstance(kind, Lanes):
        return [builder.extract_value(value, k % kind.halves) for k in range(count)]
    return [_repeat(builder, context.cast(builder, value, kind, types.float64))] * count


def _join(builder: Any, halves: list[Any]) -> Any:
    return cgutils.pack_array(builder, halves)


def _start(context: Any, builder: Any, kind: Any, block: Any, row: Any, row_kind: Any) -> Any:
    """The address of a row's first number."""
    row = context.cast(builder, row, row_kind, types.intp)
    offset = builder.mul(row, row.type(_row_of(kind).halves * HALF))
    return builder.gep(context.make_array(kind)(context, builder, block).data, [offset])


def _half(builder: Any, start: Any, half: int) -> Any:
    return builder.bitcast(builder.gep(start, [_INDEX(half * HALF)]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, block: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        start = _start(context, builder, block, given[0], given[1], row)
        halves = range(signature.return_type.halves)
        return _join(builder, [builder.load(_half(builder, start, k), align=8) for k in halves])

    return _row_of(block)(block, row), emit


@intrinsic
def store(_: Any, block: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        start = _start(context, builder, block, given[0], given[1], row)
        for k, half in enumerate(_split(context, builder, value, given[2], _row_of(block).halves)):
            builder.store(half, _half(builder, start, k), align=8)

    return types.void(block, row, value), emit


@intrinsic
def zeros(_: Any, block: Any) -> Any:
    """Zeros in the shape of a block's row."""
    kind = _row_of(block)
    return kind(block), lambda _, builder, *__: _join(builder, [_ZERO] * kind.halves)


@intrinsic
def across(_: Any, numbers: Any, row: Any) -> Any:
    """From an array (row,) or (row, column): that row's numbers, each in all of its lanes."""
    columns = 1 if numbers.ndim == 1 else COLUMNS

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        array = context.make_array(numbers)(context, builder, given[0])
        index, halves = context.cast(builder, given[1], row, types.intp), []
        for column in range(columns):
            indices = [index, index.type(column)][: numbers.ndim]
            address = cgutils.get_item_pointer(context, builder, numbers, array, indices)
            halves += [_repeat(builder, builder.load(address))] * 2
        return _join(builder, halves)

    return Lanes(columns)(numbers, row), emit


@intrinsic
def mix(_: Any, weights: Any, block: Any, row: Any) -> Any:
    """block[row, ..., :POINTS] @ weights[:POINTS]"""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        matrix = context.make_array(weights)(context, builder, given[0]).data
        start = _start(context, builder, block, given[1], given[2], row)
        sums: list[Any] = [None] * signature.return_type.halves
        for lane in range(POINTS):
            line = [builder.load(_half(builder, matrix, 2 * lane + k), align=8) for k in (0, 1)]
            for k, before in enumerate(sums):
                number = builder.load(builder.gep(start, [_INDEX(k // 2 * LANES + lane)]))
                term = builder.fmul(line[k % 2], _repeat(builder, number))
                sums[k] = builder.fadd(before, term) if lane else term
        return _join(builder, sums)

    return _row_of(block)(weights, block, row), emit


def _widest(*kinds: Any) -> Any:
    """The type of the result, or None if no argument is `Lanes`."""
    lanes = [kind for kind in kinds if isinstance(kind, Lanes)]
    return max(lanes, key=lambda kind: kind.halves, default=None)


def _emitter(rule: Callable[..., Any]) -> Callable[..., Any]:
    """`rule` takes a builder and each argument's two halves, and gives the result's two."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        count = signature.return_type.halves
        pairs = zip(signature.args, given, strict=True)
        split = [_split(context, builder, kind, value, count) for kind, value in pairs]
        columns = [rule(builder, *(s[k : k + 2] for s in split)) for k in range(0, count, 2)]
        return _join(builder, [half for column in columns for half in column])

    return emit


def _lanewise(rule: Callable[..., Any]) -> Callable[..., Any]:
    return lambda builder, *given: [rule(builder, *halves) for halves in zip(*given, strict=True)]


def _binary(rule: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: (_widest(a, b)(a, b), _emitter(rule)))


def _unary(rule: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a: (a(a), _emitter(rule)))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", b, a), b, a)


def _magnitude(builder: Any, a: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, "llvm.fabs.v4f64"), [a]
    )


def _complex_product(builder: Any, a: Any, b: Any) -> list[Any]:
    return [
        builder.fsub(builder.fmul(a[0], b[0]), builder.fmul(a[1], b[1])),
        builder.fadd(builder.fmul(a[0], b[1]), builder.fmul(a[1], b[0])),
    ]


def _complex_inverse(builder: Any, a: Any) -> list[Any]:
    square = builder.fadd(builder.fmul(a[0], a[0]), builder.fmul(a[1], a[1]))
    return [builder.fdiv(a[0], square), builder.fdiv(builder.fsub(_ZERO, a[1]), square)]


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        kind = signature.args[0]
        halves = _split(context, builder, kind, given[0], kind.halves)
        vector = reduce(lambda a, b: combine(builder, a, b), halves)
        numbers = [builder.extract_element(vector, _INDEX(k)) for k in range(HALF)]
        return reduce(lambda a, b: combine(builder, a, b), numbers)

    return intrinsic(lambda _, a: (types.float64(a), emit))


complex_product = _binary(_complex_product)
complex_inverse = _unary(_complex_inverse)
last_point = _unary(lambda builder, a: [_copies(builder, a[1], POINTS - 1 - HALF)] * 2)
"""The lane of the end of the step, in all lanes."""
maximum = _binary(_lanewise(_larger))
"""A NaN in the second argument is passed over."""
if_else_zero = _binary(
    _lanewise(
        lambda builder, a, b: builder.select(builder.fcmp_unordered("!=", a, _ZERO), b, _ZERO)
    )
)
total = _reduction(ir.IRBuilder.fadd)
largest = _reduction(_larger)

for _operator, _instruction in {
    operator.add: ir.IRBuilder.fadd,
    operator.sub: ir.IRBuilder.fsub,
    operator.mul: ir.IRBuilder.fmul,
    operator.truediv: ir.IRBuilder.fdiv,
}.items():
    type_callable(_operator)(lambda _: lambda a, b: _widest(a, b))
    for _kinds in ((Lanes, Lanes), (Lanes, types.Float), (types.Float, Lanes)):
        lower_builtin(_operator, *_kinds)(_emitter(_lanewise(_instruction)))
type_callable(abs)(lambda _: lambda a: _widest(a))
lower_builtin(abs, Lanes)(_emitter(_lanewise(_magnitude)))
