"""CSV that a spreadsheet can open safely."""

from collections.abc import Iterable
from typing import IO

import polars as pl

# A spreadsheet runs a cell that starts like a formula. A plain number such as -1 is harmless.
_FORMULA = r"^\s*[-+=@＝＋－＠]|^[\t\r]"  # noqa: RUF001
_HARMLESS = r"^[-+]?(?:[0-9]*[.,]?[0-9]*|[0-9.]+[eE][-+]?[0-9]+)$"


def write_csv(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    """Write frames as one UTF-8 table. Text that would run as a formula gets a ' before it."""
    for position, frame in enumerate(frames):
        names = _as_text(pl.Series(frame.columns))
        safe = pl.DataFrame(
            (
                _as_text(cells) if cells.dtype in (pl.String, pl.Categorical, pl.Enum) else cells
            ).alias(name)
            for name, cells in zip(names, frame.iter_columns(), strict=True)
        )
        file.write(safe.write_csv(include_header=position == 0).encode())


def _as_text(cells: pl.Series) -> pl.Series:
    cells = cells.cast(pl.String)
    risky = cells.str.contains(_FORMULA) & ~cells.str.contains(_HARMLESS)
    return ("'" + cells).zip_with(risky, cells) if risky.any() else cells
