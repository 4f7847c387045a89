"""Telling the totals and notes under a table from its last rows."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from brisknet.data.tables.layout import is_value, is_word
from brisknet.data.tables.numbers import undress
from brisknet.data.tables.splitting import Grid

MAX_FOOTER = 30

_TOTAL = re.compile(
    r"(?:(?:grand |sub)?totals?|sum|summe|gesamt\w*|totale|totaal|somme|suma|итого"
    r"|合计|总计|合計|總計)(?:\W.{0,25})?",
    re.IGNORECASE,
)
_AVERAGE = re.compile(r"(?:average|avg|mean|mittelwert|moyenne|平均值?)\W*", re.IGNORECASE)
_NOTE = re.compile(
    r"[#*©†(`\x1a]|(?:sources?|notes?|quelle|注|备注|来源)\s*\d*[:\uff1a]|end of |"
    r"(?:generated|exported|printed|created|downloaded|updated)\b|\d+ (?:rows|records)",
    re.IGNORECASE,
)


def count_footer(grid: Grid) -> int:
    """The number of rows at the end that are not data. When in doubt, a row is data."""
    height = len(grid.lines)
    if grid.cells.width < 2:
        return 0
    tail = grid.cells.tail(MAX_FOOTER + 30)
    rows = [["" if cell is None else str(cell).strip() for cell in row] for row in tail.rows()]
    offset = height - len(rows)
    start = len(rows)
    while start > max(1, len(rows) - MAX_FOOTER) and _may_be_footer(rows[start - 1], grid):
        start -= 1
    # The footer runs from a sure sign of one to the end, with nothing between that looks like data.
    signs = [
        _is_footer(grid, offset + at, rows[at], rows[:start]) for at in range(start, len(rows))
    ]
    count = 0
    for back, sign in enumerate(reversed(signs), 1):
        if sign:
            count = back
        elif grid.widths[-back] >= grid.cells.width and sum(map(bool, rows[-back])) > 2:
            break
    return count


def _may_be_footer(row: list[str], grid: Grid) -> bool:
    filled = [cell for cell in row if cell]
    if (
        not filled
        or not row[0]
        or any(_TOTAL.fullmatch(c) or _AVERAGE.fullmatch(c) for c in row[:3])
    ):
        return True
    prose = is_word(filled[0]) and " " in filled[0] and not any(map(is_value, filled[1:]))
    return bool(_NOTE.match(filled[0])) or len(filled) == 1 or (prose and len(filled) < len(row))


def _is_footer(grid: Grid, at: int, row: list[str], above: list[list[str]]) -> bool:
    filled = [(column, cell) for column, cell in enumerate(row) if cell]
    if not filled:
        return False
    column, first = filled[0]
    over = [cells[column] for cells in above if cells[column]]
    out_of_place = is_word(first) and bool(over) and all(map(is_value, over))
    set_apart = at > 1 and grid.lines[at] - grid.lines[at - 1] > grid.lines[1] - grid.lines[0]
    if all(is_word(cell) or _NOTE.match(cell) for _, cell in filled[:1]):
        short = grid.widths[at] < grid.cells.width
        if (len(filled) == 1 or short) and (_NOTE.match(first) or set_apart):
            return not any(_NOTE.match(cell) for cell in over)
        if " " in first and (short if len(filled) == 1 else short and out_of_place):
            return True
        if len(filled) == 1 and out_of_place and " " in first:
            return True
    for column, cell in filled[:3]:
        if _TOTAL.fullmatch(cell) or _AVERAGE.fullmatch(cell):
            return _is_summary(grid, at, row, above, column) or set_apart
    return not row[0] and all(cells[0] for cells in above) and at > 2 and _adds_up(grid, at, True)


def _is_summary(grid: Grid, at: int, row: list[str], above: list[list[str]], column: int) -> bool:
    """Whether a row with "Total" in it is one, rather than a row about the oil company."""
    cells = grid.cells.to_series(column).head(at).cast(pl.String).str.strip_chars()
    if (cells == row[column]).any():
        return False
    if all(is_value(other[column]) for other in above):
        return True
    gaps = any(not cell and all(other[n] for other in above) for n, cell in enumerate(row))
    if _TOTAL.fullmatch(row[column]) and at > 2 and (gaps or cells.n_unique() == at > 9):
        return True
    return _adds_up(grid, at, False)


def _adds_up(grid: Grid, at: int, unlabelled: bool) -> bool:
    """Whether a row holds the sums (or, if it is labelled, the means) of the rows above it."""
    matches = []
    for values in _numeric_columns(grid.cells):
        value, above = values[at], values[:at][~np.isnan(values[:at])]
        if np.isnan(value) or len(above) < 2 or not np.ptp(above):
            continue
        # A mean often stands under a total, which must then be left out of it.
        means = [] if unlabelled else [above.mean(), above[:-1].mean()]
        is_sum = np.isclose(value, above.sum(), rtol=1e-4) and value > above.max()
        # The sum may take in rows of an earlier batch, or ones that were filtered out.
        is_sum |= not unlabelled and value > above.sum() > 1.5 * above.max() > 0
        matches.append(is_sum or np.isclose(value, means, rtol=2e-3).any())
    could_be_chance = unlabelled and len(matches) == 1 and at < 10
    return (
        bool(matches)
        and not could_be_chance
        and bool(np.mean(matches) >= (1 if unlabelled else 0.5))
    )


def _numeric_columns(cells: pl.DataFrame) -> Iterator[np.ndarray]:
    for column in cells[:, -12:].iter_columns():
        values = column.cast(pl.Float64, strict=False)
        if values.null_count() * 2 > len(values) and is_value(str(column[0]).strip()):
            readings = undress(column)
            values = min(readings["."], readings[","], key=pl.Series.null_count)
        yield values.to_numpy()
