"""The learning rate's course over a run."""

from collections.abc import Callable

import numpy as np

# From how far the run has gone at each of some steps, 0 to 1, to those steps' rates.
Schedule = Callable[[np.ndarray], np.ndarray]

_RISE = 0.1  # the share of a run in which the rate climbs to its peak


def _linear(progress: np.ndarray) -> np.ndarray:
    return np.minimum(progress / _RISE, (1 - progress) / (1 - _RISE))


def _cosine(progress: np.ndarray) -> np.ndarray:
    return np.sin(np.pi / 2 * _linear(progress)) ** 2


_SHAPES: dict[str, Schedule] = {"linear": _linear, "cosine": _cosine, "constant": np.ones_like}


def named_schedule(name: str, peak: float) -> Schedule:
    return lambda progress: peak * _SHAPES[name](progress)
