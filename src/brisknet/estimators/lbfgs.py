"""Fitting by SciPy's L-BFGS, with the loss and gradient from the engine."""

import math
from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from brisknet.engine import Examples, Network, Trainer
from brisknet.estimators.endings import Deadline, OutOfTime, diverged, warn

if TYPE_CHECKING:
    from brisknet.estimators.base import BaseMLP

_STOPPED_BY_CALLBACK = 99  # SciPy's status


def fit_lbfgs(mlp: "BaseMLP", examples: Examples) -> None:
    """The estimator only ever holds a point that the search accepted, so Ctrl-C is safe."""
    accepted, network = _in_one_vector(mlp._network())
    tried, trial = _in_one_vector(network)
    mlp.coefs_, mlp.intercepts_ = list(network.weights), list(network.biases or ())
    observer = Trainer.observer(trial, mlp._objective(), len(examples), mlp.n_threads)
    deadline = Deadline(mlp.max_time, network.dtype)

    def evaluate(point: np.ndarray) -> tuple[float, np.ndarray]:
        deadline.check()
        tried[:] = point
        observer.load(trial)
        loss, penalty, gradients = observer.gradient(examples)
        return mlp._quoted_loss(loss) + penalty, np.concatenate(gradients, axis=None)

    def accept(intermediate_result: OptimizeResult) -> None:  # SciPy looks for this name.
        accepted[:] = intermediate_result.x
        mlp.n_iter_, mlp.loss_ = mlp.n_iter_ + 1, intermediate_result.fun
        if mlp.callbacks and mlp._call_back():
            raise StopIteration

    limits = {"maxfun": mlp.max_fun, "maxiter": mlp.max_iter, "gtol": mlp.tol}
    try:
        end = minimize(
            evaluate, tried.copy(), method="L-BFGS-B", jac=True, callback=accept, options=limits
        )
    except OutOfTime as reason:
        warn(str(reason))
        return
    if not (math.isfinite(end.fun) and np.isfinite(end.x).all()):
        raise diverged(mlp.n_iter_ + 1)
    accepted[:], mlp.loss_ = end.x, end.fun
    if end.status not in (0, _STOPPED_BY_CALLBACK):
        warn(
            f"lbfgs failed to converge after {mlp.n_iter_} iterations ({end.message.strip()}). "
            "Raise max_iter or max_fun, or scale the data."
        )


def _in_one_vector(network: Network) -> tuple[np.ndarray, Network]:
    """A copy of all the parameters end to end, and the network that is a view of it."""
    vector = np.concatenate(network.parameters, axis=None)
    ends = np.cumsum([array.size for array in network.parameters])
    parts = zip(np.split(vector, ends[:-1]), network.parameters, strict=True)
    return vector, network.with_parameters([part.reshape(array.shape) for part, array in parts])
