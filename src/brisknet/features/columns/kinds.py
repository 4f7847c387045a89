"""Guessing what each column is for, from its cells and its name."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from brisknet.data.tables import Table

_SAMPLE_ROWS = 20_000
_NEARLY_ALL = 0.9
_KEY_WORDS = frozenset({"id", "uid", "uuid", "guid", "key", "ident", "identifier"})
_CODE_WORDS = _KEY_WORDS | {"code", "zip", "zipcode", "postcode", "sku"}
_COUNTER_WORDS = frozenset({"index", "idx", "row", "rowid", "rownames", "unnamed", "no", "nr"})
# These count up in ones too, but mean something.
_AXIS_WORDS = frozenset(
    {"x", "t", "n", "time", "year", "month", "week", "day", "hour", "minute", "second", "age"}
    | {"years", "months", "weeks", "days", "hours", "minutes", "seconds", "step", "period"}
)


class Guess(NamedTuple):
    kind: str  # number, category, date, text, identifier or ignored
    reason: str = ""


def guess_kind(table: Table, name: str, *, is_alone: bool = False) -> Guess:
    """`is_alone` says that there is no other column to learn from."""
    if len(table) > _SAMPLE_ROWS:
        sample = table.take(np.unique(np.random.default_rng(0).choice(len(table), _SAMPLE_ROWS)))
    else:
        sample = table
    holds = table.holds(name)
    if holds == "empty":
        return Guess("ignored", "empty")
    if holds == "date":
        return Guess("date")
    if holds == "text":
        return _kind_of_words(sample.text(name).drop_nulls(), name)
    if is_alone or (table.frame[name].dtype.is_float() and not _is_whole(sample.frame[name])):
        return Guess("number")
    return _kind_of_numbers(sample.text(name).drop_nulls(), name, len(table))


def _is_whole(cells: pl.Series) -> bool:
    return bool((cells.drop_nans() % 1 == 0).all())


def _kind_of_words(cells: pl.Series, name: str) -> Guess:
    distinct = cells.unique()
    share = len(distinct) / max(len(cells), 1)
    words = distinct.str.count_matches(r"\S+").to_numpy().mean() if len(distinct) else 0
    if len(distinct) >= 20 and ((words >= 3 and share > 0.5) or (words >= 8 and share > 0.1)):
        return Guess("text")
    if share >= _NEARLY_ALL and (len(distinct) >= 8 or _name_words(name) & _KEY_WORDS):
        return Guess("identifier", "nearly every row has its own")
    return Guess("category")


def _kind_of_numbers(cells: pl.Series, name: str, rows: int) -> Guess:
    cells = cells.filter(cells.str.contains(r"\d"))
    if cells.is_empty() or not cells.str.contains(r"^\d+(\.0)?$").all():
        return Guess("number")
    words, distinct = _name_words(name), cells.n_unique()
    is_padded = cells.str.contains(r"^0\d\d").any()
    if is_padded or words & _CODE_WORDS:
        reason = "has leading zeros" if is_padded else "named as a code"
        return Guess("identifier" if distinct >= _NEARLY_ALL * len(cells) else "category", reason)
    if distinct == len(cells) and not words & _AXIS_WORDS:
        values = cells.cast(pl.Float64).to_numpy()
        counts_up = values[0] <= 1 and len(values) >= 5 and (np.diff(values) == 1).all()
        # What is left of row numbers after a shuffle and a split is still too dense to be chance.
        is_dense = rows >= 30 and np.ptp(values) < 3 * rows
        if counts_up or is_dense or words & _COUNTER_WORDS:
            return Guess("identifier", "numbers the rows")
    return Guess("number")


def _name_words(name: str) -> set[str]:
    """customerID, CustomerId and customer_id all hold `id`, but `paid` does not."""
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)}
