"""`train`: from data and options to a scored, saved model."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brisknet.data import Pictures, is_path
from brisknet.errors import InputError
from brisknet.files import user_path
from brisknet.fitting.inputs import Inputs
from brisknet.fitting.options import check_suits, inherited, parse_options
from brisknet.fitting.saving import SUFFIX, Destination
from brisknet.fitting.supervisor import Supervisor, Unfinished
from brisknet.fitting.watcher import PrintingWatcher, Watcher
from brisknet.outputs import AnyPath, check_outputs

if TYPE_CHECKING:
    from brisknet.model import Evaluation, Model


@dataclass(frozen=True)
class Outcome:
    """fit_seconds: from data in memory to finished weights, less loading code and test scores."""

    model: "Model"
    evaluation: "Evaluation"
    fit_seconds: float
    path: Path | None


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
    if resume and continue_from:
        raise InputError("Use either --resume or --continue-from, not both.")
    options, saved = parse_options(keywords), _opened(resume or continue_from)
    unfinished = Unfinished.of(saved) if saved and resume else None
    start = unfinished.start if unfinished else saved
    if saved:
        options = inherited(options, saved, bool(resume))
    inputs = Inputs(data, answers, test, options, start, watcher)
    check_outputs([out, report], [*inputs.files, _path(continue_from)])
    check_outputs([report], [_path(resume)])
    destination = None
    if out or always_save:
        destination = Destination(_path(out), inputs.name, _path(resume))
        check_outputs([out or inputs.name + SUFFIX], [])

    inputs.read()
    if start and start.encoder.columns and isinstance(inputs.train, Pictures):
        raise InputError(f"The saved model was trained on a table, but {inputs.name} is pictures.")
    check_suits(options, inputs.train)
    fitted, seconds = Supervisor(inputs, destination, start, unfinished).fit()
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
    return Outcome(model, evaluation, seconds, path)


def _opened(source: "AnyPath | Model | None") -> "Model | None":
    if (path := _path(source)) is None:
        return source  # type: ignore[return-value]
    from brisknet.model import load

    return load(path)


def _path(source: Any) -> Path | None:
    return user_path(source) if is_path(source) else None
