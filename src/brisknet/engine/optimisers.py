"""Update rules. To add one, write it here and list it in OPTIMISERS.

Each takes vectors of weights, their gradients and the two moments that the engine keeps for every
weight, and returns the new weights and moments. A moment returned untouched costs nothing.
"""

from typing import NamedTuple

from brisknet.engine.compiler import inline
from brisknet.engine.simd import Vector, fma, sqrt

Updated = tuple[Vector, Vector, Vector]


class Step(NamedTuple):
    """What a rule may know of the step that it takes."""

    rate: float
    beta1: float  # The share of the first moment that is kept: SGD's momentum.
    beta2: float
    epsilon: float
    debias: float  # Adam's correction for moments that started at zero.
    decay: float


@inline
def sgd(weight: Vector, gradient: Vector, velocity: Vector, unused: Vector, step: Step) -> Updated:
    velocity = fma(velocity, step.beta1, gradient * -step.rate)
    return weight + velocity, velocity, unused


@inline
def nesterov(
    weight: Vector, gradient: Vector, velocity: Vector, unused: Vector, step: Step
) -> Updated:
    push = gradient * -step.rate
    velocity = fma(velocity, step.beta1, push)
    return weight + fma(velocity, step.beta1, push), velocity, unused


@inline
def adam(weight: Vector, gradient: Vector, mean: Vector, square: Vector, step: Step) -> Updated:
    """Kingma and Ba (2015), in the form that folds the bias correction into the rate."""
    mean = fma(mean, step.beta1, gradient * (1 - step.beta1))
    square = fma(square, step.beta2, gradient * gradient * (1 - step.beta2))
    direction = mean / (sqrt(square) + step.epsilon)
    return fma(direction, -step.rate * step.debias, weight), mean, square


@inline
def adamw(weight: Vector, gradient: Vector, mean: Vector, square: Vector, step: Step) -> Updated:
    """Loshchilov and Hutter (2019): Adam on weights that shrink, whatever their gradient."""
    return adam(fma(weight, -step.rate * step.decay, weight), gradient, mean, square, step)


@inline
def observe(weight: Vector, gradient: Vector, first: Vector, second: Vector, step: Step) -> Updated:
    """No update: the gradient is left in the first moment, for the caller to read."""
    return weight, gradient, second


OPTIMISERS = {"sgd": sgd, "nesterov": nesterov, "adam": adam, "adamw": adamw}
RULES = {**OPTIMISERS, "observe": observe}
