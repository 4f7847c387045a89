"""Finding a column that alone gives the target away."""

import numpy as np

from brisknet.features.columns.signals import Text
from brisknet.fitting.tables.problem import Problem

_SAMPLE_ROWS = 2_000
_FEWEST_ROWS = 30
_UNEXPLAINED = 0.02


def give_aways(problem: Problem) -> list[str]:
    """The columns in whose order each row has nearly the same target as the next.

    Neighbours are compared, so a code, a rescaling or any smooth function of the target is found.
    """
    encoder, targets = problem.encoder, problem.targets
    if len(problem) < _FEWEST_ROWS or len(encoder.features) < 2:
        return []
    rows = np.random.default_rng(0).permutation(len(problem))
    if targets.ndim == 1:  # A rare class must be well represented, or it is easy to set apart.
        rarity = np.log(np.arange(2, len(rows) + 2)) * np.bincount(targets)[targets[rows]]
        rows = rows[np.sort(np.argsort(rarity)[: _SAMPLE_ROWS // 2])].tolist() + rows.tolist()
        rows = np.random.default_rng(0).permutation(np.unique(rows[:_SAMPLE_ROWS]))
    signals, targets = problem.signals[rows[:_SAMPLE_ROWS]], targets[rows[:_SAMPLE_ROWS]]
    by_chance = _roughness(targets)
    if targets.ndim == 1 and by_chance < _FEWEST_ROWS / 3:
        return []
    return [
        feature.name
        for feature, span in zip(encoder.features, encoder.spans, strict=True)
        if not isinstance(feature, Text)
        and any(
            _roughness(targets[np.argsort(signals[:, at], kind="stable")])
            < _UNEXPLAINED * by_chance
            for at in span
        )
    ]


def _roughness(targets: np.ndarray) -> float:
    """How much the target jumps from row to row, beyond what even a sorted list of classes must."""
    if targets.ndim == 1:
        return float(np.count_nonzero(np.diff(targets)) - len(np.unique(targets)) + 1)
    return float(np.sum(np.diff(targets, axis=0) ** 2))
