"""Gathering clusters into lines of writing, and laying each line out level as a strip."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from brisknet.digits.clusters import Cluster
from brisknet.digits.cuts import HEIGHT, pen_width

_SMALLEST = 7  # No digit is fewer pixels tall.
_STEEPEST = np.radians(35)
_THINNEST_PEN = 1.8  # In a strip's pixels.


@dataclass(frozen=True, eq=False)
class Line:
    """A line of writing.

    strip: its ink, level, with digits about `cuts.HEIGHT` tall.
    to_picture: the 2 x 3 matrix that takes a strip's (x, y, 1) to the picture's (x, y).
    """

    strip: np.ndarray
    to_picture: np.ndarray
    writing: Cluster
    height: float


def find_lines(clusters: list[Cluster]) -> list[Line]:
    """The lines, from the top down."""
    clusters = [cluster for cluster in clusters if cluster.height >= _SMALLEST]
    if not clusters:
        return []
    boxes = np.array([cluster.box for cluster in clusters])
    centres = (boxes[:, :2] + boxes[:, 2:]) @ [1, 1j] / 2  # As x + iy, which is easy to turn.
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    skew = _skew(centres, heights)
    centres = centres * np.exp(-1j * skew)
    groups = sorted(_rows(centres, widths, heights), key=lambda group: centres[group].imag.mean())
    return [laid_out([clusters[index] for index in group], skew) for group in groups]


def _alike(heights: np.ndarray, height: float, ratio: float) -> np.ndarray:
    return (heights < ratio * height) & (height < ratio * heights)


def _skew(centres: np.ndarray, heights: np.ndarray) -> float:
    """The page's slope, as an angle: that at which most digits have their next neighbour."""
    angles = []
    for index in np.flatnonzero(heights > 0.5 * np.quantile(heights, 0.8)):
        steps = (centres - centres[index])[_alike(heights, heights[index], 1.7)]
        steps = steps[(steps.real > 0) & (np.abs(np.angle(steps)) < _STEEPEST)]
        if len(steps):
            angles.append(np.angle(steps[np.abs(steps).argmin()]))
    return float(np.median(angles)) if len(angles) > 1 else 0.0


def _rows(centres: np.ndarray, widths: np.ndarray, heights: np.ndarray) -> list[list[int]]:
    """Link neighbours, the best aligned first, unless that puts one digit above another."""
    links = []
    for index, centre in enumerate(centres):
        steps, taller = centres - centre, np.maximum(heights, heights[index])
        slack = np.minimum(0.55 * taller + 0.12 * steps.real, 1.2 * taller)
        fits = (
            (steps.real >= 0) & (np.abs(steps.imag) < slack) & _alike(heights, heights[index], 2.6)
        )
        costs = np.where(fits, steps.real + 4 * np.abs(steps.imag), np.inf)
        links += [(costs[other], index, other) for other in np.argsort(costs)[:4] if fits[other]]
    row_of = [[index] for index in range(len(centres))]
    for _, one, other in sorted(links):
        first, second = row_of[one], row_of[other]
        if first is second:
            continue
        steps = centres[first, None] - centres[second]
        is_over = np.abs(steps.real) < (widths[first, None] + widths[second]) / 2
        if not (
            is_over & (np.abs(steps.imag) > (heights[first, None] + heights[second]) / 2)
        ).any():
            first += second
            for index in second:
                row_of[index] = first
    return list({id(row): row for row in row_of}.values())


def laid_out(clusters: list[Cluster], skew: float = 0.0) -> Line:
    """Clusters as one line, turned level if it slopes."""
    whole = Cluster([mark for cluster in clusters for mark in cluster.marks])
    # A hand drifts a little without tilting its digits. More than that is the camera's doing.
    turn = np.exp(1j * skew) if abs(skew) > 0.08 else 1 + 0j
    level = [np.concatenate([mark.points for mark in each.marks]) / turn for each in clusters]
    heights = [np.ptp(points.imag) + 2 for points in level]
    masses = [cluster.mass for cluster in clusters]
    height = float(np.quantile(heights, 0.6, weights=masses, method="inverted_cdf"))
    step = max(height, _SMALLEST) / HEIGHT  # The picture's pixels in one of the strip's.
    points = np.concatenate(level)
    origin = (complex(points.real.min(), points.imag.min()) - 6 * step * (1 + 1j)) * turn
    size = int(np.ptp(points.real) / step) + 13, int(np.ptp(points.imag) / step) + 13
    across = step * turn
    to_picture = np.array(
        [[across.real, -across.imag, origin.real], [across.imag, across.real, origin.imag]]
    )
    ink = whole.ink()
    strip = _resampled(ink, to_picture - [[0, 0, whole.box[0]], [0, 0, whole.box[1]]], size, step)
    strip = np.minimum(strip * np.float32(max(_THINNEST_PEN * step / pen_width(ink), 1)), 1)
    return Line(strip, to_picture, whole, height)


def _resampled(
    ink: np.ndarray, to_ink: np.ndarray, size: tuple[int, int], step: float
) -> np.ndarray:
    image = Image.fromarray(np.pad(ink, margin := int(step) + 2))
    to_ink = to_ink + np.array([0, 0, margin])
    if step > 1:  # A transform only samples, and would miss a hairline.
        reduced = image.resize(
            [int(side / step) + 1 for side in image.size], Image.Resampling.BILINEAR
        )
        to_ink = to_ink * np.divide(reduced.size, image.size)[:, None]
        image = reduced
    return np.asarray(
        image.transform(size, Image.Transform.AFFINE, to_ink.ravel(), Image.Resampling.BILINEAR)
    )
