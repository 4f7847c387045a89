"""The matrix product, in two forms that give the same bits: tiled, and skipping zeros.

Either way each result is one chain of multiply-adds along the depth, in order. So it does not
matter which form, tile or thread computes it.
"""

from typing import NamedTuple

import numpy as np

from brisknet.engine.compiler import inline, kernel, specialised
from brisknet.engine.cpu import PANEL_VECTORS, TILE_ROWS, TILE_VECTORS
from brisknet.engine.instructions import count_bits, lowest_bit
from brisknet.engine.simd import (
    Pointer,
    Vector,
    filled,
    fma,
    lanes_of,
    load,
    load_first,
    load_many,
    store,
)

WORD = 64  # bits in one word of a mask


class Left(NamedTuple):
    """A left factor: element (i, k) is `values[i * row_step + k * depth_step]`.

    The two steps let it be a matrix or its transpose. If `word_step` is not zero, bit k of the
    word `masks[i * mask_step + k // 64 * word_step]` is set unless that element is zero.
    """

    values: Pointer
    rows: int
    depth: int
    row_step: int
    depth_step: int
    masks: Pointer
    mask_step: int
    word_step: int


class Grid(NamedTuple):
    """Rows of whole vectors, `step` numbers apart."""

    values: Pointer
    step: int


@kernel
def multiply(left: Left, right: Grid, vectors: int, result: Grid, add: bool) -> None:
    """result = left @ right, or += if `add`. `right` is at most a panel wide."""
    if left.word_step and _skipping_pays(left, vectors):
        _multiply_nonzeros(vectors, left, right, result, add)
        return
    for row in range(0, left.rows, TILE_ROWS):
        for vector in range(0, vectors, TILE_VECTORS):
            column = vector * lanes_of(right.values)
            strip = Grid(right.values + column, right.step)
            tile = Grid(result.values + row * result.step + column, result.step)
            _multiply_tile(min(TILE_VECTORS, vectors - vector), left, row, strip, tile, add)


@inline
def _skipping_pays(left: Left, vectors: int) -> bool:
    nonzeros = 0
    for row in range(left.rows):
        for word in range((left.depth + WORD - 1) // WORD):
            nonzeros += count_bits(left.masks[row * left.mask_step + word * left.word_step])
    # Measured in a tile's multiply-adds, one that skips costs 1.6, and no fewer than five fill a
    # row's waits. A tile takes as long for one row as for six.
    return 1.6 * nonzeros * max(vectors, 5) < max(left.rows, TILE_ROWS) * left.depth * vectors


@specialised(range(1, TILE_VECTORS + 1))
def _multiply_tile(vectors: int, left: Left, row: int, right: Grid, tile: Grid, add: bool) -> None:
    """Six rows of the result, held in registers all the way down the depth."""
    # Past the last row, the tile repeats that row rather than read out of bounds.
    last = min(TILE_ROWS, left.rows - row) - 1
    i1, i2, i3, i4 = min(1, last), min(2, last), min(3, last), min(4, last)
    a, b, step = left.values + row * left.row_step, right.values, left.row_step
    c0, c1 = _start(tile, 0, add, vectors), _start(tile, i1, add, vectors)
    c2, c3 = _start(tile, i2, add, vectors), _start(tile, i3, add, vectors)
    c4, c5 = _start(tile, i4, add, vectors), _start(tile, last, add, vectors)
    for _ in range(left.depth):
        strip = load_many(b, vectors)
        c0 = fma(a[0], strip, c0)
        c1 = fma(a[i1 * step], strip, c1)
        c2 = fma(a[i2 * step], strip, c2)
        c3 = fma(a[i3 * step], strip, c3)
        c4 = fma(a[i4 * step], strip, c4)
        c5 = fma(a[last * step], strip, c5)
        a, b = a + left.depth_step, b + right.step
    for i, total in ((0, c0), (i1, c1), (i2, c2), (i3, c3), (i4, c4), (last, c5)):
        store(tile.values + i * tile.step, total)


@specialised(range(1, PANEL_VECTORS + 1))
def _multiply_nonzeros(vectors: int, left: Left, right: Grid, result: Grid, add: bool) -> None:
    """Visit only the elements that the masks name.

    The depth is the outer loop, so that 64 rows of `right` serve all of `left` from the nearest
    cache. Row by row, they would come from the next one, at half the speed.
    """
    for word in range((left.depth + WORD - 1) // WORD):
        b = right.values + word * WORD * right.step
        for row in range(left.rows):
            bits = left.masks[row * left.mask_step + word * left.word_step]
            if word and not bits:
                continue
            a = left.values + row * left.row_step + word * WORD * left.depth_step
            total = _start(result, row, add or word > 0, vectors)
            while bits:
                k = lowest_bit(bits)
                bits &= bits - np.uint64(1)
                total = fma(a[k * left.depth_step], load_many(b + k * right.step, vectors), total)
            store(result.values + row * result.step, total)


@inline
def _start(result: Grid, row: int, add: bool, vectors: int) -> Vector:
    so_far = load_many(result.values + row * result.step, vectors)
    return so_far if add else filled(so_far, 0.0)


@inline
def add_multiple(target: Pointer, factor: Vector, source: Pointer, count: int) -> None:
    """target += factor * source, over `count` numbers that fill whole vectors."""
    for at in range(0, count, lanes_of(target)):
        store(target + at, fma(factor, load(source + at), load(target + at)))


@inline
def copy_padded(source: Pointer, count: int, target: Pointer) -> None:
    """Copy `count` numbers, and fill the rest of the target's last vector with zeros."""
    for at in range(0, count, lanes_of(target)):
        store(target + at, load_first(source + at, count - at, target))


@inline
def clear(target: Pointer, count: int) -> None:
    for at in range(0, count, lanes_of(target)):
        store(target + at, filled(load(target), 0.0))
