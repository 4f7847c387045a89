"""The one epoch loop."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np

from brisknet.engine import Examples, Network
from brisknet.errors import DivergenceError
from brisknet.training.history import History
from brisknet.training.schedules import Schedule
from brisknet.training.sources import Source


class Learner(Protocol):
    """What takes the steps. `engine.Trainer` is one, and describes each member."""

    network: Network
    batch: int

    @property
    def steps(self) -> int: ...
    @property
    def loss(self) -> float: ...
    def reset_loss(self) -> None: ...
    def train(self, examples: Examples, order: np.ndarray, rates: np.ndarray) -> Iterator[None]: ...
    def assess(self, examples: Examples) -> tuple[np.ndarray, float]: ...
    def store(self) -> None: ...
    def state(self) -> dict[str, np.ndarray]: ...
    def restore(self, state: dict[str, np.ndarray]) -> None: ...


@dataclass
class Epoch:
    """An epoch just trained. A monitor may add to its measures, or name a reason to stop."""

    number: int  # from 1
    total: int
    measures: dict[str, float]
    stop: str | None = None


Monitor = Callable[[Epoch], None]
Progress = Callable[[float], None]


def run_epochs(
    learner: Learner,
    source: Source,
    schedule: Schedule,
    epochs: int,
    history: History,
    monitors: Sequence[Monitor] = (),
    on_progress: Progress | None = None,
) -> None:
    """Train until `history` holds `epochs` epochs, or a monitor stops the run.

    `on_progress` hears every few hundredths of a second how much is done, from 0 to 1, and may
    raise to end the run. However it ends, `learner.network` gets the latest weights, and a call
    with the same learner and history carries on from the very step.
    """
    try:
        while history.epochs < epochs and not history.stopped_by:
            done = learner.steps - history.steps
            for progress in _train_epoch(learner, source, schedule, history.epochs, epochs, done):
                if not math.isfinite(learner.loss):
                    raise divergence(history.epochs + 1)
                if on_progress:
                    on_progress(progress)
            epoch = Epoch(history.epochs + 1, epochs, {"loss": learner.loss / len(source)})
            for monitor in monitors:
                monitor(epoch)
            for name, value in epoch.measures.items():
                history.curves.setdefault(name, []).append(value)
            history.steps, history.stopped_by = learner.steps, epoch.stop
            learner.reset_loss()
    finally:
        learner.store()
    if not all(np.isfinite(array).all() for array in learner.network.parameters):
        raise divergence(history.epochs)
    history.stopped_by = history.stopped_by or "epochs"


def _train_epoch(
    learner: Learner, source: Source, schedule: Schedule, epoch: int, epochs: int, skip: int
) -> Iterator[float]:
    """Take an epoch's steps, all but the first `skip`, yielding the run's progress."""
    position, total = epoch * len(source), epochs * len(source)
    for examples, order in source.chunks(epoch):
        middles = _middles(len(order), learner.batch)
        if skip < len(middles):
            rates = schedule((position + middles[skip:]) / total)
            first_step = learner.steps - skip
            for _ in learner.train(examples, order[skip * learner.batch :], rates):
                rows = min((learner.steps - first_step) * learner.batch, len(order))
                yield (position + rows) / total
        skip = max(skip - len(middles), 0)
        position += len(order)


@lru_cache(maxsize=4)  # On a small table, this takes a tenth of an epoch's time.
def _middles(rows: int, batch: int) -> np.ndarray:
    """The position halfway through each batch."""
    starts = np.arange(0, rows, batch)
    return (starts + np.minimum(starts + batch, rows)) / 2


def divergence(epoch: int) -> DivergenceError:
    return DivergenceError(
        f"Training diverged in epoch {epoch}: the weights grew out of control. "
        "Try a learning rate ten times smaller, and inputs and targets of about unit size."
    )
