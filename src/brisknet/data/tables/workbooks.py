"""Spreadsheets: xlsx, and the xls, xlsb and ods that the same library reads."""

import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from brisknet.data.tables.layout import SAMPLE_ROWS, find_layout
from brisknet.data.tables.naming import hinted_names, loosely
from brisknet.data.tables.options import TableOptions
from brisknet.data.tables.splitting import Grid
from brisknet.data.tables.table import Table, listed
from brisknet.data.tables.tidying import Tidier
from brisknet.data.tables.unpacking import check_unpacked_size, reading
from brisknet.errors import InputError, import_extra

MAX_SHEET_CELLS = 100_000_000


def read_workbook(path: Path, options: TableOptions) -> Table:
    """One sheet, read as text so that it means what the same sheet saved as CSV would."""
    fastexcel = import_extra("fastexcel", "excel", f"Reading {path.name}")
    _check_size(path)
    try:
        book = fastexcel.read_excel(path.read_bytes())
        sheet, cells = _choose_sheet(book, options, path)
        cells = _with_full_precision(cells, _load(book, sheet, "float").to_polars())
    except fastexcel.FastExcelError as error:
        raise InputError(
            f"{path.name} is damaged, is locked with a password or is no workbook "
            f"({str(error).splitlines()[0]})."
        ) from error
    head = cells.head(SAMPLE_ROWS + (options.skip_lines or 0)).fill_null("").rows()
    layout = find_layout(list(enumerate(map(list, head), 1)), options, path.name)
    grid = Grid(cells, np.arange(1, cells.height + 1), np.full(cells.height, cells.width))
    tidier = Tidier(layout, options, path.name, "row", {"sheet": sheet})
    if len(book.sheet_names) > 1 and options.sheet is None:
        tidier.remarks.append(
            f"Read the sheet {listed([sheet])} of {listed(book.sheet_names)}. "
            "--sheet chooses another."
        )
    return tidier.table(grid[layout.first_line - 1 :], is_last=True)


def _check_size(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away can fill the memory."""
    if not zipfile.is_zipfile(path):
        return
    with reading(path), zipfile.ZipFile(path) as archive:
        check_unpacked_size(sum(part.file_size for part in archive.infolist()), path)
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as part:
                corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d+)"', part.read(4096))
            if corner is None:
                continue
            columns = sum((letter - 64) * 26**n for n, letter in enumerate(corner[1][::-1]))
            if columns * int(corner[2]) > MAX_SHEET_CELLS:
                raise InputError(
                    f"A sheet of {path.name} reaches to cell {(corner[1] + corner[2]).decode()}, "
                    f"and the limit is {MAX_SHEET_CELLS:,} cells. "
                    "Delete stray cells, or save it as CSV."
                )


def _load(book: Any, sheet: str, dtype: str) -> Any:
    return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)


def _choose_sheet(book: Any, options: TableOptions, path: Path) -> tuple[str, pl.DataFrame]:
    """The sheet that was asked for, or else the largest of those with the expected columns."""
    names = book.sheet_names
    if options.sheet is not None:
        names = [name for name in names if loosely(name) == loosely(options.sheet)]
        if not names:
            raise InputError(
                f"{path.name} has no sheet {listed([options.sheet])}, "
                f"only {listed(book.sheet_names)}."
            )
    hints = hinted_names(options)

    def merit(sheet: Any, cells: pl.DataFrame) -> tuple[bool, bool, int]:
        named = any(hints & set(map(loosely, filter(None, row))) for row in cells.head(20).rows())
        return sheet.visible == "visible", named, sum(column.count() for column in cells)

    sheets = (_load(book, name, "string") for name in names)
    sheet, cells = max(((s, s.to_polars()) for s in sheets), key=lambda pair: merit(*pair))
    return sheet.name, cells


def _with_full_precision(texts: pl.DataFrame, numbers: pl.DataFrame) -> pl.DataFrame:
    """As text, fastexcel rounds numbers to nine places and dates a time of day in 1899."""
    columns = []
    for text, number in zip(texts, numbers, strict=True):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        exact = number.cast(pl.String).zip_with(rounded, text)
        columns.append(exact.str.strip_prefix("1899-12-31 ").alias(text.name))
    return pl.DataFrame(columns)
