"""A table made ready to learn from."""

from dataclasses import dataclass

import numpy as np

from brisknet.data.tables import Table
from brisknet.engine import Examples
from brisknet.features.columns import ColumnEncoder
from brisknet.features.columns.inputs import Inputs
from brisknet.features.targets import Classes, Numbers, Target
from brisknet.fitting.answers import known_answers


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows that all have an answer, and the preprocessing that was fitted to them.

    truth: the answers as they were written. targets: the same, as the networks learn them.
    groups: a number for each row, if folds must keep groups whole.
    """

    table: Table
    encoder: ColumnEncoder
    target: Target
    signals: np.ndarray
    truth: np.ndarray
    targets: np.ndarray
    groups: np.ndarray | None

    def __len__(self) -> int:
        return len(self.signals)

    def examples(self, rows: np.ndarray, inputs: Inputs) -> Examples:
        return Examples(inputs.spread(self.signals, rows), self.targets[rows])


def learnable(target: Target, truth: np.ndarray) -> np.ndarray:
    """Class numbers, or a float32 matrix with any outliers brought in."""
    targets = known_answers(target, truth)
    if isinstance(target, Numbers):
        targets = targets.clip(target.low, target.high)
    return targets if isinstance(target, Classes) else targets.astype(np.float32)
