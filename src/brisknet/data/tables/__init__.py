"""The one reader of tables: CSV and its kin, Parquet, workbooks, DataFrames and arrays."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from brisknet.data.tables.options import TableOptions

if TYPE_CHECKING:
    from brisknet.data.tables.cells import Parsed, Spelling
    from brisknet.data.tables.frames import as_table
    from brisknet.data.tables.matching import BLANK, UNSEEN, match_text
    from brisknet.data.tables.reading import (
        Location,
        is_large,
        join_tables,
        read_batches,
        read_table,
        shards,
    )
    from brisknet.data.tables.table import Table
    from brisknet.data.tables.writing import write_csv

__all__ = [
    "BLANK",
    "UNSEEN",
    "Location",
    "Parsed",
    "Spelling",
    "Table",
    "TableOptions",
    "as_table",
    "is_large",
    "join_tables",
    "match_text",
    "read_batches",
    "read_table",
    "shards",
    "write_csv",
]


def __getattr__(name: str) -> Any:
    # Every command names TableOptions, but only those that meet a table should load Polars.
    if name in __all__:
        for home in ("cells", "table", "frames", "matching", "writing", "reading"):
            if hasattr(module := import_module(f".{home}", __name__), name):
                return globals().setdefault(name, getattr(module, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
