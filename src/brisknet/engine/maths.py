"""exp and log on vectors, good to a few units in the last place. libm's take one lane a call."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from brisknet.engine.compiler import inline
from brisknet.engine.simd import (
    Vector,
    at_least,
    at_most,
    exponent_of,
    filled,
    fma,
    power_of_two,
    where,
)

# ln 2 in two parts. The first has so few bits that its multiples are exact.
_LN2_HIGH = 0.693359375
_LN2_LOW = -2.1219444005469058e-4
_EXP_SERIES = np.array([1 / math.factorial(n + 1) for n in range(13)])
_ATANH_SERIES = np.array([2 / (2 * n + 1) for n in range(10)])


@intrinsic
def by_precision(_: Any, vector: Any, single: Any, double: Any) -> Any:
    """`single` for a float32 vector, `double` for a float64 one."""
    kind = types.unliteral(double)
    chosen = 1 if vector.dtype == types.float32 else 2
    return kind(vector, kind, kind), lambda _, __, ___, values: values[chosen]


@inline
def _series(x: Vector, coefficients: np.ndarray, terms: int) -> Vector:
    total = filled(x, coefficients[terms - 1])
    for power in range(terms - 2, -1, -1):
        total = fma(total, x, coefficients[power])
    return total


@inline
def _split_exp(x: Vector) -> tuple[Vector, Vector]:
    """`scale` and `rest` such that exp(x) = scale * (1 + rest), with `rest` small."""
    # The ends of this range give an exponent of all zeros and all ones: 0 and infinity.
    x = at_most(at_least(x, by_precision(x, -88.0, -709.0)), by_precision(x, 88.6, 709.7))
    rounder = by_precision(x, 1.5 * 2.0**23, 1.5 * 2.0**52)  # Adding it drops the fraction.
    doublings = fma(x, 1 / math.log(2), rounder) - rounder
    x = fma(doublings, -_LN2_LOW, fma(doublings, -_LN2_HIGH, x))
    return power_of_two(doublings), x * _series(x, _EXP_SERIES, by_precision(x, 7, 13))


@inline
def exp(x: Vector) -> Vector:
    scale, rest = _split_exp(x)
    return scale * (rest + 1.0)


@inline
def expm1(x: Vector) -> Vector:
    """exp(x) - 1 for x <= 0, accurate near zero."""
    scale, rest = _split_exp(x)
    return fma(scale, rest, scale - 1.0)


@inline
def log(x: Vector) -> Vector:
    """The logarithm of a positive number, by log(x) = 2 atanh((x - 1) / (x + 1))."""
    doublings = exponent_of(x * math.sqrt(2))
    near_one = x * power_of_two(-doublings)
    ratio = (near_one - 1.0) / (near_one + 1.0)
    rest = ratio * _series(ratio * ratio, _ATANH_SERIES, by_precision(x, 5, 10))
    return fma(doublings, math.log(2), rest)


@inline
def log1p(x: Vector) -> Vector:
    """log(1 + x) for x >= 0, accurate near zero."""
    rounded = x + 1.0
    return where(rounded > 1.0, log(rounded) * (x / (rounded - 1.0)), x)
