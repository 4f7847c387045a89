"""Text files: CSV, TSV and their kin."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path

import polars as pl

from brisknet.data.tables.layout import SAMPLE_ROWS, Layout, find_layout
from brisknet.data.tables.naming import check_width, loosely
from brisknet.data.tables.options import SEPARATOR_NAMES, TableOptions
from brisknet.data.tables.separators import guess_separator, regular_spaces
from brisknet.data.tables.splitting import NO_SEPARATOR, ColumnTypes, records, split
from brisknet.data.tables.table import Table
from brisknet.data.tables.tidying import Tidier
from brisknet.data.tables.unpacking import encoding_of, text_blocks
from brisknet.errors import InputError

WIDE = 60  # columns, from which numbers are parsed as they are read: text takes 16 bytes a cell

_WHOLE = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,14})?\n)*")
_BYTE = re.compile(r"(?:(?:0|[1-9][0-9]?|1[0-9][0-9]|2[0-4][0-9]|25[0-5])?\n)*")
_REAL = re.compile(r"(?:(?:-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)?\n)*")


def read_delimited(path: Path, options: TableOptions, block_size: int) -> Iterator[Table]:
    """A text file as tables of about `block_size` characters."""
    encoding = encoding_of(path, options, max(block_size, 1 << 20))
    blocks = text_blocks(path, encoding, block_size)
    text, last = next(blocks)
    text = text.lstrip("\ufeff")
    if re.match(r'\s*(<!doctype|<html|<\?xml|\[?\s*\{\s*")', text[:200], re.IGNORECASE):
        raise InputError(f"{path.name} holds HTML, XML or JSON. Save the table as CSV or Parquet.")

    if declared := re.match(r'"?sep=(.)"?\n', text):  # a first line that Excel obeys
        text = text[declared.end() - 1 :]
        options = replace(options, separator=options.separator or declared[1])

    separator, layout = _study(text, options, path.name)
    guesses = {"encoding": encoding, "separator": SEPARATOR_NAMES.get(separator, separator)}
    if separator == NO_SEPARATOR:
        guesses["separator"] = "none"
    if not codecs.lookup(encoding).name.startswith("utf"):
        guesses["code page"] = guesses.pop("encoding")
    if "code page" in guesses and not options.encoding:
        layout.remarks.append(
            f"{path.name} is not Unicode, and was read as {encoding}. "
            "If its letters look wrong, pass --encoding."
        )
    tidier = Tidier(layout, options, path.name, "line", guesses)
    attempts = _column_types(layout, tidier.width, separator, options)
    line = layout.first_line
    for block, is_last in chain([(_after(text, line - 1), last)], blocks):
        yield tidier.table(
            split(regular_spaces(block, separator), separator, line, attempts), is_last
        )
        line += 0 if is_last else block.count("\n")


def _study(text: str, options: TableOptions, source: str) -> tuple[str, Layout]:
    """The separator and the layout, from the first lines."""
    skipped = options.skip_lines or 0
    head = _head(_after(text, skipped))
    unquoted = re.sub('"[^"]*"', "", head).split("\n")
    check_width(max(line.count(mark) + 1 for line in unquoted for mark in ",;\t|"), source)
    separator = options.separator or guess_separator(head, options)
    rows = islice(records(regular_spaces(head, separator), separator), SAMPLE_ROWS)
    sample = [(skipped + before + 1, cells) for before, cells in rows]
    check_width(max((len(cells) for _, cells in sample), default=0), source)
    return separator, find_layout(sample, options, source)


def _after(text: str, lines: int) -> str:
    position = 0
    for _ in range(lines):
        if not (position := text.find("\n", position) + 1):
            return ""
    return text[position:]


def _head(text: str) -> str:
    """Enough whole lines to show the layout: 32 KB, and at least six if they are long."""
    end = 0
    for count, match in enumerate(re.finditer(r"[^\n]\n", text)):
        end = match.end()
        if count >= 5 and (end > 1 << 15 or count > SAMPLE_ROWS):
            return text[:end]
    return text


def _column_types(
    layout: Layout, width: int, separator: str, options: TableOptions
) -> list[ColumnTypes]:
    """The types to try for a block, the leanest first. Any column that may be a label is text."""
    text: ColumnTypes = [pl.String] * width
    if width < WIDE:
        return [text]
    labels = set(map(loosely, ("label", "target", "class", *options.targets)))
    names = [*(layout.header or [f"column_{n + 1}" for n in range(width)]), *[""] * width]
    reals = separator != ";" and options.decimal != ","  # or else 1.234 may be a thousand
    columns = zip_longest(*layout.body[:40], fillvalue="")
    types = list(text)
    for position, cells in enumerate(islice(columns, width - 1)):
        written = "\n".join(cells) + "\n"
        if position == 0 or loosely(names[position]) in labels or written.isspace():
            continue
        if _WHOLE.fullmatch(written):
            types[position] = pl.UInt8 if _BYTE.fullmatch(written) else pl.Int64
        elif reals and _REAL.fullmatch(written):
            types[position] = pl.Float64
    roomy = pl.Float64 if reals else pl.Int64
    return [types, [dtype if dtype is pl.String else roomy for dtype in types], text]
