"""Sixteen float32 values handled as one, for kernels whose loops are too short for LLVM to vectorise.

LLVM lowers these to whatever SIMD the processor has. They work only inside compiled code.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from ciliu.compiled.kernels import Array, kernel

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, _VECTOR)


_LANES = _Lanes()


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _shuffled(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), lanes))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@intrinsic
def _load(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _LANES(array, types.int64), generate


@intrinsic
def _store(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=4)
        return context.get_dummy_value()

    return types.void(array, types.int64, _LANES), generate


@intrinsic
def _spread(typing_context: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), args[0], cgutils.int32_t(0))
        return _shuffled(builder, first, [0] * WIDTH)

    return _LANES(types.float32), generate


def _pairwise(operation: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def apply(typing_context: Any, a: Any, b: Any) -> Any:
        return _LANES(_LANES, _LANES), lambda context, builder, signature, args: operation(builder, *args)

    return apply


def _across(operation: Callable[[Any, Any, Any], Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        for distance in (8, 4, 2, 1):
            vector = operation(builder, vector, _shuffled(builder, vector, [i ^ distance for i in range(WIDTH)]))
        return builder.extract_element(vector, cgutils.int32_t(0))

    @intrinsic
    def apply(typing_context: Any, a: Any) -> Any:
        return types.float32(_LANES), generate

    return apply


load: Any = _load  # (flat array, index)
store: Any = _store  # (flat array, index, lanes)
spread: Any = _spread  # one value in every lane
add = _pairwise(partial(ir.IRBuilder.fadd, flags=("contract",)))
times = _pairwise(partial(ir.IRBuilder.fmul, flags=("contract",)))
over = _pairwise(ir.IRBuilder.fdiv)
larger = _pairwise(_larger)
total = _across(ir.IRBuilder.fadd)
largest = _across(_larger)


@kernel
def aligned_zeros(size: int) -> Array:
    """float32 values whose lanes do not straddle cache lines."""
    room = np.zeros(size + WIDTH, np.float32)
    skip = -np.int64(room.ctypes.data) // 4 % WIDTH
    return room[skip : skip + size]
