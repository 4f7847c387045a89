"""New networks, with their starting weights."""

import math
from itertools import pairwise

import numpy as np

from brisknet.engine import LOSSES, Network
from brisknet.errors import InputError
from brisknet.training.settings import Settings

MOST_WEIGHTS = 500_000_000
_UNIFORM_LIMITS = {"uniform": 1.0, "uniform-half": 0.5}


def starting_weights(start: str, fan_in: int, fan_out: int, rng: np.random.Generator) -> np.ndarray:
    limits = {**_UNIFORM_LIMITS, "glorot": math.sqrt(6 / (fan_in + fan_out))}
    if start in limits:
        return rng.uniform(-limits[start], limits[start], (fan_in, fan_out))
    deviations = {"fan-in": fan_in**-0.5, "fan-out": fan_out**-0.5, "normal": 1.0, "zeros": 0.0}
    return rng.normal(0, deviations[start], (fan_in, fan_out))


def new_network(inputs: int, outputs: int, usual_output: str, settings: Settings) -> Network:
    """`usual_output` suits the task: softmax for classes, sigmoid for yes or no, or identity."""
    shapes = list(pairwise((inputs, *settings.hidden, outputs)))
    if (count := sum(map(math.prod, shapes))) > MOST_WEIGHTS:
        raise InputError(
            f"Those layers would have {count:,} weights, and the limit is {MOST_WEIGHTS:,}."
        )
    rng, dtype = np.random.default_rng(settings.seed), settings.precision
    weights = [starting_weights(settings.start, *shape, rng).astype(dtype) for shape in shapes]
    limit = _UNIFORM_LIMITS.get(settings.start, 0.0)
    biases = [rng.uniform(-limit, limit, fan_out).astype(dtype) for _, fan_out in shapes]

    output = settings.output
    if output == "auto":
        loss = LOSSES.get(settings.loss)
        needed = loss.output if loss else None
        output = needed if needed and (needed, outputs) != ("softmax", 1) else usual_output
    if output == "softmax" and outputs == 1:
        raise InputError("A softmax over one output is always 1. Choose another output activation.")
    return Network(weights, biases if settings.bias else None, settings.activation, output)
