"""From a path to a table."""

import os
from pathlib import Path

import polars as pl

from brisknet.data.tables.frames import as_table
from brisknet.data.tables.options import TableOptions
from brisknet.data.tables.table import Table


def read_table(
    path: str | os.PathLike[str], options: TableOptions | None = None, rows: int | None = None
) -> Table:
    """Read a file, or a folder of shards, whole or as far as its first `rows`."""
    path = Path(path)
    if path.suffix == ".parquet":
        return as_table(pl.read_parquet(path, n_rows=rows), options, path.name)
    header = not (options and options.header is False)
    frame = pl.read_csv(path, n_rows=rows, infer_schema=False, has_header=header)
    return as_table(frame, options, path.name)
