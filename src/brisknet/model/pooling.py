"""Scoring more rows than fit in memory."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from brisknet.features.targets import Target
from brisknet.model.metrics import Evaluation, has_answer, score

MOST_OUTPUTS = 8_000_000
# The metrics that are means over the rows, once raised to a power, and so can be pooled exactly.
_POWERS = {"accuracy": 1, "label_accuracy": 1, "log_loss": 1, "mae": 1, "rmse": 2}


@dataclass(frozen=True, eq=False, repr=False)
class Pooled(Evaluation):
    """A random sample of `total` rows, with the `exact` metrics of them all."""

    total: int = 0
    exact: dict[str, float] = field(default_factory=dict)

    @property
    def headline(self) -> tuple[str, float]:
        return next(iter(self.exact.items()))

    @cached_property
    def metrics(self) -> dict[str, float]:
        return super().metrics | self.exact

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"rows": self.total}


def score_batches(
    target: Target, batches: Iterable[tuple[np.ndarray, np.ndarray]], scored_on: str
) -> Evaluation:
    """`score`, for the truth and outputs of each batch in turn, in bounded memory."""
    random, share = np.random.default_rng(0), 1.0
    kept: list[list[np.ndarray]] = []  # for each batch: truth, outputs and rows
    sums: Counter[str] = Counter()
    seen = answered = 0

    def thinned(part: list[np.ndarray], share: float) -> list[np.ndarray]:
        chosen = random.random(len(part[0])) < share
        return [array[chosen] for array in part]

    def tally(part: list[np.ndarray]) -> None:
        if count := int(has_answer(part[0]).sum()):
            metrics = score(target, part[0], part[1]).metrics
            sums.update({n: count * metrics[n] ** p for n, p in _POWERS.items() if n in metrics})

    for truth, outputs in batches:
        if kept and sum(part[1].size for part in kept) + share * outputs.size > MOST_OUTPUTS:
            for part in kept if share == 1 else ():
                tally(part)
            kept, share = [thinned(part, 0.5) for part in kept], share / 2
        part = [truth, outputs, np.arange(seen, seen + len(truth))]
        seen, answered = seen + len(truth), answered + int(has_answer(truth).sum())
        if share < 1:
            tally(part)
        kept.append(thinned(part, share) if share < 1 else part)

    truth, outputs, rows = map(np.concatenate, zip(*kept, strict=True))
    sample = score(target, truth, outputs, scored_on)
    if share == 1:
        return sample
    exact = {n: (sums[n] / answered) ** (1 / _POWERS[n]) for n in sample.metrics if n in sums}
    parts = sample.truth, sample.outputs, rows[sample.rows]
    return Pooled(target, *parts, scored_on, seen - answered, answered, exact)
