"""`train`: from data and options to a scored, saved model."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brisknet.data import Pictures, is_path
from brisknet.errors import InputError
from brisknet.fitting.inputs import Inputs
from brisknet.fitting.job import Fitted, Job
from brisknet.fitting.options import READING, Options, check_suits, parse_options
from brisknet.fitting.saving import Destination, Resumption
from brisknet.fitting.session import Session
from brisknet.fitting.watcher import PrintingWatcher, Watcher
from brisknet.outputs import AnyPath, check_outputs

if TYPE_CHECKING:
    from brisknet.model import Evaluation, Model

# What a saved model's weights and preprocessing have settled.
_STRUCTURE = ("hidden", "activation", "output", "bias", "scaling", "precision", "members", "bins")


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during training. `model` is what was learned, and `path` where it was saved, if so."""

    def __init__(self, model: "Model", path: Path | None) -> None:
        super().__init__()
        self.model, self.path = model, path


@dataclass(frozen=True)
class Outcome:
    """fit_seconds: from data in memory to finished weights, less loading code and test scores."""

    model: "Model"
    evaluation: "Evaluation"
    fit_seconds: float
    path: Path | None
    inputs: Inputs


def train(data: Any, answers: Any = None, /, *, verbose: bool = False, **options: Any) -> "Model":
    """Train a model on a path, a data set's name or a DataFrame, or on `train(X, y)`.

    The options are those of `brisknet train`, such as `target="price"`, `hidden=(256, 128)`,
    `recipe="best"` or `out="model.safetensors"`. `test` is data too, or a pair `(X, y)`.
    The model's `summary` holds its score. `verbose` prints the guesses and each epoch.
    """
    return fit(data, answers, PrintingWatcher() if verbose else Watcher(), **options).model


def fit(
    data: Any,
    answers: Any,
    watcher: Watcher,
    /,
    *,
    test: Any = None,
    out: AnyPath | None = None,
    report: AnyPath | None = None,
    resume: "AnyPath | Model | None" = None,
    continue_from: "AnyPath | Model | None" = None,
    always_save: bool = False,
    **keywords: Any,
) -> Outcome:
    """`train`, with all that the command line tells of. `always_save` names a model by its data."""
    saved, start = _opened(resume), _opened(continue_from)
    options = _inherited(parse_options(keywords), saved, start)
    inputs = Inputs(data, answers, test, options, start, watcher)
    check_outputs([out, report], [*inputs.files, _path(continue_from)])
    check_outputs([report], [_path(resume)])
    destination = None
    if out or always_save:
        destination = Destination(_path(out), inputs.name, _path(resume))

    training = _Training(inputs, options, destination, watcher)
    fitted, seconds = training.run(saved, start)
    model = fitted.model
    try:
        evaluation, scored = inputs.score(model, fitted.evaluation)
    except (InputError, KeyboardInterrupt):
        if destination:
            watcher.remark(f"Saved {destination.save_finished(model)}, with no score.")
        raise
    model.summary = evaluation.summary()
    path = destination.save_finished(model) if destination else None
    if report:
        from brisknet.report import write_report

        write_report(report, model, scored, evaluation, inputs.name)
    return Outcome(model, evaluation, seconds, path, inputs)


class _Training:
    """Calls the right fitter, and keeps what it learned if it is stopped."""

    def __init__(
        self, inputs: Inputs, options: Options, destination: Destination | None, watcher: Watcher
    ) -> None:
        self.inputs, self.options, self.destination = inputs, options, destination
        self.session = Session(watcher, on_checkpoint=self._checkpoint if destination else None)
        self.resumption = Resumption(lambda: inputs.train)
        self.has_test = False

    def run(self, saved: "Model | None", start: "Model | None") -> tuple[Fitted, float]:
        options, session = self.options, self.session
        self.inputs.read()
        check_suits(options, self.inputs.train)
        self.has_test = self.inputs.has_test
        if saved:
            self.resumption.check(resume := saved.extras["resume"])
            session.states, self.has_test = dict(resume["runs"]), resume["has_test"]
            start = saved if saved.extras.get("continued") else None
        if options.watch_test and self.inputs.has_test:
            session.test_error = self.inputs.test_error
        columns = replace(options.columns, target=self.inputs.targets)
        job = Job(options.recipe, options.settings, columns, start, self.has_test, session)
        self.extras = {"options": _lasting(options.given), "continued": start is not None}
        if code_page := self.inputs.train.guesses.get("code page"):
            self.extras["code_page"] = code_page

        from numba.core.event import install_timer

        fitter = self._fitter()
        loading: list[float] = []
        began = time.perf_counter()
        try:
            with install_timer("numba:compiler_lock", loading.append):
                fitted = fitter(job)
        except KeyboardInterrupt as interrupt:
            if (model := session.unfinished()) is None:
                raise
            model = self._resumable(model)
            path = self.destination.save_interrupted(model) if self.destination else None
            raise Interrupted(model, path) from interrupt
        seconds = time.perf_counter() - began - sum(loading) - session.seconds_testing
        return replace(fitted, model=self._described(fitted.model)), seconds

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
            self.session.watcher.remark(f"Could not write a checkpoint: {error.strerror}.")
        else:
            if is_first:
                self.session.watcher.remark(f"Keeping a checkpoint in {path}, for --resume.")

    def _resumable(self, model: "Model") -> "Model":
        return self.resumption.marked(self._described(model), self.session.states, self.has_test)

    def _described(self, model: "Model") -> "Model":
        settings = {"recipe": self.options.recipe} | model.settings
        return replace(model, settings=settings, extras=model.extras | self.extras)


def _opened(source: "AnyPath | Model | None") -> "Model | None":
    if (path := _path(source)) is None:
        return source  # type: ignore[return-value]
    from brisknet.model import load

    return load(path)


def _path(source: Any) -> Path | None:
    return Path(source).expanduser() if is_path(source) else None


def _inherited(options: Options, saved: "Model | None", start: "Model | None") -> Options:
    """The options, over those that a saved model was trained with."""
    if saved and start:
        raise InputError("Use either --resume or --continue-from, not both.")
    if saved and "resume" not in saved.extras:
        raise InputError(
            "That model's training finished, so there is nothing to resume. "
            "To train it further, use --continue-from."
        )
    if (model := saved or start) is None:
        return options
    before = parse_options(model.extras.get("options", {})).given
    for name, value in _lasting(options.given).items():
        was = before.get(name, model.settings.get(name))
        if (saved or name in _STRUCTURE) and value != (
            tuple(was) if isinstance(was, list) else was
        ):
            raise InputError(f"The saved model fixes {name}, so it cannot change to {value!r}.")
    if start:
        before = {name: value for name, value in before.items() if name not in READING}
    return parse_options(before | options.given)


def _lasting(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if name != "threads"}
