"""Finding what separates the cells of a text file."""

import re

import polars as pl

from brisknet.data.tables.layout import Row, usual_width
from brisknet.data.tables.naming import expected_layouts, hinted_names, loosely
from brisknet.data.tables.numbers import is_number
from brisknet.data.tables.options import SEPARATOR_NAMES, TableOptions
from brisknet.data.tables.splitting import NO_SEPARATOR, filled_width, records

_OTHER_SEPARATOR = re.compile(r"[\t;|]|,(?! )")


def regular_spaces(text: str, separator: str) -> str:
    """Columns that are lined up with spaces get one space between them."""
    if separator != " " or not any(gap in text for gap in ("  ", "\t", "\n ", " \n")):
        return text.lstrip(" ") if separator == " " else text
    spaced = pl.Series([text]).str.replace_all(r"[ \t]+", " ")
    return spaced.str.replace_all(r"(?m)^ | $", "").item()


def guess_separator(head: str, options: TableOptions) -> str:
    """The mark that cuts the most lines into equally many clean cells."""
    lines = [line.strip() for line in head.split("\n") if line.strip()]
    if not lines or _is_one_column(lines, options):
        return NO_SEPARATOR
    scores: dict[str, float] = {}
    for mark in SEPARATOR_NAMES:
        if mark in head and (mark != " " or max(scores.values(), default=0) < 0.5):
            rows = [cells for _, cells in records(regular_spaces(head, mark), mark) if any(cells)]
            scores[mark] = _score(rows, mark, options) if rows else 1
    best = max(scores, key=scores.__getitem__, default=NO_SEPARATOR)
    return best if scores.get(best, 0) > 0 else NO_SEPARATOR


def _is_one_column(lines: list[str], options: TableOptions) -> bool:
    """Whether the commas or spaces in these lines lie within numbers, such as 1,5."""
    if not all(map(is_number, lines[1:])):
        return False
    hints = hinted_names(options)
    if loosely(lines[0]) not in hints and not hints.isdisjoint(lines[0].lower().split()):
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
        is_one_name = len(rows[0]) == 1 and width == 2  # as over "2024-01-31 10:00"
        return score if (numeric or named) and not is_one_name else 0
    if len(rows[0]) == 1 and not named and len(regular) * 2 < len(rows):
        return 0  # one column of prose
    return score + named + 0.5 * (width in expected_layouts(options))
