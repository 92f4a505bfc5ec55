"""What short loops need in order to be vectorised, on any processor that numba supports."""

from typing import Any

import numpy as np
from llvmlite.ir import FunctionType, IntType, VectorType
from numba import extending, types
from numba.core import cgutils
from numpy.typing import DTypeLike, NDArray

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


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest of 64 bits that is set."""
    return types.intp(types.uint64), lambda context, builder, _, args: builder.cttz(
        args[0], cgutils.true_bit
    )


@intrinsic
def as_bits(typing: Any, flags: Any) -> Any:
    """A `register` of booleans as the bits of one number."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        data = context.make_array(flags)(context, builder, args[0]).data
        vector = VectorType(IntType(8), LANES)
        loaded = builder.load(builder.bitcast(data, vector.as_pointer()), typ=vector)
        return builder.bitcast(builder.icmp_unsigned("!=", loaded, vector(None)), IntType(LANES))

    return types.uint64(flags), generate


@intrinsic(prefer_literal=True)
def register(typing: Any, kind: Any, length: Any) -> Any:
    """An array of constant length on the caller's stack. It must not outlive the call.

    The compiler knows that no other array overlaps it, so loops that write to it need no checks.
    """
    array_type = types.Array(kind.dtype, 1, "C")

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        item = context.get_data_type(kind.dtype)
        room = cgutils.alloca_once(builder, item, length.literal_value)
        room.align = CACHE_LINE
        array, size = context.make_array(array_type)(context, builder), context.get_abi_sizeof(item)
        count, step = (context.get_constant(types.intp, n) for n in (length.literal_value, size))
        context.populate_array(
            array, data=room, shape=[count], strides=[step], itemsize=step, meminfo=None
        )
        return array._getvalue()

    return array_type(kind, length), generate
