"""Telling ink from paper, as connected marks."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from brisknet.digits.cuts import pen_width
from brisknet.digits.filters import pooled, spread
from brisknet.digits.paper import Sheet
from brisknet.digits.regions import Box, find_regions
from brisknet.digits.rules import without_rules
from brisknet.errors import InputError

MAX_MARKS = 10_000
_FAINTEST = 14  # Of 255: writing is at least this much darker than its paper.


@dataclass(frozen=True, eq=False)
class Mark:
    """Connected ink."""

    left: int
    top: int
    ink: np.ndarray  # From 0 to 1, over the mark's box.
    contrast: float  # With the paper, from 0 to 1.
    is_outlying: bool  # Whether it is at the picture's edge, or on a dark ground like a table.

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.left + self.ink.shape[1], self.top + self.ink.shape[0]

    @cached_property
    def mass(self) -> float:
        return float(self.ink.sum())

    @cached_property
    def pen(self) -> float:
        return pen_width(np.pad(self.ink, 1))

    @cached_property
    def points(self) -> np.ndarray:
        """A hundred or so of its pixels, the outermost among them, as x + iy."""
        y, x = np.nonzero(self.ink)
        picks = np.r_[0 : len(x) : len(x) // 100 + 1, -1, x.argmin(), x.argmax()]
        return x[picks] + 1j * y[picks] + complex(self.left + 0.5, self.top + 0.5)

    def turned(self) -> "Mark":
        """The mark after a quarter turn of the page, anticlockwise about its top left corner."""
        return replace(self, left=self.top, top=-self.box[2], ink=np.rot90(self.ink))


def find_marks(sheet: Sheet, is_ruled: bool = False) -> list[Mark]:
    """The marks that are dark enough to be writing. See `without_rules` for `is_ruled`."""
    dark = sheet.darkness
    sample = dark.ravel()[:: dark.size // 20_000 * 2 + 1]
    low, paper = np.percentile(sample, [12, 45])
    grain = (paper - low) / 1.05 + 0.5  # Its standard deviation, from the side that ink spares.
    dark = without_rules(np.maximum(dark, np.uint8(paper)) - np.uint8(paper), is_ruled)
    faintest = max(_FAINTEST, 6 * grain)
    level = _ink_level(dark, faintest)
    if not level:
        return []

    # A stroke ends where it has lost most of its own darkness, so that a fading pen is followed.
    reach = max(min(max(dark.shape) // 100, 6), 4)
    peak = np.maximum(spread(dark, np.maximum, reach, reach), np.uint8(0.55 * level))
    inked = (dark > peak // 2 - peak // 8) & (dark > 2.5 * grain)
    labels, boxes = _connected(inked, hearts=dark >= max(0.42 * level, 0.7 * faintest))
    marks = []
    for label, box in boxes.items():
        wider = _widened(box, 2)
        if _stands_clear(labels[wider] == label, sheet.grey[wider], sheet.paper[wider]):
            marks.append(_mark(box, labels[box] == label, dark, peak, sheet))
    return marks


def _connected(inked: np.ndarray, hearts: np.ndarray) -> tuple[np.ndarray, dict[int, Box]]:
    """Labels for the ink, and by label the box of each piece that has some pixels in `hearts`."""
    labels, found = find_regions(inked)
    is_dark = np.bincount(labels[inked & hearts], minlength=len(found) + 1) > 2
    rim = _rim(labels)  # What runs all round the picture is a table or a frame.
    is_border = np.bincount(rim, minlength=len(found) + 1) > 0.7 * len(rim)
    boxes = {label: found[label - 1] for label in np.flatnonzero(is_dark & ~is_border).tolist()}
    if len(boxes) > MAX_MARKS or sum(inked[box].size for box in boxes.values()) > 25 * inked.size:
        raise InputError(
            f"The picture is too busy to read: the limit is {MAX_MARKS:,} separate marks, and "
            "fewer if they are long. Crop it to the writing."
        )
    return labels, boxes


def _widened(box: Box, margin: int) -> Box:
    rows, columns = (slice(max(side.start - margin, 0), side.stop + margin) for side in box)
    return rows, columns


def _stands_clear(own: np.ndarray, grey: np.ndarray, paper: np.ndarray) -> bool:
    """Whether a mark has paper all round it, unlike the tip of a shadow or of a table's edge."""
    needed = grey[own].min() + 0.3 * (paper - grey)[own].max()
    if paper.min() > needed:
        return True
    return (paper[spread(own, np.maximum, 2, 2) & ~own] <= needed).mean() < 0.08


def _mark(box: Box, own: np.ndarray, dark: np.ndarray, peak: np.ndarray, sheet: Sheet) -> Mark:
    rows, columns = box
    own = dark[box] * own
    ink = np.clip((own / peak[box] - 0.3) / 0.45, 0, 1, dtype=np.float32)
    margins = rows.start, columns.start, len(dark) - rows.stop, len(dark.T) - columns.stop
    darkest = int(own.max())
    is_outlying = min(margins) <= min(dark.shape) // 40 or _is_on_table(box, darkest, dark, sheet)
    return Mark(columns.start, rows.start, ink, darkest / 255, is_outlying)


def _is_on_table(box: Box, darkest: int, dark: np.ndarray, sheet: Sheet) -> bool:
    """Whether a mark's ground is dark, or dull and grained. Paper in a shadow is still smooth."""
    ground, dull = sheet.paper[box].mean(), 1.8 * sheet.dim
    if not sheet.dim <= ground < dull:
        return bool(ground < sheet.dim)
    near = _widened(box, 12)
    is_ground = sheet.paper[near] < dull  # Not the clean sheet beside it.
    return bool(np.quantile(dark[near][is_ground], 0.4) > 0.1 * darkest)


def _rim(picture: np.ndarray) -> np.ndarray:
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def _ink_level(dark: np.ndarray, faintest: float) -> float:
    """The darkness at the heart of a typical stroke, or 0 if there is none."""
    small = pooled(dark, max(max(dark.shape) // 400, 1))
    labels, boxes = find_regions(small > max(faintest, 0.2 * small.max()))
    if not boxes:
        return 0
    weights = np.ones(len(boxes) + 1)
    # What runs out of the picture is seldom writing: a finger, a pen, the edge of the sheet.
    weights[_rim(labels)] = 0.05
    ridge = (labels > 0) & (small >= 0.85 * spread(small, np.maximum, 2, 2))
    values = small[ridge].astype(float)
    return np.quantile(
        values, 0.6, weights=weights[labels[ridge]] * values**2, method="inverted_cdf"
    )
