"""Single machine instructions that Python has no word for."""

import os
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from brisknet.engine.cpu import IS_X86
from brisknet.engine.simd import call_llvm

_INT32 = ir.IntType(32)
FLUSH_SUBNORMALS = 0x8040  # The flush-to-zero and denormals-are-zero bits of x86's MXCSR.


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest bit that is set."""
    return types.intp(word), lambda _, builder, __, values: builder.cttz(*values, cgutils.true_bit)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.intp(word), lambda _, builder, __, values: builder.ctpop(*values)


@intrinsic
def prefetch(_: Any, pointer: Any) -> Any:
    """Start fetching a cache line into the second-level cache. Any address is safe."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = builder.bitcast(values[0], cgutils.voidptr_t)
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, *map(_INT32, (0, 2, 1)))

    return types.void(pointer), generate


@intrinsic
def atomic_add(_: Any, counter: Any, amount: Any) -> Any:
    """Add to a shared counter, and return what it held before."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.atomic_rmw("add", *values, "seq_cst")

    return types.int64(counter, types.int64), generate


@intrinsic
def atomic_read(_: Any, counter: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load_atomic(values[0], "acquire", 8)

    return types.int64(counter), generate


@intrinsic
def yield_core(_: Any) -> Any:
    """Let another thread have this core."""

    def generate(context: Any, builder: Any, *_: Any) -> None:
        call_llvm(builder, "SwitchToThread" if os.name == "nt" else "sched_yield", _INT32)

    return types.void(), generate


@intrinsic
def swap_float_mode(_: Any, mode: Any) -> Any:
    """Set this thread's FLUSH_SUBNORMALS bits to `mode`, and return the ones that it had.

    An idle weight's momentum decays into the subnormal range, where x86 is many times slower.
    ARM is not, and there this does nothing.
    """

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        if not IS_X86:
            return values[0]
        slot = cgutils.alloca_once(builder, _INT32)
        address = builder.bitcast(slot, cgutils.voidptr_t)
        call_llvm(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), address)
        before = builder.load(slot)
        builder.store(builder.or_(builder.and_(before, _INT32(~FLUSH_SUBNORMALS)), values[0]), slot)
        call_llvm(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), address)
        return builder.and_(before, _INT32(FLUSH_SUBNORMALS))

    return types.int32(types.int32), generate
