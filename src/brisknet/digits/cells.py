"""Drawing ink as MNIST would show it: fitted to a box, and centred by mass in a 28 x 28 cell."""

import numpy as np
from numba import types

from brisknet.engine.compiler import array, entry, kernel

CELL = 28
_BOX = 20  # MNIST's digits fit a box of this side,
_PEN = 2.2  # and few of their strokes are thinner than this.


def draw_cells(strip: np.ndarray, edges: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """A cell for each box, of the ink in it that lies between a left and a right edge.

    edges: (cells, 2, rows of the strip), as columns. boxes: (cells, 4), left, top, right, bottom.
    """
    cells = np.zeros((len(boxes), CELL, CELL), np.uint8)
    canvas = np.empty((CELL + 2, CELL + 2), strip.dtype)  # With a margin, for `_even_out`.
    _draw[strip.dtype](strip, edges, boxes, canvas, cells)
    return cells


@entry(
    lambda real: (
        array(real, 2),
        array(types.int64, 3),
        array(types.int64, 2),
        array(real, 2, writable=True),
        array(types.uint8, 3, writable=True),
    )
)
def _draw(
    strip: np.ndarray, edges: np.ndarray, boxes: np.ndarray, canvas: np.ndarray, cells: np.ndarray
) -> None:
    for index in range(len(boxes)):
        left, top = boxes[index, 0], boxes[index, 1]
        right, bottom = boxes[index, 2], boxes[index, 3]
        first, last = edges[index, 0], edges[index, 1]
        mass, mean_x, mean_y = 1e-9, 0.0, 0.0
        for y in range(top, bottom):
            for x in range(max(first[y], left), min(last[y], right)):
                mass += strip[y, x]
                mean_x += strip[y, x] * x
                mean_y += strip[y, x] * y
        mean_x, mean_y = mean_x / mass, mean_y / mass
        scale = (_BOX - 1) / max(right - left, bottom - top, _BOX - 1)
        canvas[:] = 0
        for y in range(top, bottom):
            v = (y - mean_y) * scale + CELL / 2 + 1
            for x in range(max(first[y], left), min(last[y], right)):
                u = (x - mean_x) * scale + CELL / 2 + 1
                if strip[y, x] > 0 and 0 <= u < CELL + 1 and 0 <= v < CELL + 1:
                    row, column, ink = int(v), int(u), strip[y, x]
                    down, across = v - row, u - column
                    canvas[row, column] += ink * (1 - down) * (1 - across)
                    canvas[row, column + 1] += ink * (1 - down) * across
                    canvas[row + 1, column] += ink * down * (1 - across)
                    canvas[row + 1, column + 1] += ink * down * across
        _even_out(canvas, cells[index])


@kernel
def _even_out(canvas: np.ndarray, cell: np.ndarray) -> None:
    """Fill `cell` from `canvas`, with the strokes at full brightness and thin ones widened."""
    area, squares, cubes, outline = 0.0, 1e-9, 1e-9, 1e-9
    for y in range(1, CELL + 1):
        for x in range(1, CELL + 1):
            ink = canvas[y, x]
            area, squares, cubes = area + ink, squares + ink * ink, cubes + ink * ink * ink
            outline += abs(ink - canvas[y - 1, x]) + abs(ink - canvas[y, x - 1])
    gain = 255 * squares / cubes
    spread = min(max(_PEN - 2.5 * area / outline, 0.0), 1.0) / 4
    for y in range(1, CELL + 1):
        for x in range(1, CELL + 1):
            beside = max(canvas[y - 1, x], canvas[y + 1, x], canvas[y, x - 1], canvas[y, x + 1])
            cell[y - 1, x - 1] = min(gain * (canvas[y, x] + spread * beside), 255.0)
