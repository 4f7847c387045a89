"""One network of a bag: its rows, spread as they are needed, and its own gain for each input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from brisknet.engine import Examples, Network
from brisknet.features.columns.inputs import Inputs
from brisknet.fitting.answers import output_layer
from brisknet.fitting.tables.folds import Fold
from brisknet.fitting.tables.goal import wants_positive_output
from brisknet.fitting.tables.problem import Problem
from brisknet.training.history import History
from brisknet.training.loop import Learner, Monitor, Progress
from brisknet.training.run import Run
from brisknet.training.settings import Settings
from brisknet.training.sources import Chunk, Source
from brisknet.training.starts import new_network


@dataclass(frozen=True, eq=False)
class Spreading:
    """A source of some of a problem's rows. An epoch is `length` of them, whatever their number."""

    problem: Problem
    inputs: Inputs
    rows: np.ndarray
    settings: Settings
    length: int

    def __len__(self) -> int:
        return self.length

    def chunks(self, epoch: int) -> Iterator[Chunk]:
        order = self._order(epoch)
        if len(self.rows) <= min(self.inputs.chunk_rows, self.length):
            yield Chunk(self._whole, order)
            return
        batch = self.settings.batch or self.length
        step = max(1, self.inputs.chunk_rows // batch) * batch
        for start in range(0, self.length, step):
            rows = self.rows[order[start : start + step]]
            yield Chunk(self.problem.examples(rows, self.inputs), np.arange(len(rows)))

    @cached_property
    def _whole(self) -> Examples:
        return self.problem.examples(self.rows, self.inputs)

    def _order(self, epoch: int) -> np.ndarray:
        count = len(self.rows)
        if not self.settings.shuffle:
            return np.arange(self.length) % count
        rng = np.random.default_rng([self.settings.seed, epoch + 1])
        passes = np.tile(np.arange(count), (-(-self.length // count), 1))
        return rng.permuted(passes, axis=1, out=passes).ravel()[: self.length]


class FocusedRun(Run):
    """Learns from inputs multiplied by `gains`, but shows a `network` that takes them plain.

    Under Adam, a gain acts as an input's own learning rate, and its own share of weight decay.
    """

    def __init__(
        self,
        network: Network,
        gains: np.ndarray,
        source: Source,
        settings: Settings,
        validation: Examples | None,
        **judging: Any,
    ) -> None:
        super().__init__(network, source, settings, validation, **judging)
        self.learner = self._showing = _Showing(self.learner, gains, network.copy())
        self.network = self._showing.network
        self._showing.show()

    def finish(
        self, monitors: Sequence[Monitor] = (), on_progress: Progress | None = None
    ) -> History:
        try:
            return super().finish(monitors, on_progress)
        finally:
            self._showing.show()  # The best epoch's weights have been put back.


@dataclass
class _Showing:
    """A learner whose `network` has the gains folded into its first layer."""

    learner: Learner
    gains: np.ndarray
    network: Network

    def __getattr__(self, name: str) -> Any:
        return getattr(self.learner, name)

    def store(self) -> None:
        self.learner.store()
        self.show()

    def show(self) -> None:
        pairs = zip(self.network.parameters, self.learner.network.parameters, strict=True)
        for shown, learned in pairs:
            shown[...] = learned
        self.network.weights[0][...] *= self.gains[:, None]


def outputs_for(problem: Problem, network: Network, rows: np.ndarray) -> np.ndarray:
    inputs = problem.encoder.inputs
    parts = np.split(rows, range(0, len(rows), inputs.chunk_rows)[1:])
    spread = (inputs.spread(problem.signals, part) for part in parts)
    return np.concatenate([problem.target.outputs(network, part) for part in spread])


def starting_network(problem: Problem, settings: Settings) -> Network:
    outputs, usual = output_layer(problem.target, settings)
    if wants_positive_output(problem.target) and settings.hidden:
        usual = "exp"
    return new_network(problem.encoder.width, outputs, usual, settings)


def held_outputs(
    problem: Problem, networks: Sequence[Network], folds: Sequence[Fold]
) -> np.ndarray:
    """Each network's outputs for the rows that were held from it, one fold after another."""
    pairs = zip(networks, folds, strict=True)
    return np.vstack([outputs_for(problem, network, fold.held) for network, fold in pairs])
