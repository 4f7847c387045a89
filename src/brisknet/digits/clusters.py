"""Joining the marks that belong to one digit: a 5 and its hat, the pieces of a broken stroke."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from brisknet.digits.ink import Mark

_REACH = 0.3  # No piece of a digit is further from the rest than this share of its size.


@dataclass(eq=False)
class Cluster:
    """Marks taken together: mostly one digit, or several that touch."""

    marks: list[Mark]

    @cached_property
    def box(self) -> np.ndarray:
        boxes = np.array([mark.box for mark in self.marks])
        return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])

    @property
    def width(self) -> int:
        return self.box[2] - self.box[0]

    @property
    def height(self) -> int:
        return self.box[3] - self.box[1]

    @cached_property
    def mass(self) -> float:
        return sum(mark.mass for mark in self.marks)

    def _mean(self, values: Iterable[float]) -> float:
        """The mean over its ink of a value for each mark."""
        return float(np.average(list(values), weights=[mark.mass for mark in self.marks]))

    @cached_property
    def contrast(self) -> float:
        return self._mean(mark.contrast for mark in self.marks)

    @cached_property
    def is_outlying(self) -> bool:
        return self._mean(mark.is_outlying for mark in self.marks) > 0.6

    @property
    def pen(self) -> float:
        return self._mean(mark.pen for mark in self.marks)

    @property
    def is_one_stroke(self) -> bool:
        return sum(mark.mass / mark.pen for mark in self.marks) < 1.3 * self.height

    def ink(self) -> np.ndarray:
        """From 0 to 1, over the cluster's box."""
        ink = np.zeros((self.height, self.width), np.float32)
        for mark in self.marks:
            left, top, right, bottom = mark.box - self.box[[0, 1, 0, 1]]
            ink[top:bottom, left:right] += mark.ink
        return ink


def find_clusters(marks: list[Mark], stack: bool = True) -> list[Cluster]:
    """Join the closest marks first, for as long as they could be parts of one digit.

    stack: let two marks of a size, one just above the other, be the halves of a digit.
    """
    heights = np.array([len(mark.ink) for mark in marks])
    tall = heights[heights > 0.5 * np.quantile(heights, 0.9)]
    # Among many digits, two that stand one above the other are on different lines.
    tallest = 1.35 * np.quantile(tall, 0.75) if len(tall) > 6 or not stack else np.inf
    cluster_of = {mark: Cluster([mark]) for mark in marks}
    pairs = sorted(_neighbours(marks), key=lambda pair: pair[0])
    for gap, one, other in 2 * pairs:  # A cluster that has grown reaches further.
        small, large = sorted((cluster_of[one], cluster_of[other]), key=lambda each: each.height)
        if small is not large and _belongs(small, large, gap, tallest):
            cluster_of.update(dict.fromkeys(both := small.marks + large.marks, Cluster(both)))
    return list(dict.fromkeys(cluster_of.values()))


def _belongs(small: Cluster, large: Cluster, gap: float, tallest: float) -> bool:
    size = max(small.width, small.height)
    shared = np.minimum(small.box[2:], large.box[2:]) - np.maximum(small.box[:2], large.box[:2])
    joint_width, joint_height = (
        small.width + large.width - shared[0],
        small.height + large.height - shared[1],
    )
    longest = max(max(mark.ink.shape) for mark in small.marks + large.marks)
    if gap > min(_REACH * min(joint_height, longest), size) or size > 2.5 * joint_height:
        return False
    if small.height < 0.5 * large.height:
        is_digit_sized = small.height > 0.5 * tallest
        return not is_digit_sized and (size > 0.15 * large.height or gap < 0.12 * large.height)
    is_stacked = shared[1] < 0.5 * small.height and shared[0] > -0.15 * large.height
    are_broad = all(each.width > 0.35 * each.height for each in (small, large))
    is_column = are_broad and joint_height > 2.6 * joint_width
    return is_stacked and not is_column and joint_height < tallest and gap < 0.17 * joint_height


def _neighbours(marks: list[Mark]) -> Iterator[tuple[float, Mark, Mark]]:
    """The pairs of marks that are close for their size, with the gap between their ink."""
    boxes = np.array([mark.box for mark in marks])
    sizes = (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
    for index, (mark, box) in enumerate(zip(marks, boxes, strict=True)):
        apart = np.maximum(boxes[:index, :2] - box[2:], box[:2] - boxes[:index, 2:]).max(axis=1)
        reach = np.minimum(sizes[:index], sizes[index])
        near = np.flatnonzero(apart < reach)
        for other in near[np.argsort(apart[near])[:8]]:
            yield np.abs(mark.points[:, None] - marks[other].points).min(), mark, marks[other]
