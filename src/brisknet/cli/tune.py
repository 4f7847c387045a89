"""`brisknet tune`."""

import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from brisknet.cli.console import command_line, remark, say, say_json
from brisknet.cli.options import TRAINING, Data, Json, as_words, with_options
from brisknet.cli.train import Out
from brisknet.scores import score_sentence

if TYPE_CHECKING:
    from brisknet.tuning import Tuning


def _tuning_option(metavar: str, help: str, **limits: Any) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Tuning", **limits)


Trials = Annotated[int | None, _tuning_option("N", "How many trials: by default, 30.", min=1)]
Seconds = Annotated[
    float | None, _tuning_option("S", "A time budget, the final training included.", min=0.001)
]
Sweep = Annotated[
    list[str] | None,
    _tuning_option(
        "NAME=LIST",
        "In place of a search, try each value: rate=0.01,0.1 or hidden=50,100,100x50. "
        "Repeat it to try every combination.",
    ),
]
Scheduler = Annotated[
    str | None, _tuning_option("ADDRESS", "Run the trials on a Dask cluster: tcp://HOST:8786.")
]
StudyFile = Annotated[
    Path | None,
    _tuning_option("FILE", "Where to keep the trials and continue from. By default, by the model."),
]
Report = Annotated[
    Path | None,
    typer.Option(metavar="PAGE.html", help="Where to write the report. By default, by the model."),
]
_TRUTHS = {"yes": True, "true": True, "no": False, "false": False}


@with_options(*TRAINING)
def tune(
    data: Data,
    options: dict[str, Any],
    trials: Trials = None,
    seconds: Seconds = None,
    sweep: Sweep = None,
    scheduler: Scheduler = None,
    study: StudyFile = None,
    out: Out = None,
    report: Report = None,
    json: Json = False,
) -> None:
    """Search for the best settings, or try those that you list, and save the best model."""
    listed = _parsed_sweep(sweep or [])
    from brisknet.cli.progress import TerminalWatcher
    from brisknet.tuning.api import study_and_fit

    request: Any = {"trials": trials, "seconds": seconds, "sweep": listed, "scheduler": scheduler}
    keywords = options | request | {"study": study, "out": out, "report": report}
    try:
        with TerminalWatcher() as watcher:
            tuning = study_and_fit(data, None, watcher, always_save=True, **keywords)
    except KeyboardInterrupt:
        remark("Stopped. The trials that finished are kept: to continue, run the same command.")
        raise
    repeated = tuning.options | {"test": options.get("test"), "threads": None}
    command = command_line(["train", data, *as_words(repeated)])
    report = report or _free_page(tuning)
    tuning.write_report(report, command)
    if json:
        say_json(_facts(tuning) | {"command": command, "report": str(report)})
        return
    say(str(tuning))
    if tuning.model.summary["scored_on"] == "test":
        say(score_sentence(tuning.model.summary))
    say(f"Saved {tuning.path} and {report}. To train the same model again:")
    say(f"  {command}")


def _facts(tuning: "Tuning") -> dict[str, Any]:
    return tuning.model.summary | {
        "model": str(tuning.path),
        "study": str(tuning.study),
        "seconds": round(tuning.seconds, 3),
        "best": tuning.best.number,
        "settings": tuning.best.settings,
        "ranking": tuning.ranking,
    }


def _free_page(tuning: "Tuning") -> Path:
    stem = Path(tuning.path or tuning.name).with_suffix("")
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    return next(page for end in endings if not (page := Path(f"{stem}-tuning{end}.html")).exists())


def _parsed_sweep(texts: list[str]) -> dict[str, list[Any]]:
    known = {option.name: option for group in TRAINING for option in group.options}
    sweep: dict[str, list[Any]] = {}
    for text in texts:
        name, _, listed = text.partition("=")
        option = known.get(name.strip("- ").replace("-", "_"))
        if not (option and (words := listed.replace(",", " ").split())):
            raise typer.BadParameter(
                f"expected a setting and its values, as rate=0.01,0.1, not {text!r}.",
                param_hint="--sweep",
            )
        for word in words:
            try:
                value = option.parse(_typed(word, option.name, option.type))
            except (ValueError, KeyError) as error:
                reason = f": {error}" if str(error).startswith("it must") else "."
                raise typer.BadParameter(
                    f"{option.name} cannot be {word!r}{reason}", param_hint="--sweep"
                ) from None
            sweep.setdefault(option.name, []).append(value)
    return sweep


def _typed(word: str, name: str, kind: Any) -> Any:
    if kind is bool:
        return _TRUTHS[word.lower()]
    if kind in (int, float):
        return kind(word)
    return word.replace("x" if name == "hidden" else "+", ",")
