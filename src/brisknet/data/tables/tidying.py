"""From rows of cells to a table: blank rows and footers go, and ragged rows are refused."""

import re

import numpy as np
import polars as pl

from brisknet.data.tables.cells import quoted
from brisknet.data.tables.footers import count_footer, find_subtotals
from brisknet.data.tables.layout import Layout, is_word, usual_width
from brisknet.data.tables.naming import expected_layouts, header_names, positional_names
from brisknet.data.tables.options import TableOptions
from brisknet.data.tables.splitting import Grid, filled_width
from brisknet.data.tables.table import Table, places
from brisknet.errors import InputError


class Tidier:
    """Makes tables, all with the same columns, from the successive grids of one file."""

    def __init__(
        self, layout: Layout, options: TableOptions, name: str, unit: str, guesses: dict[str, str]
    ) -> None:
        self.options, self.name, self.source = options, name, f"{name}, {unit}"
        self.header = _with_row_names(layout)
        self.width = len(self.header) if self.header else _width_of(layout)
        if self.header and not any(filled_width(row) > self.width for row in layout.body):
            self.width = max(self.width, usual_width(layout.body))  # separators that trail
        self.guesses = guesses | {"header": "yes" if self.header else "no"}
        self.remarks = layout.remarks
        self.names: list[str] = []

    def table(self, grid: Grid, is_last: bool) -> Table:
        grid = self._without_fillers(grid)
        if self.options.skip_footer is None:
            grid = self._without_subtotals(grid)
        if is_last:
            grid = self._without_footer(grid)
        self.names = self.names or self._choose_names(grid)
        self._refuse_ragged(grid)
        frame = grid.cells[:, : len(self.names)]
        frame.columns = self.names
        remarks, self.remarks = tuple(self.remarks), []
        origins = places(self.source, grid.lines)
        named = self.header is not None
        return Table(frame, self.name, origins, named, self.guesses, remarks, self.options)

    def _without_fillers(self, grid: Grid) -> Grid:
        """Drop blank rows, comments, and the headers of files that were joined end to end."""
        first = grid.cells.to_series().cast(pl.String).fill_null("").str.strip_chars()
        drop = first.str.starts_with("#").to_numpy() & (grid.widths < self.width)
        suspects = (first == "").arg_true().to_numpy()
        drop[_rows_of(grid, suspects, [""] * self.width)] = True
        drop &= grid.widths <= self.width
        if self.header and len(self.header) > 1 and any(map(is_word, self.header)):
            suspects = (first.str.strip_prefix("\ufeff") == self.header[0]).arg_true().to_numpy()
            if len(repeats := _rows_of(grid, suspects, self.header)):
                drop[repeats] = True
                self.remarks.append(
                    f"Left out {len(repeats):,} repeated header(s), "
                    f"the first at {self.source} {grid.lines[repeats[0]]}."
                )
        return grid[np.flatnonzero(~drop)] if drop.any() else grid

    def _without_subtotals(self, grid: Grid) -> Grid:
        if not len(rows := find_subtotals(grid)):
            return grid
        self.remarks.append(
            f"Left out {len(rows):,} subtotals, the first at {self.source} {grid.lines[rows[0]]}. "
            "--skip-footer overrules that."
        )
        return grid[np.delete(np.arange(len(grid.lines)), rows)]

    def _without_footer(self, grid: Grid) -> Grid:
        asked = self.options.skip_footer
        count = count_footer(grid) if asked is None else asked
        if count and asked is None:
            first = next(cell for cell in grid.cells.row(-count) if str(cell or "").strip())
            self.remarks.append(
                f"Left out {self.source} {grid.lines[-count]} ({quoted(first)})"
                f"{' and those after it' if count > 1 else ''} as totals or notes. "
                "--skip-footer overrules that."
            )
        return grid[: max(0, len(grid.lines) - count)]

    def _choose_names(self, grid: Grid) -> list[str]:
        """Name the columns. Empty ones at the end, with no name, are only trailing separators."""
        width = self.width
        least = filled_width(self.header) if self.header else 1
        wanted = {} if self.header else expected_layouts(self.options)
        while width > least and width not in wanted and _blank(grid.cells[:, width - 1]).all():
            width -= 1
        if self.header is None:
            return positional_names(width, self.options, self.name)
        names, remarks = header_names((self.header + [""] * width)[:width], self.options)
        self.remarks += remarks
        return names

    def _refuse_ragged(self, grid: Grid) -> None:
        width = len(self.names)
        ragged = (grid.widths < width) | (grid.widths > self.width)
        for cells in grid.cells[:, min(width, len(self.header or self.names)) :].iter_columns():
            ragged |= ~_blank(cells).to_numpy()
        if not ragged.any():
            return
        row = int(ragged.argmax())
        found = grid.widths[row]
        place = f"{self.source} {grid.lines[row]}"
        if found < width:
            raise InputError(
                f"{place}, column {quoted(self.names[found])}: the row ends after {found} of "
                f"{width} cells. Complete it, with blank cells if need be, or remove it."
            )
        named = min(width, len(self.header or self.names))
        raise InputError(
            f"{place}, column {named + 1}: the row has {found} cells, not {named}. Put quotes "
            "round any cell that holds the separator, or remove what follows column "
            f"{quoted(self.names[named - 1])}."
        )


def _with_row_names(layout: Layout) -> list[str] | None:
    """The header, with a blank for the column of row names that R leaves unnamed."""
    header, body = layout.header, layout.body
    if header is None or any(len(row) != len(header) + 1 for row in body):
        return header
    firsts = [row[0] for row in body]
    # A price of 2,5 without quotes also makes a row too long, and must not pass for this.
    split_number = any(
        all(re.fullmatch(r"-?\d+,\d{1,3}", ",".join(row[at : at + 2])) for row in body)
        for at in range(len(header))
    )
    counting = firsts == [str(number + 1) for number in range(len(body))] and not split_number
    labelled = len(set(firsts)) == len(body) and all(map(is_word, firsts)) and not split_number
    shifted = len(body) > 2 and any(row[-1] for row in body) and (counting or labelled)
    return ["", *header] if shifted else header


def _width_of(layout: Layout) -> int:
    """The commonest width among rows with no header. The first row settles a tie."""
    widths = [len(row) for row in layout.body]
    return max(widths, key=widths.count)


def _blank(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).fill_null("").str.strip_chars() == ""


def _rows_of(grid: Grid, suspects: np.ndarray, written: list[str]) -> np.ndarray:
    """Those of the suspect rows whose cells, from the second on, are as written."""
    for position in range(1, len(written)):
        if not len(suspects):
            break
        cells = grid.cells.to_series(position).gather(suspects).cast(pl.String).fill_null("")
        suspects = suspects[(cells.str.strip_chars() == written[position]).to_numpy()]
    return suspects
