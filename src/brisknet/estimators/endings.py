"""The ways in which a fit ends before it has converged."""

import inspect
import math
import warnings
from time import perf_counter

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from brisknet import engine
from brisknet.errors import DivergenceError


class OutOfTime(Exception):
    pass


class Deadline:
    """`max_time`. Its clock starts once the compiled code is ready."""

    def __init__(self, seconds: float | None, dtype: np.dtype) -> None:
        engine.prepare(dtype)
        self._seconds, self._end = seconds, perf_counter() + (seconds or math.inf)

    def check(self, _progress: float = 0) -> None:
        if perf_counter() > self._end:
            raise OutOfTime(f"Training reached max_time={self._seconds} before it had converged.")


def diverged(iteration: int) -> DivergenceError:
    return DivergenceError(
        "Solver produced non-finite parameter weights. The input data may contain large values "
        f"and need to be preprocessed. Training diverged in iteration {iteration}: scale X and y "
        "to about unit size, or make learning_rate_init ten times smaller."
    )


def warn(message: str, category: type[Warning] = ConvergenceWarning) -> None:
    """Warn at the line that called the estimator."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
