"""Finding where a table starts, and whether its first row names the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from brisknet.data.tables.cells import MISSING, quoted
from brisknet.data.tables.naming import expected_layouts, hinted_names, loosely, trained_unnamed
from brisknet.data.tables.numbers import is_number
from brisknet.data.tables.options import TableOptions
from brisknet.data.tables.splitting import filled_width
from brisknet.errors import InputError

SAMPLE_ROWS = 200

Row = list[str]

_DATE = re.compile(r"\d{1,4}[-/.年 ]\w{1,9}[-/.月 ]\d{1,4}|\w{3,9}\.? \d\d?,? \d{4}|\d\d?:\d\d")
_TRIMMED = re.compile(r"\d [^\W\d]|\d[-/:]\w")
_RULE = re.compile(r"[-=_:+ ]*[-=_]{3}[-=_:+ ]*")


class NoRowsError(InputError):
    """A file with nothing in it, which is no fault in one shard of many."""


@dataclass(frozen=True)
class Layout:
    header: Row | None
    body: list[Row]  # the first few rows
    first_line: int  # where the body starts
    remarks: list[str]


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date, which the name of a column seldom is."""
    return is_number(cell) or _DATE.match(cell) is not None


def is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not is_value(cell) and cell.lower().strip("+-") != "inf"


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells in a row, rows of one cell aside if they are titles."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width] * min(width, 8), width))


def find_layout(sample: Sequence[tuple[int, Row]], options: TableOptions, source: str) -> Layout:
    """Study a file's first rows, each with the number of its line."""
    kept = [
        (line, [cell.strip() for cell in cells])
        for line, cells in sample
        if line > (options.skip_lines or 0) and filled_width(cells)
    ]
    if not kept:
        raise NoRowsError(f"{source} is empty.")
    lines, rows = [line for line, _ in kept], [cells for _, cells in kept]
    start = _count_titles(rows, options) if options.skip_lines is None else 0
    remarks = []
    if start:
        title = " ".join(filter(None, rows[0]))
        remarks.append(
            f"Left out what stands above line {lines[start]} of {source} ({quoted(title)}) as a "
            "title. --skip-lines overrules that."
        )
    header = None
    if _has_header(rows[start], rows[start + 1 :], options, f"{source}, line {lines[start]}"):
        header = [rows[start][0].removeprefix("# "), *rows[start][1:]]  # as NumPy writes one
        start += 1
        if start < len(rows) and _is_subheading(rows[start], rows[start + 1 :]):
            remarks.append(f"Left out line {lines[start]} of {source}, as part of the header.")
            start += 1
    if start == len(rows):
        raise NoRowsError(f"{source} has a header, but no rows under it.")
    return Layout(header, rows[start:], lines[start], remarks)


def _count_titles(rows: list[Row], options: TableOptions) -> int:
    """The number of rows of titles, comments and "key, value" notes above the table."""
    width, hints = usual_width(rows), hinted_names(options)
    fullest = max(sum(map(bool, row)) for row in rows if len(row) == width)
    sure = 0  # lone titles and comments, which go even if no header follows
    for position, row in enumerate(rows):
        filled, below = [cell for cell in row if cell], rows[position + 1 :]
        if hints and len(row) == width and not hints.isdisjoint(map(loosely, filled)):
            return position if all(map(is_word, filled)) else sure
        if below and _is_title(row, below, width, fullest):
            sure += sure == position
        elif len(row) == width and len(filled) * 2 > fullest and not filled[0].endswith(":"):
            is_header = all(map(is_word, filled)) and any(_clashes(row, below))
            return position if is_header else sure
    return sure


def _is_title(row: Row, below: list[Row], width: int, fullest: int) -> bool:
    is_above_names = all(map(is_word, filter(None, below[0]))) and any(
        _clashes(below[0], below[1:])
    )
    if row[0].startswith(("#", "//")):
        return len(row) != width or is_above_names or below[0][0].startswith("# ")
    if not row[0] or filled_width(row) > 1 or is_number(row[0]):
        return False
    if fullest == 1:
        return is_above_names
    # Padded to the table's width, it may instead be a row with one cell filled.
    return len(row) == 1 or " " in row[0] or not any(map(is_value, below[0]))


def _is_subheading(row: Row, below: list[Row]) -> bool:
    """Whether the row under a header is a ruled line, or gives the columns' units."""
    filled = [cell for cell in row if cell]
    if len(filled) > 1 and all(map(_RULE.fullmatch, filled)):
        return True
    clashes = _clashes(row, below)
    if filled[-1][:2] in ("19", "20") and not is_value(row[0]) and _is_scale(row, below):
        return True  # years, under a heading that spans them
    if not any(clashes) or any(map(is_value, filled)):
        return False
    return sum(clashes) > 1 or len(filled) == len(clashes) < len(row) or filled[-1][0] in "(["


def _clashes(row: Row, below: list[Row]) -> list[bool]:
    """For each column of values, whether this row has a name there."""
    pairs = _columns(row, below)
    return [_is_name(cell, column) for cell, column in pairs if cell and _are_values(column)]


def _is_name(cell: str, column: Sequence[str]) -> bool:
    """A word is a name, and so is "7 days" or 1/22/20 over numbers that have no such trimmings."""
    return is_word(cell) or bool(_TRIMMED.search(cell) and not any(map(_TRIMMED.search, column)))


def _columns(row: Row, below: list[Row]) -> list[tuple[str, tuple[str, ...]]]:
    """A row's cells, each with a few of those under it: of a wide row, just the two ends."""
    others = [cells for cells in below[:100] if cells != row]
    pairs = list(zip(row, zip_longest(*others, fillvalue=""), strict=False))
    return pairs if len(pairs) <= 40 else pairs[:20] + pairs[-20:]


def _are_values(column: Sequence[str]) -> bool:
    return sum(map(is_value, column)) > sum(map(is_word, column))


def _has_header(first: Row, below: list[Row], options: TableOptions, place: str) -> bool:
    if options.header is not None:
        return options.header
    if (known := _header_by_hints(first, below, options)) is not None:
        return known
    if _is_scale(first, below):
        return True
    clashes = _clashes(first, below)
    if 0 < 2 * sum(clashes) < len(clashes):
        raise InputError(
            f"{place} could be a header or data: some of its cells are numbers, and some are words "
            "above numbers. Pass --header, or correct the cells and pass --no-header."
        )
    if clashes or any(map(is_value, first)):
        return any(clashes)
    # All is text. A category comes round again in its column, and a name does not.
    return not any(cell and cell in column for cell, column in _columns(first, below))


def _header_by_hints(first: Row, below: list[Row], options: TableOptions) -> bool | None:
    """Settle the matter by the names that the user or the model expects, if they do."""
    cells = set(map(loosely, first))
    names = set(map(loosely, options.expected or options.targets))
    shared = cells & names
    if options.expected:
        if any(map(is_word, shared)) and len(shared) * 2 >= min(len(cells), len(names)):
            return True
        if len(shared) >= max(2, len(names) - len(options.targets)):
            return True
        if len(first) in expected_layouts(options) and (trained_unnamed(options) or not below):
            return any(_clashes(first, below)) or _is_scale(first, below)
        return None
    return any(map(is_word, shared)) or None


def _is_scale(first: Row, below: list[Row]) -> bool:
    """Whether numbers name the columns: 0, 1, 2, 3 from pandas, years, or wavelengths."""
    steps = [float(cell) for cell in first if re.fullmatch(r"\d+(\.\d+)?", cell)]
    if len(steps) < 2 or len(steps) + 3 < len(first):
        return False
    gaps = {round(after - before, 6) for before, after in pairwise(steps)}
    if len(gaps) > 1 or not (gap := gaps.pop()) or not below:
        return False
    written = [cell for cell in first if is_number(cell)]
    under = [cell for row in below[:9] for cell in row[-len(written) :] if is_number(cell)]
    if steps[0] == 0 and gap == 1:
        # The rows of y = 2x + 1 start with 0,1 as well, so a short count needs more evidence.
        is_sliding = list(filter(None, below[0])) == [str(n + 1) for n in range(len(steps))]
        has_decimals = sum("." in cell for cell in under) * 2 >= len(under)
        is_plain = "." not in "".join(written) and not is_sliding
        return is_plain and (len(steps) > 3 or not first[0] or has_decimals)
    if gap == 1 and 1900 <= steps[0] <= 2100:
        more_years = sum(re.fullmatch(r"(19|20)\d\d", cell) is not None for cell in under)
        return more_years * 2 < len(under)
    return len(steps) > 7
