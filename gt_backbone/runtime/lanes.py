"""`Lanes`: several single-precision numbers that a kernel computes with as one.

numba vectorises only short, simple loops. With this type a whole formula stays in registers, on any processor.
Arithmetic, ``min`` and ``max`` work lane by lane, and a plain number stands for itself in every lane.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
Lanes: TypeAlias = Any  # such values exist only in compiled code

_intrinsic: Any = intrinsic
_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
_FUSED = ("contract",)  # a product and a sum may become one instruction
_MANTISSA_BITS = 23


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, own_type: _LanesType) -> None:
        super().__init__(manager, own_type, _FLOATS)


def _shuffled(builder: Any, value: Any, sources: list[int], following: Any = None) -> Any:
    return builder.shuffle_vector(value, following or value, ir.VectorType(ir.IntType(32), len(sources))(sources))


def _as_lanes(context: Any, builder: Any, value: Any, kind: types.Type) -> Any:
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    return _shuffled(builder, builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0)), [0] * LANES)


def _call(builder: Any, name: str, value: Any) -> Any:
    declared = ir.FunctionType(_FLOATS, [_FLOATS])
    return builder.call(cgutils.get_or_insert_function(builder.module, declared, f"llvm.{name}.v{LANES}f32"), [value])


_BINARY: dict[Callable[..., Any], Callable[[Any, Any, Any], Any]] = {
    operator.add: lambda builder, x, y: builder.fadd(x, y, flags=_FUSED),
    operator.sub: lambda builder, x, y: builder.fsub(x, y, flags=_FUSED),
    operator.mul: lambda builder, x, y: builder.fmul(x, y, flags=_FUSED),
    operator.truediv: lambda builder, x, y: builder.fdiv(x, y),
    min: lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y),
    max: lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y),
}


def _define(function: Callable[..., Any], emit: Callable[[Any, Any, Any], Any]) -> None:
    type_callable(function)(lambda _: lambda x, y: _lanes if _lanes in (x, y) else None)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_as_lanes(context, builder, *one) for one in zip(values, signature.args, strict=True)))

    for kinds in [(_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)]:
        lower_builtin(function, *kinds)(lower)


for _function, _emit in [*_BINARY.items(), (operator.iadd, _BINARY[operator.add])]:
    _define(_function, _emit)


def _unary(emit: Callable[[Any, Any], Any], result: types.Type = _lanes) -> Any:
    def typed(_: Any, x: types.Type) -> Any:
        return result(x), lambda context, builder, __, values: emit(builder, _as_lanes(context, builder, values[0], x))

    return _intrinsic(typed)


def _folded(builder: Any, value: Any, function: Callable[..., Any]) -> Any:
    while (half := value.type.count // 2) > 0:
        halves = (_shuffled(builder, value, list(range(first, first + half))) for first in (0, half))
        value = _BINARY[function](builder, *halves)
    return builder.extract_element(value, ir.IntType(32)(0))


def _exponent(builder: Any, x: Any) -> Any:
    biased = builder.ashr(builder.bitcast(x, _INTEGERS), _INTEGERS(_MANTISSA_BITS))
    return builder.sitofp(builder.sub(biased, _INTEGERS(127)), _FLOATS)


def _mantissa(builder: Any, x: Any) -> Any:
    fraction = builder.and_(builder.bitcast(x, _INTEGERS), _INTEGERS(2**_MANTISSA_BITS - 1))
    return builder.bitcast(builder.or_(fraction, _INTEGERS(127 << _MANTISSA_BITS)), _FLOATS)


def _power_of_two(builder: Any, whole: Any) -> Any:
    biased = builder.add(builder.fptosi(whole, _INTEGERS), _INTEGERS(127))
    return builder.bitcast(builder.shl(biased, _INTEGERS(_MANTISSA_BITS)), _FLOATS)


filled = _unary(lambda _, x: x)
sqrt = _unary(lambda builder, x: _call(builder, "sqrt", x))
magnitude = _unary(lambda builder, x: _call(builder, "fabs", x))
rounded = _unary(lambda builder, x: _call(builder, "rint", x))
exponent, mantissa = _unary(_exponent), _unary(_mantissa)  # of a positive number; the mantissa is from 1 up to 2
power_of_two = _unary(_power_of_two)
total = _unary(lambda builder, x: _folded(builder, x, operator.add), types.float32)
least = _unary(lambda builder, x: _folded(builder, x, min), types.float32)


def _indices(context: Any, builder: Any, kinds: Any, index: Any) -> list[Any]:
    return [
        context.cast(builder, *one, types.intp) for one in zip(cgutils.unpack_tuple(builder, index), kinds, strict=True)
    ]


def _element(context: Any, builder: Any, kind: types.Array, array: Any, index: list[Any]) -> Any:
    return cgutils.get_item_pointer(context, builder, kind, context.make_array(kind)(context, builder, array), index)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    index = [*_indices(context, builder, signature.args[1], values[1]), context.get_constant(types.intp, 0)]
    return builder.bitcast(_element(context, builder, signature.args[0], values[0], index), _FLOATS.as_pointer())


@_intrinsic
def load(_: Any, array: types.Array, index: types.BaseTuple) -> Any:
    """``array[index]``, of a contiguous float32 array whose last axis is `LANES` long."""
    return _lanes(array, index), lambda context, builder, *call: builder.load(
        _address(context, builder, *call), align=4
    )


@_intrinsic
def store(_: Any, array: types.Array, index: types.BaseTuple, value: Lanes) -> Any:
    """The reverse of `load`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, index, value), lower


@_intrinsic
def gather(
    _: Any, array: types.Array, index: types.BaseTuple, table: types.Array, rows: types.Array, origin: types.Array
) -> Any:
    """With ``index`` as (tile, row, first, column), for each lane k and for c from 0 to 3:

    ``array[tile, row + c, k] = table[rows[first + k], column + c] - origin[column + c]``, of contiguous arrays.
    """
    four = ir.VectorType(ir.DoubleType(), 4)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def address(which: int, *place: Any) -> Any:
            return _element(context, builder, signature.args[which], values[which], list(place))

        def quad(which: int, *place: Any) -> Any:
            return builder.load(builder.bitcast(address(which, *place), four.as_pointer()), align=8)

        tile, row, first, column = _indices(context, builder, index, values[1])
        start, pieces = quad(4, column), []
        for lane in range(LANES):
            source = builder.zext(builder.load(address(3, builder.add(first, first.type(lane)))), first.type)
            pieces.append(
                builder.fptrunc(builder.fsub(quad(2, source, column), start), ir.VectorType(ir.FloatType(), 4))
            )
        while len(pieces) > 1:
            both = list(range(2 * pieces[0].type.count))
            pieces = [_shuffled(builder, x, both, y) for x, y in zip(pieces[::2], pieces[1::2], strict=True)]
        for c in range(4):
            target = address(0, tile, builder.add(row, row.type(c)), row.type(0))
            lanes = _shuffled(builder, pieces[0], list(range(c, 4 * LANES, 4)))
            builder.store(lanes, builder.bitcast(target, _FLOATS.as_pointer()), align=4)

    return types.void(array, index, table, rows, origin), lower


@_intrinsic
def prefetch(_: Any, array: types.Array, row: types.Integer) -> Any:
    """Start to bring ``array[row]`` into the cache. The row may lie outside the array."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        given = context.make_array(array)(context, builder, values[0])
        offset = builder.mul(context.cast(builder, values[1], row, types.intp), builder.extract_value(given.strides, 0))
        address, flag = cgutils.pointer_add(builder, given.data, offset, cgutils.voidptr_t), ir.IntType(32)
        declared = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        hint = cgutils.get_or_insert_function(builder.module, declared, "llvm.prefetch.p0")
        builder.call(hint, [address, flag(0), flag(3), flag(1)])  # data, for reading, into every level

    return types.void(array, row), lower
