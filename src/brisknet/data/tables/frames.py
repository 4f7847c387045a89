"""Tables from what is already in memory: DataFrames, arrays, lists and dicts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from brisknet.data.tables.naming import (
    check_width,
    expected_layouts,
    header_names,
    positional_names,
)
from brisknet.data.tables.options import TableOptions
from brisknet.data.tables.table import Table, places
from brisknet.errors import InputError


def as_table(data: Any, options: TableOptions | None = None, name: str = "the data") -> Table:
    """A table from a DataFrame, a 2-D array, a list of rows or dicts, or a dict of columns."""
    if isinstance(data, Table):
        return data
    options = options or TableOptions()
    header, columns = _columns(_as_one_row(data, options))
    check_width(len(columns), name)
    if len({len(cells) for cells in columns}) > 1:
        raise InputError(f"The columns of {name} differ in length.")
    if header is None:
        names, remarks = positional_names(len(columns), options, name), list[str]()
    else:
        names, remarks = header_names([str(cell) for cell in header], options)
    frame = pl.DataFrame(dict(zip(names, columns, strict=True)))
    rows = places(f"{name}, row", np.arange(1, frame.height + 1))
    return Table(frame, name, rows, header is not None, {}, tuple(remarks), options)


def _as_one_row(data: Any, options: TableOptions) -> Any:
    """A flat list or Series is a column, unless it is just as long as a row should be."""
    is_flat = isinstance(data, list | tuple) or getattr(data, "ndim", 0) == 1
    layouts = expected_layouts(options)
    if not is_flat or 1 in layouts or len(data) not in layouts or not all(map(_is_single, data)):
        return data
    is_named = hasattr(data, "iloc") and data.index.dtype.kind != "i"
    return [dict(data)] if is_named else [list(data)]


def _columns(data: Any) -> tuple[Sequence[Any] | None, list[pl.Series]]:
    """The names, if there are any, and the columns."""
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if hasattr(data, "to_frame"):  # a Series
        data = data.to_frame()
    if isinstance(data, pl.DataFrame):
        return data.columns, [_series(cells) for cells in data.iter_columns()]
    if hasattr(data, "iloc"):  # pandas, column by column: it may mix types, and lack PyArrow
        unnamed = list(data.columns) == list(range(data.shape[1]))
        return None if unnamed else list(data.columns), [_from_pandas(c) for _, c in data.items()]
    if hasattr(data, "__arrow_c_stream__"):
        return _columns(pl.DataFrame(data))
    if isinstance(data, Mapping):
        return list(data), [_series([c] if _is_single(c) else c) for c in data.values()]
    if isinstance(data, Sequence) and data and all(isinstance(row, Mapping) for row in data):
        keys = list({key: None for row in data for key in row})
        return keys, [_series([row.get(key) for row in data]) for key in keys]
    return _array_columns(data.toarray() if hasattr(data, "toarray") else data)


def _array_columns(data: Any) -> tuple[Sequence[str] | None, list[pl.Series]]:
    array = np.asarray(data, dtype=object if isinstance(data, Sequence) else None)
    if array.dtype.names:
        return array.dtype.names, [_series(array[field]) for field in array.dtype.names]
    if array.ndim == 1 and (array.dtype != object or all(map(_is_single, array))):
        array = array[:, None]
    if array.ndim != 2:
        raise InputError(
            "Expected a table (a DataFrame, a 2-D array, or rows of equal length), "
            f"but found {type(data).__name__} of shape {array.shape}."
        )
    return None, [_series(cells) for cells in array.T]


def _is_single(value: Any) -> bool:
    return isinstance(value, str) or not hasattr(value, "__len__")


def _from_pandas(cells: Any) -> pl.Series:
    if getattr(cells.dtype, "tz", None) is not None:
        cells = cells.dt.tz_convert(None)
    if isinstance(cells.dtype, np.dtype) and cells.dtype != object:
        return _series(cells.to_numpy())
    return _series(np.where(cells.isna(), None, cells.to_numpy(dtype=object)))


def _series(cells: Any) -> pl.Series:
    """One column. Cells of mixed types become text, to be read as a file's would be."""
    if hasattr(cells, "iloc"):
        return _from_pandas(cells)
    if isinstance(cells, pl.Series) and cells.dtype != pl.Object:
        return cells
    if isinstance(cells, np.ndarray) and cells.dtype != object:
        if cells.dtype.kind == "c":
            raise InputError("Complex numbers cannot be used: give their parts as two columns.")
        unit = {"M": "datetime64[us]", "m": "timedelta64[us]", "S": "U"}.get(cells.dtype.kind)
        return pl.Series(np.ascontiguousarray(cells, unit or cells.dtype.newbyteorder("=")))
    values = [cell.item() if isinstance(cell, np.number | np.bool) else cell for cell in cells]
    values = [None if isinstance(cell, float) and cell != cell else cell for cell in values]
    types = set(map(type, values)) - {type(None)}
    if types == {int, float}:
        return pl.Series(values, dtype=pl.Float64)
    if types in ({str}, {float}, {bool}, {int}):
        return pl.Series(values)
    return pl.Series([None if cell is None else str(cell) for cell in values], dtype=pl.String)
