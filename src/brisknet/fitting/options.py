"""Sorting the keywords of `train` by what they govern: the file, its columns or the network."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, get_args

from brisknet.data import Form, Pictures, Split
from brisknet.data.tables import TableOptions
from brisknet.errors import InputError
from brisknet.fitting.job import ColumnOptions
from brisknet.training.settings import Settings, choose_settings

if TYPE_CHECKING:
    from brisknet.model import Model

_HINTS = ("targets", "expected", "code_page")
READING = [field.name for field in fields(TableOptions) if field.name not in _HINTS]
COLUMNS = [field.name for field in fields(ColumnOptions)]
SETTINGS = [field.name for field in fields(Settings)]
_OTHERS = ["recipe", "form", "watch_test"]
_ONLY_FOR_TABLES = ("number", "category", "date", "text", "group", "time")
# What a saved model's weights and preprocessing have settled.
_STRUCTURE = ("hidden", "activation", "output", "bias", "scaling", "precision", "members", "bins")
_CHOICES = {"task": ("classify", "regress", "multilabel"), "form": get_args(Form)}


@dataclass(frozen=True)
class Options:
    """given: every keyword that the user set, as JSON values. The rest are its parts."""

    given: dict[str, Any]
    recipe: str
    settings: dict[str, Any]
    columns: ColumnOptions
    reading: TableOptions
    form: Form | None
    watch_test: bool


def parse_options(keywords: Mapping[str, Any]) -> Options:
    """Check and sort keywords. One that is None counts as not given."""
    given = {name: value for name, value in keywords.items() if value is not None}
    _check_names(given)
    recipe = given.get("recipe", "default")
    chosen = {name: given[name] for name in SETTINGS if name in given}
    checked = choose_settings(recipe, chosen)
    settings = {name: getattr(checked, name) for name in chosen}
    columns = {name: _column_option(name, given[name]) for name in COLUMNS if name in given}
    reading = {name: given[name] for name in READING if name in given}
    is_table = any(map(columns.get, _ONLY_FOR_TABLES)) or columns.get("target", ())[1:]
    return Options(
        given | settings | columns,
        recipe,
        settings,
        ColumnOptions(**columns),
        TableOptions(**reading, targets=columns.get("target", ())),
        given.get("form", "table" if is_table else None),
        given.get("watch_test", recipe in ("classic", "softmax")),
    )


def _check_names(given: Mapping[str, Any]) -> None:
    known = [*_OTHERS, *COLUMNS, *SETTINGS, *READING]
    for name, value in given.items():
        if name not in known:
            close = get_close_matches(name, known, n=1, cutoff=0.5)
            advice = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(known)}."
            raise InputError(f"There is no option {name!r}. {advice}")
        if name in _CHOICES and value not in _CHOICES[name]:
            raise InputError(f"{name} must be one of {', '.join(_CHOICES[name])}, not {value!r}.")


def _column_option(name: str, value: Any) -> Any:
    if getattr(ColumnOptions, name) != ():
        return str(value)
    return (str(value),) if isinstance(value, str | int) else tuple(map(str, value))


def check_suits(options: Options, split: Split) -> None:
    """Refuse an option that would have no effect on this kind of data."""
    given = {name: value for name, value in options.given.items() if value}
    if not isinstance(split, Pictures):
        for name in given.keys() & {"rotations", "distortions"}:
            raise InputError(f"--{name} is only for pictures, and {split.name} is a table.")
        return
    for name in given.keys() & {"members", "bins", *_ONLY_FOR_TABLES}:
        raise InputError(f"--{name} is only for tables, and {split.source} holds pictures.")
    columns = options.columns
    unknown = {*columns.ignore, *columns.identifier} - {*split.identifiers}
    for name in unknown | ({*columns.target} - {"label", split.guesses.get("label")}):
        raise InputError(
            f"{split.source} holds pictures, with no column {name!r} beside their pixels. "
            "If it is a table, pass --as table."
        )


def inherited(options: Options, model: "Model", is_resumed: bool) -> Options:
    """The options, over those that a saved model was trained with."""
    before = parse_options(dict(model.extras.get("options", {}))).given
    for name, value in lasting(options.given).items():
        was = before.get(name, model.settings.get(name))
        was = tuple(was) if isinstance(was, list) else was
        if (is_resumed or name in _STRUCTURE) and value != was:
            raise InputError(f"The saved model fixes {name}, so it cannot change to {value!r}.")
    if not is_resumed:
        before = {name: value for name, value in before.items() if name not in READING}
    return parse_options(before | options.given)


def lasting(given: dict[str, Any]) -> dict[str, Any]:
    """The options that have a bearing on the model."""
    return {name: value for name, value in given.items() if name != "threads"}
