"""The fitted preprocessing of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from brisknet.data import Pictures
from brisknet.data.tables import Spelling, Table, TableOptions, as_table
from brisknet.errors import InputError
from brisknet.features import Encoded, State
from brisknet.features.columns.inputs import Inputs, signal_spans
from brisknet.features.columns.signals import COLUMNS, Column
from brisknet.features.columns.trend import Trend

# For each target, how its numbers are spelt, or None if it holds labels.
Spellings = Mapping[str, Spelling | None]


@dataclass(frozen=True, eq=False)
class ColumnEncoder:
    """Reads `features` from a table by name, and spreads them over `inputs`.

    columns: all of the training table's. echoed: its identifiers.
    """

    kind: ClassVar[str] = "columns"
    columns: Sequence[str]
    features: Sequence[Column]
    inputs: Inputs
    echoed: Sequence[str]
    targets: Spellings
    trend: Trend | None = None

    @property
    def width(self) -> int:
        return self.inputs.width

    @cached_property
    def spans(self) -> list[range]:
        """Where each feature's signals lie."""
        return signal_spans(self.features)

    def adapt(self, data: Any) -> Table:
        if isinstance(data, Pictures):
            raise InputError(f"This model was trained on a table, but {data.source} has pictures.")
        hints = TableOptions(targets=tuple(self.targets), expected=tuple(self.columns))
        table = as_table(self._as_rows(data), hints)
        table.require(feature.name for feature in self.features)
        return table

    def encode(self, data: Table) -> Encoded:
        return self.encode_signals(*self.read(data))

    def read(self, table: Table) -> tuple[np.ndarray, dict[str, int]]:
        """The signals, and how many cells of each column hold a category that is new."""
        signals, unseen = np.empty((len(table), self.spans[-1].stop), np.float32), {}
        for feature, span in zip(self.features, self.spans, strict=True):
            signals[:, span.start : span.stop], unseen[feature.name] = feature.read(table)
        return signals, unseen

    def encode_signals(self, signals: np.ndarray, unseen: Mapping[str, int]) -> Encoded:
        trend = self.trend.beyond(signals) if self.trend else None
        return Encoded(self.inputs.spread(signals), trend, unseen)

    def answers(self, data: Table, names: Sequence[str]) -> np.ndarray:
        return read_answers(data, {name: self.targets.get(name) for name in names})

    def identifiers(self, data: Table) -> Mapping[str, Any]:
        return {name: data.text(name) for name in self.echoed if name in data.columns}

    def state(self) -> State:
        return {
            "columns": list(self.columns),
            "features": [{"kind": feature.kind, **vars(feature)} for feature in self.features],
            "inputs": {name: getattr(self.inputs, name) for name in _INPUT_TYPES},
            "echoed": list(self.echoed),
            "targets": dict(self.targets),
            "trend": self.trend and dict(vars(self.trend)),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        features = [_feature(**feature) for feature in state["features"]]
        signals = signal_spans(features)[-1].stop
        inputs = Inputs(**_arrays(state["inputs"], _INPUT_TYPES))
        inputs.check(signals, len(features))
        if trend := state["trend"] and Trend(**_arrays(state["trend"], _TREND_TYPES)):
            trend.check(signals)
        columns, echoed = ([*map(str, state[key])] for key in ("columns", "echoed"))
        targets = {
            name: None if how is None else dict(how) for name, how in state["targets"].items()
        }
        return cls(columns, features, inputs, echoed, targets, trend or None)

    def _as_rows(self, data: Any) -> Any:
        """A flat list or a pandas Series is one row, unless the model reads just one column."""
        if len(self.columns) - len(self.targets) == 1 and not hasattr(data, "iloc"):
            return [data] if np.isscalar(data) else data
        if hasattr(data, "iloc"):
            is_row = data.ndim == 1 and self.features[0].name in data.index
            return [data.to_dict()] if is_row else data
        is_flat = isinstance(data, list | tuple | np.ndarray) and len(data) and np.isscalar(data[0])
        return [list(data)] if is_flat and not isinstance(data[0], np.void) else data


def read_answers(table: Table, spellings: Spellings) -> np.ndarray:
    """(rows,) for one target, and (rows, targets) for more."""
    table.require(spellings)
    columns = [
        _labels(table, name) if spelling is None else table.numbers(name, spelling).values
        for name, spelling in spellings.items()
    ]
    return np.column_stack(columns) if columns[1:] else columns[0]


def _labels(table: Table, name: str) -> np.ndarray:
    """Labels as they were written, with None for a row that has none.

    Text stays text, unless every label is an integer that would be written back the same.
    """
    cells = table.frame[name]
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    elif not (cells.dtype.is_integer() or cells.dtype == pl.Boolean):
        cells = table.labels(name)
        whole = cells.cast(pl.Int64, strict=False)
        cells = whole if whole.cast(pl.String).eq_missing(cells).all() else cells
    return np.array(cells.to_list(), object) if cells.has_nulls() else cells.to_numpy()


_INPUT_TYPES = {"sources": "i4", "ramps": "f4", "slots": "i4", "heights": "f4", "owners": "i4"}
_TREND_TYPES = {"sources": "i4", "lows": "f4", "highs": "f4", "slopes": "f8", "reaches": "f8"}


def _arrays(state: State, dtypes: Mapping[str, str]) -> dict[str, np.ndarray]:
    return {name: np.ascontiguousarray(state[name], dtype) for name, dtype in dtypes.items()}


def _feature(kind: str, **fields: Any) -> Column:
    feature = COLUMNS[kind](**fields)
    if not (isinstance(feature.name, str) and feature.is_valid()):
        raise ValueError(f"its column {feature.name!r} is not valid")
    return feature
