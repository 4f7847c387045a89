"""Guessing what each column is for, from its cells and its name."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from brisknet.data.tables import Table

_SAMPLE_ROWS = 20_000
_NEARLY_ALL = 0.9
_KEY_WORDS = frozenset({"id", "uid", "uuid", "guid", "key", "ident", "identifier"})
_CODE_WORDS = _KEY_WORDS | {"code", "zip", "zipcode", "postcode", "sku"}
_COUNTER_WORDS = frozenset({"index", "idx", "row", "rowid", "rownames", "unnamed", "number"})
# These count up in ones too, but mean something.
_AXIS_WORDS = frozenset(
    {"x", "t", "n", "time", "year", "month", "week", "day", "hour", "minute", "second", "age"}
    | {"years", "months", "weeks", "days", "hours", "minutes", "seconds", "step", "period"}
    | {"size", "area", "length", "distance", "dose", "temperature", "speed", "experience"}
)


class Guess(NamedTuple):
    kind: str  # number, category, date, text, identifier or ignored
    reason: str = ""


ROW_NUMBERS = Guess("identifier", "numbers the rows")


def guess_kinds(table: Table, names: Sequence[str]) -> dict[str, Guess]:
    rows = np.random.default_rng(0).choice(len(table), min(len(table), _SAMPLE_ROWS), replace=False)
    sample = table.take(np.sort(rows))
    return {name: _guess(table, sample, name) for name in names}


def _guess(table: Table, sample: Table, name: str) -> Guess:
    holds, cells = table.holds(name), sample.frame[name]
    if holds == "empty":
        return Guess("ignored", "empty")
    if holds == "date":
        return Guess("date")
    if holds == "text":
        return _kind_of_words(sample.text(name).drop_nulls(), name)
    if cells.dtype.is_float() and (cells.drop_nans() % 1).sum():
        return Guess("number")
    return _kind_of_numbers(table, sample.text(name).drop_nulls(), name)


def _kind_of_words(cells: pl.Series, name: str) -> Guess:
    distinct = cells.unique()
    share = len(distinct) / max(len(cells), 1)
    words = distinct.str.count_matches(r"\S+").to_numpy().mean() if len(distinct) else 0
    if len(distinct) >= 20 and ((words >= 3 and share > 0.5) or (words >= 8 and share > 0.1)):
        return Guess("text")
    if share >= _NEARLY_ALL and (len(distinct) >= 8 or _KEY_WORDS.intersection(_name_words(name))):
        return Guess("identifier", "nearly every row has its own")
    return Guess("category")


def _kind_of_numbers(table: Table, cells: pl.Series, name: str) -> Guess:
    cells = cells.filter(cells.str.contains(r"\d"))
    if cells.is_empty() or not cells.str.contains(r"^\d+(\.0)?$").all():
        return Guess("number")
    distinct, is_padded = cells.n_unique(), cells.str.contains(r"^0\d\d").any()
    if is_padded or _CODE_WORDS.intersection(_name_words(name)):
        reason = "has leading zeros" if is_padded else "named as a code"
        return Guess("identifier" if distinct >= _NEARLY_ALL * len(cells) else "category", reason)
    return ROW_NUMBERS if distinct == len(cells) and _numbers_rows(table, name) else Guess("number")


def _numbers_rows(table: Table, name: str) -> bool:
    """Whether whole numbers that never repeat only count the rows."""
    words = _name_words(name)
    if words and (_COUNTER_WORDS.issuperset(words) or words[-1] in ("no", "nr")):
        return True
    is_array = not table.has_header and not table.guesses  # whoever built it chose its columns
    if is_array or _AXIS_WORDS.intersection(words):
        return False
    values = table.text(name).cast(pl.Float64, strict=False).to_numpy()
    if len(values) >= 5 and values[0] <= 1 and (np.diff(values) == 1).all():
        return True
    # What is left of row numbers after a shuffle and a split is still too dense to be chance.
    return name == table.columns[0] and len(values) >= 30 and np.ptp(values) < 3 * len(values)


def _name_words(name: str) -> list[str]:
    """customerID, CustomerId and customer_id all hold `id`, but `paid` does not."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
