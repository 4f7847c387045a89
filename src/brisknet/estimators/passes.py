"""Two passes over a large X, at the speed of memory. NumPy's take longer than predicting."""

import numpy as np

from brisknet.engine.compiler import array, entry
from brisknet.engine.simd import lanes_of, pointer_to, transpose_square

_MOST_LANES = 16
_STRIP_ROWS = 64  # of the target, which stay in cache while the source's rows go by
_LARGE = 500_000  # numbers that repay loading the compiled transpose


def is_finite(numbers: np.ndarray) -> bool:
    return _is_finite[numbers.dtype](numbers.ravel())


def in_row_order(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """A copy in `dtype`. A DataFrame's numbers lie column by column."""
    is_large = values.size >= _LARGE and min(values.shape) >= _MOST_LANES
    if not (is_large and values.flags.f_contiguous and values.dtype == dtype):
        return values.astype(dtype, "C")
    rows = np.empty(values.shape, dtype)
    _transpose[dtype](values.T, rows)
    return rows


@entry(lambda real: (array(real),))
def _is_finite(numbers: np.ndarray) -> bool:
    so_far = True
    for index in range(len(numbers)):
        so_far &= abs(numbers[index]) < np.inf
    return so_far


@entry(lambda real: (array(real, 2), array(real, 2, writable=True)))
def _transpose(source: np.ndarray, target: np.ndarray) -> None:
    """Square by square. One that would cross an edge moves back, and overlaps its neighbour."""
    (height, width), lanes = target.shape, lanes_of(target)
    for strip in range(0, height, _STRIP_ROWS):
        for left in range(0, width, lanes):
            for top in range(strip, min(strip + _STRIP_ROWS, height), lanes):
                row, column = min(top, height - lanes), min(left, width - lanes)
                square = pointer_to(source) + column * height + row
                transpose_square(square, height, pointer_to(target) + row * width + column, width)
