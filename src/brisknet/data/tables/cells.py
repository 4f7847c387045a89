"""What the number and date parsers share: missing cells, results and complaints."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

# These mean "missing" among numbers and dates only. Among words, "None" is a word.
MISSING = frozenset(
    {"", "?", "??", ".", "..", "...", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", "\\n"}
    | {"na", "n/a", "n.a.", "n.a", "n/d", "<na>", "nan", "-nan", "nat", "null", "(null)", "none"}
    | {"nil", "missing", "unknown", "(blank)", "k.a.", "#n/a", "#na", "#nv", "#div/0!", "#value!"}
    | {"#num!", "#ref!", "#null!", "#name?"}
)

_INVISIBLE = {"\xa0": " ", "\0": "", "\u200b": "", "\ufeff": ""}

Spelling = dict[str, Any]


@dataclass(frozen=True)
class Parsed:
    """A column as numbers."""

    values: np.ndarray  # float64, NaN where missing; dates are seconds since 1970, in UTC
    spelling: Spelling  # JSON; pass it back to read later files the same way
    note: str = ""  # any guess that the user should see


class CellError(Exception):
    """A cell that cannot be read. The table adds the file, line and column."""

    def __init__(self, row: int, problem: str, *, stray: bool = False) -> None:
        super().__init__(problem)
        self.row, self.problem = row, problem
        self.stray = stray  # the cell is of another kind, so the column may be too


def refuse(faulty: pl.Series, problem: str, *, stray: bool = False) -> None:
    """Complain of the first cell that is marked faulty, if there is one."""
    if faulty.any():
        raise CellError(faulty.arg_true()[0], problem, stray=stray)


def trimmed(cells: pl.Series) -> pl.Series:
    """Text less its padding and what cannot be seen, and null where nothing else is left."""
    visible = pl.first().str.replace_many(_INVISIBLE).str.strip_chars()
    return cells.to_frame().select(pl.when(visible != "").then(visible)).to_series()


def is_missing(cells: pl.Series) -> pl.Series:
    """Mark the blanks, and the words that stand for one."""
    return cells.str.strip_chars().str.to_lowercase().is_in(list(MISSING)).fill_null(True)


def quoted(text: object, limit: int = 60) -> str:
    """Users' text for a message: short, with control characters escaped."""
    text = str(text)
    return repr(text if len(text) <= limit else text[:limit] + "...")
