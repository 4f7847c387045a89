"""Calling the right fitter, and keeping what it has learned in case it is stopped."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from brisknet.data import Pictures
from brisknet.errors import InputError
from brisknet.fitting.inputs import Inputs
from brisknet.fitting.job import Fitted, Job
from brisknet.fitting.options import lasting
from brisknet.fitting.saving import Destination, fingerprint
from brisknet.fitting.session import Session

if TYPE_CHECKING:
    from brisknet.model import Model


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during training. `model` is what was learned, and `path` where it was saved, if so."""

    def __init__(self, model: "Model", path: Path | None) -> None:
        super().__init__()
        self.model, self.path = model, path


@dataclass(frozen=True)
class Unfinished:
    """What a stopped model holds besides its options, so that the same job can be set up again."""

    fingerprint: int
    runs: dict[str, Any]
    has_test: bool
    start: "Model | None"

    @classmethod
    def of(cls, model: "Model") -> Self:
        from brisknet.model.file import refusing_damage

        if "resume" not in model.extras:
            raise InputError(
                "That model's training finished, so there is nothing to resume. "
                "To train it further, use --continue-from."
            )
        with refusing_damage("The run to resume"):
            state = model.extras["resume"]
            start = state["start"] and model.from_state(state["start"])
            return cls(state["fingerprint"], dict(state["runs"]), state["has_test"], start)

    def state(self) -> dict[str, Any]:
        return vars(self) | {
            "start": self.start and replace(self.start, extras=_final(self.start)).state()
        }


class Supervisor:
    """One call of a fitter, on inputs that have been read."""

    def __init__(
        self,
        inputs: Inputs,
        destination: Destination | None,
        start: "Model | None",
        unfinished: Unfinished | None,
    ) -> None:
        self.inputs, self.destination = inputs, destination
        options, has_test = inputs.options, inputs.has_test
        session = Session(inputs.watcher, on_checkpoint=self._checkpoint if destination else None)
        if options.watch_test and has_test:
            session.test_error = inputs.test_error
        if unfinished:
            if unfinished.fingerprint != self._fingerprint:
                raise InputError(
                    "This is not the data that the saved run was training on. "
                    "To go on from its weights with other data, use --continue-from."
                )
            session.states, has_test = unfinished.runs, unfinished.has_test
        columns = replace(options.columns, target=inputs.targets)
        self.job = Job(options.recipe, options.settings, columns, start, has_test, session)

    def fit(self) -> tuple[Fitted, float]:
        """The result, and its seconds less those of loading compiled code and of test scores."""
        from numba.core.event import install_timer

        from brisknet.engine import on_compile

        fitter, session = self._fitter(), self.job.session
        loading: list[float] = []
        began = time.perf_counter()
        try:
            with (
                on_compile(session.watcher.compiling),
                install_timer("numba:compiler_lock", loading.append),
            ):
                fitted = fitter(self.job)
        except KeyboardInterrupt as interrupt:
            if (model := session.unfinished()) is None:
                if self.destination:
                    session.watcher.remark("The model had not begun to train, so nothing is saved.")
                raise
            model = self._resumable(model)
            path = self.destination.save_interrupted(model) if self.destination else None
            raise Interrupted(model, path) from interrupt
        seconds = time.perf_counter() - began - sum(loading) - session.seconds_testing
        return replace(fitted, model=self._described(fitted.model)), seconds

    @cached_property
    def _fingerprint(self) -> int:
        return fingerprint(self.inputs.train)

    def _fitter(self) -> Callable[[Job], Fitted]:
        split = self.inputs.train
        if isinstance(split, Pictures):
            from brisknet.fitting.pictures import fit_pictures

            return partial(fit_pictures, split)
        if self.inputs.is_streamed:
            from brisknet.fitting.streams import fit_stream

            return partial(fit_stream, self.inputs.data.train_part.location, split)
        from brisknet.fitting.tables import fit_table

        return partial(fit_table, split)

    def _checkpoint(self, model: "Model") -> None:
        assert self.destination
        is_first = self.destination.checkpoint is None
        try:
            path = self.destination.save_checkpoint(self._resumable(model))
        except OSError as error:  # Training goes on: there may be room by the end.
            self.job.watcher.remark(f"Could not write a checkpoint: {error.strerror}.")
        else:
            if is_first:
                self.job.watcher.remark(f"Keeping a checkpoint in {path}, for --resume.")

    def _resumable(self, model: "Model") -> "Model":
        job, model = self.job, self._described(model)
        runs = dict(job.session.states)
        unfinished = Unfinished(self._fingerprint, runs, job.has_test, job.start)
        return replace(model, extras=model.extras | {"resume": unfinished.state()})

    def _described(self, model: "Model") -> "Model":
        extras: dict[str, Any] = {"options": lasting(self.inputs.options.given)}
        if code_page := self.inputs.train.guesses.get("code page"):
            extras["code_page"] = code_page
        settings = {"recipe": self.job.recipe} | model.settings
        return replace(model, settings=settings, extras=_final(model) | extras)


def _final(model: "Model") -> dict[str, Any]:
    """A model's extras, without those of an earlier run that was stopped."""
    return {key: value for key, value in model.extras.items() if key != "resume"}
