"""A network as plain arrays, which are the weights that users see and may edit."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from brisknet.engine.activations import ACTIVATIONS, CODES, OUTPUTS
from brisknet.engine.cpu import VECTOR_BYTES
from brisknet.engine.direct import apply_layer
from brisknet.engine.examples import Rows
from brisknet.engine.packed import PackedNetwork
from brisknet.errors import InputError

_PRECISIONS = (np.dtype(np.float32), np.dtype(np.float64))
# Packing costs about as much as this many rows, or this many multiplications if that is more.
_DIRECT_ROWS, _DIRECT_WORK = 4, 2_000_000


@dataclass(eq=False)
class Network:
    """Dense layers. `weights[i]` is fan-in by fan-out, and `biases` may be None.

    The arrays are held, not copied. Hidden layers use `activation`, and the last uses `output`.
    """

    weights: Sequence[np.ndarray]
    biases: Sequence[np.ndarray] | None
    activation: str = "relu"
    output: str = "softmax"

    def __post_init__(self) -> None:
        self.weights = tuple(self.weights)
        self.biases = None if self.biases is None else tuple(self.biases)
        check_choice("activation", self.activation, ACTIVATIONS)
        check_choice("output activation", self.output, OUTPUTS)
        self.sizes = _checked_sizes(self.weights, self.biases)
        self.dtype = self.weights[0].dtype

    @property
    def parameters(self) -> tuple[np.ndarray, ...]:
        """The weights, then the biases."""
        return (*self.weights, *(self.biases or ()))

    def with_parameters(self, parameters: Sequence[np.ndarray]) -> "Network":
        layers = len(self.weights)
        biases = parameters[layers:] or None
        return Network(parameters[:layers], biases, self.activation, self.output)

    def copy(self) -> "Network":
        return self.with_parameters([array.copy() for array in self.parameters])

    def first_layers(self, count: int) -> "Network":
        """The network whose outputs are the values of hidden layer `count`, counted from 1."""
        biases = self.biases and self.biases[:count]
        return Network(self.weights[:count], biases, self.activation, self.activation)

    def predict(self, rows: Rows, threads: int | None = None) -> np.ndarray:
        """The outputs for each row. They are the same however many rows are asked for at once."""
        count, columns = rows.shape
        if columns != self.sizes[0]:
            raise InputError(f"Expected rows of {self.sizes[0]} inputs, found {columns}.")
        is_few = count <= _DIRECT_ROWS or count * self.weight_count <= _DIRECT_WORK
        if rows.is_sparse or not is_few:
            return PackedNetwork(self, threads).predict(rows)

        dtype, lanes = self.dtype, VECTOR_BYTES // self.dtype.itemsize
        values = np.ascontiguousarray(rows.values, dtype)
        if rows.scale != 1 or rows.offset:
            values = values * dtype.type(rows.scale) + dtype.type(rows.offset)
        apply, last = apply_layer[dtype], len(self.weights) - 1
        for index, weights in enumerate(self.weights):
            name, fan_out = self.output if index == last else self.activation, self.sizes[index + 1]
            biases = self.biases[index] if self.biases else np.zeros(fan_out, dtype)
            plain = np.ascontiguousarray(weights), np.ascontiguousarray(biases)
            inputs, values = values, np.empty((count + 2, -(-fan_out // lanes) * lanes), dtype)
            apply(inputs, *plain, CODES[name], name == "softmax", values)
        return values[:count, : self.sizes[-1]].copy()

    @property
    def weight_count(self) -> int:
        return sum(weights.size for weights in self.weights)


def check_choice(what: str, name: str, choices: Collection[str]) -> None:
    if name not in choices:
        raise InputError(f"There is no {what} called {name!r}. Choose from {', '.join(choices)}.")


def _checked_sizes(
    weights: tuple[np.ndarray, ...], biases: tuple[np.ndarray, ...] | None
) -> tuple[int, ...]:
    if not weights or (biases is not None and len(biases) != len(weights)):
        raise InputError("A network needs a layer, and biases for every layer or for none.")
    sizes, dtype = [*weights[0].shape[:1]], weights[0].dtype
    for index, matrix in enumerate(weights):
        if matrix.ndim != 2 or not matrix.size or matrix.shape[0] != sizes[-1]:
            raise InputError(
                f"The weights of layer {index + 1} have shape {matrix.shape}: expected a matrix "
                f"with a row for each of its {sizes[-1] if sizes else 0} inputs."
            )
        sizes.append(matrix.shape[1])
        if biases and biases[index].shape != (sizes[-1],):
            raise InputError(
                f"Layer {index + 1} has {sizes[-1]} outputs, "
                f"but its biases have shape {biases[index].shape}."
            )
        is_mixed = matrix.dtype != dtype or (biases and biases[index].dtype != dtype)
        if is_mixed or dtype not in _PRECISIONS:
            raise InputError("Weights and biases must be all float32 or all float64.")
    return tuple(sizes)
