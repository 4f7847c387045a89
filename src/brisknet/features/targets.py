"""What a model predicts: one class, numbers, or any number of labels at once.

Each target turns true answers into what the networks learn (`encode`), says what to take from
one network (`outputs`: logits, or scaled numbers), and turns the mean of those over a bag of
networks, (rows, outputs), into predictions (`decode`).
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from brisknet.errors import InputError
from brisknet.features import State

if TYPE_CHECKING:
    from brisknet.engine import Network, Rows

UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Classes:
    """One label for each row. Two classes may share one output, which is then the second's.

    labels: as they were written: text, whole numbers, floats or booleans.
    temperature: divides the logits, to calibrate the probabilities.
    """

    kind: ClassVar[str] = "classes"
    labels: np.ndarray
    name: str = "label"
    temperature: float = 1.0

    @classmethod
    def fit(cls, values: np.ndarray, name: str = "label") -> Self:
        labels = (
            np.array(_in_order(set(values)), object)
            if values.dtype == object
            else np.unique(values)
        )
        if len(labels) < 2:
            raise InputError(
                f"Every row has the same {name}, {labels.tolist()[0]!r}, "
                "so there is nothing to learn."
            )
        return cls(labels, name)

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def widths(self) -> tuple[int, ...]:
        """The numbers of outputs that a network may have."""
        return (len(self.labels), 1) if len(self.labels) == 2 else (len(self.labels),)

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Each value's class index, or UNKNOWN. A label matches however it is typed: 1, "1.0"."""
        labels = self.labels.tolist()
        loosely = {_spelling(label): index for index, label in enumerate(labels)}
        exactly = {str(label): index for index, label in enumerate(labels)}

        @cache
        def index(value: object) -> int:
            return exactly.get(str(value), loosely.get(_spelling(value), UNKNOWN))

        if values.dtype == object:
            return np.fromiter(map(index, values), np.int32, len(values))
        found, inverse = np.unique(values, return_inverse=True)
        return np.array(list(map(index, found.tolist())), np.int32)[inverse]

    def outputs(self, network: "Network", rows: "Rows") -> np.ndarray:
        single = network.weights[-1].shape[1] < len(self.labels)
        if network.output == ("sigmoid" if single else "softmax"):
            return _logits(network, rows)
        # Other outputs, such as the textbook's sigmoid for each class, count as shares of a sum.
        shares = network.predict(rows)
        tiny = np.finfo(shares.dtype).tiny
        logits = np.log(np.maximum(shares, tiny))
        return logits - np.log(np.maximum(1 - shares, tiny)) if single else logits

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        if outputs.shape[1] < len(self.labels):
            outputs = np.hstack([np.zeros_like(outputs), outputs])
        shares = np.exp((outputs - outputs.max(axis=1, keepdims=True)) / self.temperature)
        return shares / shares.sum(axis=1, keepdims=True)

    def choose(self, outputs: np.ndarray) -> np.ndarray:
        """The index of each row's likeliest class."""
        if outputs.shape[1] < len(self.labels):
            return (outputs[:, 0] > 0).astype(np.intp)
        return outputs.argmax(axis=1)

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        return self.labels[self.choose(outputs)]

    def state(self) -> State:
        return {"labels": self.labels.tolist(), "name": self.name, "temperature": self.temperature}

    @classmethod
    def from_state(cls, state: State) -> Self:
        labels = state["labels"]
        if not labels or len(set(labels)) != len(labels) or not 0 < state["temperature"] < np.inf:
            raise ValueError("its classes are not valid")
        dtype = object if any(isinstance(label, str) for label in labels) else None
        return cls(np.array(labels, dtype), str(state["name"]), state["temperature"])


@dataclass(frozen=True, eq=False)
class Numbers:
    """One or more numbers for each row. Every array has a value for each name.

    The networks learn (y - centre) / scale. Their mean is clamped to low..high, in those same
    units, before any trend is added.
    """

    kind: ClassVar[str] = "numbers"
    names: tuple[str, ...]
    centre: np.ndarray
    scale: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def plain(cls, names: Sequence[str]) -> Self:
        """Numbers that are learned just as they are."""
        zeros = np.zeros(len(names))
        return cls(tuple(names), zeros, zeros + 1, zeros - np.inf, zeros + np.inf)

    @classmethod
    def fit(cls, values: np.ndarray, names: Sequence[str]) -> Self:
        """Standardise the numbers, with no clamp."""
        plain = cls.plain(names)
        numbers = plain.encode(values)
        deviation = numbers.std(axis=0)
        return replace(plain, centre=numbers.mean(axis=0), scale=np.where(deviation, deviation, 1))

    @property
    def widths(self) -> tuple[int, ...]:
        return (len(self.names),)

    def encode(self, values: np.ndarray) -> np.ndarray:
        """(rows, outputs), in float64."""
        numbers = np.array(values, np.float64).reshape(len(values), len(self.names))
        return (numbers - self.centre) / self.scale

    def outputs(self, network: "Network", rows: "Rows") -> np.ndarray:
        return network.predict(rows)

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        """(rows,) for one name, and (rows, names) for more."""
        numbers = outputs * self.scale + self.centre
        return numbers[:, 0] if len(self.names) == 1 else numbers

    def state(self) -> State:
        return asdict(self)

    @classmethod
    def from_state(cls, state: State) -> Self:
        names = tuple(map(str, state["names"]))
        keys = ("centre", "scale", "low", "high")
        target = cls(names, *(np.asarray(state[key], np.float64) for key in keys))
        if any(getattr(target, key).shape != (len(names),) for key in keys) or not (
            np.isfinite([target.centre, target.scale]).all() and (target.low <= target.high).all()
        ):
            raise ValueError("its target's scaling is not valid")
        return target


@dataclass(frozen=True, eq=False)
class Multilabel:
    """A yes or no for each name, from one sigmoid output each."""

    kind: ClassVar[str] = "multilabel"
    names: tuple[str, ...]

    @property
    def widths(self) -> tuple[int, ...]:
        return (len(self.names),)

    def encode(self, values: np.ndarray) -> np.ndarray:
        return np.array(values, np.float64).reshape(len(values), len(self.names))

    def outputs(self, network: "Network", rows: "Rows") -> np.ndarray:
        return _logits(network, rows)

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        return np.exp(-np.logaddexp(0, -outputs))

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        return (outputs > 0).astype(np.int64)

    def state(self) -> State:
        return asdict(self)

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(tuple(map(str, state["names"])))


Target = Classes | Numbers | Multilabel
TARGETS: dict[str, type[Target]] = {kind.kind: kind for kind in (Classes, Numbers, Multilabel)}


def _logits(network: "Network", rows: "Rows") -> np.ndarray:
    return replace(network, output="identity").predict(rows)


def _in_order(labels: set[Any]) -> list[Any]:
    """Numbers by size, even where they are written as text, and then words."""
    spellings = {label: _spelling(label) for label in labels}
    return sorted(labels, key=lambda x: (isinstance(spellings[x], str), spellings[x], str(x)))


def _spelling(label: object) -> float | str:
    """What the ways of writing one label have in common."""
    text = str(label).strip()
    if text.lower() in ("true", "false"):
        return float(text.lower() == "true")
    for number in (int, float):
        with suppress(ValueError):
            return number(text) if text.lower().lstrip("+-") != "nan" else text
    return text
