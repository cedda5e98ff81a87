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
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_ZERO = ir.Constant(_VECTOR, None)
_CONJUGATE = _VECTOR([1.0] * HALF + [-1.0] * HALF)
_INDEX = ir.IntType(32)
_REAL, _IMAGINARY = [*range(HALF)], [*range(HALF, LANES)]


class Lanes(types.Type):
    """In LLVM it is an array of vectors, which are split if the processor's are shorter."""

    def __init__(self, columns: int) -> None:
        self.columns = columns
        super().__init__(f"Lanes({columns})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.ArrayType(_VECTOR, kind.columns))


def _row_of(block: Any) -> Lanes:
    return Lanes(1 if block.ndim == 2 else COLUMNS)


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(lanes))(lanes))


def _repeat(builder: Any, number: Any) -> Any:
    return _pick(builder, builder.insert_element(_ZERO, number, _INDEX(0)), [0] * LANES)


def _split(context: Any, builder: Any, kind: Any, value: Any, count: int) -> list[Any]:
    """A vector for each of `count` columns."""
    if isinstance(kind, Lanes):
        return [builder.extract_value(value, k % kind.columns) for k in range(count)]
    return [_repeat(builder, context.cast(builder, value, kind, types.float64))] * count


def _start(context: Any, builder: Any, kind: Any, block: Any, row: Any, row_kind: Any) -> Any:
    """The address of a row's first number."""
    row = context.cast(builder, row, row_kind, types.intp)
    offset = builder.mul(row, row.type(_row_of(kind).columns * LANES))
    return builder.gep(context.make_array(kind)(context, builder, block).data, [offset])


def _vector_at(builder: Any, start: Any, column: int) -> Any:
    return builder.bitcast(builder.gep(start, [_INDEX(column * LANES)]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, block: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        start = _start(context, builder, block, given[0], given[1], row)
        places = [_vector_at(builder, start, k) for k in range(signature.return_type.columns)]
        return cgutils.pack_array(builder, [builder.load(place, align=8) for place in places])

    return _row_of(block)(block, row), emit


@intrinsic
def store(_: Any, block: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        start = _start(context, builder, block, given[0], given[1], row)
        vectors = _split(context, builder, value, given[2], _row_of(block).columns)
        for k, vector in enumerate(vectors):
            builder.store(vector, _vector_at(builder, start, k), align=8)

    return types.void(block, row, value), emit


@intrinsic
def zeros(_: Any, block: Any) -> Any:
    """Zeros in the shape of a block's row."""
    kind = _row_of(block)
    return kind(block), lambda _, builder, *__: cgutils.pack_array(builder, [_ZERO] * kind.columns)


@intrinsic
def across(_: Any, numbers: Any, row: Any) -> Any:
    """From an array (row,) or (row, column): that row's numbers, each in all of its lanes."""
    columns = 1 if numbers.ndim == 1 else COLUMNS

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        array = context.make_array(numbers)(context, builder, given[0])
        index, vectors = context.cast(builder, given[1], row, types.intp), []
        for column in range(columns):
            indices = [index, index.type(column)][: numbers.ndim]
            address = cgutils.get_item_pointer(context, builder, numbers, array, indices)
            vectors.append(_repeat(builder, builder.load(address)))
        return cgutils.pack_array(builder, vectors)

    return Lanes(columns)(numbers, row), emit


@intrinsic
def mix(_: Any, weights: Any, block: Any, row: Any) -> Any:
    """block[row, ..., :POINTS] @ weights[:POINTS]"""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        matrix = context.make_array(weights)(context, builder, given[0]).data
        start = _start(context, builder, block, given[1], given[2], row)
        sums: list[Any] = [None] * signature.return_type.columns
        for lane in range(POINTS):
            line = builder.load(_vector_at(builder, matrix, lane), align=8)
            for k, before in enumerate(sums):
                number = builder.load(builder.gep(start, [_INDEX(k * LANES + lane)]))
                term = builder.fmul(line, _repeat(builder, number))
                sums[k] = builder.fadd(before, term) if lane else term
        return cgutils.pack_array(builder, sums)

    return _row_of(block)(weights, block, row), emit


def _widest(*kinds: Any) -> Any:
    """The type of the result, or None if no argument is `Lanes`."""
    lanes = [kind for kind in kinds if isinstance(kind, Lanes)]
    return max(lanes, key=lambda kind: kind.columns, default=None)


def _emitter(rule: Callable[..., Any]) -> Callable[..., Any]:
    """`rule` takes a builder and a vector of each argument, and gives one column of the result."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        count = signature.return_type.columns
        pairs = zip(signature.args, given, strict=True)
        split = [_split(context, builder, kind, value, count) for kind, value in pairs]
        columns = [rule(builder, *vectors) for vectors in zip(*split, strict=True)]
        return cgutils.pack_array(builder, columns)

    return emit


def _binary(rule: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: (_widest(a, b)(a, b), _emitter(rule)))


def _unary(rule: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a: (a(a), _emitter(rule)))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", b, a), b, a)


def _magnitude(builder: Any, a: Any) -> Any:
    kind, name = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.fabs.v{LANES}f64"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [a])


def _complex_product(builder: Any, a: Any, b: Any) -> Any:
    real = _pick(builder, a, _REAL * 2)
    imaginary = builder.fmul(_pick(builder, a, _IMAGINARY * 2), _CONJUGATE)
    swapped = _pick(builder, b, _IMAGINARY + _REAL)
    return builder.fsub(builder.fmul(real, b), builder.fmul(imaginary, swapped))


def _complex_inverse(builder: Any, a: Any) -> Any:
    squares = builder.fmul(a, a)
    norm = builder.fadd(squares, _pick(builder, squares, _IMAGINARY + _REAL))
    return builder.fdiv(builder.fmul(a, _CONJUGATE), norm)


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        kind = signature.args[0]
        vectors = _split(context, builder, kind, given[0], kind.columns)
        vector = reduce(lambda a, b: combine(builder, a, b), vectors)
        vector = combine(builder, _pick(builder, vector, _REAL), _pick(builder, vector, _IMAGINARY))
        numbers = [builder.extract_element(vector, _INDEX(k)) for k in range(HALF)]
        return reduce(lambda a, b: combine(builder, a, b), numbers)

    return intrinsic(lambda _, a: (types.float64(a), emit))


complex_product = _binary(_complex_product)
complex_inverse = _unary(_complex_inverse)
last_point = _unary(lambda builder, a: _pick(builder, a, [POINTS - 1] * LANES))
"""The lane of the end of the step, in all lanes."""
maximum = _binary(_larger)
"""A NaN in the second argument is passed over."""
if_else_zero = _binary(
    lambda builder, a, b: builder.select(builder.fcmp_unordered("!=", a, _ZERO), b, _ZERO)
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
        lower_builtin(_operator, *_kinds)(_emitter(_instruction))
type_callable(abs)(lambda _: lambda a: _widest(a))
lower_builtin(abs, Lanes)(_emitter(_magnitude))
