"""A numba type for LANES float64 values that stay in vector registers, on any processor.

Left to itself the compiler keeps DTW's running values in memory, and avoids the widest vectors.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_FAST = ("contract", "nnan", "nsz")


class _Lanes(types.Type):
    pass


lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _pointer(builder: Any, arguments: Any) -> Any:
    return builder.gep(builder.inttoptr(arguments[0], _VECTOR.as_pointer()), [arguments[1]])


@intrinsic
def load(_: Any, address: Any, index: Any) -> Any:
    """The `index`th run of LANES values from `array.ctypes.data`. Given the array itself, numba
    would count a reference at every call."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(builder, arguments), align=8, typ=_VECTOR)

    return lanes(types.uintp, types.intp), build


@intrinsic
def store(_: Any, address: Any, index: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _pointer(builder, arguments), align=8)

    return types.none(types.uintp, types.intp, lanes), build


@intrinsic
def fill(_: Any, value: Any) -> Any:
    """One value in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return lanes(types.float64), build


def _binary(operation: Callable[..., Any]) -> Any:
    def typed(_: Any, one: Any, other: Any) -> Any:
        return lanes(lanes, lanes), lambda _, builder, __, values: operation(builder, *values)

    return intrinsic(typed)


def _unary(name: str) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, symbol = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.{name}.v{LANES}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), arguments)

    return intrinsic(lambda _, values: (lanes(lanes), build))


add = _binary(lambda builder, a, b: builder.fadd(a, b, flags=_FAST))
subtract = _binary(lambda builder, a, b: builder.fsub(a, b, flags=_FAST))
multiply = _binary(lambda builder, a, b: builder.fmul(a, b, flags=_FAST))
least = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
absolute, root = _unary("fabs"), _unary("sqrt")
