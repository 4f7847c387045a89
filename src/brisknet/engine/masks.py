"""Finding the zeros that a product can skip: blank pixels, one-hot columns and idle ReLUs."""

import numpy as np

from brisknet.engine.compiler import kernel
from brisknet.engine.layout import Matrix
from brisknet.engine.products import WORD
from brisknet.engine.simd import Pointer, lanes_of, load, nonzero_bits


@kernel
def mark_rows(matrix: Matrix, first: int, last: int) -> None:
    """Bring the masks of some rows up to date."""
    for row in range(first, last):
        for word in range(matrix.words):
            values = matrix.values + row * matrix.stride + word * WORD
            bits = np.uint64(0)
            for lane in range(0, min(WORD, matrix.columns - word * WORD), lanes_of(values)):
                bits |= nonzero_bits(load(values + lane)) << np.uint64(lane)
            matrix.masks[row * matrix.words + word] = bits


@kernel
def mark_columns(matrix: Matrix, rows: int, masks: Pointer) -> None:
    """Turn the rows' masks into columns': a word for each column, for each 64 rows in turn."""
    for first in range(0, rows, WORD):
        for word in range(matrix.words):
            square = masks + first * matrix.words + word * WORD
            for row in range(WORD):
                square[row] = 0
            for row in range(min(WORD, rows - first)):
                square[row] = matrix.masks[(first + row) * matrix.words + word]
            _transpose_bits(square)


@kernel
def _transpose_bits(square: Pointer) -> None:
    """Transpose 64 x 64 bits: swap two of its quarters, then two of each quarter's, and so on."""
    low_halves = np.uint64(0xFFFFFFFF)
    for level in range(6):
        size = 32 >> level
        shift = np.uint64(size)
        for corner in range(0, WORD, 2 * size):
            for row in range(corner, corner + size):
                swapped = ((square[row] >> shift) ^ square[row + size]) & low_halves
                square[row] ^= swapped << shift
                square[row + size] ^= swapped
        low_halves ^= low_halves << np.uint64(size // 2)
