"""What is done after each epoch: measuring, keeping the best weights, and stopping."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from brisknet.engine import Examples, Network, Rows
from brisknet.training.loop import Epoch, Learner, Monitor, divergence
from brisknet.training.sources import Source

# From a network's outputs for some examples to the error that a user would quote.
ErrorMeasure = Callable[[np.ndarray, Examples], float]


def usual_error(outputs: np.ndarray, examples: Examples) -> float:
    """The error rate for classes, and otherwise the RMSE."""
    if not examples.has_labels:
        return math.sqrt(np.mean((outputs - examples.targets) ** 2))
    guesses = outputs.argmax(axis=1) if outputs.shape[1] > 1 else outputs[:, 0] > 0.5
    return float(np.mean(guesses != examples.targets))


def measure_validation(learner: Learner, examples: Examples, error: ErrorMeasure) -> Monitor:
    def monitor(epoch: Epoch) -> None:
        outputs, epoch.measures["validation_loss"] = learner.assess(examples)
        epoch.measures["validation_error"] = error(outputs, examples)

    return monitor


def measure_training(learner: Learner, source: Source, error: ErrorMeasure) -> Monitor:
    """Record training_error: that of the weights as they are now, on one epoch's rows."""

    def monitor(epoch: Epoch) -> None:
        outputs, targets = [], []
        for examples, order in source.chunks(0):
            outputs.append(learner.assess(examples)[0][order])
            targets.append(examples.targets[order])
        answers = Examples(Rows(np.empty((len(source), 0))), np.concatenate(targets))
        epoch.measures["training_error"] = error(np.concatenate(outputs), answers)

    return monitor


def stop_below(name: str, threshold: float) -> Monitor:
    def monitor(epoch: Epoch) -> None:
        if epoch.measures[name] < threshold:
            epoch.stop = "error"

    return monitor


def stop_if_hopeless(classes: int, losses: Callable[[], list[float]]) -> Monitor:
    """Cross-entropy is capped, so with it a runaway network shows as certain and wrong instead."""

    def monitor(epoch: Epoch) -> None:
        loss, previous = epoch.measures["loss"], [math.inf, *losses()][-1]
        is_recovering = loss < 0.9 * previous and epoch.number < epoch.total
        if loss > max(6, 2 * math.log(classes)) and not is_recovering:
            raise divergence(epoch.number)

    return monitor


@dataclass
class StopWhenStill:
    """Stops the run once no weight has moved by more than `threshold` in an epoch."""

    learner: Learner
    threshold: float
    # By epoch. Ctrl-C can make an epoch's monitors run twice, so the one before it is kept too.
    networks: dict[int, Network]

    def __call__(self, epoch: Epoch) -> None:
        self.learner.store()
        previous, current = self.networks[epoch.number - 1], self.learner.network.copy()
        self.networks = {epoch.number - 1: previous, epoch.number: current}
        pairs = zip(current.parameters, previous.parameters, strict=True)
        epoch.measures["change"] = max(float(np.abs(now - then).max()) for now, then in pairs)
        if epoch.measures["change"] <= self.threshold:
            epoch.stop = "change"


@dataclass
class KeepBest:
    """Remembers the weights of the epoch where a measure was lowest, the later one on a tie."""

    learner: Learner
    name: str
    patience: int | None = None
    lowest: float = math.inf
    epoch: int = 0
    improved_at: int = 0
    network: Network | None = None

    def __call__(self, epoch: Epoch) -> None:
        value = epoch.measures[self.name]
        if value < self.lowest:
            self.improved_at = epoch.number
        if value <= self.lowest:
            self.learner.store()
            self.network, self.epoch, self.lowest = self.learner.network.copy(), epoch.number, value
        if self.patience and epoch.number - self.improved_at >= self.patience:
            epoch.stop = "patience"

    def restore(self) -> None:
        """Put the best weights, if there are any yet, in the learner's network."""
        if self.network:
            self.learner.network.assign(self.network)
