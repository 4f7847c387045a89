"""Running a fitter's networks: side by side, watched, and ready to be stopped and resumed."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from brisknet.fitting.watcher import Watcher

if TYPE_CHECKING:
    from brisknet.engine import Network
    from brisknet.features import Encoder, State
    from brisknet.features.targets import Target
    from brisknet.model import Model
    from brisknet.training.loop import Epoch, Monitor
    from brisknet.training.run import Run

CHECKPOINT_SECONDS = 30.0


@dataclass
class Session:
    """Trains runs in stages, one for each call to `train`.

    A fitter makes the same runs whenever it is given the same data and options. To resume is
    therefore to call it again, with each run put back as it was.

    states: the last saved state of each run that has begun, by stage and position.
    on_checkpoint: hears every CHECKPOINT_SECONDS of the model so far, to save with `states`.
    test_error: scores a model after each epoch. The score is shown, and chooses nothing.
    monitors: further ones, for the first run of each stage.
    """

    watcher: Watcher = field(default_factory=Watcher)
    states: "State" = field(default_factory=dict)
    on_checkpoint: "Callable[[Model], None] | None" = None
    test_error: "Callable[[Model], float] | None" = None
    monitors: "Sequence[Monitor]" = ()
    seconds_testing: float = 0.0
    stages: "list[_Stage]" = field(default_factory=list)

    def train(
        self,
        encoder: "Encoder",
        target: "Target",
        runs: "Sequence[Run]",
        workers: int = 1,
        span: tuple[float, float] = (0, 1),
    ) -> "Model":
        """Finish the runs, `workers` at a time, and return their networks as one model.

        `span` is the part of the progress bar that this stage fills.
        """
        from brisknet.model import Model

        network = runs[0].network  # It may come from a saved model, and not from the settings.
        settings = asdict(runs[0].settings) | {
            "hidden": network.sizes[1:-1],
            "activation": network.activation,
            "bias": network.biases is not None,
            "precision": network.dtype.name,
            "threads": None,  # They change no weight.
        }
        model = Model(encoder, target, [run.network for run in runs], settings)
        stage = _Stage(self, len(self.stages), model, runs, span)
        self.stages.append(stage)
        stage.finish(min(workers, len(runs)))
        return replace(model, histories=[run.history for run in runs])

    def unfinished(self) -> "Model | None":
        """What has been learned so far, if anything. It brings `states` up to date with itself."""
        models = [stage.unfinished() for stage in self.stages]
        return next(filter(None, reversed(models)), None)


class _Stage:
    def __init__(
        self,
        session: Session,
        number: int,
        model: "Model",
        runs: "Sequence[Run]",
        span: tuple[float, float],
    ) -> None:
        self.session, self.model, self.runs, self.span = session, model, runs, span
        self.keys = [f"{number}.{index}" for index in range(len(runs))]
        self.done = [0.0] * len(runs)
        self.saved_at = [time.monotonic()] * len(runs)
        self.networks: dict[int, Network] = {}
        self.finished: list[int] = []
        self.stopping = threading.Event()
        self.lock = threading.RLock()

    def finish(self, workers: int) -> None:
        with _deferring_interrupts(self.stopping):
            if workers == 1:
                for index in range(len(self.runs)):
                    self._finish_one(index)
            else:
                self._finish_side_by_side(workers)
        if self.stopping.is_set():
            raise KeyboardInterrupt

    def unfinished(self) -> "Model | None":
        for index in self.finished:
            self.networks[index] = self.runs[index].network
            self.session.states[self.keys[index]] = self.runs[index].state()
        if not (begun := sorted(self.networks)):
            return None
        networks = [self.networks[index] for index in begun]
        histories = [deepcopy(self.runs[index].history) for index in begun]
        return replace(self.model, networks=networks, histories=histories)

    def _finish_side_by_side(self, workers: int) -> None:
        with ThreadPoolExecutor(workers) as pool:
            futures = [pool.submit(self._finish_one, index) for index in range(len(self.runs))]
            # Windows delivers Ctrl-C only between waits.
            while wait(futures, timeout=0.1).not_done:
                pass
        errors = [error for future in futures if (error := future.exception())]
        if errors:
            raise min(errors, key=lambda error: isinstance(error, KeyboardInterrupt))

    def _finish_one(self, index: int) -> None:
        from brisknet.model.file import refusing_damage

        run, session = self.runs[index], self.session
        if self.stopping.is_set():
            return
        monitors = list(session.monitors) if index == 0 else []
        if len(self.runs) == 1:
            monitors.append(self._tell_of_epoch)
        try:
            if self.keys[index] in session.states:
                with refusing_damage("The run to resume"):
                    run.restore(session.states[self.keys[index]])
            run.finish(monitors, lambda fraction: self._advance(index, fraction))
        except BaseException:
            self.stopping.set()
            raise
        with self.lock:
            self.finished.append(index)
            self.done[index] = 1.0
            if len(self.runs) > 1:
                at = (run.history.best_epoch or 0) - 1
                measures = {name: curve[at] for name, curve in run.history.curves.items()}
                count, total = len(self.finished), len(self.runs)
                session.watcher.step("network", count, total, self._told(measures))

    def _advance(self, index: int, fraction: float) -> None:
        """Called between steps, the only time when a run's state is whole."""
        self.done[index] = fraction
        start, end = self.span
        self.session.watcher.advance(start + (end - start) * sum(self.done) / len(self.done))
        if self.stopping.is_set():
            self._keep(index)
            raise KeyboardInterrupt
        save = self.session.on_checkpoint
        if save and time.monotonic() - self.saved_at[index] >= CHECKPOINT_SECONDS:
            with self.lock:
                self._keep(index)
                save(self.session.unfinished() or self.model)
            self.saved_at[index] = time.monotonic()

    def _keep(self, index: int) -> None:
        run = self.runs[index]
        run.learner.store()
        with self.lock:
            self.session.states[self.keys[index]] = deepcopy(run.state())
            self.networks[index] = run.network.copy()

    def _tell_of_epoch(self, epoch: "Epoch") -> None:
        if self.session.test_error:
            began = time.perf_counter()
            self.runs[0].learner.store()
            epoch.measures["test_error"] = self.session.test_error(self.model)
            self.session.seconds_testing += time.perf_counter() - began
        self.session.watcher.step("epoch", epoch.number, epoch.total, self._told(epoch.measures))

    def _told(self, measures: dict[str, float]) -> dict[str, float]:
        """Error rates as accuracies. An RMSE in the networks' own units is left as an error."""
        if self.model.classes is None:
            return measures
        return {
            name.replace("error", "accuracy"): 1 - value if name.endswith("error") else value
            for name, value in measures.items()
        }


@contextmanager
def _deferring_interrupts(stopping: threading.Event) -> Iterator[None]:
    """Turn a first Ctrl-C into a request to stop. A second one is raised at once."""
    is_ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not is_ours or threading.current_thread() is not threading.main_thread():
        yield
        return

    def request_stop(*_: Any) -> None:
        stopping.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, request_stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
