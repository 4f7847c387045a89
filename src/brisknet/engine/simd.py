"""Pointers and SIMD vectors for compiled code. LLVM maps them to AVX-512, AVX2 or NEON.

`load(pointer)` fills one register, and `load_many(pointer, 4)` four that then act as one vector.
Arithmetic and comparisons work lane by lane, and a plain number stands for itself in every lane.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from brisknet.engine.cpu import VECTOR_BYTES

Pointer: TypeAlias = Any
Vector: TypeAlias = Any

_INDEX = ir.IntType(32)


class PointerType(types.CPointer):
    """An address that can be indexed, and advanced by whole elements with `+`."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype)
        self.name = f"Pointer({dtype})"


class VectorType(types.Type):
    """`count` registers of floats, or what comparing them gives if `is_mask`."""

    def __init__(self, dtype: Any, count: int = 1, is_mask: bool = False) -> None:
        self.dtype, self.count, self.is_mask = dtype, count, is_mask
        self.lanes = VECTOR_BYTES * 8 // dtype.bitwidth
        super().__init__(f"{'Mask' if is_mask else 'Vector'}({dtype}, {count})")

    def register(self, element: Any = None) -> Any:
        real = ir.FloatType() if self.dtype.bitwidth == 32 else ir.DoubleType()
        return ir.VectorType(element or (ir.IntType(1) if self.is_mask else real), self.lanes)


register_model(PointerType)(models.PointerModel)


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, ir.ArrayType(vector.register(), vector.count))


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Call an LLVM intrinsic or a C library function by name, which keeps callers cacheable."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _suffix(register: Any) -> str:
    return f"v{register.count}{register.element.intrinsic_name}"


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(lanes))(lanes))


def _broadcast(builder: Any, number: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, lanes)(None), number, _INDEX(0))
    return _shuffle(builder, first, first, [0] * lanes)


# Pointers


@type_callable(operator.add)
def _type_advance(_: Any) -> Any:
    return lambda pointer, steps: pointer if isinstance(pointer, PointerType) else None


@lower_builtin(operator.add, PointerType, types.Integer)
def _advance(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.gep(values[0], [context.cast(builder, values[1], signature.args[1], types.intp)])


@intrinsic
def pointer_to(_: Any, array: Any) -> Any:
    """The address of an array's first element."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return PointerType(array.dtype)(array), generate


@intrinsic
def lanes_of(_: Any, source: Any) -> Any:
    """How many of a pointer's, array's or vector's numbers fit one register."""
    lanes = VectorType(source.dtype).lanes
    return types.intp(source), lambda context, *_: context.get_constant(types.intp, lanes)


def _slot(builder: Any, pointer: Any, vector: VectorType, index: int = 0) -> Any:
    return builder.gep(builder.bitcast(pointer, vector.register().as_pointer()), [_INDEX(index)])


def _loader(vector: VectorType) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        slots = [_slot(builder, values[0], vector, index) for index in range(vector.count)]
        return cgutils.pack_array(builder, [builder.load(slot, align=1) for slot in slots])

    return generate


@intrinsic
def load(_: Any, pointer: Any) -> Any:
    vector = VectorType(pointer.dtype)
    return vector(pointer), _loader(vector)


@intrinsic(prefer_literal=True)
def load_many(_: Any, pointer: Any, count: Any) -> Any:
    vector = VectorType(pointer.dtype, count.literal_value)
    return vector(pointer, count), _loader(vector)


@intrinsic
def load_first(_: Any, pointer: Any, count: Any, like: Any) -> Any:
    """Up to `count` floats or bytes, then zeros, in the precision of the pointer `like`.

    Memory past them is not touched, so this can read the end of an array that has no padding.
    """
    vector = VectorType(like.dtype)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        stored = vector.register(context.get_value_type(pointer.dtype))
        address = builder.bitcast(values[0], stored.as_pointer())
        result = cgutils.alloca_once(builder, stored)
        is_whole = builder.icmp_signed(">=", values[1], values[1].type(vector.lanes))
        with builder.if_else(is_whole, likely=True) as (whole, partial):
            with whole:
                builder.store(builder.load(address, align=1), result)
            with partial:
                limit = _broadcast(builder, builder.trunc(values[1], _INDEX), vector.lanes)
                wanted = builder.icmp_signed("<", limit.type(list(range(vector.lanes))), limit)
                name = f"llvm.masked.load.{_suffix(stored)}.p0"
                numbers = call_llvm(builder, name, stored, address, _INDEX(1), wanted, stored(None))
                builder.store(numbers, result)
        register = builder.load(result)
        if pointer.dtype == types.uint8:
            register = builder.uitofp(register, vector.register())
        return cgutils.pack_array(builder, [register])

    return vector(pointer, types.intp, like), generate


@intrinsic
def store(_: Any, pointer: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        for index, register in enumerate(cgutils.unpack_tuple(builder, values[1])):
            builder.store(register, _slot(builder, values[0], vector, index), align=1)

    return types.void(PointerType(vector.dtype), vector), generate


@intrinsic
def transpose_square(_: Any, source: Any, source_step: Any, target: Any, target_step: Any) -> Any:
    """Copy a block of one register by one register, turning its rows into columns."""
    vector = VectorType(source.dtype)
    lanes, half = vector.lanes, vector.lanes // 2
    zips = [[start + i // 2 + i % 2 * lanes for i in range(lanes)] for start in (0, half)]

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        def slots(pointer: Any, step: Any) -> list[Any]:
            rows = [builder.gep(pointer, [builder.mul(step, step.type(i))]) for i in range(lanes)]
            return [_slot(builder, row, vector) for row in rows]

        rows = [builder.load(slot, align=1) for slot in slots(*values[:2])]
        for _round in range(half.bit_length()):
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [_shuffle(builder, *pair, order) for pair in pairs for order in zips]
        for row, slot in zip(rows, slots(*values[2:]), strict=True):
            builder.store(row, slot, align=1)

    return types.void(source, types.intp, target, types.intp), generate


# Lane by lane


def _lanewise(function: Any, emit: Callable[..., Any], arity: int, is_mask: bool = False) -> None:
    """Give `function` a meaning for vectors: `emit(builder, *registers)` makes one register."""

    def result(*operands: Any) -> VectorType | None:
        vectors = [operand for operand in operands if isinstance(operand, VectorType)]
        return VectorType(vectors[0].dtype, vectors[0].count, is_mask) if vectors else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = signature.return_type

        def registers(value: Any, kind: Any) -> list[Any]:
            if isinstance(kind, VectorType):
                return cgutils.unpack_tuple(builder, value)
            number = context.cast(builder, value, kind, vector.dtype)
            return [_broadcast(builder, number, vector.lanes)] * vector.count

        columns = zip(*map(registers, values, signature.args), strict=True)
        return cgutils.pack_array(builder, [emit(builder, *column) for column in columns])

    # Numba reads a typing function's parameter names, so it cannot take *operands.
    typers = [lambda a: result(a), lambda a, b: result(a, b), lambda a, b, c: result(a, b, c)]
    type_callable(function)(lambda _: typers[arity - 1])
    for first_vector in range(arity):
        rest = [types.Any] * (arity - first_vector - 1)
        lower_builtin(function, *[types.Number] * first_vector, VectorType, *rest)(generate)


def _operation(arity: int) -> Callable[[Callable[..., Any]], Any]:
    """Turn a function that emits LLVM for one register into one that kernels call on vectors."""

    def decorate(emit: Callable[..., Any]) -> Any:
        _lanewise(emit, emit, arity)
        return emit

    return decorate


def _maths(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *operands: Any) -> Any:
        register = operands[0].type
        return call_llvm(builder, f"llvm.{name}.{_suffix(register)}", register, *operands)

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(symbol, left, right)


_lanewise(operator.add, ir.IRBuilder.fadd, 2)
_lanewise(operator.sub, ir.IRBuilder.fsub, 2)
_lanewise(operator.mul, ir.IRBuilder.fmul, 2)
_lanewise(operator.truediv, ir.IRBuilder.fdiv, 2)
_lanewise(operator.neg, ir.IRBuilder.fneg, 1)
_lanewise(operator.lt, _comparison("<"), 2, is_mask=True)
_lanewise(operator.gt, _comparison(">"), 2, is_mask=True)
_lanewise(abs, _maths("fabs"), 1)


@_operation(3)
def fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where there is one."""
    return _maths("fmuladd")(builder, a, b, c)


@_operation(1)
def sqrt(builder: Any, x: Any) -> Any:
    return _maths("sqrt")(builder, x)


@_operation(3)
def where(builder: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    return builder.select(mask, if_true, if_false)


@_operation(2)
def at_least(builder: Any, x: Any, floor: Any) -> Any:
    """The larger of the two. NaN in `x` stays NaN."""
    return builder.select(builder.fcmp_ordered("<", x, floor), floor, x)


@_operation(2)
def at_most(builder: Any, x: Any, ceiling: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, ceiling), ceiling, x)


@_operation(2)
def filled(builder: Any, like: Any, number: Any) -> Any:
    """A vector of the same kind as `like`, with `number` in every lane."""
    return number


def _as_integers(builder: Any, x: Any) -> tuple[Any, Any, int]:
    """A register's bits, with the width of its fractions and the bias of its exponents."""
    width, fraction, bias = (32, 23, 127) if x.type.element == ir.FloatType() else (64, 52, 1023)
    integers = ir.VectorType(ir.IntType(width), x.type.count)
    return builder.bitcast(x, integers), integers(fraction), bias


@_operation(1)
def power_of_two(builder: Any, whole: Any) -> Any:
    """2 ** whole, made by writing `whole` into the exponent's bits."""
    _, fraction, bias = _as_integers(builder, whole)
    # Adding 2 ** fraction moves a small whole number into the lowest bits.
    shifted = builder.fadd(whole, whole.type(2.0 ** fraction.constant[0].constant + bias))
    return builder.bitcast(builder.shl(_as_integers(builder, shifted)[0], fraction), whole.type)


@_operation(1)
def exponent_of(builder: Any, x: Any) -> Any:
    """floor(log2(x)) of a positive number, read from the exponent's bits."""
    bits, fraction, bias = _as_integers(builder, x)
    biased = builder.trunc(builder.lshr(bits, fraction), ir.VectorType(_INDEX, x.type.count))
    return builder.fsub(builder.sitofp(biased, x.type), x.type(float(bias)))


# Across lanes


def _reduction(combine: Callable[..., Any]) -> Any:
    @intrinsic
    def reduce(_: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            (register,) = cgutils.unpack_tuple(builder, values[0])
            while half := register.type.count // 2:
                halves = [list(range(start, start + half)) for start in (0, half)]
                low, high = (_shuffle(builder, register, register, part) for part in halves)
                register = combine(builder, low, high)
            return builder.extract_element(register, _INDEX(0))

        return vector.dtype(vector), generate

    return reduce


lane_sum = _reduction(ir.IRBuilder.fadd)
lane_max = _reduction(at_least)


@intrinsic
def lane_numbers(_: Any, source: Any) -> Any:
    """The vector 0, 1, 2, ..., in the precision of a pointer or another vector."""
    vector = VectorType(source.dtype)
    numbers = vector.register()([float(lane) for lane in range(vector.lanes)])
    return vector(source), lambda _, builder, *__: cgutils.pack_array(builder, [numbers])


@intrinsic
def nonzero_bits(_: Any, vector: Any) -> Any:
    """An integer with a bit set for each lane that is not zero."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        (register,) = cgutils.unpack_tuple(builder, values[0])
        mask = builder.fcmp_unordered("!=", register, register.type(None))
        return builder.zext(builder.bitcast(mask, ir.IntType(vector.lanes)), ir.IntType(64))

    return types.uint64(vector), generate
