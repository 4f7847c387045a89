"""The textbook's rule for a whole data set. It still takes one step a row, in order.

Row j adds d_j x_j^T to wih, so a later row i sees the hidden sums

    wih x_i = (wih as it was) x_i + the sum over j < i of (x_j . x_i) d_j.

A block of rows can thus read wih once, take its steps in turn, and write wih once.

An input is x = floor + ink, and most ink is zero. Keeping wih as V + shared 1^T, with its sums
over the inputs beside it, lets the floor cost one number a hidden unit, and blanks nothing.
"""

import numpy as np

from brisknet.engine.compiler import entry, inline, kernel
from brisknet.engine.cpu import REGISTERS
from brisknet.engine.instructions import FLUSH_SUBNORMALS, lowest_bit, swap_float_mode
from brisknet.engine.products import clear
from brisknet.engine.simd import (
    Pointer,
    filled,
    fma,
    lane_sum,
    lanes_of,
    load,
    load_first,
    load_many,
    store,
)
from brisknet.engine.structs import Bytes, Doubles, Indices, Reals, Struct, StructType
from brisknet.engine.textbook import Matrix, Units, learn_outputs, squash

MOST_ROWS = 32  # in a block: one for each bit of a mask
# Neighbouring inputs tend to be inked together, so they work in pairs and share each load.
# A strip of weights for each of the two fills half the registers.
STRIP = REGISTERS // 4


class Lesson(Struct):
    """The weights, laid out for blocks, and the rows to learn from."""

    inputs: int
    hidden: int
    outputs: int
    padded: int  # `hidden`, rounded up to whole vectors
    block: int  # rows in a block
    width: int  # at least padded + block, in whole strips

    # A row for each input, and an even number of them: its weights in V, then its ink in each row
    # of the block. One product with that gives both the hidden sums and the overlaps x_j . x_i.
    first: Reals
    shared: Reals
    totals: Reals
    who: Reals

    rows: int
    are_bytes: bool
    bytes: Bytes
    reals: Reals
    scale: float  # from those values to ink
    floor: float
    targets: Reals
    rates: Doubles

    masks: Indices  # for each input, a bit for each row of the block that inks it
    ink: Reals  # each row's total
    sums: Reals  # for each row, its sums and overlaps, until its step puts d in their place
    activations: Reals
    output_values: Reals


@entry(lambda real: (StructType(Lesson, real),))
def learn_rows(lesson: Lesson) -> float:
    """Take a step for each row, and return the sum of their squared errors."""
    mode, squares = swap_float_mode(FLUSH_SUBNORMALS), 0.0
    for start in range(0, lesson.rows, lesson.block):
        count, offset = min(lesson.block, lesson.rows - start), start * lesson.inputs
        if lesson.are_bytes:
            _find_ink(lesson, lesson.bytes + offset, count)
        else:
            _find_ink(lesson, lesson.reals + offset, count)
        _read_weights(lesson)
        for row in range(count):
            _add_earlier_steps(lesson, row)
            squares += _step(lesson, row, start + row)
        _write_weights(lesson)
    swap_float_mode(mode)
    return squares


@kernel
def _find_ink(lesson: Lesson, values: Pointer, count: int) -> None:
    inputs, masks, ink, scale = lesson.inputs, lesson.masks, lesson.ink, lesson.scale
    for column in range(inputs + 1):
        masks[column] = 0
    for row in range(count):
        source, total = values + row * inputs, filled(load(ink), 0.0)
        bit = np.int32(1 << row)
        for column in range(inputs):
            masks[column] |= bit if source[column] else np.int32(0)
        for at in range(0, inputs, lanes_of(ink)):
            total = total + load_first(source + at, inputs - at, ink)
        ink[row] = lane_sum(total) * scale

    for left in range(0, inputs, 2):
        rows = _inking(lesson, left)
        if rows:
            right = min(left + 1, inputs - 1)  # A last, lone input is its own partner.
            left_ink, right_ink = _ink_of(lesson, left), _ink_of(lesson, right)
            clear(left_ink, lesson.block)
            clear(right_ink, lesson.block)
            while rows:
                row = lowest_bit(rows)
                rows &= rows - 1
                left_ink[row] = values[row * inputs + left] * scale
                right_ink[row] = values[row * inputs + right] * scale


@inline
def _inking(lesson: Lesson, left: int) -> int:
    """A bit for each row that inks either of a pair of inputs."""
    return (lesson.masks[left] | lesson.masks[left + 1]) & (2**MOST_ROWS - 1)


@inline
def _ink_of(lesson: Lesson, column: int) -> Pointer:
    return lesson.first + column * lesson.width + lesson.padded


@kernel
def _read_weights(lesson: Lesson) -> None:
    """sums = ink @ first."""
    width = lesson.width
    clear(lesson.sums, lesson.block * width)
    for column in range(0, lesson.inputs, 2):
        inking = _inking(lesson, column)
        if not inking:
            continue
        weights, ink = lesson.first + column * width, _ink_of(lesson, column)
        for at in range(0, width, STRIP * lanes_of(ink)):
            left, right = load_many(weights + at, STRIP), load_many(weights + width + at, STRIP)
            rows = inking
            while rows:
                row = lowest_bit(rows)
                rows &= rows - 1
                sums = lesson.sums + row * width + at
                strip = fma(ink[row], left, load_many(sums, STRIP))
                store(sums, fma(ink[width + row], right, strip))


@kernel
def _add_earlier_steps(lesson: Lesson, row: int) -> None:
    sums = lesson.sums + row * lesson.width
    overlaps = sums + lesson.padded
    for at in range(0, lesson.padded, STRIP * lanes_of(sums)):
        strip = load_many(sums + at, STRIP)
        for earlier in range(row):
            step = load_many(lesson.sums + earlier * lesson.width + at, STRIP)
            strip = fma(overlaps[earlier], step, strip)
        store(sums + at, strip)


@kernel
def _step(lesson: Lesson, row: int, index: int) -> float:
    sums, shared, totals = lesson.sums + row * lesson.width, lesson.shared, lesson.totals
    ink, floor, starts = lesson.ink[row], lesson.floor, range(0, lesson.padded, lanes_of(sums))
    for at in starts:
        rest = fma(ink, load(shared + at), load(totals + at) * floor)
        store(lesson.activations + at, load(sums + at) + rest)
    squash(lesson.activations, lesson.hidden)

    who = Matrix(lesson.who, lesson.outputs, lesson.padded)
    units = Units(lesson.activations, sums, lesson.output_values)
    squares = learn_outputs(who, units, lesson.targets + index * who.rows, lesson.rates[index])
    clear(sums + lesson.padded, lesson.block)
    for at in starts:
        step = load(sums + at)
        store(shared + at, fma(floor, step, load(shared + at)))
        store(totals + at, fma(ink + floor * lesson.inputs, step, load(totals + at)))
    return squares


@kernel
def _write_weights(lesson: Lesson) -> None:
    """first += ink^T @ steps."""
    width = lesson.width
    for column in range(0, lesson.inputs, 2):
        inking = _inking(lesson, column)
        if not inking:
            continue
        weights, ink = lesson.first + column * width, _ink_of(lesson, column)
        for at in range(0, lesson.padded, STRIP * lanes_of(ink)):
            left, right = load_many(weights + at, STRIP), load_many(weights + width + at, STRIP)
            rows = inking
            while rows:
                row = lowest_bit(rows)
                rows &= rows - 1
                step = load_many(lesson.sums + row * width + at, STRIP)
                left, right = fma(ink[row], step, left), fma(ink[width + row], step, right)
            store(weights + at, left)
            store(weights + width + at, right)
