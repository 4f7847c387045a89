"""Splitting text into cells: quickly where it is well formed, and forgivingly where it is not."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

NO_SEPARATOR = "\x1f"  # for a file of one column

ColumnTypes = Sequence[type[pl.DataType]]


@dataclass(frozen=True)
class Grid:
    """Rows of cells, before they are tidied into a table."""

    cells: pl.DataFrame
    lines: np.ndarray  # where each row starts
    widths: np.ndarray  # the cells in each row, not counting blanks beyond the grid's last column

    def __getitem__(self, rows: np.ndarray | slice) -> "Grid":
        return Grid(self.cells[rows], self.lines[rows], self.widths[rows])


def records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the number of lines before it."""
    if '" ' in text:
        text = re.sub(
            rf'(?<=[^\s"{re.escape(separator)}]") +(?={re.escape(separator)}|\n|$)', "", text
        )
    lines = re.findall(r".*\n|.+", text)
    done = 0
    while done < len(lines):
        start, rest = done, map(lines.__getitem__, range(done, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield done, cells
                done = start + reader.line_num
        except csv.Error:
            yield done, _misquoted(lines[done].rstrip("\n"), separator)
            done += 1


def _misquoted(line: str, separator: str) -> list[str]:
    """A line that breaks the rules: its quotes are escaped by backslashes, or are mere text."""
    try:
        return next(csv.reader([line], delimiter=separator, escapechar="\\", strict=True))
    except csv.Error:
        return line.split(separator)


def filled_width(cells: Sequence[str]) -> int:
    """The number of cells, less the blank ones at the end."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)


def split(text: str, separator: str, first_line: int, attempts: Sequence[ColumnTypes]) -> Grid:
    """Split a block of rows, with the first of the column types that its cells fit."""
    data = text.rstrip("\n").encode() + b"\n"
    # Polars would keep the quotes of `a, "b"`, and give every blank line a full row of cells.
    suited = b'"' not in data or f'{separator} "'.encode() not in data
    n_lines = data.count(b"\n")
    if suited and n_lines * len(attempts[0]) <= 4 * len(data):
        for types in attempts:
            if grid := _split_quickly(data, separator, types, n_lines):
                return Grid(grid.cells, grid.lines + first_line, grid.widths)
    grid = _split_forgivingly(text, separator, len(attempts[0]))
    return Grid(grid.cells, grid.lines + first_line, grid.widths)


def _split_quickly(data: bytes, separator: str, types: ColumnTypes, n_lines: int) -> Grid | None:
    try:
        cells = pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            schema={str(position): dtype for position, dtype in enumerate(types)},
            missing_columns="insert",
            truncate_ragged_lines=False,
        )
    except pl.exceptions.PolarsError:
        return None
    spans = np.ones(cells.height, np.int64)
    if cells.height != n_lines:
        breaks = pl.sum_horizontal(pl.col(pl.String).str.count_matches("\n", literal=True))
        spans += cells.select(breaks).to_series().to_numpy()
        if spans.sum() != n_lines:
            return None
    lines = np.cumsum(spans) - spans
    widths = np.full(cells.height, len(types))
    # Polars pads a short row in silence, so count the cells of those that end in a blank.
    if len(doubtful := cells.to_series(-1).is_null().arg_true().to_numpy()):
        if spans[doubtful].max() > 1:
            return None
        written = pl.read_lines(data).to_series().gather(lines[doubtful])
        unquoted = written.str.replace_all('"[^"]*"', "")
        widths[doubtful] = unquoted.str.count_matches(separator, literal=True).to_numpy() + 1
    return Grid(cells, lines, widths)


def _split_forgivingly(text: str, separator: str, width: int) -> Grid:
    rows, lines, widths = [], [], []
    room = 4 * len(text) + 100 * width
    for line, cells in records(text, separator):
        if filled := filled_width(cells):
            rows.append(cells[:width] + [""] * (width - len(cells)))
            lines.append(line)
            widths.append(max(filled, min(len(cells), width)))
            if len(rows) * width > room:
                break  # most of these rows are short, and the first will be refused
    schema = {str(position): pl.String for position in range(width)}
    cells_by_column = pl.DataFrame(rows, schema, orient="row")
    return Grid(cells_by_column, np.array(lines, np.int64), np.array(widths, np.int64))
