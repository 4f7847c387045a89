"""Options that several commands share, each declared once.

`@with_options(GROUP, ...)` adds groups of options to a command, which receives those that the
user set as one dict, `options`, with the names that `brisknet.train` takes.
"""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import Field, dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import typer

from brisknet.training.settings import RECIPES, Settings

Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA", help="A file, a folder, or a name: mnist-sample, mnist, fashion-mnist."
    ),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model that train saved.")]
Report = Annotated[
    Path | None, typer.Option(metavar="PAGE.html", help="Write a page of charts and tables.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]


@dataclass(frozen=True)
class Option:
    """flags: if they are not the name's own. parse: from the text typed to the value."""

    name: str
    type: Any
    help: str
    metavar: str | None = None
    flags: str | None = None
    parse: Callable[[Any], Any] = lambda value: value

    @property
    def flag(self) -> str:
        return self.flags or f"--{self.name.replace('_', '-')}"


@dataclass(frozen=True)
class Group:
    title: str | None
    options: Sequence[Option]


def _columns(name: str, help: str, flags: str | None = None) -> Option:
    return Option(name, list[str], help, "COLUMN", flags, tuple)


def _choice(name: str, choices: tuple[str, ...], help: str, flags: str | None = None) -> Option:
    return Option(name, Literal[choices], f"{help}: {', '.join(choices)}.", "NAME", flags)


def _setting(field: Field[Any]) -> Option:
    name, help = field.name, field.metadata["help"]
    kind: Any = (*get_args(field.type), field.type)[0]  # int, from `int | None` or a tuple of them

    def parse(value: Any) -> Any:
        if isinstance(field.default, tuple):
            value = _listed(value, kind)
        if not field.metadata["valid"].accepts(value):
            raise ValueError(f"it must be {field.metadata['valid'].description}.")
        return value

    if isinstance(field.default, tuple):
        return Option(name, str, f"{help} Or none.", "LIST", parse=parse)
    if kind is bool:
        return Option(name, bool, help, flags=f"--{name}/--no-{name}")
    return Option(name, kind, help, {int: "N", float: "X", str: "NAME"}[kind], parse=parse)


def _listed(text: str, kind: type) -> tuple[Any, ...]:
    words = [] if text.lower() in ("none", "0") else text.replace(",", " ").split()
    try:
        return tuple(map(kind, words))
    except ValueError:
        raise ValueError("it must be whole numbers with commas between, as 256,128.") from None


_SETTINGS = {field.name: _setting(field) for field in fields(Settings)}
_USUAL = ("hidden", "epochs", "batch", "rate", "seed", "threads")

MAIN = Group(
    None,
    [
        Option("test", str, "Data to score the finished model on.", "DATA"),
        _columns("target", "The column to predict. Repeat it to predict several."),
        _columns("ignore", "A column to leave out. It can be repeated."),
        _choice("task", ("classify", "regress", "multilabel"), "Overrule the guessed task"),
        _choice("recipe", tuple(RECIPES), "A set of settings, which options override"),
        *(_SETTINGS[name] for name in _USUAL),
    ],
)
NETWORK = Group(
    "The network and its training",
    [
        *(option for name, option in _SETTINGS.items() if name not in _USUAL),
        Option(
            "watch_test",
            bool,
            "Show the test score after each epoch. It chooses nothing.",
            flags="--watch-test/--no-watch-test",
        ),
    ],
)
FORM = _choice("form", ("pictures", "table"), "Overrule what rows of numbers are", "--as")
COLUMNS = Group(
    "A table's columns",
    [
        FORM,
        _columns("number", "Read a column as numbers."),
        _columns("category", "Read a column as categories."),
        _columns("date", "Read a column as dates."),
        _columns("text", "Read a column as free text."),
        _columns("identifier", "Echo a column beside predictions; learn nothing from it.", "--id"),
        Option("group", str, "Keep rows with one value of this column in one fold.", "COLUMN"),
        Option("time", str, "Score on rows later in this column than those trained on.", "COLUMN"),
    ],
)
READING = Group(
    "Reading a table",
    [
        Option("header", bool, "Whether a row names the columns.", flags="--header/--no-header"),
        Option("separator", str, "One character, or tab, semicolon, comma, bar or space.", "MARK"),
        Option("decimal", str, "The decimal mark: a point or a comma.", "MARK"),
        Option("day_first", bool, "How to read 01/02/2024.", flags="--day-first/--month-first"),
        Option("encoding", str, "The text encoding, such as cp1252 or gbk.", "NAME"),
        Option("skip_lines", int, "Lines to pass over above the table.", "N"),
        Option("skip_footer", int, "Rows to pass over below the table.", "N"),
        Option("sheet", str, "The sheet of a workbook.", "NAME"),
    ],
)
TRAINING = (MAIN, NETWORK, COLUMNS, READING)


def with_options(*groups: Group) -> Callable[[Callable[..., None]], Callable[..., None]]:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def gathering(**arguments: Any) -> None:
            typed = [(o, arguments.pop(o.name)) for group in groups for o in group.options]
            options = {o.name: _parsed(o, value) for o, value in typed if value not in (None, [])}
            command(**arguments, options=options)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
        added = [_parameter(option, group) for group in groups for option in group.options]
        required = [p for p in own if p.default is p.empty]
        parameters = [*required, *added, *(p for p in own if p.default is not p.empty)]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in parameters]
        gathering.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gathering.__annotations__ = {p.name: p.annotation for p in parameters}
        return gathering

    return decorate


def as_words(options: Mapping[str, Any]) -> list[str]:
    """The words of a command line that gives these options of `train`."""
    known = {option.name: option for group in TRAINING for option in group.options}
    words = []
    for name, value in options.items():
        option = known[name]
        if option.type is bool:
            words.append(option.flag.split("/")[not value])
        elif option.type == list[str]:
            words += [word for column in value for word in (option.flag, column)]
        elif isinstance(value, list | tuple):
            words += [option.flag, ",".join(map(str, value)) or "none"]
        elif value is not None:
            words += [option.flag, str(value)]
    return words


def _parameter(option: Option, group: Group) -> inspect.Parameter:
    declared = typer.Option(
        option.flag,
        help=option.help,
        metavar=option.metavar,
        rich_help_panel=group.title,
        show_default=False,
    )
    optional = option.type | None
    annotation: Any = Annotated[optional, declared]
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(option.name, kind, default=None, annotation=annotation)


def _parsed(option: Option, value: Any) -> Any:
    try:
        return option.parse(value)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=option.flag) from None
