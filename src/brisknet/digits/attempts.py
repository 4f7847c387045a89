"""Second looks at a picture whose ink does not read well. The network judges which is right."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from brisknet.digits.clutter import writing_among
from brisknet.digits.ink import Mark, find_marks
from brisknet.digits.paper import flattenings
from brisknet.digits.parsing import Judge
from brisknet.digits.passages import Passage, read_lines, read_single

_GOOD = 0.8  # A reading that accounts for this share of the ink needs no second look.
_MOST_MARKS = 500  # Nor is a busier picture given one, for the time that it would take.


@dataclass(frozen=True, eq=False)
class Attempt:
    """Marks, after so many quarter turns anticlockwise, and the lines read from them."""

    marks: list[Mark]
    passages: list[Passage]
    turns: int = 0

    @cached_property
    def share(self) -> float:
        """How much of the ink it accounts for. What lies outside the sheet counts for little."""
        in_lines = {mark for passage in self.passages for mark in passage.line.writing.marks}
        weights = [0.05 if mark.is_outlying and mark not in in_lines else 1 for mark in self.marks]
        ink = np.dot(weights, [mark.mass for mark in self.marks])
        return sum(passage.ink_read / ink for passage in self.passages)

    @property
    def is_outlying(self) -> bool:
        return all(passage.line.writing.is_outlying for passage in self.passages)

    def falls_short_of(self, share: float) -> bool:
        return self.share < share and len(self.marks) <= _MOST_MARKS

    def is_noise(self, rows: int) -> bool:
        """Whether it is only specks at the edge, a texture or faint marks that resemble digits."""
        lines = [passage.line for passage in self.passages]
        digits = [each for passage in self.passages for each in passage.digits]
        sure = sum(np.delete(each.chances, 1).max() > 0.9 for each in digits)
        if self.is_outlying and all(line.height < 0.4 * rows for line in lines):
            return sure < max(1, len(digits) / 3)
        # The grain of wood reads as a few pale 1s, among many marks that do not read at all.
        is_pale = all(line.writing.contrast < 0.5 for line in lines)
        is_texture = len(digits) >= 20 or (is_pale and self.count_but(1) <= len(digits) / 2)
        if self.share < (0.5 if is_texture else 0.1) and len(self.marks) > 10:
            return sure < len(digits) / 3
        is_weak = self.is_outlying or all(line.writing.contrast < 0.35 for line in lines)
        needed = (0.25 if len(self.marks) < 5 else 0.45) if self.count_but(1) else 0.6
        return is_weak and self.share < needed and sure < max(2, len(digits) / 3)

    def count_but(self, *digits: int) -> int:
        found = [each.chances.argmax() for passage in self.passages for each in passage.digits]
        return sum(digit not in digits for digit in found)


def best_attempt(grey: np.ndarray, judge: Judge, single: bool) -> Attempt:
    """Read a grey picture by the likeliest guesses, and by others while it reads badly."""

    def read(marks: list[Mark], turns: int = 0, stack: bool = True) -> Attempt:
        clusters = writing_among(marks, stack)
        return Attempt(marks, (read_single if single else read_lines)(clusters, judge), turns)

    sheets = flattenings(grey)
    best = read(find_marks(sheet := next(sheets)))
    if best.falls_short_of(_GOOD):  # A dark line may be a rule after all.
        best = _better(best, read(find_marks(sheet, is_ruled=True)), needed=0.5)
    while best.falls_short_of(_GOOD / 2) and (another := next(sheets, None)):
        if (other := read(find_marks(another))).count_but(1):
            best = _better(best, other, needed=0.9)
    if best.is_noise(len(grey)):
        best = Attempt(best.marks, [])
    marks = [] if single else best.marks
    if len(marks) > 1 and best.falls_short_of(_GOOD):  # Close lines look like broken digits.
        best = _better(best, read(marks, stack=False), needed=0.85)
    # A phone that points straight down cannot tell which way is up, so its tag is often wrong.
    if len(marks) > 2 and best.falls_short_of(_GOOD):
        for turns in 1, 2, 3:
            other = read(marks := [mark.turned() for mark in marks], turns)
            # A 0, a 1 and an 8 look much the same either way.
            if other.count_but(0, 1, 8) >= max(2, other.count_but() / 4) and not other.is_outlying:
                best = _better(best, other, needed=_GOOD)
    return best


def _better(best: Attempt, other: Attempt, needed: float) -> Attempt:
    margin = 0 if best.turns else 0.15
    return other if other.share > max(best.share + margin, needed) else best
