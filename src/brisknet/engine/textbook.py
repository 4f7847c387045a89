"""The textbook's rule for a three-layer sigmoid network, one row at a time, on plain arrays.

    h = sigmoid(wih x)    o = sigmoid(who h)    e = t - o    b = who^T e
    who += rate (e o (1 - o)) h^T               wih += rate (b h (1 - h)) x^T

It is not backpropagation, whose b would carry the output's slope too.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types

from brisknet.engine.activations import sigmoid, within
from brisknet.engine.compiler import array, entry, inline, kernel
from brisknet.engine.products import clear
from brisknet.engine.simd import (
    Pointer,
    fma,
    lane_sum,
    lanes_of,
    load,
    load_first,
    pointer_to,
    store,
)


class Matrix(NamedTuple):
    values: Pointer
    rows: int
    columns: int


class Units(NamedTuple):
    """Values for one row of data. Each is padded to whole vectors."""

    hidden: Pointer
    back: Pointer
    outputs: Pointer


@inline
def dot(left: Pointer, right: Pointer, count: int) -> float:
    lanes = lanes_of(left)
    whole = count - count % (4 * lanes)
    a = b = c = d = load_first(left, 0, left)  # Four sums, so that none waits for another.
    for at in range(0, whole, 4 * lanes):
        x, y = left + at, right + at
        a = fma(load(x), load(y), a)
        b = fma(load(x + lanes), load(y + lanes), b)
        c = fma(load(x + 2 * lanes), load(y + 2 * lanes), c)
        d = fma(load(x + 3 * lanes), load(y + 3 * lanes), d)
    for at in range(whole, count, lanes):
        rest = count - at
        a = fma(load_first(left + at, rest, left), load_first(right + at, rest, left), a)
    return lane_sum((a + b) + (c + d))


@inline
def add_scaled(target: Pointer, scale: float, source: Pointer, count: int) -> None:
    whole = count - count % lanes_of(target)
    for at in range(0, whole, lanes_of(target)):
        store(target + at, fma(scale, load(source + at), load(target + at)))
    for at in range(whole, count):
        target[at] += scale * source[at]


@kernel
def squash(sums: Pointer, count: int) -> None:
    """Turn weighted sums into activations, and their padding into zeros."""
    for at in range(0, count, lanes_of(sums)):
        store(sums + at, within(count, at, sigmoid(load(sums + at))[0], 0.0))


@kernel
def _apply(weights: Matrix, inputs: Pointer, activations: Pointer) -> None:
    for unit in range(weights.rows):
        activations[unit] = dot(weights.values + unit * weights.columns, inputs, weights.columns)
    squash(activations, weights.rows)


@kernel
def learn_outputs(who: Matrix, units: Units, targets: Pointer, rate: float) -> float:
    """Given h, update `who`, leave rate b h (1 - h) in `units.back`, and return the sum of e^2."""
    hidden, back, outputs = units
    _apply(who, hidden, outputs)
    clear(back, who.columns)
    squares = 0.0
    for unit in range(who.rows):
        weights, output = who.values + unit * who.columns, outputs[unit]
        error = targets[unit] - output
        add_scaled(back, error, weights, who.columns)
        add_scaled(weights, rate * error * output * (1 - output), hidden, who.columns)
        squares += error * error
    for at in range(0, who.columns, lanes_of(back)):
        h = load(hidden + at)
        store(back + at, load(back + at) * h * (1.0 - h) * rate)
    return squares


@inline
def _matrix(weights: np.ndarray) -> Matrix:
    return Matrix(pointer_to(weights), *weights.shape)


def _weights_and_units(real: Any, writable: bool) -> tuple[Any, ...]:
    weights = array(real, 2, writable=writable)
    return weights, weights, array(real, 2, writable=True)


@entry(lambda real: (*_weights_and_units(real, False), array(real)))
def query_row(wih: np.ndarray, who: np.ndarray, units: np.ndarray, inputs: np.ndarray) -> None:
    """Fill in `units`, which has a row for each field of Units."""
    _apply(_matrix(wih), pointer_to(inputs), pointer_to(units[0]))
    _apply(_matrix(who), pointer_to(units[0]), pointer_to(units[2]))


@entry(lambda real: (*_weights_and_units(real, True), array(real), array(real), types.float64))
def train_row(
    wih: np.ndarray,
    who: np.ndarray,
    units: np.ndarray,
    inputs: np.ndarray,
    targets: np.ndarray,
    rate: float,
) -> bool:
    """Update the weights in place. Returns False, and does not, if the row is not finite."""
    x, t, count = pointer_to(inputs), pointer_to(targets), len(inputs)
    if not math.isfinite(dot(x, x, count) + dot(t, t, len(targets))):
        return False
    own = Units(pointer_to(units[0]), pointer_to(units[1]), pointer_to(units[2]))
    _apply(_matrix(wih), x, own.hidden)
    learn_outputs(_matrix(who), own, t, rate)
    for unit in range(len(wih) - 1, -1, -1):  # The weights read last are still in the cache.
        add_scaled(pointer_to(wih) + unit * count, own.back[unit], x, count)
    return True
