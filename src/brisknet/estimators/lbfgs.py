"""Fitting by SciPy's L-BFGS, with the loss and gradient from the engine."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from brisknet.engine import Examples, Trainer
from brisknet.estimators.endings import Deadline, OutOfTime, diverged, warn

if TYPE_CHECKING:
    from brisknet.estimators.base import BaseMLP

_STOPPED_BY_CALLBACK = 99  # SciPy's status


def fit_lbfgs(mlp: "BaseMLP", examples: Examples) -> None:
    """The estimator only ever holds a point that the search accepted, so Ctrl-C is safe."""
    network = mlp._network()
    start = _flatten(network.parameters)
    bounds = np.cumsum([array.size for array in network.parameters])[:-1]
    trial = network.copy()
    observer = Trainer.observer(trial, mlp._objective(), len(examples), mlp.n_threads)
    deadline = Deadline(mlp.max_time, network.dtype)

    def unflatten(point: np.ndarray, arrays: Sequence[np.ndarray]) -> None:
        for array, part in zip(arrays, np.split(point, bounds), strict=True):
            array[...] = part.reshape(array.shape)

    def evaluate(point: np.ndarray) -> tuple[float, np.ndarray]:
        deadline.check()
        unflatten(point, trial.parameters)
        observer.load(trial)
        loss, penalty, gradients = observer.gradient(examples)
        return mlp._quoted_loss(loss) + penalty, _flatten(gradients)

    def accept(intermediate_result: OptimizeResult) -> None:  # SciPy looks for this name.
        unflatten(intermediate_result.x, network.parameters)
        mlp.n_iter_, mlp.loss_ = mlp.n_iter_ + 1, intermediate_result.fun
        if mlp._call_back():
            raise StopIteration

    limits = {"maxfun": mlp.max_fun, "maxiter": mlp.max_iter, "gtol": mlp.tol}
    try:
        end = minimize(
            evaluate, start, method="L-BFGS-B", jac=True, callback=accept, options=limits
        )
        if not (math.isfinite(end.fun) and np.isfinite(end.x).all()):
            raise diverged(mlp.n_iter_ + 1)
        unflatten(end.x, network.parameters)
        mlp.loss_ = end.fun
        if end.status not in (0, _STOPPED_BY_CALLBACK):
            warn(
                f"lbfgs failed to converge after {mlp.n_iter_} iterations ({end.message.strip()}). "
                "Raise max_iter or max_fun, or scale the data."
            )
    except OutOfTime as reason:
        warn(str(reason))
    except Exception:
        unflatten(start, network.parameters)
        raise


def _flatten(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([array.ravel() for array in arrays])
