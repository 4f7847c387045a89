"""What the reader found in a picture."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Digit:
    """One digit, where it stands and how sure the reader is of it."""

    digit: int
    confidence: float
    """The chance that `digit` is right, from 0 to 1."""
    box: tuple[int, int, int, int]
    """Left, top, right and bottom, in pixels of the upright picture."""
    line: int
    """Its index in `Reading.lines`."""
    probabilities: np.ndarray = field(repr=False, compare=False)
    """The chance of each of 0 to 9. What they lack of 1 is the chance that it is no digit."""
    cell: np.ndarray = field(repr=False, compare=False)
    """What the network saw: 28 x 28 bytes, light on black, laid out as MNIST's digits are."""


@dataclass(frozen=True)
class Reading:
    """The digits in one picture. An empty picture has no lines and no digits."""

    lines: list[str]
    """Each line's text from the top down, with a space between separate numbers."""
    digits: list[Digit]
    """In reading order."""
    size: tuple[int, int]
    """The width and height of the upright picture."""

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def to_json(self) -> dict[str, Any]:
        """The reading as `brisknet read --json` gives it."""
        digits = [
            {"digit": each.digit, "confidence": round(each.confidence, 4), "box": list(each.box)}
            for each in self.digits
        ]
        return {"lines": self.lines, "digits": digits}
