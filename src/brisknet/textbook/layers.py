"""The network as its readers know it: `wih`, `who`, `train`, `query` and `backquery`."""

import math
import os
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from brisknet.engine import Network, Rows
from brisknet.engine.packed import aligned_zeros
from brisknet.engine.textbook import query_row, train_row
from brisknet.engine.textbook_trainer import OFF, ON
from brisknet.errors import InputError
from brisknet.files import replacing
from brisknet.textbook import checks
from brisknet.textbook.weight_files import read_matrix, write_matrix

PathLike = str | os.PathLike[str]
_PADDING = 16  # the most numbers in a vector


class Layers:
    """Two plain matrices, which the kernels read and change where they lie."""

    _wih: np.ndarray
    _who: np.ndarray

    def __init__(self, network: Network, rate: float) -> None:
        self._settle(*(weights.T for weights in network.weights))
        self.lr = rate

    def train(self, inputs_list: ArrayLike, targets_list: ArrayLike) -> None:
        """Take one step towards giving these targets for these inputs."""
        inputs, dtype = self._inputs, self._inputs.dtype
        inputs[:] = checks.vector(inputs_list, self.inodes, "inputs", dtype)
        targets = checks.vector(targets_list, self.onodes, "targets", dtype)
        if not train_row[dtype](self._wih, self._who, self._units(), inputs, targets, self._lr):
            checks.finite(inputs, "inputs")
            checks.finite(targets, "targets")
            raise InputError("Expected inputs and targets near 0 to 1, found some far too large.")

    def query(self, inputs_list: ArrayLike) -> np.ndarray:
        """The outputs as a column, (outputs, 1). Several rows of inputs give a column each."""
        rows = checks.numbers(inputs_list, f"{self.inodes} numbers as inputs")
        checks.finite(rows, "inputs")
        if rows.ndim == 2 and len(rows) > 1 and rows.shape[1] == self.inodes:
            return self._network().predict(Rows(rows)).T
        dtype, units = self._wih.dtype, self._units()
        inputs = checks.vector(rows, self.inodes, "inputs", dtype)
        query_row[dtype](self._wih, self._who, units, inputs)
        return units[2, : self.onodes, None].copy()

    def backquery(self, targets_list: ArrayLike) -> np.ndarray:
        """The inputs that the network associates with some targets, or with one output's number.

        They come as a column, from 0.01 to 0.99.
        """
        _check_meet(self._wih, self._who)
        if isinstance(targets_list, Integral) and 0 <= int(targets_list) < self.onodes:
            targets_list = np.where(np.arange(self.onodes) == targets_list, ON, OFF)
        signal = checks.vector(targets_list, self.onodes, "targets", np.dtype(float))[:, None]
        if not (inside := (signal > 0) & (signal < 1)).all():
            raise InputError(
                "Expected targets between 0 and 1, such as 0.01 and 0.99, "
                f"found {signal[~inside][0]:g}, which a sigmoid never gives."
            )
        for weights in self._who, self._wih:
            signal = weights.T @ self.inverse_activation_function(signal)
            spread = np.ptp(signal)
            shares = (signal - signal.min()) / spread if spread else np.full_like(signal, 0.5)
            signal = OFF + (ON - OFF) * shares
        return signal

    def save_weights(self, wih: PathLike, who: PathLike) -> None:
        """Write each matrix to its own file: .npy, or with any other ending, text."""
        if os.path.realpath(wih) == os.path.realpath(who):
            raise InputError(f"Expected a file for each matrix, found {wih} twice.")
        with replacing(wih) as first, replacing(who) as second:
            write_matrix(first, self._wih)
            write_matrix(second, self._who)

    def load_weights(self, wih: PathLike, who: PathLike) -> Self:
        """Read both matrices, from .npy or text. If either does not fit, neither is taken."""
        first = self._held(read_matrix(wih, self._wih.shape), "wih")
        second = self._held(read_matrix(who, (self.onodes, len(first))), "who")
        _check_meet(first, second)
        self._wih, self._who = first, second
        return self

    @property
    def wih(self) -> np.ndarray:
        """The weights from the inputs to the hidden nodes, with a row for each hidden node."""
        return self._wih

    @wih.setter
    def wih(self, weights: ArrayLike) -> None:
        self._wih = self._held(weights, "wih")

    @property
    def who(self) -> np.ndarray:
        """The weights from the hidden nodes to the outputs, with a row for each output."""
        return self._who

    @who.setter
    def who(self, weights: ArrayLike) -> None:
        self._who = self._held(weights, "who")

    @property
    def inodes(self) -> int:
        return self._wih.shape[1]

    @property
    def hnodes(self) -> int:
        """To change it, assign a new `wih` and a new `who`."""
        return self._wih.shape[0]

    @property
    def onodes(self) -> int:
        return self._who.shape[0]

    @property
    def lr(self) -> float:
        """The learning rate."""
        return self._lr

    @lr.setter
    def lr(self, rate: Any) -> None:
        if not (isinstance(rate, Real) and 0 <= float(rate) < math.inf):
            raise InputError(f"Expected a learning rate of 0 or more, such as 0.1, found {rate!r}.")
        self._lr = float(rate)

    @property
    def activation_function(self) -> Callable[[Any], Any]:
        """The sigmoid. The rule has its slope built in, so any other function is refused."""
        return _sigmoid

    @activation_function.setter
    def activation_function(self, function: Callable[[Any], Any]) -> None:
        if not _agrees(function, _sigmoid, np.linspace(-30, 30, 241)):
            raise InputError(
                f"Expected the sigmoid, whose slope the rule uses, found {function!r}. For another "
                'function, use brisknet.train(..., activation="tanh") or the like.'
            )

    @property
    def inverse_activation_function(self) -> Callable[[Any], Any]:
        return _logit

    @inverse_activation_function.setter
    def inverse_activation_function(self, function: Callable[[Any], Any]) -> None:
        if not _agrees(function, _logit, np.linspace(OFF, ON, 99)):
            raise InputError(f"Expected the logit, which undoes the sigmoid, found {function!r}.")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.inodes}, {self.hnodes}, {self.onodes}, {self.lr})"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._settle(self._wih, self._who)  # joblib's workers get them in read-only memory.

    def _settle(self, wih: np.ndarray, who: np.ndarray) -> None:
        """Copy the weights, and make room for a row, where vectors straddle no cache line."""
        self._wih, self._who, self._inputs = (
            _aligned(old, wih.dtype) for old in (wih, who, wih[0])
        )

    def _held(self, weights: ArrayLike, name: str) -> np.ndarray:
        """The array itself if the kernels can use it, as in the book, and otherwise a copy."""
        matrix, dtype = checks.numbers(weights, f"a matrix as {name}"), self._wih.dtype
        old, fixed = (self._wih, 1) if name == "wih" else (self._who, 0)
        if matrix.ndim != 2 or not matrix.size or matrix.shape[fixed] != old.shape[fixed]:
            raise InputError(f"Expected {name} of shape {old.shape}, found {matrix.shape}.")
        checks.finite(matrix, name)
        return matrix if matrix.dtype == dtype and matrix.flags.carray else _aligned(matrix, dtype)

    def _units(self) -> np.ndarray:
        """Scratch memory for the kernels, which check no sizes themselves."""
        _check_meet(self._wih, self._who)
        return np.empty((3, max(self._who.shape) + _PADDING), self._wih.dtype)

    def _network(self) -> Network:
        """The same weights, not a copy, as the engine takes them."""
        _check_meet(checks.finite(self._wih, "wih"), checks.finite(self._who, "who"))
        return Network([self._wih.T, self._who.T], None, "sigmoid", "sigmoid")


def _check_meet(wih: np.ndarray, who: np.ndarray) -> None:
    if who.shape[1] != len(wih):
        raise InputError(
            f"Expected who of shape {(len(who), len(wih))}, to go with wih of shape {wih.shape}, "
            f"found {who.shape}."
        )


def _aligned(matrix: np.ndarray, dtype: np.dtype) -> np.ndarray:
    copy = aligned_zeros(matrix.shape, dtype)
    copy[...] = matrix
    return copy


def _agrees(function: Any, ours: Callable[[Any], Any], points: np.ndarray) -> bool:
    """Point by point, because a reader's own function may be written with `math`."""
    return callable(function) and all(np.allclose(function(x), ours(x), 0, 1e-12) for x in points)


def _sigmoid(x: ArrayLike) -> np.ndarray:
    return np.exp(-np.logaddexp(0, np.negative(x)))


def _logit(p: ArrayLike) -> np.ndarray:
    return np.log(p) - np.log1p(np.negative(p))
