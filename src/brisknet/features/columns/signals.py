"""Reading each kind of column into signals: a few float32 numbers for each row.

`fit` returns the fitted column, its signals for the training rows, and a note for the user.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np
import polars as pl

from brisknet.data.tables import BLANK, UNSEEN, Spelling, Table, match_text
from brisknet.features.columns.outliers import usual_range

NO_CODE = -1
DAY = 86_400.0
PERIODS = {"time of day": DAY, "weekday": 7 * DAY, "season": 365.2425 * DAY}

_LARGEST = 1e30  # leaves float32 room to multiply
_MOST_CATEGORIES = 5_000
_MOST_REMEMBERED = 50_000
_MOST_WORDS = 5_000
_MOST_WORDS_A_ROW = 128
# Chinese and Japanese have no spaces, so each of their characters stands as a word.
_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\w&&[^\p{Han}\p{Hiragana}\p{Katakana}]]+"


class Signals(NamedTuple):
    values: np.ndarray  # (rows, the column's `signals`)
    unseen: int = 0


@dataclass(frozen=True)
class Number:
    """(x - centre) / scale, with `fill` for a missing x. If `flags`, then 1 where x is missing."""

    kind: ClassVar[str] = "number"
    codes: ClassVar[int] = 0
    name: str
    spelling: Spelling
    fill: float
    centre: float
    scale: float
    flags: bool

    @classmethod
    def fit(cls, table: Table, name: str, scaling: str) -> tuple[Self, np.ndarray, str]:
        fix = "Or pass the column to --category, or to --ignore."
        parsed = table.numbers(name, fix=fix)
        column = cls(name, parsed.spelling, *_statistics(parsed.values, scaling))
        return column, column._scaled(parsed.values), _note(parsed.note, _missing(parsed.values))

    @property
    def signals(self) -> int:
        return 1 + self.flags

    def is_valid(self) -> bool:
        are_finite = bool(np.isfinite([self.fill, self.centre, self.scale]).all())
        return (
            are_finite and self.scale > 0 and self.flags in (0, 1) and type(self.spelling) is dict
        )

    def read(self, table: Table) -> Signals:
        return Signals(self._scaled(table.numbers(self.name, self.spelling).values))

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        signals, missing = np.empty((len(values), self.signals), np.float32), np.isnan(values)
        with np.errstate(over="ignore"):
            scaled = (np.where(missing, self.fill, values) - self.centre) / self.scale
        signals[:, 0] = scaled.clip(-_LARGEST, _LARGEST)
        if self.flags:
            signals[:, 1] = missing
        return signals


@dataclass(frozen=True)
class Date(Number):
    """Seconds as a Number's signals, then how far they are through each period, from 0 to 1."""

    kind: ClassVar[str] = "date"
    periods: list[float]

    @classmethod
    def fit(cls, table: Table, name: str, scaling: str) -> tuple[Self, np.ndarray, str]:
        parsed = table.dates(name, fix="Or pass the column to --category, or to --ignore.")
        known = parsed.values[~np.isnan(parsed.values)]
        # With fewer turns than this, a cycle cannot be told from the passing of time.
        cycles = {
            label: period
            for label, period in PERIODS.items()
            if len(known) and np.ptp(known) > 1.5 * period and np.ptp(_phase(known, period))
        }
        fill, centre, scale, flags = _statistics(parsed.values, scaling.replace("none", "unit"))
        column = cls(name, parsed.spelling, fill, centre, scale, flags, list(cycles.values()))
        note = _note(parsed.note, ", ".join(["time", *cycles]), _missing(parsed.values))
        return column, column._scaled(parsed.values), note

    @property
    def signals(self) -> int:
        return 1 + self.flags + len(self.periods)

    def is_valid(self) -> bool:
        return super().is_valid() and set(self.periods) <= set(PERIODS.values())

    def read(self, table: Table) -> Signals:
        return Signals(self._scaled(table.dates(self.name, self.spelling).values))

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        signals, seconds = super()._scaled(values), np.nan_to_num(values, nan=self.fill)
        for index, period in enumerate(self.periods, 1 + self.flags):
            signals[:, index] = _phase(seconds, period)
        return signals


@dataclass(frozen=True)
class Category:
    """A code for each of the first `common` values, and one more that all the rest share.

    values: the commonest first. A blank cell is the value "".
    """

    kind: ClassVar[str] = "category"
    signals: ClassVar[int] = 1
    name: str
    values: list[str]
    common: int

    @classmethod
    def fit(cls, table: Table, name: str, scaling: str) -> tuple[Self, np.ndarray, str]:
        values, counts = _by_frequency(table.text(name).fill_null(""))
        repeated = int(np.sum(counts > (scaling == "auto" and len(values) > 20)))
        column = cls(name, values[:_MOST_REMEMBERED], min(repeated, _MOST_CATEGORIES))
        rare = len(values) - column.common
        note = _note(f"{len(values):,} values", f"{rare:,} rare ones pooled" if rare else "")
        return column, column.read(table).values, note

    @property
    def codes(self) -> int:
        return min(self.common + 1, len(self.values))

    def is_valid(self) -> bool:
        return _are_distinct_texts(self.values) and self.common in range(len(self.values) + 1)

    def read(self, table: Table) -> Signals:
        found = match_text(table.text(self.name), self.values)
        unseen = int(np.sum(found == UNSEEN))
        found[found == BLANK] = self.values.index("") if "" in self.values else UNSEEN
        stranger = self.common if self.common < self.codes else NO_CODE
        codes = np.where(found == UNSEEN, stranger, np.minimum(found, self.common))
        return Signals(codes.astype(np.float32)[:, None], unseen)


@dataclass(frozen=True)
class Text:
    """The codes of a cell's first `signals` distinct `words`, in lower case."""

    kind: ClassVar[str] = "text"
    name: str
    words: list[str]
    signals: int

    @classmethod
    def fit(cls, table: Table, name: str, scaling: str) -> tuple[Self, np.ndarray, str]:
        found = _words(table, name)
        words, counts = _by_frequency(found["word"])
        words = words[: min(int(np.sum(counts > 2)), _MOST_WORDS)]
        longest = np.bincount(found["row"].to_numpy(), minlength=1).max()
        column = cls(name, words, int(np.clip(longest, 1, _MOST_WORDS_A_ROW)))
        return column, column._coded(found, len(table)), f"{len(words):,} common words"

    @property
    def codes(self) -> int:
        return len(self.words)

    def is_valid(self) -> bool:
        return _are_distinct_texts(self.words) and self.signals in range(1, _MOST_WORDS_A_ROW + 1)

    def read(self, table: Table) -> Signals:
        return Signals(self._coded(_words(table, self.name), len(table)))

    def _coded(self, found: pl.DataFrame, rows: int) -> np.ndarray:
        code = pl.col("word").cast(pl.Enum(self.words), strict=False).to_physical()
        row, codes = found.select("row", code).drop_nulls().to_numpy().T
        place = np.arange(len(row)) - row.searchsorted(row)
        fits = place < self.signals
        signals = np.full((rows, self.signals), NO_CODE, np.float32)
        signals[row[fits], place[fits]] = codes[fits]
        return signals


Column = Number | Date | Category | Text
COLUMNS: dict[str, type[Column]] = {kind.kind: kind for kind in (Number, Date, Category, Text)}


def _statistics(values: np.ndarray, scaling: str) -> tuple[float, float, float, bool]:
    """A Number's fill, centre, scale and flags."""
    known = values[~np.isnan(values)].clip(-(_LARGEST**4), _LARGEST**4)
    if not len(known):
        return 0.0, 0.0, 1.0, False
    median, flags = float(np.median(known)), len(known) < len(values)
    if scaling == "none":
        centre, scale = 0.0, 1.0
    elif scaling == "standard":
        centre, scale = known.mean(), known.std()
    elif scaling == "auto":
        centre, scale = median, np.ptp(usual_range(known))
    else:
        floor = 0.01 if scaling == "textbook" else 0.0
        scale = np.ptp(known) / (1 - floor)
        centre = known.min() - floor * scale
    return median, float(centre), float(scale) or 1.0, flags


def _phase(seconds: np.ndarray, period: float) -> np.ndarray:
    if period > DAY:
        seconds = seconds // DAY * DAY
    return seconds % period / period


def _words(table: Table, name: str) -> pl.DataFrame:
    """Each distinct word of each row, in order."""
    lists = table.text(name).str.to_lowercase().str.extract_all(_WORD)
    frame = pl.DataFrame({"word": lists.list.unique(maintain_order=True)}).with_row_index("row")
    return frame.explode("word").drop_nulls()


def _by_frequency(cells: pl.Series) -> tuple[list[str], np.ndarray]:
    counts = cells.alias("value").value_counts().sort("count", "value", descending=[True, False])
    return counts["value"].to_list(), counts["count"].to_numpy()


def _are_distinct_texts(values: list[str]) -> bool:
    return len({value for value in values if isinstance(value, str)}) == len(values)


def _missing(values: np.ndarray) -> str:
    return f"{count:,} missing" if (count := np.isnan(values).sum()) else ""


def _note(*parts: str) -> str:
    return "; ".join(filter(None, parts))
