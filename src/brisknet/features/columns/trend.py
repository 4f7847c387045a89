"""Carrying a regression beyond the training range, where the networks' inputs stop changing."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from brisknet.features.columns.inputs import Inputs

_SAMPLE_ROWS = 5_000
_MOST_INPUTS = 300
_LEAST_T = 3  # standard errors between a slope and zero, for it to be believed


@dataclass(frozen=True, eq=False)
class Trend:
    """The sum over some signals of slope * (how far it is past low..high, up to its reach).

    sources, lows, highs: (signals,). slopes, reaches: (signals, outputs).
    """

    sources: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    slopes: np.ndarray
    reaches: np.ndarray

    @classmethod
    def fit(cls, inputs: Inputs, signals: np.ndarray, targets: np.ndarray) -> Self | None:
        """Take the slopes from a straight-line fit, and trust each as far as it is plain.

        The reach is the column's range, times the spread that it alone explains over the spread
        that nothing does. So an exact line goes on for ever, while in noisy data a mistyped
        number moves a prediction by little.
        """
        rows = np.random.default_rng(0).permutation(len(signals))[:_SAMPLE_ROWS]
        straight = np.flatnonzero(~inputs.is_bin[: len(inputs.sources)])
        if not 0 < len(straight) <= min(_MOST_INPUTS, len(rows) - 2):
            return None
        sources, (lows, highs, _) = inputs.sources[straight], inputs.ramps[:, straight]
        spans = (highs - lows).astype(np.float64)
        numbers = signals[rows][:, sources].clip(lows, highs) / np.where(spans, spans, 1)
        room = min(_MOST_INPUTS, len(rows) // 2) - len(straight)
        design = np.hstack([numbers, *_one_hots(inputs, signals[rows], room)])
        slopes, clarity = (part[: len(sources)] for part in _straight_fit(design, targets[rows]))
        kept = clarity.any(axis=1)
        spans = spans[kept, None]
        trend = cls(sources[kept], lows[kept], highs[kept], slopes[kept] / spans, clarity[kept])
        return replace(trend, reaches=trend.reaches * spans) if kept.any() else None

    def beyond(self, signals: np.ndarray) -> np.ndarray:
        """(rows, outputs), all zero for rows within the training range."""
        values = signals[:, self.sources]
        past = values - values.clip(self.lows, self.highs)
        outside = np.flatnonzero(past.any(axis=1))
        trend = np.zeros((len(signals), self.slopes.shape[1]))
        reached = past[outside, :, None].clip(-self.reaches, self.reaches)
        trend[outside] = (reached * self.slopes).sum(axis=1)
        return trend

    def check(self, signals: int) -> None:
        if not (
            self.sources.shape == self.lows.shape == self.highs.shape == self.slopes.shape[:1]
            and self.slopes.shape == self.reaches.shape
            and self.slopes.ndim == 2
            and ((self.sources >= 0) & (self.sources < signals)).all()
            and all(np.isfinite(part).all() for part in vars(self).values())
        ):
            raise ValueError("its trend does not fit its columns")


def _one_hots(inputs: Inputs, signals: np.ndarray, room: int) -> list[np.ndarray]:
    """The categories with fewest values that fit in `room`, lest their effects pass for noise."""
    slots = inputs.slots[np.argsort(inputs.slots[:, 2], kind="stable")]
    slots = slots[np.cumsum(slots[:, 2]) <= room]
    return [signals[:, [source]] == np.arange(1, count) for source, _, count in slots]


def _straight_fit(design: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least-squares slopes, and each one's signal over the noise; 0 if it may be chance."""
    design, targets = design - design.mean(axis=0), targets - targets.mean(axis=0)
    inverse = np.linalg.pinv(design.T @ design, 1e-10, hermitian=True)
    slopes = inverse @ (design.T @ targets)
    freedom = max(len(design) - design.shape[1] - 1, 1)
    noise = np.sqrt(np.sum((targets - design @ slopes) ** 2, axis=0) / freedom)
    errors = np.sqrt(inverse.diagonal().clip(0))[:, None] * noise
    t = np.abs(slopes) / np.maximum(errors, 1e-12)
    return slopes, np.where(t > _LEAST_T, t / np.sqrt(len(design)), 0)
