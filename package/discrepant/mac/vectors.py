"""What short loops need in order to be vectorised, on any processor that numba supports."""

from typing import Any

import numpy as np
from llvmlite.ir import FunctionType
from numba import carray, extending, types
from numba.core import cgutils
from numpy.typing import DTypeLike, NDArray

from ..execution.jit import compiled

# The length of every inner loop: features side by side, or labelings.
LANES = 64
CACHE_LINE = 64

# Its functions are called without their first argument, which type checkers cannot know.
intrinsic: Any = extending.intrinsic


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, since a vector that straddles two loads at half speed."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    room = np.zeros(size + CACHE_LINE, dtype=np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    return room[start : start + size].view(dtype).reshape(shape)


@intrinsic
def bit_count(typing: Any, word: Any) -> Any:
    """The number of set bits in a 32-bit word."""
    return types.uint32(types.uint32), lambda context, builder, _, args: builder.ctpop(*args)


@intrinsic
def append_sign(typing: Any, bits: Any, number: Any) -> Any:
    """Shift 64 bits left by one, and let a number's sign bit in."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        word = args[0].type
        shift = builder.module.declare_intrinsic(
            "llvm.fshl", [word], FunctionType(word, [word] * 3)
        )
        return builder.call(shift, [args[0], builder.bitcast(args[1], word), word(1)])

    return types.uint64(types.uint64, types.float64), generate


@intrinsic(prefer_literal=True)
def _stack_room(typing: Any, kind: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, *_: Any) -> Any:
        room = cgutils.alloca_once(builder, context.get_data_type(kind.dtype), length.literal_value)
        room.align = CACHE_LINE
        return room

    return types.CPointer(kind.dtype)(kind, length), generate


@compiled(inline="always")
def register(kind: Any, length: int = LANES) -> NDArray[Any]:
    """Room for a constant count of numbers on the caller's stack. It must not outlive the call.

    The compiler knows that no other array overlaps it, so loops that write to it need no checks.
    """
    return carray(_stack_room(kind, length), length)
