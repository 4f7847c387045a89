"""From data to the matrix that a network reads, and from its outputs back to answers.

Encoders and targets are saved in the model file through `state()`: nested dicts and lists of
JSON values, with NumPy arrays of numbers allowed anywhere. `from_state` gets the same structure
back, perhaps from a damaged file, and should raise ValueError, KeyError or TypeError at any that
does not fit together.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np

if TYPE_CHECKING:
    from brisknet.engine import Rows

State = dict[str, Any]


@dataclass(frozen=True)
class Encoded:
    """Data as the networks read it.

    trend: (rows, outputs), added to the networks' clamped mean in a regression, in the units that
        they were trained in. It carries a prediction beyond the training range.
    unseen: for each column, how many cells held a category that training never saw.
    """

    rows: "Rows"
    trend: np.ndarray | None = None
    unseen: Mapping[str, int] = field(default_factory=dict)


class Encoder(Protocol):
    """Fitted preprocessing."""

    kind: ClassVar[str]

    @property
    def width(self) -> int:
        """How many inputs the networks take."""

    @property
    def columns(self) -> Sequence[str]:
        """Every column of the table that it was fitted on, as a hint for reading the next one."""

    def adapt(self, data: Any) -> Any:
        """Turn what a user passed (a split, an array, a DataFrame) into what `encode` takes.

        The result, such as Pictures or a Table, has `len`, `take(rows)` and `remarks`.
        """

    def encode(self, data: Any) -> Encoded:
        """Encode adapted data. Each row's result depends on that row alone."""

    def answers(self, data: Any, names: Sequence[str]) -> np.ndarray:
        """The true labels or numbers of adapted data: (rows,), or (rows, names) for several.

        A row with no answer holds None or NaN. Raises InputError if the data has none at all.
        """

    def identifiers(self, data: Any) -> Mapping[str, Any]:
        """The columns of adapted data to echo beside its predictions, by name."""

    def state(self) -> State: ...

    @classmethod
    def from_state(cls, state: State) -> Self: ...


# Imported only when a model needs one: columns bring Polars with them.
_ENCODERS = {
    "pixels": ("pixels", "PixelEncoder"),
    "directions": ("directions", "DirectionEncoder"),
    "matrix": ("matrix", "MatrixEncoder"),
    "columns": ("columns", "ColumnEncoder"),
}


def encoder_from_state(kind: str, state: State) -> Encoder:
    module, name = _ENCODERS[kind]
    return getattr(import_module(f".{module}", __name__), name).from_state(state)
