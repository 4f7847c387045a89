"""A table that knows where each of its cells came from, and how to read them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from brisknet.data.tables import dates, numbers
from brisknet.data.tables.cells import CellError, Parsed, Spelling, is_missing, quoted, trimmed
from brisknet.data.tables.options import TableOptions
from brisknet.errors import InputError

Holds = Literal["number", "date", "text", "empty"]

SAMPLE_CELLS = 2_000  # enough of a column to tell what it holds
_PLAIN_NUMBER = r"^-?(0|[1-9][0-9]*)([.,][0-9]+)?([eE][-+]?[0-9]+)?$"  # 007 is a code
_NO_LABEL = ["?", "NaN", "nan", "#N/A", "<NA>", "\\N"]
# The marks that could be either decimal or thousands, by separator. A file has semicolons
# mostly because its numbers have commas, and the other way about.
_DOUBTED = {"semicolon": ".,", "tab": ",", "bar": ",", "space": ","}


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns. Read cells through the methods, which know how people spell things."""

    frame: pl.DataFrame  # from a text file, cells are text, but for the numbers of wide files
    name: str
    places: pl.DataFrame  # for each row, a "source" such as "a.csv, line", and a "number"
    has_header: bool = True  # if not, the columns are column_1, column_2...
    guesses: dict[str, str] = field(default_factory=dict)  # about the file, to show the user
    remarks: tuple[str, ...] = ()  # sentences on what was left out or renamed
    options: TableOptions = field(default_factory=TableOptions)

    def __len__(self) -> int:
        return self.frame.height

    @property
    def columns(self) -> list[str]:
        return self.frame.columns

    def take(self, rows: np.ndarray | Sequence[int] | slice) -> "Table":
        """Some of the rows, by index, mask or slice. They keep their line numbers."""
        if not isinstance(rows, slice):
            rows = np.asarray(rows)
            rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)
        return replace(self, frame=self.frame[rows], places=self.places[rows])

    def where(self, row: int, column: str | None = None) -> str:
        """A place for a message, such as "a.csv, line 7, column 'x'"."""
        place = "{} {}".format(*self.places.row(int(row)))
        return place if column is None else f"{place}, column {quoted(column)}"

    def require(self, columns: Iterable[str]) -> None:
        """Refuse a table that lacks any of these columns."""
        present, wanted = set(self.columns), list(columns)
        if missing := [name for name in wanted if name not in present]:
            close = get_close_matches(missing[0], present.difference(wanted), n=1)
            raise InputError(
                f"{self.name} has no column {listed(missing)}. "
                + (f"Did you mean {quoted(close[0])}? " if close else "")
                + f"Its columns are {listed(self.columns)}."
                + ("" if self.has_header else " If its first row names them, pass --header.")
            )

    def text(self, column: str) -> pl.Series:
        """The cells as they were written, less the spaces round them. Only blanks are null."""
        cells = self._cells(column)
        if cells.dtype.is_float():
            cells = cells.fill_nan(None)
        elif cells.dtype == pl.Duration:
            cells = cells.dt.to_string("polars")
        elif cells.dtype.is_nested() or cells.dtype == pl.Binary:
            raise InputError(
                f"{self.name}, column {quoted(column)} holds {cells.dtype}, not single values. "
                "Leave it out with --ignore."
            )
        return trimmed(cells.cast(pl.String))

    def labels(self, column: str) -> pl.Series:
        """Like `text`, but "?" is null too, and so are "NA" and its like among numbers."""
        cells = self.text(column)
        distinct = cells.drop_nulls().unique()
        absent = is_missing(distinct)
        named = distinct.filter(~absent)
        if len(named) > 1 and named.str.contains(_PLAIN_NUMBER).all():
            return cells.replace(distinct.filter(absent).to_list(), None)
        if named.str.contains(r"\w").all() and distinct.is_in(_NO_LABEL).any():
            return cells.replace(_NO_LABEL, None)
        return cells

    def holds(self, column: str) -> Holds:
        """What a column's cells are. A few strays among numbers or dates do not make it text."""
        cells = self._cells(column).drop_nulls()
        if cells.dtype.is_float():
            cells = cells.drop_nans()
        if cells.is_empty():
            return "empty"
        if cells.dtype.is_temporal():
            return "number" if cells.dtype == pl.Duration else "date"
        if cells.dtype.is_numeric():
            return "date" if _are_compact_dates(cells) else "number"
        sample = _spread(self.text(column).drop_nulls())
        return _kind_of_text(sample)

    def numbers(self, column: str, spelling: Spelling | None = None, *, fix: str = "") -> Parsed:
        """A column as numbers. Pass the `spelling` found at training to read it the same way.

        `fix` is further advice, for the message about a cell that is no number.
        """
        cells = self._cells(column)
        if cells.dtype == pl.Duration:
            cells = cells.dt.total_microseconds() / 1e6
        if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
            return numbers.finished(cells, {})
        trained = spelling or {}
        # The rest of the file settles 1,234, unless the training file's columns disagreed.
        marks = self._decimal_marks
        presumed = marks if len(marks) == 1 and not trained.get("mixed") else trained.get("decimal")
        cells = cells if cells.dtype == pl.String else self.text(column)
        # A workbook's true numbers arrive with a point, however they were shown.
        are_stored = "sheet" in self.guesses and not cells.str.contains(",").any()
        with self._naming(column, fix):
            parsed = numbers.parse_numbers(
                cells,
                forced="." if are_stored else self.options.decimal,
                presumed=presumed,
                doubted=_DOUBTED.get(self.guesses.get("separator", ""), ""),
                unit=None if spelling is None else spelling.get("unit", ""),
            )
        parsed.spelling["mixed"] = len(marks) > 1
        return parsed

    def dates(self, column: str, spelling: Spelling | None = None, *, fix: str = "") -> Parsed:
        """A column as seconds since 1970. The arguments are those of `numbers`."""
        cells = self._cells(column)
        if cells.dtype in (pl.Date, pl.Datetime, pl.Time):
            return Parsed(dates.seconds(cells).to_numpy(), {})
        text = self.text(column)
        with self._naming(column, fix):
            return dates.parse_dates(
                text.str.strip_suffix(".0") if cells.dtype.is_float() else text,
                forced=self.options.day_first,
                presumed=(spelling or {}).get("day_first"),
            )

    def matrix(self, columns: Sequence[str]) -> np.ndarray:
        """Many columns of numbers, row by row: uint8 if they fit, else float32 with NaN."""
        self.require(columns)
        frame = pl.DataFrame([self._as_numbers(self._cells(name)) for name in columns])
        if all(dtype == pl.UInt8 for dtype in frame.dtypes) and not any(frame.null_count().row(0)):
            return frame.to_numpy(order="c")
        return frame.cast(pl.Float32).to_numpy(order="c")

    def _as_numbers(self, cells: pl.Series) -> pl.Series:
        if cells.dtype == pl.UInt8:
            return cells
        values = self.numbers(cells.name).values
        with np.errstate(invalid="ignore", over="ignore"):
            small = values.astype(np.uint8)
            return pl.Series(cells.name, small if (small == values).all() else values.astype("f4"))

    def _cells(self, column: str) -> pl.Series:
        if (cells := self.frame.get_column(column, default=None)) is None:
            self.require([column])
        return cells

    @cached_property
    def _decimal_marks(self) -> str:
        """The decimal marks that a sample of all the text cells proves to be in use."""
        texts = [cells for cells in self.frame.iter_columns() if cells.dtype == pl.String]
        step = 1 + len(self) * len(texts) // (5 * SAMPLE_CELLS)
        sample = pl.concat([cells.gather_every(step) for cells in texts] or [pl.Series([""])])
        return numbers.decimal_marks(sample)

    @contextmanager
    def _naming(self, column: str, fix: str) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            cell = quoted(self.text(column)[error.row])
            advice = f". Correct the cell or leave it blank. {fix}" if error.stray else "."
            message = f"{self.where(error.row, column)}: {cell} {error.problem}{advice}"
            raise InputError(message.strip()) from None


def listed(names: Sequence[str], limit: int = 12) -> str:
    """Some names for a message."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(map(quoted, names[:limit])) + more


def places(source: str, numbers: np.ndarray) -> pl.DataFrame:
    """The `places` of rows that come from one source."""
    return pl.DataFrame({"number": numbers}, {"number": pl.Int64}).select(
        pl.repeat(source, len(numbers), dtype=pl.String).alias("source"), "number"
    )


def _spread(cells: pl.Series) -> pl.Series:
    return cells.gather_every(1 + len(cells) // SAMPLE_CELLS)


def _are_compact_dates(values: pl.Series) -> bool:
    """Whether numbers are dates such as 20240131."""
    if not 1900_01_01 <= values[0] <= 2099_12_31:
        return False
    text = _spread(values).cast(pl.String).str.strip_suffix(".0")
    return len(values) >= 5 and not dates.both_orders(text)[0].has_nulls()


def _kind_of_text(sample: pl.Series) -> Holds:
    present = sample.filter(~is_missing(sample))
    if present.is_empty():
        return "text" if sample.n_unique() > 1 else "empty"
    values = present.cast(pl.Float64, strict=False)
    if not values.has_nulls():
        return "date" if _are_compact_dates(values) else "number"
    if present.str.contains(r"\d").sum() * 2 <= len(present):
        return "text"
    if _mostly(present, numbers.are_numbers(present)):
        return "number"
    day, month = dates.both_orders(present)
    return "date" if _mostly(present, day.is_not_null() | month.is_not_null()) else "text"


def _mostly(cells: pl.Series, readable: pl.Series) -> bool:
    """Whether the cells that cannot be read are slips, rather than categories such as "3+"."""
    good, strays = cells.filter(readable), cells.filter(~readable)
    if len(strays) >= len(good):
        return False
    if good.n_unique() <= 10:
        return len(strays) == strays.n_unique() <= max(1, len(cells) // 100)
    return len(strays) <= len(cells) // 20 or strays.n_unique() <= 3
