"""`brisknet train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from brisknet.cli.console import command_line, remark, say, say_json
from brisknet.cli.options import TRAINING, Data, Json, Report, with_options
from brisknet.scores import STOPPING_RULES, counted, networks_in_words, score_sentence

if TYPE_CHECKING:
    from brisknet.fitting.api import Outcome

Out = Annotated[
    Path | None,
    typer.Option(metavar="MODEL", help="Where to save the model. By default, by the data's name."),
]
Resume = Annotated[
    Path | None,
    typer.Option(metavar="MODEL", help="Finish a run that was stopped, with its own options."),
]
ContinueFrom = Annotated[
    Path | None, typer.Option(metavar="MODEL", help="Start from a saved model's weights.")
]
_STOPPING = ("patience", "stop_change", "stop_error")


@with_options(*TRAINING)
def train(
    data: Data,
    options: dict[str, Any],
    out: Out = None,
    report: Report = None,
    resume: Resume = None,
    continue_from: ContinueFrom = None,
    json: Json = False,
) -> None:
    """Train a model on pictures or a table, score it and save it."""
    from brisknet.cli.progress import TerminalWatcher
    from brisknet.fitting import Interrupted
    from brisknet.fitting.api import fit

    paths = {"out": out, "report": report, "resume": resume, "continue_from": continue_from}
    try:
        with TerminalWatcher() as watcher:
            outcome = fit(data, None, watcher, always_save=True, **paths, **options)
    except Interrupted as stop:
        again = {"--test": options.get("test"), "--out": out or stop.path, "--report": report}
        words = [word for pair in again.items() if pair[1] for word in pair]
        remark(f"Saved what was learned to {stop.path}. To finish the run:")
        remark("  " + command_line(["train", data, "--resume", stop.path, *words]))
        raise
    if json:
        say_json(_facts(outcome))
    else:
        _summarise(outcome, options.get("test") or data, report)


def _facts(outcome: "Outcome") -> dict[str, Any]:
    history = outcome.model.histories[0]
    return outcome.model.summary | {
        "model": str(outcome.path),
        "fit_seconds": round(outcome.fit_seconds, 4),
        "epochs": history.epochs,
        "stopped_by": history.stopped_by,
    }


def _summarise(outcome: "Outcome", scored: str, report: Path | None) -> None:
    model, history = outcome.model, outcome.model.histories[0]
    what = networks_in_words(network.sizes for network in model.networks)
    epochs = "" if model.networks[1:] else f" for {counted(history.epochs, 'epoch')}"
    say(f"Trained {what}{epochs} in {outcome.fit_seconds:.2f} s.")
    if any(model.settings.get(name) is not None for name in _STOPPING):
        say(f"Stopped by {STOPPING_RULES[history.stopped_by or 'epochs']}.")
    say(score_sentence(model.summary))
    say(f"Saved {outcome.path}" + (f" and {report}." if report else "."))
    if model.summary["scored_on"] == "test" and not report:
        words = ["evaluate", outcome.path, scored, "--report", "report.html"]
    else:
        words = ["predict", outcome.path, scored, "--out", "predictions.csv"]
    remark(f"Next: {command_line(words)}")
