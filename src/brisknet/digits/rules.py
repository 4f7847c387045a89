"""Taking the printed lines of ruled and squared paper out of the darkness."""

from dataclasses import dataclass

import numpy as np

from brisknet.digits.filters import enlarged, pooled, spread
from brisknet.digits.regions import find_regions

_SIDE = 480  # Lines are sought in a picture of about this side.
_STEEPEST = 0.6  # A slope of 31 degrees.
_VISIBLE = 10


@dataclass(frozen=True)
class _Lines:
    """The long, straight lines that run more or less from left to right. Label 0 is no line."""

    labels: np.ndarray
    spans: np.ndarray  # For each label, its length,
    shades: np.ndarray  # and a darkness that it seldom passes.

    def cover(self) -> np.ndarray:
        return self.shades[self.labels]


def without_rules(dark: np.ndarray, is_ruled: bool) -> np.ndarray:
    """The darkness less its rules. Strokes that cross a rule stay whole.

    is_ruled: take any line that crosses the picture for a rule, though in a close crop it might
        be a digit's stem or bar.
    """
    factor = max(round(max(dark.shape) / _SIDE), 1)
    small = pooled(dark, factor)
    across, down = (_find_lines(view, _usual_length(view)) for view in (small, small.T))
    if len(across.spans) == len(down.spans) == 1:
        return dark
    rest = small > np.maximum(np.maximum(across.cover(), down.cover().T), small.max() // 3)
    writing = _extent(rest)
    for view, lines, may_be_ones in (small.T, down, True), (small, across, False):
        is_rule = _are_rules(view, lines, writing, may_be_ones)
        is_rule |= is_ruled & (lines.spans > 0.85 * view.shape[1])
        cover = (lines.shades * is_rule)[lines.labels]
        if is_rule.sum() >= 4:
            # Where paper curls or a rule runs off the side, only short stretches are straight.
            short = _find_lines(view, int(np.clip(2.2 * writing, 40, _usual_length(view))))
            is_alike = short.shades < 1.2 * np.median(lines.shades[is_rule])
            cover = np.maximum(cover, (short.shades * is_alike)[short.labels])
        dark = _without(dark.T, cover, factor)  # Turned twice, it ends the right way round.
    return dark


def _are_rules(dark: np.ndarray, lines: _Lines, writing: float, may_be_ones: bool) -> np.ndarray:
    """Which lines are surely printed, and not the stem or bar of a large digit.

    writing: the size of the marks that are on no long line at all.
    """
    spans, (rows, columns) = lines.spans, dark.shape
    if (spans > 1.5 * writing).sum() >= (6 if may_be_ones else 4):
        is_like_the_rest = lines.shades < 1.6 * np.median(lines.shades[spans > 0])
        return (spans > 0) & (is_like_the_rest | (spans > 0.8 * columns))
    others = _extent(dark > np.maximum(lines.cover(), dark.max() // 3))
    is_faint = lines.shades < 0.7 * dark.max()
    may_be_stem = may_be_ones and rows < 0.8 * columns
    is_rule = (spans >= 0.97 * columns) & (is_faint | ((others < 0.5 * spans) & (not may_be_stem)))
    return is_rule if may_be_ones else is_rule | (spans > 2.5 * others)


def _usual_length(dark: np.ndarray) -> int:
    """A sheet may fill only part of a photo, but a rule runs right through a close-up."""
    rows, columns = dark.shape
    return int(min(max(0.33 * max(rows, columns), 120, 0.8 * (columns - rows)), 0.9 * columns))


def _find_lines(dark: np.ndarray, length: int) -> _Lines:
    lines = _long_lines(dark, length) if length >= 16 else np.zeros_like(dark)
    faintest = np.maximum(spread(lines, np.maximum, 3, 0) // 2, max(_VISIBLE, lines.max() // 5))
    labels, boxes = find_regions(lines >= faintest)
    crest = spread(dark, np.maximum, 2, 0)
    spans, shades = np.zeros(len(boxes) + 1), np.zeros(len(boxes) + 1, np.uint8)
    for label, box in enumerate(boxes, 1):
        own = labels[box] == label
        if own.sum(axis=0).mean() < 3 + own.shape[1] / 14:  # A broader line is a pen's.
            spans[label] = own.shape[1]
            shades[label] = min(1.35 * np.quantile(crest[box][own], 0.3) + 10, 255)
    return _Lines(labels, spans, shades)


def _long_lines(dark: np.ndarray, length: int) -> np.ndarray:
    """For each pixel, the darkness that some straight line through it keeps up for `length`."""
    rows, columns = dark.shape
    # Flattened, with a margin that no line can cross, a step in any direction is one slice.
    margin = length // 2 + 1
    flat = np.pad(spread(dark, np.maximum, 1, 0), ((0, 0), (0, margin))).ravel()
    runs = np.diff([round(length / 2**power) for power in range(length.bit_length() + 1, -1, -1)])
    runs = runs[runs > 0]
    lines = np.zeros_like(flat)
    for slope in np.linspace(-_STEEPEST, _STEEPEST, 2 * int(0.25 * length) + 1):
        steps = np.abs(runs + np.round(slope * runs).astype(int) * (columns + margin))
        if steps.sum() >= len(flat):
            continue
        kept = flat
        for step in steps:
            kept = np.minimum(kept[step:], kept[:-step])
        if kept.max() >= _VISIBLE:
            line = np.zeros_like(flat)
            line[: len(kept)] = kept
            for step in steps:
                line[step:] = np.maximum(line[step:], line[:-step])
            np.maximum(lines, line, out=lines)
    return lines.reshape(rows, -1)[:, :columns]


def _extent(ink: np.ndarray) -> float:
    """The size of the marks that hold most of the ink."""
    labels, boxes = find_regions(spread(ink, np.maximum, 2, 2))
    if not boxes:
        return 0
    heights = np.array([rows.stop - rows.start for rows, _ in boxes])
    widths = np.array([columns.stop - columns.start for _, columns in boxes])
    sizes = np.maximum(heights, np.minimum(widths, 1.5 * heights))
    return np.quantile(sizes, 0.6, weights=np.bincount(labels[ink])[1:], method="inverted_cdf")


def _without(dark: np.ndarray, rules: np.ndarray, factor: int) -> np.ndarray:
    """Clear the rules, but for what is darker than they are, or has ink just above or below."""
    if not rules.any():
        return dark
    thickness = 2 * (rules > 0).sum() / (np.diff(rules > 0, axis=0).sum() + 1)
    # A rule's blurred edges are half as dark as it is.
    rules = np.maximum(rules, spread(rules, np.maximum, int(thickness / 3), 0) // 2)
    cleared = dark * (dark > enlarged(rules, factor, dark.shape))
    return np.minimum(dark, spread(cleared, np.maximum, int(0.8 * thickness * factor) + 1, 0))
