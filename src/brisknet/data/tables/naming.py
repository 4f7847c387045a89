"""Giving every column a name of its own, and the one that it had at training."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from brisknet.data.tables.cells import quoted
from brisknet.data.tables.options import TableOptions
from brisknet.errors import InputError

MAX_COLUMNS = 100_000


def loosely(name: str) -> str:
    """A name without its case and spacing, which change as a file is passed round."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def hinted_names(options: TableOptions) -> set[str]:
    """The names that a header is likely to hold, written `loosely`."""
    return set(map(loosely, (*options.targets, *options.expected)))


def check_width(width: int, source: str) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{source} has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")


def header_names(header: Sequence[str], options: TableOptions) -> tuple[list[str], list[str]]:
    """Distinct names for the cells of a header, and remarks on those that had to change."""
    written = [
        " ".join(cell.replace("\ufeff", "").split()) or f"column_{position}"
        for position, cell in enumerate(header, 1)
    ]
    layout = expected_layouts(options).get(len(header))
    if layout and trained_unnamed(options) and set(layout).isdisjoint(written[1:] or written):
        return layout, ["The model was trained with no header, so columns are matched in order."]
    taken, seen = set(written), Counter[str]()
    names, repeats = [], []
    for name in written:
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}_{seen[name]}" in taken:
                seen[name] += 1
            repeats.append(f"{name}_{seen[name]}")
            taken.add(name := repeats[-1])
        names.append(name)
    remarks = [f"A column name is repeated, so one became {quoted(name)}." for name in repeats[:3]]
    wanted = options.expected or options.targets
    absent = {loosely(name): name for name in wanted if name not in taken}
    if absent:
        exact = set(wanted)
        names = [name if name in exact else absent.pop(loosely(name), name) for name in names]
    return names, remarks


def expected_layouts(options: TableOptions) -> dict[int, list[str]]:
    """The columns that a file without a header may have at prediction, by their number."""
    features = [name for name in options.expected if name not in options.targets]
    return {len(names): names for names in (features, list(options.expected)) if names}


def trained_unnamed(options: TableOptions) -> bool:
    return all(name.startswith("column_") or name in options.targets for name in options.expected)


def positional_names(width: int, options: TableOptions, source: str) -> list[str]:
    """Names for columns that have none: the training table's, or else their numbers."""
    layouts = expected_layouts(options)
    if layouts and width not in layouts:
        raise InputError(
            f"{source} has {width:,} columns and no header to name them, but the model expects "
            f"{' or '.join(f'{count:,}' for count in layouts)}, in the order of the training data."
        )
    return layouts.get(width) or [f"column_{position}" for position in range(1, width + 1)]
