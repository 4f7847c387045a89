"""Loss functions. To add one, write it here and list it in LOSSES.

Each takes vectors of outputs and targets, and returns the losses and their derivatives.
"""

from typing import Any, NamedTuple

from brisknet.engine.compiler import inline
from brisknet.engine.maths import by_precision, log
from brisknet.engine.simd import Vector, at_least, at_most, where


class Loss(NamedTuple):
    """With an `output`, the loss suits that activation only, and its derivative is taken with
    respect to the weighted sum. That cancels a slope which can vanish."""

    function: Any
    output: str | None = None


@inline
def _surprise(probability: Vector) -> Vector:
    """-log(probability), kept finite for a network that is certain and wrong."""
    epsilon = by_precision(probability, 2.0**-23, 2.0**-52)
    return -log(at_most(at_least(probability, epsilon), 1.0 - epsilon))


@inline
def cross_entropy(output: Vector, target: Vector) -> tuple[Vector, Vector]:
    return target * _surprise(output), output - target


@inline
def binary_cross_entropy(output: Vector, target: Vector) -> tuple[Vector, Vector]:
    return target * _surprise(output) + (1.0 - target) * _surprise(1.0 - output), output - target


@inline
def poisson(output: Vector, target: Vector) -> tuple[Vector, Vector]:
    """Half the Poisson deviance."""
    log_ratio = where(target > 0.0, log(target) - log(output), 0.0)
    return target * log_ratio - target + output, output - target


@inline
def squared_error(output: Vector, target: Vector) -> tuple[Vector, Vector]:
    """Half the square."""
    error = output - target
    return error * error * 0.5, error


@inline
def absolute_error(output: Vector, target: Vector) -> tuple[Vector, Vector]:
    error = output - target
    return abs(error), where(error > 0.0, 1.0, where(error < 0.0, -1.0, 0.0))


@inline
def huber(output: Vector, target: Vector) -> tuple[Vector, Vector]:
    """Half the square for errors up to 1, and a straight line beyond."""
    error = output - target
    slope = at_most(at_least(error, -1.0), 1.0)
    return slope * (error - slope * 0.5), slope


LOSSES = {
    "cross_entropy": Loss(cross_entropy, "softmax"),
    "binary_cross_entropy": Loss(binary_cross_entropy, "sigmoid"),
    "poisson": Loss(poisson, "exp"),
    "squared_error": Loss(squared_error),
    "absolute_error": Loss(absolute_error),
    "huber": Loss(huber),
}
