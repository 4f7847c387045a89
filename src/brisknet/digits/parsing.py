"""Letting the network judge the cuts: the likeliest way to read a strip's spans as digits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from brisknet.digits.cuts import HEIGHT, Spans

# Costs are in units of log probability.
_CUT = 0.7  # For cutting through a stroke.
_GAP = 8.0  # For a gap within a digit, as wide as a digit is tall.
_SKIP = 6.0  # For leaving a digit's worth of ink unread.
_SHARE = 0.3  # For reading a digit's worth of ink twice.

Judge = Callable[[np.ndarray], np.ndarray]
"""From cells to twelve chances each: of 0 to 9, of something else, and of a bad cut."""


@dataclass(frozen=True)
class Candidate:
    """A span read as a digit."""

    span: int
    cell: np.ndarray
    chances: np.ndarray  # Of 0 to 9. What they lack of 1 is the chance of no digit.


def parse(spans: Spans, judge: Judge, single: bool) -> list[Candidate]:
    """The digits of a strip from left to right; with `single`, only the likeliest one."""
    judged = _judged(spans, np.flatnonzero(spans.is_whole), judge)
    # No cut can pay for itself inside a mark that already reads well, which spares most spans.
    settled = np.zeros(len(spans.seams), bool)
    for each in judged:
        if _score(spans, each) > -0.15:
            settled[slice(*spans.ends[each.span])] = True
    doubtful = ~spans.is_whole & ~(settled & spans.severs)[spans.ends].any(axis=1)
    judged += _judged(spans, np.flatnonzero(doubtful), judge)
    if single:
        return _best_one(spans, judged)
    return _best_path(spans, [each for each in judged if each.chances.sum() > 0.003])


def _judged(spans: Spans, which: np.ndarray, judge: Judge) -> list[Candidate]:
    which = which[spans.boxes[which, 3] - spans.boxes[which, 1] > 0.33 * HEIGHT]
    if not len(which):
        return []
    cells = spans.cells(which)
    chances = judge(cells).astype(float)
    # Many a bad cut looks like a 1, but a span that was not cut at all can hardly be one.
    chances[spans.is_whole[which], -1] *= 0.03
    return list(map(Candidate, which, cells, chances[:, :10] / chances.sum(axis=1, keepdims=True)))


def _score(spans: Spans, candidate: Candidate) -> float:
    """The log probability that a span is a digit, less the cost of cutting it out."""
    left, top, right, bottom = spans.boxes[candidate.span]
    chances = candidate.chances
    # The network sees no sizes. Digits can be small, but what is small and low is a comma.
    smallness = 20 * max(0.5 - (bottom - top) / HEIGHT, 0)
    if chances.argmax() != 0:
        smallness += 25 * max(0.15 - (spans.middle[(left + right) // 2] - top) / HEIGHT, 0)
    cuts = _CUT / 2 * spans.severs[spans.ends[candidate.span]].sum()
    gaps = _GAP * max(spans.gaps[candidate.span] / HEIGHT - 0.05, 0)
    return np.log(chances.max() * chances.sum() + 1e-12) / 2 - smallness - cuts - gaps


class _Path(NamedTuple):
    score: float
    digits: list[Candidate]


_by_score = attrgetter("score")


def _best_path(spans: Spans, candidates: list[Candidate]) -> list[Candidate]:
    """Dynamic programming over the seams: reach each by a digit, or by skipping some ink."""
    ending_at: list[list[Candidate]] = [[] for _ in spans.seams]
    for candidate in candidates:
        ending_at[spans.ends[candidate.span, 1]].append(candidate)
    best = [_Path(0.0, [])]
    for ink, arrivals in zip(np.diff(spans.ink_before), ending_at[1:], strict=True):
        paths = [_Path(best[-1].score - _SKIP * ink, best[-1].digits)]
        for candidate in arrivals:
            before = max(_approaches(spans, candidate, best), key=_by_score)
            paths.append(
                _Path(before.score + _score(spans, candidate), [*before.digits, candidate])
            )
        best.append(max(paths, key=_by_score))
    return best[-1].digits


def _approaches(spans: Spans, candidate: Candidate, best: list[_Path]) -> Iterator[_Path]:
    """The paths that a digit may follow: up to its first seam, or over a stroke that they share."""
    first, last = spans.ends[candidate.span]
    yield best[first]
    ink = spans.ink_before
    for seam in range(first + 1, last if spans.severs[first] else 0):
        shared, path = ink[seam] - ink[first], best[seam]
        if not spans.severs[seam] or shared > min(0.6, 0.45 * (ink[last] - ink[first])):
            return
        if path.digits and shared < ink[first] - ink[spans.ends[path.digits[-1].span, 0]]:
            yield _Path(path.score - _SHARE * shared, path.digits)


def _best_one(spans: Spans, candidates: list[Candidate]) -> list[Candidate]:
    def merit(candidate: Candidate) -> float:
        ink = np.ptp(spans.ink_before[spans.ends[candidate.span]])
        return _score(spans, candidate) + 2 * _SKIP * ink

    candidates = [each for each in candidates if each.chances.any()]
    return [max(candidates, key=merit)] if candidates else []
