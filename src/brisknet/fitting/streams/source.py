"""A large table's rows, encoded once and kept on disk."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from brisknet.data.tables import Table, match_text
from brisknet.engine import Examples
from brisknet.errors import InputError
from brisknet.features.columns.inputs import Inputs
from brisknet.features.targets import Classes, Numbers
from brisknet.fitting.streams.spill import Spill
from brisknet.fitting.tables.problem import Problem
from brisknet.training.settings import Settings
from brisknet.training.sources import Chunk


@dataclass(frozen=True, eq=False)
class Streamed:
    """A source whose rows were made by `pack`."""

    spill: Spill
    problem: Problem
    inputs: Inputs
    settings: Settings

    def __len__(self) -> int:
        return len(self.spill)

    def chunks(self, epoch: int) -> Iterator[Chunk]:
        batch = self.settings.batch
        size = max(1, self.inputs.chunk_rows // batch) * batch
        for rows in self.spill.read(np.random.default_rng([self.settings.seed, epoch + 1]), size):
            yield Chunk(self.unpack(rows), np.arange(len(rows)))

    def unpack(self, rows: np.ndarray) -> Examples:
        width = self.problem.signals.shape[1]
        signals, targets = rows[:, :width].copy(), rows[:, width:].copy()
        if isinstance(self.problem.target, Classes):
            targets = targets[:, 0].astype(np.int32)
        return Examples(self.inputs.spread(signals), targets)


def pack(table: Table, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """Each row's signals and then its targets, and which of the rows have an answer."""
    encoder, target = problem.encoder, problem.target
    signals, _ = encoder.read(table)
    if isinstance(target, Classes):
        # The survey met every label, so a cell that matches none is a mark such as NA.
        targets = match_text(table.text(target.name), [str(label) for label in target.labels])
        answered = targets >= 0
    else:
        targets = target.encode(encoder.answers(table, target.names))
        answered = ~np.isnan(targets).any(axis=1)
        if isinstance(target, Numbers):
            targets -= encoder.trend.beyond(signals) if encoder.trend else 0
            targets = targets.clip(target.low, target.high)
        elif len(others := np.argwhere(answered[:, None] & ~np.isin(targets, (0, 1)))):
            row, column = others[0]
            raise InputError(f"{table.where(row, target.names[column])}: expected 0 or 1.")
    return np.column_stack([signals, targets.astype(np.float32)]), answered
