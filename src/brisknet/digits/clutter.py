"""Leaving out what is plainly not writing, judged beside the writing in the same picture."""

import numpy as np

from brisknet.digits.clusters import Cluster, find_clusters
from brisknet.digits.ink import Mark


def writing_among(marks: list[Mark], stack: bool) -> list[Cluster]:
    """The clusters that may be digits. See `find_clusters` for `stack`."""
    if not marks:
        return []
    clusters = find_clusters(_without_blots(_without_frames(marks)), stack)
    return _without_strays([each for each in clusters if not _is_table(each)])


def _is_table(cluster: Cluster) -> bool:
    """Whether it is many pale streaks of grain, which round a sheet can join into a 0 or a 7."""
    outlying = [mark.is_outlying for mark in cluster.marks]
    return sum(outlying) > max(8, 0.8 * len(outlying)) and cluster.contrast < 0.55


def _without_blots(marks: list[Mark]) -> list[Mark]:
    """All but what is far broader than the pen, and either fainter than the ink or outlying."""
    inner = [mark for mark in marks if not mark.is_outlying and len(mark.ink) > 4 * mark.pen]
    if len(inner) < 3:
        return marks
    lengths = [mark.mass / mark.pen for mark in inner]
    facts = [(mark.pen, mark.contrast) for mark in inner]
    pen, contrast = np.quantile(facts, 0.5, axis=0, weights=lengths, method="inverted_cdf")
    if max(len(mark.ink) for mark in marks) > 8 * max(len(mark.ink) for mark in inner):
        return marks
    return [
        mark
        for mark in marks
        if mark.pen < 1.8 * pen or not (mark.is_outlying or mark.contrast < 0.8 * contrast)
    ]


def _without_frames(marks: list[Mark]) -> list[Mark]:
    """All but the boxes and rings that have writing inside them."""
    boxes = np.array([mark.box for mark in marks])
    heights = boxes[:, 3] - boxes[:, 1]

    def is_frame(mark: Mark) -> bool:
        inside = (boxes[:, :2] > mark.box[:2]).all(axis=1) & (boxes[:, 2:] < mark.box[2:]).all(1)
        contents = boxes[inside & (heights > 0.05 * len(mark.ink))] - 2 * mark.box[:2]
        if (contents[:, 3] - contents[:, 1]).sum() < 0.4 * len(mark.ink):
            return False
        left, top, right, bottom = contents[(contents[:, 3] - contents[:, 1]).argmax()]
        row, column = mark.ink[(top + bottom) // 2], mark.ink[:, (left + right) // 2]
        return all(side.any() for side in (row[:left], row[right:], column[:top], column[bottom:]))

    return [mark for mark in marks if not is_frame(mark)]


def _without_strays(clusters: list[Cluster]) -> list[Cluster]:
    """All but the outlying clusters that are much fainter or taller than the writing within."""
    inner = [each for each in clusters if not each.is_outlying]
    tallest = max((each.height for each in inner), default=0)
    inner = [each for each in inner if each.height > tallest / 2]
    if not inner:
        return clusters
    contrast = np.median([each.contrast for each in inner])
    # A speck beside a tightly cropped digit must not turn the digit out. A table's grain is no
    # such digit: it has many streaks, all paler than ink.
    giants = [each for each in clusters if each.height > (6 if len(inner) > 2 else 1.8) * tallest]
    is_grain = len(giants) > 2 and all(each.contrast < 0.8 * contrast for each in giants)
    if giants and not is_grain:
        return clusters

    def is_stray(cluster: Cluster) -> bool:
        faint = 0.8 if cluster.is_one_stroke else 0.6
        tall = 1.2 if cluster.width < 0.2 * cluster.height else 1.9  # As a border or a rule is.
        return cluster.contrast < faint * contrast or cluster.height > tall * tallest

    return [each for each in clusters if not (each.is_outlying and is_stray(each))]
