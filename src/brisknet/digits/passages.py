"""Reading each line of marks, and telling writing from creases, specks and the grain of a table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from brisknet.digits.clusters import Cluster
from brisknet.digits.cuts import HEIGHT, Spans, cut, pen_width
from brisknet.digits.lines import Line, find_lines, laid_out
from brisknet.digits.parsing import Candidate, Judge, parse


@dataclass(frozen=True, eq=False)
class Passage:
    """A line, and the digits that were found in it."""

    line: Line
    spans: Spans
    digits: list[Candidate]

    @cached_property
    def likeness(self) -> float:
        """The mean chance that its digits are digits."""
        return float(np.mean([digit.chances.sum() for digit in self.digits]))

    @cached_property
    def prominence(self) -> float:
        """How much each of its digits draws the eye."""
        share = 0.3 if self.line.writing.is_outlying else 1
        return share * self.line.writing.contrast * self.line.height * (0.15 + self.likeness)

    @cached_property
    def ink_read(self) -> float:
        """Its ink that is in a digit, weighted by the chance of that digit."""
        before, ends = self.spans.ink_before, self.spans.ends
        read = sum(np.ptp(before[ends[each.span]]) * each.chances.max() for each in self.digits)
        return read / before[-1] * self.line.writing.mass

    def boxes(self) -> np.ndarray:
        """Each digit's left, top, right and bottom in the picture."""
        boxes = []
        for digit in self.digits:
            x, y = self.spans.outline(digit.span)
            points = self.line.to_picture @ [x, y, np.ones(len(x))]
            boxes.append([*points.min(axis=1), *points.max(axis=1)])
        return np.array(boxes)

    def spaces(self) -> np.ndarray:
        """Whether a space comes before each digit: a wide gap, or one wider than its fellows."""
        left, _, right, _ = self.spans.boxes[[digit.span for digit in self.digits]].T / HEIGHT
        slack = np.maximum(0.45 - (right - left), 0) / 2  # A 1 is given room that it does not fill.
        gaps = (left - slack)[1:] - (right + slack)[:-1]
        usual = np.quantile(gaps, 0.3, method="lower") if len(gaps) > 1 else 0.3
        return np.r_[False, gaps > np.clip(1.5 * usual + 0.35, 0.5, 1.2)]


def read_lines(clusters: list[Cluster], judge: Judge) -> list[Passage]:
    """The lines of writing, from the top down."""
    passages = _passages(find_lines(clusters), judge, single=False)
    passages = [each for each in passages if _is_plausible(each, _doubts(each))]
    if not passages:
        return []
    main = max(passages, key=lambda each: each.prominence * len(each.digits))
    return [each for each in passages if each is main or _keeps_company(each, main)]


def read_single(clusters: list[Cluster], judge: Judge) -> list[Passage]:
    """The one digit that stands out most, unless the picture is empty."""
    passages = _passages(find_lines(clusters), judge, single=True)
    if not passages:
        return []
    main = max(passages, key=lambda each: each.prominence)
    # A badly broken digit falls into several lines, so try it with all that lies near as well.
    near = [mark for each in clusters if _is_near(each, main.line.writing) for mark in each.marks]
    if len(near) > len(main.line.writing.marks):
        whole = laid_out([Cluster(near)])
        main = max([main, *_passages([whole], judge, True)], key=lambda each: each.prominence)
    # The user says that there is a digit, so a mark that stands alone gets the benefit of a doubt.
    writing = main.line.writing
    is_alone = not writing.is_outlying and writing.mass > 0.9 * sum(each.mass for each in clusters)
    return [main] if _is_plausible(main, _doubts(main) - is_alone, leniency=0.001) else []


def _passages(lines: list[Line], judge: Judge, single: bool) -> list[Passage]:
    passages = []
    for line in lines:
        spans = cut(line.strip)
        if digits := parse(spans, judge, single):
            passages.append(Passage(line, spans, digits))
    return passages


def _is_near(cluster: Cluster, digit: Cluster) -> bool:
    gap = np.maximum(cluster.box[:2] - digit.box[2:], digit.box[:2] - cluster.box[2:]).max()
    return gap < min(0.6 * max(digit.width, digit.height), 2 * max(cluster.width, cluster.height))


def _are_ones(passage: Passage) -> bool:
    """Any scratch or edge makes a good 1."""
    return all(digit.chances.argmax() == 1 for digit in passage.digits)


def _doubts(passage: Passage) -> int:
    """In how many ways a line is unlike writing: faint, outlying, tiny, blotted or crumbled."""
    writing, pen = passage.line.writing, pen_width(passage.line.strip) / HEIGHT
    signs = (
        writing.contrast < 0.35,
        writing.contrast < 0.15,
        writing.is_outlying,
        writing.is_outlying and passage.line.height > 60 * writing.pen,  # A margin, a sheet's edge.
        passage.line.height < 12,
        _are_ones(passage) and writing.contrast < 0.28 and pen < 0.065,  # Creases.
        pen > 0.22,
        pen > 0.4,
        len(writing.marks) > 12 * len(passage.digits),
    )
    return int(sum(signs))


def _is_plausible(passage: Passage, doubts: int, leniency: float = 1.0) -> bool:
    """The more doubts there are about a line, the more it must look like digits."""
    if doubts >= (2 if _are_ones(passage) else 4):
        return False
    return passage.likeness > (0.02 * leniency, 0.2 * leniency, 0.8, 0.95)[np.clip(doubts, 0, 3)]


def _keeps_company(passage: Passage, main: Passage) -> bool:
    """Whether a line belongs with the page's main one. A slight line must read well."""
    ratio = passage.prominence / main.prominence
    writing, usual = passage.line.writing, main.line.writing
    if _are_ones(passage):
        is_alike = (
            writing.contrast > 0.7 * usual.contrast and writing.is_outlying <= usual.is_outlying
        )
        return is_alike and 0.5 < passage.line.height / main.line.height < 1.8
    return ratio > (0.1 if len(passage.digits) > 1 and passage.likeness > 0.85 else 0.45)
