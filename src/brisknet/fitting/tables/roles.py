"""Giving each column its role, as the user said or else by guessing, and fitting the features."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from brisknet.data.tables import Table
from brisknet.data.tables.cells import quoted
from brisknet.errors import InputError
from brisknet.features.columns.kinds import ROW_NUMBERS, Guess, guess_kinds
from brisknet.features.columns.signals import COLUMNS, Column
from brisknet.fitting.job import ColumnOptions, Names
from brisknet.fitting.watcher import Watcher

_OPTIONS = {
    "ignore": "ignored",
    "number": "number",
    "category": "category",
    "date": "date",
    "text": "text",
    "identifier": "identifier",
}
_MOST_SHOWN = 30


@dataclass
class Features:
    """The columns to learn from, with their signals, and what became of every column."""

    columns: list[Column] = field(default_factory=list)
    signals: list[np.ndarray] = field(default_factory=list)
    roles: dict[str, Guess] = field(default_factory=dict)


def choose_roles(table: Table, options: ColumnOptions, targets: Names) -> dict[str, Guess]:
    """The kind of every column but the targets."""
    given = _given_roles(table, options, targets)
    if options.group:
        given.setdefault(options.group, Guess("identifier", "groups the rows"))
    if options.time and table.holds(options.time) == "number":
        given.setdefault(options.time, Guess("number"))
    names = [name for name in table.columns if name not in targets]
    guessed = guess_kinds(table, [name for name in names if name not in given])
    counters = [name for name, guess in guessed.items() if guess == ROW_NUMBERS]
    if counters and not any(role.kind in COLUMNS for role in (given | guessed).values()):
        guessed[counters[-1]] = Guess("number")  # 1, 2, 3... is all that there is to go on.
    return {name: given.get(name) or guessed[name] for name in names}


def fit_features(table: Table, roles: dict[str, Guess], scaling: str) -> Features:
    features = Features(roles=dict(roles))
    for name, (kind, reason) in roles.items():
        if kind not in COLUMNS:
            continue
        column, signals, note = COLUMNS[kind].fit(table, name, scaling)
        if (signals == signals[0]).all():
            why = "has no common words" if kind == "text" else "does not vary"
            features.roles[name] = Guess("ignored", why)
        else:
            features.roles[name] = Guess(kind, "; ".join(filter(None, [reason, note])))
            features.columns.append(column)
            features.signals.append(signals)
    if not features.columns:
        raise _nothing_to_learn_from(table, features.roles)
    return features


def show_roles(targets: Names, task: str, roles: dict[str, Guess], watcher: Watcher) -> None:
    """A short table: in a wide one, the columns with nothing to note share a line."""
    rows = [(name, "target", task) for name in targets]
    is_wide = len(roles) > _MOST_SHOWN
    noted = [name for name, role in roles.items() if not is_wide or role != Guess("number")]
    noted.sort(key=lambda name: is_wide and roles[name].kind in ("number", "category"))
    shown = dict.fromkeys(noted[:_MOST_SHOWN])
    rows += [(name, *roles[name]) for name in shown]
    others = Counter(role.kind for name, role in roles.items() if name not in shown)
    rows += [(f"{count:,} more", kind, "") for kind, count in others.items()]
    watcher.guesses(("column", "kind", "note"), rows)
    watcher.remark(
        "To overrule: --target, --task, or a column after "
        "--number, --category, --date, --text, --id or --ignore."
    )


def _given_roles(table: Table, options: ColumnOptions, targets: Names) -> dict[str, Guess]:
    given: dict[str, Guess] = {}
    table.require(filter(None, [options.group, options.time]))
    for option, kind in _OPTIONS.items():
        table.require(names := getattr(options, option))
        for name in names:
            if name in targets and kind not in ("number", "category"):
                raise InputError(f"{quoted(name)} is the target, so it cannot also be {kind}.")
            if given.setdefault(name, Guess(kind, "as asked")).kind != kind:
                raise InputError(f"{quoted(name)} cannot be both {given[name].kind} and {kind}.")
    return {name: role for name, role in given.items() if name not in targets}


def _nothing_to_learn_from(table: Table, roles: dict[str, Guess]) -> InputError:
    if not roles:
        return InputError(f"There is no column to learn from in {table.name}, only the target.")
    fates = [f"{quoted(name)}: {kind} ({reason})" for name, (kind, reason) in roles.items()]
    return InputError(
        f"There is no column to learn from in {table.name}. {'; '.join(fates[:8])}. "
        "To overrule a guess, use --number, --category or --text."
    )
