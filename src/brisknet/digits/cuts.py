"""Cutting a line of writing too finely, into every span that might be one digit.

A strip is a line's ink from 0 to 1, level, and scaled so that its digits are about `HEIGHT` pixels
tall. A seam runs from its top to its bottom, and is given as a column for each row. The reader and
the maker of its training data share this module, so the network learns on the cuts that it judges.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from brisknet.digits.cells import draw_cells

HEIGHT = 40
_FAINT = 0.25  # Ink below this is a stroke's soft edge.
_SIDESTEP = 0.03  # What a seam pays to move one column, in pixels of ink.
_FREE = 0.5  # A seam that crosses less ink than this runs through a gap.


@dataclass(frozen=True)
class Spans:
    """A strip's seams from left to right, and the ink between pairs of them."""

    strip: np.ndarray
    seams: np.ndarray  # (seams, rows)
    severs: np.ndarray  # (seams,): whether each one cuts through a stroke
    ink_before: np.ndarray  # (seams,): the share of a typical digit's ink, summed from the left
    ends: np.ndarray  # (spans, 2): the first and last seam, sorted
    boxes: np.ndarray  # (spans, 4): left, top, right, bottom

    def cells(self, which: np.ndarray | slice = slice(None)) -> np.ndarray:
        return draw_cells(self.strip, self.seams[self.ends[which]], self.boxes[which])


def cut(strip: np.ndarray) -> Spans:
    """Find the seams of a strip, and each span that is narrow enough to be a digit."""
    digit_ink = 2.2 * HEIGHT * pen_width(strip)
    seams, crossed = _cheapest_seams(strip, _middle_rows(strip))
    before = ink_left_of(strip, seams) / digit_ink
    severs = crossed > _FREE
    kept = _distinct(before, crossed)
    seams, severs, before = seams[kept], severs[kept], before[kept]

    # Neighbouring seams always make a span, so that every bit of ink is in one.
    first, last = np.nonzero(np.tri(len(seams), k=-1) - np.tri(len(seams), k=-13))[::-1]
    likely = (last == first + 1) | (before[last] - before[first] < 2.6)
    ends = np.column_stack([first, last])[likely]
    boxes = _boxes(strip, seams, ends)
    likely = (ends[:, 1] == ends[:, 0] + 1) | (boxes[:, 2] - boxes[:, 0] < 2 * HEIGHT)
    ends, boxes = ends[likely], boxes[likely]
    return Spans(strip, seams, severs, before, ends, boxes)


def uncut(strip: np.ndarray) -> Spans:
    """A strip as a single span."""
    seams = np.repeat([[0], [strip.shape[1] - 1]], len(strip), axis=1)
    ends = np.array([[0, 1]])
    return Spans(strip, seams, np.zeros(2, bool), np.arange(2.0), ends, _boxes(strip, seams, ends))


def pen_width(ink: np.ndarray) -> float:
    """The mean width of the strokes: twice their area over their outline."""
    outline = np.abs(np.diff(ink, axis=0)).sum() + np.abs(np.diff(ink, axis=1)).sum()
    return float(2.5 * ink.sum() / max(outline, 1.0))  # Steps overstate a slanted outline.


@njit(cache=True)
def ink_left_of(strip: np.ndarray, seams: np.ndarray) -> np.ndarray:
    """How much ink lies to the left of each seam."""
    totals, running = np.zeros(len(seams)), np.zeros(strip.shape[1] + 1)
    for y in range(len(strip)):
        for x in range(strip.shape[1]):
            running[x + 1] = running[x] + strip[y, x]
        for seam in range(len(seams)):
            totals[seam] += running[seams[seam, y]]
    return totals


def _middle_rows(strip: np.ndarray) -> np.ndarray:
    """For each column, the row halfway up the writing near it."""
    window = np.hanning(2 * HEIGHT + 1)
    mass, moment = (
        np.convolve(sums, window)[HEIGHT:-HEIGHT]
        for sums in (strip.sum(axis=0), np.arange(len(strip)) @ strip)
    )
    return (moment / (mass + 1e-6)).astype(np.int64)


@njit(cache=True)
def _cheapest_seams(strip: np.ndarray, middle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Through the middle of each column, the seam that crosses least ink; and that ink."""
    rows, columns = strip.shape
    steps = np.zeros((2, rows, columns), np.int8)  # The way to the top, and to the bottom.
    for way, down in enumerate((1, -1)):
        cost, previous = np.zeros(columns), np.zeros(columns)
        for count in range(rows):
            y = count if down == 1 else rows - 1 - count
            cost, previous = previous, cost
            for x in range(columns):
                best = previous[x]
                for step in (-1, 1):
                    if 0 <= x + step < columns and previous[x + step] + _SIDESTEP < best:
                        best = previous[x + step] + _SIDESTEP
                        steps[way, y, x] = step
                cost[x] = best + strip[y, x]
    seams, crossed = np.zeros((columns, rows), np.int64), np.zeros(columns)
    for start in range(columns):
        for way, down in enumerate((-1, 1)):
            y, x = middle[start], start
            while 0 <= y < rows:
                seams[start, y] = x
                crossed[start] += strip[y, x]
                x += steps[way, y, x]
                y += down
        crossed[start] -= strip[middle[start], start]
    return seams, crossed


def _distinct(before: np.ndarray, crossed: np.ndarray) -> np.ndarray:
    """From left to right, the cheapest seams that part the ink in clearly different places."""
    kept = [0, len(before) - 1]
    open_ = (before > 0.02) & (before < before[-1] - 0.02)
    apart = np.where(crossed > _FREE, 0.17, 0.02)
    open_ &= (before > apart) & (before < before[-1] - apart)
    cost = np.where(open_, crossed, np.inf)
    while cost[best := int(cost.argmin())] < np.inf:
        kept.append(best)
        cost[np.abs(before - before[best]) < apart] = np.inf
    return np.array(sorted(kept, key=before.__getitem__))


@njit(cache=True)
def _boxes(strip: np.ndarray, seams: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The box round each span's ink, or zeros where it has none."""
    rows, columns = strip.shape
    boxes = np.zeros((len(ends), 4), np.int64)
    for span in range(len(ends)):
        left, top, right, bottom = columns, rows, 0, 0
        for y in range(rows):
            first, last = seams[ends[span, 0], y], seams[ends[span, 1], y]
            while first < last and strip[y, first] < _FAINT:
                first += 1
            while first < last and strip[y, last - 1] < _FAINT:
                last -= 1
            if first < last:
                left, top, right, bottom = min(left, first), min(top, y), max(right, last), y + 1
        if right:
            boxes[span, 0], boxes[span, 1] = left, top
            boxes[span, 2], boxes[span, 3] = right, bottom
    return boxes
