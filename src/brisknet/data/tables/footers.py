"""Telling a table's totals, statistics and notes from its rows of data."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import polars as pl

from brisknet.data.tables.layout import Row, is_value, is_word
from brisknet.data.tables.numbers import undress
from brisknet.data.tables.splitting import Grid

MAX_FOOTER = 30

_TOTALS = r"(?:grand |sub)?totals?|sum|summe|gesamt\w*|totale|totaal|somme|suma|合计|总计|合計|總計"
_MEANS = r"average|avg|mean|mittelwert|moyenne|平均值?"
_SUMMARY = re.compile(rf"(?:{_TOTALS}|{_MEANS})(?:\W.{{0,25}})?", re.IGNORECASE)
_SUBTOTAL = rf"(?i)(?:^|\W)(?:{_TOTALS}|zwischensumme|ergebnis|小计)(?:\W|$)"
_STATISTICS: dict[str, Callable[[np.ndarray], float | list[float]]] = {
    r"min(?:imum)?": np.min,
    r"max(?:imum)?": np.max,
    r"median": np.median,
    r"count|n": len,
    r"sd|std|(?:st|std|standard)\W*dev\w*": lambda values: [values.std(), values.std(ddof=1)],
    _MEANS: np.mean,
}
_STATISTIC = re.compile(f"(?:{'|'.join(f'({name})' for name in _STATISTICS)})[.:]?", re.IGNORECASE)
_NOTE = re.compile(
    r"[#*©†(`\x1a]|(?:sources?|notes?|quelle|注|备注|来源)\s*\d*[:\uff1a]|end of |"
    r"(?:generated|exported|printed|created|downloaded|updated)\b|\d+ (?:rows|records)",
    re.IGNORECASE,
)


def count_footer(grid: Grid) -> int:
    """The number of rows at the end that are not data. When in doubt, a row is data."""
    if grid.cells.width < 2 or len(grid.lines) < 2 or not _may_be_footer(_texts(grid, 1)[0]):
        return 0
    rows = _texts(grid, 2 * MAX_FOOTER)
    suspects = len(list(takewhile(_may_be_footer, rows[:0:-1][:MAX_FOOTER])))
    count = 0
    for back in range(1, suspects + 1):
        row = _Suspect(grid, len(grid.lines) - back, rows[-back], rows[:-suspects])
        if row.is_note() or row.is_summary() or row.is_statistic(suspects):
            count = back
        elif not row.is_short and len(row.filled) > 2:
            break
    return count


def find_subtotals(grid: Grid) -> np.ndarray:
    """The rows, such as "East Total", that each add up the rows since the one before."""
    is_labelled = pl.any_horizontal(False, pl.col(pl.String).str.contains(_SUBTOTAL))
    labels = grid.cells[:, :3].with_columns(is_labelled.fill_null(False).alias("is labelled"))
    rows = labels["is labelled"].arg_true().to_numpy().astype(np.int64)
    if len(rows) < 2:
        return rows[:0]
    starts = np.append(0, rows[:-1] + 1)
    filled, sums = np.zeros((2, len(rows)), int)
    for values in _numeric_columns(grid.cells):
        running = np.append(0, np.nancumsum(np.where(np.isinf(values), 0, values)))
        is_filled = np.abs(values[rows]) > 0
        filled += is_filled
        sums += is_filled & np.isclose(values[rows], running[rows] - running[starts], rtol=1e-4)
    adds_up = (sums > 0) & (2 * sums >= filled)
    # A few matches among many rows that speak of totals are chance.
    is_pattern = adds_up.sum() >= max(2, len(rows) / 2) and (rows - starts)[adds_up].max() > 1
    return rows[adds_up & is_pattern]


def _texts(grid: Grid, count: int) -> list[Row]:
    rows = grid.cells.tail(count).rows()
    return [["" if cell is None else str(cell).strip() for cell in row] for row in rows]


def _may_be_footer(row: Row) -> bool:
    filled = [cell for cell in row if cell]
    if not row[0] or len(filled) == 1 or any(map(_SUMMARY.fullmatch, row[:3])):
        return True
    if _STATISTIC.fullmatch(row[0]):
        return True
    is_prose = is_word(row[0]) and " " in row[0] and not any(map(is_value, filled))
    return bool(_NOTE.match(row[0])) or (is_prose and len(filled) < len(row))


@dataclass
class _Suspect:
    """Row `at` of a grid, with some rows of undoubted data from above it."""

    grid: Grid
    at: int
    row: Row
    data: list[Row]

    @property
    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.row) if cell]

    @property
    def is_short(self) -> bool:
        return self.grid.widths[self.at] < len(self.row)

    @property
    def is_set_apart(self) -> bool:
        lines = self.grid.lines
        return lines[self.at] - lines[self.at - 1] > lines[1] - lines[0]

    def is_note(self) -> bool:
        if not self.filled or not (self.is_short or len(self.filled) == 1):
            return False
        column = self.filled[0]
        text = self.row[column]
        if _NOTE.match(text) or (is_word(text) and self.is_set_apart):
            return not any(_NOTE.match(row[column]) for row in self.data)
        is_alone = self.is_short and len(self.filled) == 1
        return is_word(text) and " " in text and (is_alone or self._is_under_values(column))

    def is_summary(self) -> bool:
        """Whether this is a row of totals or means, and not one about Total, the oil company."""
        column = next((c for c in self.filled[:3] if _SUMMARY.fullmatch(self.row[c])), None)
        if column is None:
            return self._is_gap(0) and self.at > 2 and self._adds_up(is_labelled=False)
        above = self.grid.cells.to_series(column).head(self.at).cast(pl.String).str.strip_chars()
        if (above == self.row[column]).any():
            return False
        if self.is_set_apart or self._is_under_values(column):
            return True
        is_odd = any(map(self._is_gap, range(len(self.row)))) or above.n_unique() == self.at > 9
        if re.fullmatch(rf"(?i)(?:{_TOTALS})\W*", self.row[column]) and self.at > 2 and is_odd:
            return True
        return self._adds_up(is_labelled=True)

    def is_statistic(self, suspects: int) -> bool:
        """Whether this row gives the maxima, say, of those above, and is not one about Max."""
        named = _STATISTIC.fullmatch(self.row[0])
        if not named or any(row[0] == self.row[0] for row in self.data):
            return False
        if self._is_under_values(0):
            return True
        statistic = list(_STATISTICS.values())[(named.lastindex or 1) - 1]
        matches = []
        for values in _numeric_columns(self.grid.cells):
            above = values[:-suspects][np.isfinite(values[:-suspects])]
            if len(above) > 2 and not np.isnan(values[self.at]):
                matches.append(np.isclose(values[self.at], statistic(above), rtol=1e-2).any())
        has_company = suspects > 1 or self.is_set_apart
        return all(matches) and len(matches) >= (1 if has_company else 3)

    def _is_under_values(self, column: int) -> bool:
        cells = [row[column] for row in self.data if row[column]]
        return bool(cells) and all(map(is_value, cells))

    def _is_gap(self, column: int) -> bool:
        return not self.row[column] and all(row[column] for row in self.data)

    def _adds_up(self, is_labelled: bool) -> bool:
        """Whether the row holds the sums of those above it or, if it is labelled, their means."""
        matches = []
        for values in _numeric_columns(self.grid.cells):
            value, above = values[self.at], values[: self.at][~np.isnan(values[: self.at])]
            if np.isnan(value) or len(above) < 2 or not np.ptp(above):
                continue
            is_sum = np.isclose(value, above.sum(), rtol=1e-4) and value > above.max()
            # A sum may take in an earlier batch's rows, and a mean may stand under a sum.
            is_larger_sum = value > above.sum() > 1.5 * above.max() > 0
            is_mean = np.isclose(value, [above.mean(), above[:-1].mean()], rtol=2e-3).any()
            matches.append(is_sum or (is_labelled and (is_larger_sum or is_mean)))
        if is_labelled:
            return bool(matches) and 2 * sum(map(bool, matches)) >= len(matches)
        return all(matches) and len(matches) >= (2 if self.at < 10 else 1)  # or it may be chance


def _numeric_columns(cells: pl.DataFrame) -> Iterator[np.ndarray]:
    for column in cells[:, -12:].iter_columns():
        values = column.cast(pl.Float64, strict=False)
        if values.null_count() * 2 > len(values) and is_value(str(column[0]).strip()):
            readings = undress(column)
            values = min(readings["."], readings[","], key=pl.Series.null_count)
        yield values.to_numpy()
