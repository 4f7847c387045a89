"""A network as plain arrays, which are the weights that users see and may edit."""

import operator
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from brisknet.engine.activations import ACTIVATIONS, CODES, OUTPUTS
from brisknet.engine.direct import SCRATCH_ROWS, PlainLayer, PlainNetwork, predict_directly
from brisknet.engine.examples import NotFiniteError, Rows
from brisknet.engine.packed import PackedNetwork, padded
from brisknet.errors import InputError

_PRECISIONS = (np.dtype(np.float32), np.dtype(np.float64))
_DENSE = np.empty(0, np.int64), np.empty(0, np.int32)
# Measured in the time that one weight takes a row that reads the plain arrays.
_ROW_COST, _PACKING_COST, _PACKING_COST_PER_WEIGHT = 6_000, 2_200_000, 8


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers. `weights[i]` is fan-in by fan-out, and `biases` may be None.

    The arrays are held, not copied, and may be edited in place. Hidden layers use `activation`,
    and the last uses `output`.
    """

    weights: Sequence[np.ndarray]
    biases: Sequence[np.ndarray] | None
    activation: str = "relu"
    output: str = "softmax"
    sizes: tuple[int, ...] = field(init=False)
    dtype: np.dtype = field(init=False)
    weight_count: int = field(init=False)

    def __post_init__(self) -> None:
        check_choice("activation", self.activation, ACTIVATIONS)
        check_choice("output activation", self.output, OUTPUTS)
        weights, biases = tuple(self.weights), None if self.biases is None else tuple(self.biases)
        sizes = _checked_sizes(weights, biases)
        vars(self).update(weights=weights, biases=biases, sizes=sizes, dtype=weights[0].dtype)
        vars(self).update(weight_count=sum(map(operator.mul, sizes, sizes[1:])))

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

    def assign(self, other: "Network") -> None:
        """Copy the parameters of a network of the same shape into this one's arrays."""
        for array, theirs in zip(self.parameters, other.parameters, strict=True):
            array[...] = theirs

    def first_layers(self, count: int) -> "Network":
        """The network whose outputs are the values of hidden layer `count`, counted from 1."""
        biases = self.biases and self.biases[:count]
        return Network(self.weights[:count], biases, self.activation, self.activation)

    def predict(self, rows: Rows, threads: int | None = None) -> np.ndarray:
        """The outputs for each row. They are the same however many rows are asked for at once."""
        (count, columns), dtype = rows.values.shape, self.dtype
        if columns != self.sizes[0]:
            raise InputError(f"Expected rows of {self.sizes[0]} inputs, found {columns}.")
        fan_out, weight_count = self.sizes[1], self.weight_count
        # A sparse matrix's size is the number of values that it holds.
        work = rows.values.size * fan_out + count * (_ROW_COST + weight_count - columns * fan_out)
        if work > _PACKING_COST + _PACKING_COST_PER_WEIGHT * weight_count:
            return PackedNetwork(self, threads).predict(rows)

        if rows.is_sparse:
            inputs, row_starts, places = rows.compressed(dtype)
        else:
            inputs, (row_starts, places) = np.asarray(rows.values, dtype).ravel(), _DENSE
            if rows.scale != 1 or rows.offset:
                inputs = inputs * dtype.type(rows.scale) + dtype.type(rows.offset)
        plain, outputs = (
            vars(self).get("_plain") or self._make_plain(),
            np.empty((count, self.sizes[-1]), dtype),
        )
        scratch = np.empty(SCRATCH_ROWS * plain.stride, dtype)
        if not predict_directly[dtype](plain, inputs, row_starts, places, outputs, scratch):
            raise NotFiniteError
        return outputs

    def _make_plain(self) -> PlainNetwork:
        biases = self.biases or [np.zeros(size, self.dtype) for size in self.sizes[1:]]
        names = [self.activation] * (len(self.weights) - 1) + [self.output]
        layers = [
            PlainLayer(
                self.dtype,
                weights=np.ascontiguousarray(weights),
                biases=np.ascontiguousarray(bias),
                fan_in=weights.shape[0],
                fan_out=weights.shape[1],
                activation=CODES[name],
            )
            for weights, bias, name in zip(self.weights, biases, names, strict=True)
        ]
        plain = PlainNetwork(
            self.dtype,
            layers=layers,
            layer_count=len(layers),
            is_softmax=self.output == "softmax",
            stride=padded(max(self.sizes[1:]), self.dtype),
        )
        if all(array.flags.c_contiguous for array in self.parameters):
            vars(self)["_plain"] = plain  # It holds no copies, so it will see any edits.
        return plain

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.weights, self.biases, self.activation, self.output)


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
