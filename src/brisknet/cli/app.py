"""The commands, and how their failures become sentences and exit statuses."""

import functools
import os
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

from brisknet.cli.console import remark, say
from brisknet.cli.convert import convert
from brisknet.cli.draw import draw
from brisknet.cli.evaluate import evaluate
from brisknet.cli.export import export
from brisknet.cli.inspect import inspect
from brisknet.cli.predict import predict
from brisknet.cli.read import read
from brisknet.cli.train import train
from brisknet.cli.tune import tune
from brisknet.errors import InputError, MissingExtraError

COMMANDS = (train, evaluate, predict, inspect, convert, read, draw, tune, export)
BAD_INPUT, INTERRUPTED = 1, 130

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def run(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    try:
        app(arguments, prog_name="brisknet")
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"brisknet {version('brisknet')}")
        raise typer.Exit


@app.callback()
def _brisknet(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Multilayer perceptrons that train in seconds. Try: brisknet train mnist-sample"""


def _without_tracebacks(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def guarded(**arguments: Any) -> None:
        try:
            command(**arguments)
            sys.stdout.flush()
        except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except KeyboardInterrupt:
            raise typer.Exit(INTERRUPTED) from None
        except (InputError, MissingExtraError, OSError, MemoryError) as error:
            remark(f"Error: {_sentence(error)}")
            raise typer.Exit(BAD_INPUT) from None

    return guarded


def _sentence(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Try fewer rows or smaller layers."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
    return str(error)


for _command in COMMANDS:
    app.command()(_without_tracebacks(_command))
