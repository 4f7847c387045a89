"""The textbook's rule behind the interface of `Trainer`, so that the one epoch loop can run it."""

from collections.abc import Iterator, Sequence

import numpy as np

from brisknet.engine.cpu import lanes_for
from brisknet.engine.examples import Examples, Rows
from brisknet.engine.network import Network
from brisknet.engine.packed import aligned_zeros
from brisknet.engine.textbook_blocks import MOST_ROWS, STRIP, Lesson, learn_rows
from brisknet.errors import InputError

OFF, ON = 0.01, 0.99  # The targets for a class: a sigmoid never reaches 0 or 1.
_WORK_PER_CALL = 600_000_000  # weights times rows: few enough that Ctrl-C need not wait
_MOST_ROWS_PER_CALL = 8192
_FEWEST_TO_SKIP = 32  # inputs, for skipping blanks to be worth the search


def has_textbook_shape(network: Network) -> bool:
    sigmoids = network.activation == network.output == "sigmoid"
    return sigmoids and len(network.sizes) == 3 and not network.biases


class TextbookTrainer:
    """Trains `network` a row at a time. `store` writes the weights back into its arrays."""

    batch = 1

    def __init__(self, network: Network) -> None:
        if not has_textbook_shape(network):
            raise InputError(
                "The textbook's rule is for one hidden layer, the sigmoid on both layers, and no "
                "biases. For any other network, choose another optimizer, such as sgd."
            )
        self.network, self.steps, self.loss = network, 0, 0.0
        self._lesson = lesson = _empty_lesson(network)
        self._weights = (
            lesson.first[: lesson.inputs, : lesson.hidden],
            lesson.who.T[: lesson.hidden],
        )
        _copy(network.weights, self._weights)

    def train(self, examples: Examples, order: np.ndarray, rates: np.ndarray) -> Iterator[None]:
        """Take a step at each rate, on each row of `order`. The caller may leave off at a yield."""
        lesson, dtype, first = self._lesson, self.network.dtype, self._weights[0]
        if (found := examples.rows.shape[1]) != lesson.inputs:
            raise InputError(f"Expected rows of {lesson.inputs} inputs, found {found}.")
        # Calls are cut by work and not by the clock, because each cut rounds the weights.
        rows = min(_WORK_PER_CALL // self.network.weight_count, _MOST_ROWS_PER_CALL)
        rows = _rounded_up(rows + 1, lesson.block)
        for start in range(0, len(order), rows):
            part = examples[_as_slice(order[start : start + rows])]
            weights = np.ones(len(part)) if part.weights is None else part.weights
            lesson.rates = np.multiply(rates[start : start + rows], weights, dtype=np.float64)
            lesson.targets = np.ascontiguousarray(self._targets(part), dtype)
            self._feed(part.rows)
            lesson.totals[: lesson.hidden] = first.sum(axis=0)
            lesson.shared.fill(0)
            self.loss += learn_rows[dtype](lesson) / lesson.outputs
            first += lesson.shared[: lesson.hidden]
            self.steps += len(part)
            yield

    def reset_loss(self) -> None:
        """Start `loss` afresh. It adds up each row's mean squared error."""
        self.loss = 0.0

    def assess(self, examples: Examples) -> tuple[np.ndarray, float]:
        """The outputs with the weights as they are now, and their mean squared error."""
        outputs = self.network.with_parameters(self._weights).predict(examples.rows, threads=1)
        errors = np.mean((outputs - self._targets(examples)) ** 2, axis=1)
        return outputs, float(np.average(errors, weights=examples.weights))

    def store(self) -> None:
        _copy(self._weights, self.network.weights)

    def state(self) -> dict[str, np.ndarray]:
        first, second = (weights.copy() for weights in self._weights)
        return {"first": first, "second": second, "counts": np.array([self.steps, self.loss])}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        if any(np.shape(state.get(name, ())) != own.shape for name, own in self.state().items()):
            raise InputError("The saved state does not fit this network.")
        _copy((state["first"], state["second"]), self._weights)
        self.steps, self.loss = int(state["counts"][0]), float(state["counts"][1])

    def _targets(self, examples: Examples) -> np.ndarray:
        targets, outputs = examples.targets, self._lesson.outputs
        if examples.has_labels:
            classes = np.arange(outputs) if outputs > 1 else 1
            return np.where(targets[:, None] == classes, ON, OFF)
        if targets.shape[1] != outputs:
            raise InputError(f"Expected {outputs} targets a row, found {targets.shape[1]}.")
        return targets

    def _feed(self, rows: Rows) -> None:
        values = rows.values.toarray() if rows.is_sparse else rows.values
        lesson, blank = self._lesson, 0.0
        if values.dtype == np.uint8:
            lesson.set(are_bytes=True, bytes=np.ascontiguousarray(values))
        else:
            blank = _background(values[0])
            ink = np.ascontiguousarray(values - blank if blank else values, self.network.dtype)
            lesson.set(are_bytes=False, reals=ink)
        lesson.set(rows=len(values), scale=rows.scale, floor=rows.offset + rows.scale * blank)


def _as_slice(rows: np.ndarray) -> slice | np.ndarray:
    """Rows in file order need not be copied."""
    return slice(rows[0], rows[-1] + 1) if (np.diff(rows) == 1).all() else rows


def _copy(sources: Sequence[np.ndarray], targets: Sequence[np.ndarray]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target[...] = source


def _background(row: np.ndarray) -> float:
    """The value that fills much of a row, such as the 0.01 of scaled pixels, or else zero."""
    if len(row) < _FEWEST_TO_SKIP:
        return 0.0
    values, counts = np.unique(row, return_counts=True)
    return float(values[counts.argmax()]) if counts.max() > len(row) // 4 else 0.0


def _empty_lesson(network: Network) -> Lesson:
    (inputs, hidden, outputs), dtype = network.sizes, network.dtype
    lanes = lanes_for(dtype)
    padded = _rounded_up(hidden, lanes)
    width = _rounded_up(padded + MOST_ROWS // 2, STRIP * lanes)
    block = min(MOST_ROWS, width - padded)
    shapes = {
        "first": (_rounded_up(inputs, 2), width),
        "shared": (padded,),
        "totals": (padded,),
        "who": (outputs, padded),
        "ink": (block,),
        "sums": (block, width),
        "activations": (padded,),
        "output_values": (_rounded_up(outputs, lanes),),
    }
    lesson = Lesson(dtype, **{name: aligned_zeros(shape, dtype) for name, shape in shapes.items()})
    lesson.set(inputs=inputs, hidden=hidden, outputs=outputs, padded=padded, width=width)
    lesson.set(block=block, masks=np.zeros(inputs + 1, np.int32))
    return lesson


def _rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
