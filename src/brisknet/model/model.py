"""Preprocessing, networks and target, as one thing that predicts."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from brisknet.data import Dataset, as_split, is_path, open_dataset
from brisknet.data.tables import TableOptions
from brisknet.engine import Network
from brisknet.errors import InputError
from brisknet.features import Encoded, Encoder, State, encoder_from_state
from brisknet.features.pixels import PixelEncoder
from brisknet.features.targets import TARGETS, UNKNOWN, Classes, Numbers, Target
from brisknet.files import user_path
from brisknet.model.file import read_state, refusing_damage, write_state
from brisknet.model.metrics import Evaluation
from brisknet.model.pooling import Pooled, score_batches
from brisknet.scores import counted
from brisknet.training.history import History

Remark = Callable[[str], None]
# Rows are encoded this many inputs at a time, but never so few as not to repay packing a network.
_CHUNK_VALUES, _FEWEST_CHUNK_ROWS = 1 << 22, 1024


def warn(sentence: str) -> None:
    warnings.warn(sentence, stacklevel=2)


@dataclass(frozen=True)
class Batch:
    """The outputs for some rows, with the rows as the encoder adapted them."""

    data: Any
    outputs: np.ndarray


@dataclass(eq=False, repr=False)
class Model:
    """A trained model: an encoder, then the mean of one or more networks, then a target.

    settings: those that it was trained with. histories: one for each network.
    extras: whatever else its maker keeps, under a key of its own.
    summary: its score at the end of training, and what that was measured on.

    `data` below is a path, a data set's name, a DataFrame, an array, or one row.
    """

    encoder: Encoder
    target: Target
    networks: Sequence[Network]
    settings: State = field(default_factory=dict)
    histories: Sequence[History] = ()
    extras: State = field(default_factory=dict)
    summary: State = field(default_factory=dict)

    def __post_init__(self) -> None:
        ends = {(network.sizes[0], network.sizes[-1]) for network in self.networks}
        if not any(ends == {(self.encoder.width, width)} for width in self.target.widths):
            raise ValueError(
                f"its networks should have {self.encoder.width} inputs and "
                f"{self.target.widths[0]} outputs, but have {sorted(ends)}"
            )

    @property
    def classes(self) -> np.ndarray | None:
        """The labels, in the order of `predict_proba`'s columns."""
        return self.target.labels if isinstance(self.target, Classes) else None

    def predict(self, data: Any, **reading: Any) -> np.ndarray:
        """A label or a number for each row, or a row of them if there are several targets."""
        return self.target.decode(self.outputs(data, **reading))

    def predict_proba(self, data: Any, **reading: Any) -> np.ndarray:
        """For each row, the probability of each class."""
        if isinstance(self.target, Numbers):
            raise InputError("This model predicts numbers, so it has no probabilities.")
        return self.target.probabilities(self.outputs(data, **reading))

    def outputs(self, data: Any, **reading: Any) -> np.ndarray:
        """What the target decodes: the networks' mean logits, or their scaled numbers."""
        if is_path(data):
            data = open_dataset(data, TableOptions(**reading))
        parts = [batch.outputs for batch in self.batches(self.splits(data))]
        return np.concatenate(parts) if parts[1:] else parts[0]

    def evaluate(self, data: Any, answers: Any = None, **reading: Any) -> Evaluation:
        """Score the model on data that holds its answers, or on `evaluate(X, y)`."""
        if is_path(data):
            data = open_dataset(data, TableOptions(**reading))
        scored_on = data.scored_name if isinstance(data, Dataset) else "the data"
        splits = self.splits(data) if answers is None else [self.answered(data, answers)]
        return self.score(splits, scored_on)

    def answered(self, data: Any, answers: Any) -> Any:
        """Rows and their answers as one split."""
        if isinstance(data, Dataset):
            data = data.scored
        if isinstance(self.encoder, PixelEncoder):
            data = self.encoder.adapt(data)
        return as_split(data, answers, self.reading_options(TableOptions()), "table")

    def score(self, splits: Iterable[Any], scored_on: str, remark: Remark = warn) -> Evaluation:
        """`evaluate`, for data that is already open."""
        pairs = (
            (_shared(self.encoder.answers(batch.data, self.target.names)), batch.outputs)
            for batch in self.batches(splits, remark)
        )
        evaluation = score_batches(self.target, pairs, scored_on)
        if evaluation.unanswered:
            remark(f"Left out {counted(evaluation.unanswered, 'row')} with no answer.")
        if isinstance(evaluation, Pooled):
            remark(
                f"Every row counts in {', '.join(evaluation.exact)}. "
                f"The other figures come from a random {len(evaluation.rows):,}."
            )
        if isinstance(self.target, Classes) and (new := evaluation.classes == UNKNOWN).any():
            remark(
                f"Counted as wrong: {counted(new.sum(), 'row')} of {len(new):,} with a label that "
                f"training never saw, such as {evaluation.truth[new].tolist()[0]!r}."
            )
        return evaluation

    def splits(self, data: Any) -> Iterable[Any]:
        """Data in one piece or, from a Dataset too large for memory, in many."""
        if not isinstance(data, Dataset):
            return [data]
        # Whether a table's rows are pictures is for the encoder to say.
        return replace(
            data, options=self.reading_options(data.options), form="table"
        ).scored_batches()

    def batches(self, splits: Iterable[Any], remark: Remark = warn) -> Iterator[Batch]:
        """Run each split through the model. Remarks on the data come after the last."""
        remarks: dict[str, None] = {}
        unseen: Counter[str] = Counter()
        done = 0
        for split in splits:
            data = self.encoder.adapt(split)
            remarks |= dict.fromkeys(data.remarks)
            parts = []
            for encoded in self._encoded(data):
                unseen.update(encoded.unseen)
                parts.append(self.forward(encoded))
            outputs = np.concatenate(parts) if parts[1:] else parts[0]
            if not np.isfinite(outputs).all():
                row = done + np.isfinite(outputs).all(axis=1).argmin() + 1
                raise InputError(f"Row {row:,} has numbers so large that the model overflows.")
            done += len(outputs)
            yield Batch(data, outputs)
        for sentence in [*remarks, *_unseen_remarks(unseen)]:
            remark(sentence)

    def forward(self, encoded: Encoded) -> np.ndarray:
        """The outputs for rows that are already encoded."""
        outputs = self.target.outputs(self.networks[0], encoded.rows)
        for network in self.networks[1:]:
            outputs += self.target.outputs(network, encoded.rows)
        outputs /= len(self.networks)
        if isinstance(self.target, Numbers):
            outputs = np.clip(outputs, self.target.low, self.target.high)
            if encoded.trend is not None:
                outputs += encoded.trend
        return outputs

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the one file that `brisknet.load` needs. A failure leaves any old file whole."""
        write_state(path, self.state())

    def state(self) -> State:
        return {
            "encoder": {"kind": self.encoder.kind, "state": self.encoder.state()},
            "target": {"kind": self.target.kind, "state": self.target.state()},
            "networks": [_network_state(network) for network in self.networks],
            "settings": self.settings,
            "histories": [asdict(history) for history in self.histories],
            "extras": self.extras,
            "summary": self.summary,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            encoder_from_state(state["encoder"]["kind"], state["encoder"]["state"]),
            TARGETS[state["target"]["kind"]].from_state(state["target"]["state"]),
            [_network(**network) for network in state["networks"]],
            dict(state["settings"]),
            [_history(**history) for history in state["histories"]],
            dict(state["extras"]),
            dict(state["summary"]),
        )

    def __repr__(self) -> str:
        bag = f"{len(self.networks)} x " if self.networks[1:] else ""
        layers = "-".join(map(str, self.networks[0].sizes))
        return f"Model({self.encoder.kind} -> {bag}{layers} -> {', '.join(self.target.names)})"

    def reading_options(self, options: TableOptions) -> TableOptions:
        """Options with which even a single row is read as the training file was."""
        expected, code_page = tuple(self.encoder.columns), self.extras.get("code_page")
        return replace(options, targets=self.target.names, expected=expected, code_page=code_page)

    def _encoded(self, data: Any) -> Iterator[Encoded]:
        step = max(_FEWEST_CHUNK_ROWS, _CHUNK_VALUES // self.encoder.width)
        if len(data) <= step:
            yield self.encoder.encode(data)
        else:
            for start in range(0, len(data), step):
                yield self.encoder.encode(data.take(slice(start, start + step)))


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. Nothing in the file is run as code."""
    with refusing_damage(path):
        return Model.from_state(read_state(user_path(path)))


def _network_state(network: Network) -> State:
    return {name: getattr(network, name) for name in ("weights", "biases", "activation", "output")}


def _network(**state: Any) -> Network:
    try:
        network = Network(**state)
    except InputError as error:
        raise ValueError(error) from error
    if not all(np.isfinite(array).all() for array in network.parameters):
        raise ValueError("some of its weights are not finite numbers")
    return network


def _history(curves: Mapping[str, list[float]], **facts: Any) -> History:
    return History({name: list(map(float, curve)) for name, curve in curves.items()}, **facts)


def _shared(answers: np.ndarray) -> np.ndarray:
    """One object for each distinct label, where a file's reader made one for each row."""
    if answers.dtype != object or answers.ndim > 1:
        return answers
    return np.fromiter(map({}.setdefault, answers, answers), object, len(answers))


def _unseen_remarks(unseen: Counter[str]) -> list[str]:
    return [
        f"Column {column!r} has {counted(count, 'cell')} with a category unseen in training."
        for column, count in unseen.items()
        if count
    ]
