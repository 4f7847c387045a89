"""Numbers as inputs, just as they are: the estimators' models, and the textbook's."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from brisknet.data import Pictures
from brisknet.data.datasets import has_columns
from brisknet.engine import Rows
from brisknet.errors import InputError
from brisknet.features import Encoded, State


@dataclass(frozen=True, eq=False)
class Matrix:
    """An array or a sparse matrix, and the table that it came from, if any."""

    values: Any
    table: Any = None
    remarks: tuple[str, ...] = ()

    def __len__(self) -> int:
        return self.values.shape[0]

    def take(self, rows: Any) -> "Matrix":
        return Matrix(self.values[rows], None if self.table is None else self.table.take(rows))


@dataclass(frozen=True)
class MatrixEncoder:
    """Takes a table's columns by name, or if it was fitted without names, by position."""

    kind: ClassVar[str] = "matrix"
    width: int
    names: Sequence[str] | None = None

    @property
    def columns(self) -> Sequence[str]:
        return tuple(self.names or ())

    def adapt(self, data: Any) -> Matrix:
        if isinstance(data, Matrix):
            return data
        if isinstance(data, Pictures):
            raise InputError(
                "This model was trained on plain numbers, so the scale that it needs for the "
                f"pixels of {data.source} is unknown. Pass them as an array, scaled as in training."
            )
        if has_columns(data):
            return self._from_table(data)
        if not hasattr(data, "tocsr"):
            try:
                data = np.asarray(data, None if hasattr(data, "dtype") else float)
            except ValueError as error:
                raise InputError(f"Expected rows of {self.width} numbers: {error}") from error
            data = data.reshape(-1, self.width) if data.shape == (self.width,) else data
            data = data[:, None] if data.ndim == 1 == self.width else data
        rows = Rows(data)
        if rows.shape[1] != self.width:
            raise InputError(f"Expected rows of {self.width} numbers, found {rows.shape[1]}.")
        if not np.isfinite(rows.values.data if rows.is_sparse else rows.values).all():
            raise InputError("This model cannot take missing or infinite numbers.")
        return Matrix(rows.values)

    def encode(self, data: Matrix) -> Encoded:
        return Encoded(Rows(data.values))

    def answers(self, data: Matrix, names: Sequence[str]) -> np.ndarray:
        if (table := data.table) is None:
            raise InputError("Pass the answers to compare with: evaluate(X, y).")
        if not set(names) <= set(table.columns):
            spare = [name for name in table.columns if name not in self._inputs(table)]
            names = spare if len(spare) == len(names) else names
        columns = [
            table.numbers(name).values
            if table.holds(name) == "number"
            else table.labels(name).to_numpy()
            for name in names
        ]
        return np.column_stack(columns) if columns[1:] else columns[0]

    def identifiers(self, data: Matrix) -> Mapping[str, Any]:
        return {}

    def state(self) -> State:
        return asdict(self) | {"names": list(map(str, self.columns)) or None}

    @classmethod
    def from_state(cls, state: State) -> Self:
        names = state["names"] and tuple(map(str, state["names"]))
        if names and len(names) != state["width"]:
            raise ValueError("its columns do not match its inputs")
        return cls(state["width"], names)

    def _from_table(self, data: Any) -> Matrix:
        from brisknet.data.tables import as_table

        table = as_table(data)
        inputs = self._inputs(table)
        values = np.column_stack([table.numbers(name).values for name in inputs])
        if not np.isfinite(values).all():
            row, column = np.argwhere(~np.isfinite(values))[0]
            raise InputError(f"{table.where(row, inputs[column])}: this model needs a number here.")
        return Matrix(values, table, table.remarks)

    def _inputs(self, table: Any) -> list[str]:
        if self.names and table.has_header:
            table.require(self.names)
            return list(self.names)
        inputs = [name for name in table.columns if name not in table.options.targets]
        if len(inputs) != self.width:
            raise InputError(
                f"Expected {self.width} columns of inputs in {table.name}, found {len(inputs)}. "
                f"A column of answers must be named {', '.join(table.options.targets)}."
            )
        return inputs
