"""Cutting a line of writing too finely, into every span that might be one digit.

A strip is a line's ink from 0 to 1, level, and scaled so that its digits are about `HEIGHT` pixels
tall. A seam runs from its top to its bottom, and is given as a column for each row. The reader and
the maker of its training data share this module, so the network learns on the cuts that it judges.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import types

from brisknet.digits.cells import draw_cells
from brisknet.engine.compiler import array, entry

HEIGHT = 40
_FAINT = 0.25  # Ink below this is a stroke's soft edge.
_SIDESTEP = 0.1  # What a seam pays to move one column, in pixels of ink.
_FREE = 0.5  # A seam that crosses less ink than this runs through a gap.
_MOST_SEAMS = 32  # Within one digit.


@dataclass(frozen=True)
class Spans:
    """A strip's seams from left to right, and the ink between pairs of them."""

    strip: np.ndarray
    middle: np.ndarray  # (columns,): the row halfway up the writing there
    seams: np.ndarray  # (seams, rows)
    severs: np.ndarray  # (seams,): whether each one cuts through a stroke
    ink_before: np.ndarray  # (seams,): the share of a typical digit's ink, summed from the left
    ends: np.ndarray  # (spans, 2): the first and last seam, sorted
    boxes: np.ndarray  # (spans, 4): left, top, right, bottom

    @cached_property
    def is_whole(self) -> np.ndarray:
        """For each span, whether it has a gap on both sides."""
        return ~self.severs[self.ends].any(axis=1)

    @cached_property
    def gaps(self) -> np.ndarray:
        """For each span, how many of the columns in its box have no ink."""
        blanks = np.r_[0, np.cumsum(self.strip.max(axis=0) < _FAINT)]
        return blanks[self.boxes[:, 2]] - blanks[self.boxes[:, 0]]

    def cells(self, which: np.ndarray) -> np.ndarray:
        return draw_cells(self.strip, self.seams[self.ends[which]], self.boxes[which])

    def outline(self, span: int) -> tuple[np.ndarray, np.ndarray]:
        """The x and y of the corners of a span's inked pixels."""
        left, top, right, bottom = self.boxes[span]
        y, x = np.nonzero(self.strip[top:bottom, left:right] >= _FAINT)
        y, x = y + top, x + left
        first, last = self.seams[self.ends[span]]
        own = (first[y] <= x) & (x < last[y])
        return np.r_[x[own], x[own] + 1], np.r_[y[own], y[own] + 1]


def cut(strip: np.ndarray) -> Spans:
    """Find the seams of a strip, and each span that is narrow enough to be a digit."""
    digit_ink = 2.2 * HEIGHT * pen_width(strip)
    middle = _middle_rows(strip)
    winding = _cheapest_seams(strip, middle)
    straight = np.arange(strip.shape[1])[:, None].repeat(len(strip), axis=1)
    seams = np.vstack([winding, straight])
    crossed = strip[np.arange(len(strip)), seams].sum(axis=1)
    before = ink_left_of(strip, seams) / digit_ink
    kept = _distinct(before, crossed)
    seams, severs, before = seams[kept], crossed[kept] > _FREE, before[kept]
    ends = _pairs(severs, before)
    boxes = _boxes(strip, seams, ends)
    narrow = boxes[:, 2] - boxes[:, 0] < 2 * HEIGHT
    return Spans(strip, middle, seams, severs, before, ends[narrow], boxes[narrow])


def whole_cell(strip: np.ndarray) -> np.ndarray:
    """All of a strip's ink as one cell, in a stack of one."""
    seams = np.repeat([[0], [strip.shape[1]]], len(strip), axis=1)
    return draw_cells(strip, seams[None], _boxes(strip, seams, np.array([[0, 1]])))


def pen_width(ink: np.ndarray) -> float:
    """The mean width of the strokes: twice their area over their outline."""
    outline = np.abs(np.diff(ink, axis=0)).sum() + np.abs(np.diff(ink, axis=1)).sum()
    return float(2.5 * ink.sum() / max(outline, 1.0))  # Steps overstate a slanted outline.


def ink_left_of(strip: np.ndarray, seams: np.ndarray) -> np.ndarray:
    """How much ink lies to the left of each seam."""
    return (strip.cumsum(axis=1) - strip)[np.arange(len(strip)), seams].sum(axis=1, dtype=float)


def _middle_rows(strip: np.ndarray) -> np.ndarray:
    """For each column, the row halfway up the writing near it."""
    window = np.hanning(2 * HEIGHT + 1)
    mass, moment = (
        np.convolve(sums, window)[HEIGHT:-HEIGHT]
        for sums in (strip.sum(axis=0), np.arange(len(strip)) @ strip)
    )
    return (moment / (mass + 1e-6)).astype(np.int64)


def _cheapest_seams(strip: np.ndarray, middle: np.ndarray) -> np.ndarray:
    """Through the middle of each column, the seam that crosses least ink."""
    rows, columns = strip.shape
    seams = np.empty((columns, rows), np.int64)
    costs = np.full((rows + 1, columns + 2), np.inf, strip.dtype)
    costs[0, 1:-1] = 0
    _trace_upwards[strip.dtype](strip, middle, costs, seams)
    _trace_upwards[strip.dtype](strip[::-1], rows - 1 - middle, costs, seams[:, ::-1])
    return seams


@entry(
    lambda real: (
        types.Array(real, 2, "A", readonly=True),
        array(types.int64),
        real[:, ::1],
        types.int64[:, :],
    )
)
def _trace_upwards(
    strip: np.ndarray, starts: np.ndarray, costs: np.ndarray, seams: np.ndarray
) -> None:
    """Fill in the cheapest way to the top from each column's starting row.

    `costs` gets the price of reaching each pixel, with a row above and a wall on either side.
    """
    rows, columns = strip.shape
    for y in range(rows):
        for x in range(columns):
            aside = min(costs[y, x], costs[y, x + 2]) + np.float32(_SIDESTEP)
            costs[y + 1, x + 1] = strip[y, x] + min(costs[y, x + 1], aside)
    for start in range(columns):
        x = start
        for y in range(starts[start], -1, -1):
            seams[start, y] = x
            if min(costs[y, x], costs[y, x + 2]) + _SIDESTEP < costs[y, x + 1]:
                x += -1 if costs[y, x] < costs[y, x + 2] else 1


def _distinct(before: np.ndarray, crossed: np.ndarray) -> np.ndarray:
    """From left to right, the best of the winding seams, then of as many straight ones."""
    count = len(before) // 2
    apart = np.where(crossed > _FREE, 0.13, 0.02)
    cost = np.where((before > apart) & (before < before[-1] - apart), crossed, np.inf)
    winding = _spaced(cost[:count], before[:count], apart[:count])
    # Digits that lean on each other share a stroke, which only a cut down its length can part.
    along = np.where((cost < np.inf) & (crossed > 0.3 * HEIGHT), -crossed, np.inf)
    straight = [count + index for index in _spaced(along[count:], before[count:], 0.3)]
    return np.array(sorted([count, 2 * count - 1, *winding, *straight], key=before.__getitem__))


def _spaced(cost: np.ndarray, before: np.ndarray, apart: np.ndarray | float) -> list[int]:
    """The cheapest seams that part the ink in clearly different places."""
    cost, kept = cost.copy(), []
    while cost[best := int(cost.argmin())] < np.inf:
        kept.append(best)
        cost[np.abs(before - before[best]) < apart] = np.inf
    return kept


def _pairs(severs: np.ndarray, before: np.ndarray) -> np.ndarray:
    """The pairs of seams that hold a mark, or about as much ink as a digit does."""
    first, steps = np.indices((len(severs), _MOST_SEAMS)).reshape(2, -1)
    ends = np.column_stack([first, first + steps + 1])
    ends = ends[ends[:, 1] < len(severs)]
    ink = before[ends[:, 1]] - before[ends[:, 0]]
    return ends[~severs[ends].any(axis=1) | ((ink > 0.27) & (ink < 2.2))]


def _boxes(strip: np.ndarray, seams: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The box round each span's ink, or zeros where it has none."""
    rows, columns = strip.shape
    # Pixels are numbered row by row, so a search finds the ink next to each point of a seam.
    inked = np.r_[-1, np.flatnonzero(strip >= _FAINT), strip.size]
    row_starts = columns * np.arange(rows)
    after = np.searchsorted(inked, seams + row_starts)
    lefts, rights = inked[after] - row_starts, inked[after - 1] + 1 - row_starts
    first, last = ends.T
    has_ink = after[first] < after[last]
    boxes = np.column_stack(
        [
            np.where(has_ink, lefts[first], columns).min(axis=1),
            has_ink.argmax(axis=1),
            np.where(has_ink, rights[last], 0).max(axis=1),
            rows - has_ink[:, ::-1].argmax(axis=1),
        ]
    )
    return boxes * has_ink.any(axis=1, keepdims=True)
