"""Flattening the paper: how much darker each pixel is than the sheet around it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from brisknet.digits.filters import closing, smoothed


class Sheet(NamedTuple):
    """Pictures of bytes. Light writing on a dark ground has been turned dark on light."""

    grey: np.ndarray
    paper: np.ndarray  # The same without its writing.
    darkness: np.ndarray  # From 0 for bare paper to 255 for black ink, whatever the lighting.
    dim: float  # Paper darker than this is in deep shadow, or is no paper at all.


def flattenings(grey: np.ndarray) -> Iterator[Sheet]:
    """Ways to part the writing from the paper, the likeliest first.

    Strokes are thinner than the spaces between them, which tells light on dark from dark on light.
    """
    grey = smoothed(grey)
    pyramid = [grey]
    while min(pyramid[-1].shape) >= 16 and max(pyramid[-1].shape) >= 32:
        pyramid.append(np.asarray(Image.fromarray(pyramid[-1]).reduce(2)))
    # Shadows come in broad bands too, so where two sizes of stroke compete the finer one wins.
    favour = 0.6 ** np.arange(len(pyramid))
    views = [pyramid, [~level for level in pyramid]]
    evidence = favour * [[_thin_lines(level) for level in view] for view in views]
    totals = evidence.sum(axis=1)
    strokes = 5 * 2 ** evidence.argmax(axis=1)
    side = int(totals.argmax())
    yield _flattened(views[side], strokes[side], is_inverted=side == 1)
    if max(grey.shape) < 3 * min(grey.shape) and evidence[side, 2:].sum() > totals[side] / 20:
        yield _flattened(views[side], max(grey.shape), is_inverted=side == 1)  # A fat marker?
    if totals[1 - side] > totals[side] / 5:
        yield _flattened(views[1 - side], strokes[1 - side], is_inverted=side == 0)


def _flattened(pyramid: list[np.ndarray], stroke: int, is_inverted: bool) -> Sheet:
    """The paper is what a closing leaves, which follows shadows and a table's edge exactly."""
    grey, overview = pyramid[0], pyramid[len(pyramid) // 2]
    radius = max(stroke, max(grey.shape) // 30)
    radius = min(radius, max(grey.shape) // 4 + 1, min(grey.shape))
    paper = closing(grey, radius, "symmetric")
    # Dividing by the paper undoes a shadow, but in the very darkest parts it would magnify noise.
    dim = max(0.45 * np.percentile(overview, 95), 16)
    gain = (255 / np.maximum(np.arange(256), 220 if is_inverted else dim)).astype(np.float32)
    return Sheet(grey, paper, ((paper - grey) * gain[paper]).astype(np.uint8), dim)


def _thin_lines(grey: np.ndarray) -> float:
    """The evidence for dark lines up to four pixels wide, above the paper's own grain."""
    counts = np.array(Image.fromarray(closing(grey, 2, "edge") - grey).histogram())
    grain = np.searchsorted(counts.cumsum(), 0.7 * grey.size)
    return counts @ np.maximum(np.arange(256.0) - 3 * grain - 3, 0) ** 3
