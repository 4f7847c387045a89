"""The parameters that MLPClassifier and MLPRegressor share, and the values that they may take."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from brisknet.engine import ACTIVATIONS
from brisknet.errors import InputError

DESCRIPTION = """
    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default=(100,)
        Each hidden layer's width: (64, 32) is two layers, and () is none.
    activation : str, default="relu"
        Of the hidden layers: identity, logistic, tanh, relu, leaky_relu, elu, softplus or silu.
    solver : {"adam", "sgd", "lbfgs"}, default="adam"
        The first two take a step for each batch. lbfgs looks at all the rows for every step.
    alpha : float, default=0.0001
        How much squared weights cost. Their half sum is divided by the rows in a batch.
    batch_size : int or "auto", default="auto"
        Rows for each step. "auto" is 200, or all the rows if there are fewer.
    learning_rate : {"constant", "invscaling", "adaptive"}, default="constant"
        sgd's schedule. "invscaling" divides the first rate by (rows seen + 1) ** power_t.
        "adaptive" cuts the rate to a fifth at each plateau, and stops once it is under 1e-6.
    learning_rate_init : float, default=0.001
        The rate that sgd and adam begin with.
    power_t : float, default=0.5
        See "invscaling".
    max_iter : int, default=200
        The most epochs, or iterations of lbfgs, in one call of `fit`.
    shuffle : bool, default=True
        Take the rows in a new order in each epoch.
    random_state : int, RandomState or None, default=None
        Decides the starting weights, the validation rows, the rows' order and dropout.
    tol : float, default=0.0001
        The least gain that counts as progress. lbfgs stops at a gradient this small.
    verbose : bool, default=False
        Print a line for each epoch.
    warm_start : bool, default=False
        Make `fit` carry on from the present weights.
    momentum : float, default=0.9
        The share of its velocity that sgd keeps from step to step.
    nesterovs_momentum : bool, default=True
        Make sgd look ahead along that velocity.
    early_stopping : bool, default=False
        Judge progress on rows that are held out, and end with the best epoch's weights.
    validation_fraction : float, default=0.1
        The share of the rows that `early_stopping` holds out.
    beta_1, beta_2 : float, default=0.9, 0.999
        The shares that adam keeps of its mean gradient and its mean squared gradient.
    epsilon : float, default=1e-8
        Keeps adam from dividing by zero.
    n_iter_no_change : int, default=10
        More epochs than this in a row without progress are a plateau, which ends the fit.
    max_fun : int, default=15000
        How often lbfgs may evaluate the loss.
    dropout : float, default=0.0
        The share of hidden units that each training row leaves out. Not for lbfgs.
    scoring : str, callable or None, default=None
        The validation score: "loss", a scikit-learn scorer or its name, or None for `score`'s.
    callbacks : callable, sequence of callables or None, default=None
        Each is given the estimator after every iteration, and may return True to end the fit.
    max_time : float or None, default=None
        The seconds after which training ends.
    n_threads : int or None, default=None
        None uses as many threads as help. The number changes no result.
"""


class ParameterError(InputError, TypeError):
    """Like scikit-learn's, this is caught as a ValueError and as a TypeError."""


class Rule(NamedTuple):
    wording: str
    accepts: Callable[[Any], bool]

    def __or__(self, other: "Rule") -> "Rule":
        wording = f"{self.wording} or {other.wording}"
        return Rule(wording, lambda value: self.accepts(value) or other.accepts(value))


def one_of(*names: str) -> Rule:
    wording = " or ".join(map(repr, names))
    return Rule(wording, lambda value: isinstance(value, str) and value in names)


def _whole(low: int, high: float = math.inf) -> Rule:
    wording = f"an int of at least {low}" if high == math.inf else f"an int from {low} to {high}"
    return Rule(wording, lambda n: isinstance(n, (int, Integral)) and low <= int(n) <= high)


def _real(interval: str, contains: Callable[[Any], bool]) -> Rule:
    wording = f"a float in the range {interval}"
    return Rule(wording, lambda x: isinstance(x, (float, Real)) and contains(x))


def _each(rule: Rule, wording: str) -> Rule:
    def accepts(values: Any) -> bool:
        is_sequence = hasattr(values, "__len__") and getattr(values, "ndim", 1) == 1
        return is_sequence and all(map(rule.accepts, values))

    return Rule(wording, accepts)


NONE = Rule("None", lambda value: value is None)
_FLAG = Rule("a bool", lambda value: isinstance(value, (bool, np.bool_)))
_CALLABLE = Rule("a callable", callable)
_POSITIVE = _real("(0, inf)", lambda x: 0 < x < math.inf)
_NOT_NEGATIVE = _real("[0, inf)", lambda x: 0 <= x < math.inf)
_SHARE = _real("[0, 1)", lambda x: 0 <= x < 1)
_RANDOM_STATE = Rule("a RandomState", lambda value: isinstance(value, np.random.RandomState))

RULES = {
    "hidden_layer_sizes": _each(_whole(1), "a sequence of ints > 0") | _whole(1),
    "activation": one_of("logistic", *(n for n in ACTIVATIONS if n not in ("sigmoid", "exp"))),
    "solver": one_of("adam", "sgd", "lbfgs"),
    "alpha": _NOT_NEGATIVE,
    "batch_size": one_of("auto") | _whole(1),
    "learning_rate": one_of("constant", "invscaling", "adaptive"),
    "learning_rate_init": _POSITIVE,
    "power_t": _NOT_NEGATIVE,
    "max_iter": _whole(1),
    "shuffle": _FLAG,
    "random_state": NONE | _whole(0, 2**32 - 1) | _RANDOM_STATE,
    "tol": _NOT_NEGATIVE,
    "verbose": _FLAG | _whole(0),
    "warm_start": _FLAG,
    "momentum": _real("[0, 1]", lambda x: 0 <= x <= 1),
    "nesterovs_momentum": _FLAG,
    "early_stopping": _FLAG,
    "validation_fraction": _SHARE,
    "beta_1": _SHARE,
    "beta_2": _SHARE,
    "epsilon": _POSITIVE,
    "n_iter_no_change": _whole(1) | Rule("inf", lambda x: isinstance(x, Real) and x == math.inf),
    "max_fun": _whole(1),
    "dropout": _SHARE,
    "scoring": NONE | Rule("a scorer's name", lambda value: isinstance(value, str)) | _CALLABLE,
    "callbacks": NONE | _CALLABLE | _each(_CALLABLE, "a list of callables"),
    "max_time": NONE | _real("(0, inf]", lambda x: x > 0),
    "n_threads": NONE | _whole(1, 256),
}


@dataclass(eq=False, repr=False, kw_only=True)
class Parameters:
    """The defaults are class attributes, so a pickle that predates a parameter still has it."""

    solver: str = "adam"
    alpha: float = 0.0001
    batch_size: int | str = "auto"
    learning_rate: str = "constant"
    learning_rate_init: float = 0.001
    power_t: float = 0.5
    max_iter: int = 200
    shuffle: bool = True
    random_state: int | np.random.RandomState | None = None
    tol: float = 0.0001
    verbose: bool | int = False
    warm_start: bool = False
    momentum: float = 0.9
    nesterovs_momentum: bool = True
    early_stopping: bool = False
    validation_fraction: float = 0.1
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    n_iter_no_change: float = 10
    max_fun: int = 15000

    dropout: float = 0.0
    scoring: str | Callable[..., float] | None = None
    callbacks: Callable[[Any], Any] | Sequence[Callable[[Any], Any]] | None = None
    max_time: float | None = None
    n_threads: int | None = None


def check_parameters(estimator: Parameters, rules: dict[str, Rule]) -> None:
    for name, (wording, accepts) in rules.items():
        if not accepts(value := getattr(estimator, name)):
            raise ParameterError(
                f"The {name!r} parameter of {type(estimator).__name__} must be {wording}. "
                f"Got {value!r} instead."
            )
    if estimator.dropout and estimator.solver == "lbfgs":
        raise ParameterError("dropout needs solver='adam' or 'sgd': lbfgs needs a steady loss.")
