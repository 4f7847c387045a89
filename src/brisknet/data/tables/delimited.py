"""Text files: CSV, TSV and their kin."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path

import polars as pl

from brisknet.data.tables.layout import SAMPLE_ROWS, Layout, Row, find_layout, usual_width
from brisknet.data.tables.naming import check_width, expected_layouts, hinted_names, loosely
from brisknet.data.tables.numbers import is_number
from brisknet.data.tables.options import SEPARATOR_NAMES, TableOptions
from brisknet.data.tables.splitting import NO_SEPARATOR, ColumnTypes, filled_width, records, split
from brisknet.data.tables.table import Table
from brisknet.data.tables.tidying import Tidier
from brisknet.data.tables.unpacking import encoding_of, text_blocks
from brisknet.errors import InputError

WIDE = 60  # columns, from which numbers are parsed as they are read: text takes 16 bytes a cell

_WHOLE = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,14})?\n)*")
_BYTE = re.compile(r"(?:(?:0|[1-9][0-9]?|1[0-9][0-9]|2[0-4][0-9]|25[0-5])?\n)*")
_REAL = re.compile(r"(?:(?:-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)?\n)*")
_OTHER_SEPARATOR = re.compile(r"[\t;|]|,(?! )")


def read_delimited(path: Path, options: TableOptions, block_size: int) -> Iterator[Table]:
    """A text file as tables of about `block_size` characters."""
    encoding = encoding_of(path, options, block_size)
    blocks = text_blocks(path, encoding, block_size)
    text, last = next(blocks)
    text = text.lstrip("\ufeff")
    if re.match(r'\s*(<!doctype|<html|<\?xml|\[?\s*\{\s*")', text[:200], re.IGNORECASE):
        raise InputError(f"{path.name} holds HTML, XML or JSON. Save the table as CSV or Parquet.")

    if declared := re.match(r'"?sep=(.)"?\n', text):  # a first line that Excel obeys
        text = text[declared.end() - 1 :]
        options = replace(options, separator=options.separator or declared[1])

    skipped = options.skip_lines or 0
    head = _head(_after(text, skipped))
    unquoted = re.sub('"[^"]*"', "", head).split("\n")
    check_width(max(line.count(mark) + 1 for line in unquoted for mark in ",;\t"), path.name)
    separator = options.separator or _guess_separator(head, options)
    rows = islice(records(_regular(head, separator), separator), SAMPLE_ROWS)
    sample = [(skipped + before + 1, cells) for before, cells in rows]
    check_width(max((len(cells) for _, cells in sample), default=0), path.name)
    layout = find_layout(sample, options, path.name)
    line = layout.first_line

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
    for block, is_last in chain([(_after(text, line - 1), last)], blocks):
        yield tidier.table(split(_regular(block, separator), separator, line, attempts), is_last)
        line += 0 if is_last else block.count("\n")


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


def _regular(text: str, separator: str) -> str:
    """Columns that are lined up with spaces get one space between them."""
    if separator != " " or not any(gap in text for gap in ("  ", "\t", "\n ", " \n")):
        return text.lstrip(" ") if separator == " " else text
    spaced = pl.Series([text]).str.replace_all(r"[ \t]+", " ")
    return spaced.str.replace_all(r"(?m)^ | $", "").item()


def _guess_separator(head: str, options: TableOptions) -> str:
    """The mark that cuts the most lines into equally many clean cells."""
    lines = [line.strip() for line in head.split("\n") if line.strip()]
    if not lines or _is_one_column(lines, options):
        return NO_SEPARATOR
    scores: dict[str, float] = {}
    for mark in SEPARATOR_NAMES:
        if mark in head and (mark != " " or max(scores.values(), default=0) < 0.5):
            rows = [cells for _, cells in records(_regular(head, mark), mark) if any(cells)]
            scores[mark] = _score(rows, mark, options) if rows else 1
    best = max(scores, key=scores.__getitem__, default=NO_SEPARATOR)
    return best if scores.get(best, 0) > 0 else NO_SEPARATOR


def _is_one_column(lines: list[str], options: TableOptions) -> bool:
    """Whether the commas or spaces in these lines lie within numbers, such as 1,5."""
    if not all(map(is_number, lines[1:])):
        return False
    if loosely(lines[0]) not in (hints := hinted_names(options)) and hints & set(
        lines[0].lower().split()
    ):
        return False
    if is_number(lines[0]):
        return 1 in expected_layouts(options) and 2 not in expected_layouts(options)
    return not re.search(r"[\t;|,]", lines[0]) and len(lines) > 1


def _score(rows: list[Row], mark: str, options: TableOptions) -> float:
    width = usual_width(rows)
    regular = [row for row in rows if filled_width(row) <= width <= len(row)]
    if width == 1:
        return 0
    cells = [cell.strip() for row in regular[:20] for cell in row[:20]]
    clean = sum(is_number(cell) or not _OTHER_SEPARATOR.search(cell) for cell in cells)
    score = len(regular) / len(rows) * (0.05 + clean / len(cells))
    hints = hinted_names(options)
    named = any(loosely(cell) in hints for row in regular[:3] for cell in (*row[:20], row[-1]))
    if mark == " ":  # spaces also part words, so only a table of numbers or a known name counts
        numeric = sum(map(is_number, cells)) * 2 >= len(cells)
        return score * (numeric or named) * (len(rows[0]) > 1 or len(rows[0][0]) > 20 or width > 2)
    if len(rows[0]) == 1 and not named and len(regular) * 2 < len(rows):
        return 0  # one column of prose
    return score + named + 0.5 * (width in expected_layouts(options))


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
