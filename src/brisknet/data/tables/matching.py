"""Finding labels and categories among those that a model knows."""

from collections.abc import Sequence

import numpy as np
import polars as pl

UNSEEN, BLANK = -1, -2

_TRUTHS = {"true": "1.", "false": "0.", "1.": "true", "0.": "false"}  # as `_values` spells them


def match_text(cells: pl.Series, known: Sequence[str]) -> np.ndarray:
    """Each cell's index in `known`, or else UNSEEN or BLANK.

    Exact text matches first. Then the same value matches in another spelling, since a
    spreadsheet or a DataFrame turns 007 into 7, 1 into 1.0 and true into TRUE or 1.
    """
    index = {text: position for position, text in enumerate(known)}
    distinct = cells.drop_nulls().unique().to_list()
    found = {text: index.get(text, UNSEEN) for text in distinct}
    if strangers := [text for text in distinct if text not in index]:
        by_value: dict[str, int] = {}
        for position, value in enumerate(_values(known)):
            by_value[value] = UNSEEN if value in by_value else position
        for text, value in zip(strangers, _values(strangers), strict=True):
            found[text] = by_value.get(value, by_value.get(_TRUTHS.get(value, value), UNSEEN))
    if not found:
        return np.full(len(cells), BLANK, np.int32)
    return cells.replace_strict(found, default=BLANK, return_dtype=pl.Int32).to_numpy(writable=True)


def _values(texts: Sequence[str]) -> list[str]:
    """One spelling for each value. It stays text, for long codes do not fit a float."""
    return (
        pl.Series(texts, dtype=pl.String)
        .str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace(r"^'([-+=@])", "$1")
        .str.replace(r"^\+?(-?)0*([0-9]+)(?:[.,]0*|(?:[.,]([0-9]*?)0*))?$", "$1$2.$3")
        .to_list()
    )
