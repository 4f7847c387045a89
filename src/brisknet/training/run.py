"""Training a network as its Settings say."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal

from brisknet.engine import OPTIMISERS, Examples, Network, Objective, Optimiser, Trainer
from brisknet.engine.network import check_choice
from brisknet.errors import InputError
from brisknet.training import monitors as after
from brisknet.training.history import History
from brisknet.training.loop import Learner, Monitor, Progress, run_epochs
from brisknet.training.schedules import named_schedule
from brisknet.training.settings import Settings
from brisknet.training.sources import Source

_USUAL_LOSSES = {"softmax": "cross_entropy", "sigmoid": "binary_cross_entropy", "exp": "poisson"}
# Users mean the mean over the outputs. The engine sums, and halves a square.
_MEAN_LOSS_FACTORS = {"squared_error": 2, "absolute_error": 1, "huber": 1}


class Run:
    """One network's training, which can be interrupted, saved and resumed.

    With `validation` rows, the epoch whose `judge` is lowest on them is the one kept.
    """

    def __init__(
        self,
        network: Network,
        source: Source,
        settings: Settings,
        validation: Examples | None = None,
        judge: Literal["error", "loss"] = "error",
        error: after.ErrorMeasure = after.usual_error,
    ) -> None:
        if not len(source):
            raise InputError("There are no rows to train on.")
        self.network, self.source, self.settings = network, source, settings
        self.learner = _learner(network, settings, min(settings.batch or len(source), len(source)))
        self.history = History()
        self._monitors: list[Monitor] = []
        self._best: after.KeepBest | None = None
        self._still: after.StopWhenStill | None = None

        if _loss_name(network, settings) == "cross_entropy":
            classes = network.sizes[-1]
            self._monitors.append(after.stop_if_hopeless(classes, self._losses))
        if validation:
            self._monitors.append(after.measure_validation(self.learner, validation, error))
        elif settings.stop_error is not None:
            self._monitors.append(after.measure_training(self.learner, source, error))
        if validation or settings.patience:
            name = f"validation_{judge}" if validation else "loss"
            self._best = after.KeepBest(self.learner, name, settings.patience)
            self._monitors.append(self._best)
        if settings.stop_change is not None:
            start = {0: network.copy()}
            self._still = after.StopWhenStill(self.learner, settings.stop_change, start)
            self._monitors.append(self._still)
        if settings.stop_error is not None:
            name = "validation_error" if validation else "training_error"
            self._monitors.append(after.stop_below(name, settings.stop_error))

    def finish(
        self, monitors: Sequence[Monitor] = (), on_progress: Progress | None = None
    ) -> History:
        """Train to the end, in place. After Ctrl-C, which is raised, the network is usable."""
        settings, history = self.settings, self.history
        if history.stopped_by == "interrupt":
            history.stopped_by = None
        schedule = named_schedule(settings.schedule, settings.rate)
        monitors = [*self._monitors, *monitors]
        try:
            run_epochs(
                self.learner, self.source, schedule, settings.epochs, history, monitors, on_progress
            )
        except KeyboardInterrupt:
            history.stopped_by = history.stopped_by or "interrupt"
            raise
        finally:
            if self._best and self._best.network:
                self._best.restore()
                history.best_epoch = self._best.epoch
        return history

    def state(self) -> dict[str, Any]:
        """JSON values and arrays for `restore`. Take it in `on_progress`, or after `finish`."""
        state: dict[str, Any] = {"learner": self.learner.state(), "history": asdict(self.history)}
        if (best := self._best) and best.network:
            state["best"] = [best.lowest, best.epoch, best.improved_at, [*best.network.parameters]]
        if self._still:
            state["previous"] = [*self._still.networks[self.history.epochs].parameters]
        return state

    def restore(self, state: dict[str, Any]) -> None:
        """Take up a run with the same data and settings, so as to end with the same bits."""
        self.learner.restore(state["learner"])
        self.history = History(**state["history"])
        if (best := self._best) and "best" in state:
            best.lowest, best.epoch, best.improved_at, parameters = state["best"]
            best.network = self.network.with_parameters(parameters)
        if self._still:
            previous = self.network.with_parameters(state["previous"])
            self._still.networks = {self.history.epochs: previous}

    def _losses(self) -> list[float]:
        return self.history.curves.get("loss", [])


def _loss_name(network: Network, settings: Settings) -> str:
    is_usual = settings.loss == "auto" or (settings.loss, network.sizes[-1]) == ("cross_entropy", 1)
    return _USUAL_LOSSES.get(network.output, "squared_error") if is_usual else settings.loss


def _learner(network: Network, settings: Settings, batch: int) -> Learner:
    check_choice("optimizer", settings.optimizer, [*OPTIMISERS, "textbook"])
    if settings.optimizer == "textbook":
        from brisknet.training.textbook_rule import textbook_learner

        return textbook_learner(network, settings)
    loss = _loss_name(network, settings)
    scale = _MEAN_LOSS_FACTORS[loss] / network.sizes[-1] if loss in _MEAN_LOSS_FACTORS else 1.0
    objective = Objective(loss, scale, settings.l2, settings.smoothing, settings.dropout)
    optimiser = Optimiser(
        settings.optimizer, settings.momentum, settings.beta2, decay=settings.decay
    )
    return Trainer(network, objective, optimiser, batch, settings.seed, settings.threads)
