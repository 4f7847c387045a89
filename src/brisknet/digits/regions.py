"""Connected regions. SciPy finds them too, but importing it takes an eighth of a whole `read`."""

import numpy as np
from numba import types

from brisknet.engine.compiler import array, entry

Box = tuple[slice, slice]


def find_regions(mask: np.ndarray) -> tuple[np.ndarray, list[Box]]:
    """For each pixel a label from 1, shared by all that touch; and each label's box."""
    labels = np.negative(np.pad(mask, 1), dtype=np.int32, order="C")
    size = np.count_nonzero(mask)
    extents, stack = np.empty((size, 4), np.int32), np.empty(size, np.int32)
    count = _flood[np.int32](labels.ravel(), labels.shape[1], stack, extents)
    boxes = [
        (slice(top - 1, bottom), slice(left - 1, right))
        for top, bottom, left, right in extents[:count].tolist()
    ]
    return labels[1:-1, 1:-1], boxes


@entry(lambda whole: (whole[::1], types.int64, whole[::1], array(whole, 2, writable=True)))
def _flood(labels: np.ndarray, width: int, stack: np.ndarray, extents: np.ndarray) -> int:
    """Number the regions of -1 in a flattened picture with a border of 0, and return how many."""
    count = 0
    for seed in range(len(labels)):
        if labels[seed] >= 0:
            continue
        count += 1
        labels[seed], stack[0], depth = count, seed, 1
        bottom, left, right = 0, width, 0
        while depth:
            depth -= 1
            y, x = divmod(stack[depth], width)
            bottom, left, right = max(bottom, y), min(left, x), max(right, x)
            for row in range(y - 1, y + 2):
                for pixel in range(row * width + x - 1, row * width + x + 2):
                    if labels[pixel] < 0:
                        labels[pixel], stack[depth] = count, pixel
                        depth += 1
        extent = extents[count - 1]
        extent[0], extent[1], extent[2], extent[3] = seed // width, bottom, left, right
    return count
