"""Activation functions. To add one, write it here and list it in ACTIVATIONS.

Each takes a vector of weighted sums, and returns the values and their slopes.
"""

from brisknet.engine import maths
from brisknet.engine.compiler import inline, kernel
from brisknet.engine.simd import (
    Pointer,
    Vector,
    at_least,
    at_most,
    filled,
    fma,
    lane_max,
    lane_numbers,
    lane_sum,
    lanes_of,
    load,
    store,
    where,
)


@inline
def identity(z: Vector) -> tuple[Vector, Vector]:
    return z, filled(z, 1.0)


@inline
def relu(z: Vector) -> tuple[Vector, Vector]:
    return at_least(z, 0.0), where(z > 0.0, 1.0, 0.0)


@inline
def leaky_relu(z: Vector) -> tuple[Vector, Vector]:
    slope = where(z > 0.0, 1.0, 0.01)
    return z * slope, slope


@inline
def sigmoid(z: Vector) -> tuple[Vector, Vector]:
    value = 1.0 / (maths.exp(-z) + 1.0)
    return value, value * (1.0 - value)


@inline
def tanh(z: Vector) -> tuple[Vector, Vector]:
    less_one = maths.expm1(abs(z) * -2.0)
    value = where(z < 0.0, less_one, -less_one) / (less_one + 2.0)
    return value, fma(-value, value, 1.0)


@inline
def elu(z: Vector) -> tuple[Vector, Vector]:
    below = maths.expm1(at_most(z, 0.0))
    return where(z > 0.0, z, below), below + 1.0


@inline
def softplus(z: Vector) -> tuple[Vector, Vector]:
    small = maths.exp(-abs(z))
    return at_least(z, 0.0) + maths.log1p(small), where(z > 0.0, 1.0, small) / (small + 1.0)


@inline
def silu(z: Vector) -> tuple[Vector, Vector]:
    gate, gate_slope = sigmoid(z)
    return z * gate, fma(z, gate_slope, gate)


@inline
def exp(z: Vector) -> tuple[Vector, Vector]:
    value = maths.exp(z)
    return value, value


ACTIVATIONS = {
    "identity": identity,
    "relu": relu,
    "leaky_relu": leaky_relu,
    "sigmoid": sigmoid,
    "tanh": tanh,
    "elu": elu,
    "softplus": softplus,
    "silu": silu,
    "exp": exp,
}
# Softmax needs a whole row, so it follows the identity as a step of its own.
OUTPUTS = [*ACTIVATIONS, "softmax"]
CODES = {name: code for code, name in enumerate(ACTIVATIONS)}
CODES["softmax"] = CODES["identity"]


@inline
def within(columns: int, column: int, vector: Vector, padding: float) -> Vector:
    """The vector that starts at `column`, with `padding` in lanes past the row's end."""
    return where(lane_numbers(vector) < columns - column, vector, padding)


@kernel
def softmax_in_place(row: Pointer, columns: int) -> None:
    starts = range(0, columns, lanes_of(row))
    largest = filled(load(row), row[0])
    for column in starts:
        largest = at_least(within(columns, column, load(row + column), row[0]), largest)
    shift, total = lane_max(largest), filled(largest, 0.0)
    for column in starts:
        powers = within(columns, column, maths.exp(load(row + column) - shift), 0.0)
        store(row + column, powers)
        total = total + powers
    for column in starts:
        store(row + column, load(row + column) / lane_sum(total))
