"""From a path to a table, whole or in batches."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from brisknet.data.tables.delimited import read_delimited
from brisknet.data.tables.frames import as_table
from brisknet.data.tables.layout import NoRowsError
from brisknet.data.tables.options import TableOptions
from brisknet.data.tables.table import Table, listed, places
from brisknet.data.tables.unpacking import check_unpacked_size, form_of, unpacked
from brisknet.data.tables.workbooks import read_workbook
from brisknet.errors import InputError
from brisknet.files import user_path

# Past either, data is streamed. They are fixed, so that a model never depends on the machine.
LARGE_CELLS = 20_000_000
LARGE_BYTES = 512 << 20

BATCH_BYTES = 16 << 20
BATCH_CELLS = 2_000_000

_SHARD = re.compile(r"\.(csv|tsv|parquet|parq|pq|xlsx)(\.(gz|bz2|xz|zip|gzip))?$|^part-", re.I)

# A file, a folder of shards, or the shards themselves.
Location = str | os.PathLike[str] | Sequence[Path]


def read_table(
    path: Location, options: TableOptions | None = None, rows: int | None = None
) -> Table:
    """Read a table whole, or take a quick look at no more than its first `rows`."""
    if rows is not None:
        return next(read_batches(path, options, share=1 / 256)).take(slice(rows))
    return join_tables(list(read_batches(path, options)))


def read_batches(
    path: Location, options: TableOptions | None = None, *, share: float = 1
) -> Iterator[Table]:
    """Read a table in order, as batches with the same columns and a `share` of the usual size."""
    options = options or TableOptions()
    files = shards(path)
    folder = user_path(path) if isinstance(path, str | os.PathLike) else files[0].parent
    name = folder.resolve().name if len(files) > 1 else files[0].name
    first = None
    for file in files:
        partition = _partition(file, folder)
        hints = options
        if first is not None:  # later shards may lack the header
            own = tuple(column for column in first.columns if column not in partition)
            hints = replace(options, expected=own)
        for batch in _batches_of(file, hints, share, is_alone=len(files) == 1):
            batch = replace(batch, frame=batch.frame.with_columns(**partition), name=name)
            if first is None and len(batch):
                first = batch.take(slice(0))
            if first is not None and len(batch):
                yield _conformed(batch, first, file)
    if first is None:
        raise InputError(f"{name} has no rows.")


def join_tables(tables: Sequence[Table]) -> Table:
    """Put batches end to end."""
    if len(tables) == 1:
        return tables[0]
    remarks = dict.fromkeys(remark for table in tables for remark in table.remarks)
    return replace(
        tables[0],
        frame=pl.concat(_of_one_schema([table.frame for table in tables])),
        places=pl.concat([table.places for table in tables]),
        remarks=tuple(remarks)[:10],
    )


def shards(path: Location) -> list[Path]:
    """The files that make up a table, in the order of their names and numbers."""
    if not isinstance(path, str | os.PathLike):
        return list(path)
    folder = user_path(path)
    if not folder.is_dir():
        return [folder]
    files = [
        file
        for file in folder.rglob("*")
        if _SHARD.search(file.name)
        and not file.name.startswith((".", "_", "~$"))
        and all("=" in part for part in file.relative_to(folder).parts[:-1])
        and file.is_file()
        and file.stat().st_size
    ]
    if not files:
        raise InputError(f"The folder {path} holds no CSV or Parquet files.")
    return sorted(files, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), f.as_posix()))


def is_large(path: Location, options: TableOptions | None = None) -> bool:
    """Whether a table should be streamed. That depends on its size and on nothing else."""
    rows = size = width = 0
    for more_rows, more_bytes in chain.from_iterable(map(_extent, shards(path))):
        rows, size = rows + more_rows, size + more_bytes
        if max(size, rows * 1000) > LARGE_CELLS:  # small data is spared a look at its columns
            width = width or len(read_table(path, options, rows=1).columns)
        if rows * width > LARGE_CELLS or size > LARGE_BYTES:
            return True
    return False


def _extent(file: Path) -> Iterator[tuple[int, int]]:
    """A file's rows and bytes, a part at a time so that the count can stop early."""
    form = form_of(file)
    if form == "parquet":
        with _parquet(file) as scan:
            yield scan.select(pl.len()).collect().item(), file.stat().st_size
    elif form == "text":
        with unpacked(file) as stream:
            while block := stream.read(1 << 22):
                check_unpacked_size(stream.tell(), file)
                yield block.count(b"\n") or block.count(b"\r"), len(block)


def _batches_of(file: Path, options: TableOptions, share: float, is_alone: bool) -> Iterator[Table]:
    try:
        match form_of(file):
            case "text":
                yield from read_delimited(file, options, int(BATCH_BYTES * share))
            case "parquet":
                yield from _read_parquet(file, options, int(BATCH_CELLS * share))
            case "workbook":
                yield read_workbook(file, options)
    except NoRowsError:
        if is_alone:
            raise


def _read_parquet(file: Path, options: TableOptions, cells: int) -> Iterator[Table]:
    with _parquet(file) as scan:
        scan = scan.drop(r"^__index_level_\d+__$", strict=False)  # pandas' row labels
        step = max(16, cells // max(1, len(scan.collect_schema())))
        for start in range(0, scan.select(pl.len()).collect().item(), step):
            batch = as_table(scan.slice(start, step).collect(), options, file.name)
            numbers = np.arange(len(batch)) + start + 1
            yield replace(batch, places=places(f"{file.name}, row", numbers))


@contextmanager
def _parquet(file: Path) -> Iterator[pl.LazyFrame]:
    try:
        yield pl.scan_parquet(file, glob=False, hive_partitioning=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{file.name} is a damaged or cut-off Parquet file ({reason}).") from error


def _partition(file: Path, folder: Path) -> dict[str, pl.Expr]:
    """The columns that Spark and its like keep in the names of folders, such as year=2024."""
    parts = file.parent.relative_to(folder).parts if folder in file.parents else ()
    pairs = [unquote(part).split("=", 1) for part in parts if "=" in part]
    return {key: pl.lit(value.replace("__HIVE_DEFAULT_PARTITION__", "")) for key, value in pairs}


def _conformed(batch: Table, first: Table, file: Path) -> Table:
    """A batch with the columns of the first, in their order."""
    if batch.columns == first.columns:
        return batch
    if differences := sorted(set(batch.columns) ^ set(first.columns)):
        raise InputError(
            f"The files in {first.name} are read as one table, but {file.name} differs from the "
            f"first in the column(s) {listed(differences)}. Name one file, or move the others out."
        )
    return replace(batch, frame=batch.frame[first.columns])


def _of_one_schema(frames: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Where batches disagree on a column's type, it becomes a wide number or else text."""
    casts: dict[str, pl.DataType] = {}
    for name, *types in zip(frames[0].columns, *(frame.dtypes for frame in frames), strict=True):
        if len(set(types)) > 1:
            whole, numeric = all(t.is_integer() for t in types), all(t.is_numeric() for t in types)
            casts[name] = pl.Int64() if whole else pl.Float64() if numeric else pl.String()
    return [frame.cast(casts) for frame in frames] if casts else frames  # type: ignore[arg-type]
