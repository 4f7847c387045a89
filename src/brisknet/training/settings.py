"""Every option of training, its valid values, and the recipes that name sets of them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, NamedTuple

from brisknet.errors import InputError

MOST_UNITS = 100_000
MOST_LAYERS = 100


class Valid(NamedTuple):
    description: str
    accepts: Callable[[Any], bool]


def _whole(low: int, high: int) -> Valid:
    return Valid(
        f"a whole number from {low} to {high:,}",
        lambda value: isinstance(value, Integral) and low <= int(value) <= high,
    )


def _number(description: str, accepts: Callable[[Any], bool]) -> Valid:
    return Valid(
        description,
        lambda value: isinstance(value, Real) and math.isfinite(value) and accepts(value),
    )


def _one_of(*choices: str) -> Valid:
    return Valid(f"one of {', '.join(choices)}", lambda value: value in choices)


def _optional(valid: Valid) -> Valid:
    return Valid(valid.description, lambda value: value is None or valid.accepts(value))


_FLAG = Valid("True or False", lambda value: value in (True, False))
_NAME = Valid("a name", lambda value: isinstance(value, str))  # The engine knows which there are.
_POSITIVE = _number("a number above 0", lambda value: value > 0)
_AMOUNT = _number("a number, 0 or more", lambda value: value >= 0)
_SHARE = _number("a number from 0 to under 1", lambda value: 0 <= value < 1)
_LAYERS = Valid(
    f"up to {MOST_LAYERS} layer sizes, each from 1 to {MOST_UNITS:,}",
    lambda sizes: len(sizes) <= MOST_LAYERS and all(map(_whole(1, MOST_UNITS).accepts, sizes)),
)
_NAMES = Valid("a list of names", lambda names: all(map(_NAME.accepts, names)))


def _option(default: Any, valid: Valid, help: str) -> Any:
    return field(default=default, metadata={"valid": valid, "help": help})


@dataclass(frozen=True)
class Settings:
    """How to shape and train a network. A recipe, then the user, overrides these defaults."""

    hidden: tuple[int, ...] = _option((256,), _LAYERS, "Hidden layer sizes, such as 256,128.")
    activation: str = _option(
        "relu", _NAME, "Of hidden layers: relu, leaky_relu, sigmoid, tanh, identity, elu, silu..."
    )
    output: str = _option("auto", _NAME, "The last layer's activation: softmax, or any other.")
    loss: str = _option(
        "auto",
        _NAME,
        "cross_entropy, binary_cross_entropy, squared_error, absolute_error, huber or poisson.",
    )
    bias: bool = _option(True, _FLAG, "Give each unit a bias.")
    start: str = _option(
        "fan-in",
        _one_of("fan-in", "fan-out", "glorot", "uniform", "uniform-half", "normal", "zeros"),
        "Starting weights: fan-in, fan-out, glorot, uniform, uniform-half, normal or zeros.",
    )
    scaling: str = _option(
        "auto",
        _one_of("auto", "standard", "unit", "textbook", "none"),
        "Of inputs: auto, standard, unit (0 to 1), textbook (0.01 to 1) or none.",
    )
    precision: str = _option("float32", _one_of("float32", "float64"), "float32 or float64.")

    optimizer: str = _option("adamw", _NAME, "adamw, adam, sgd, nesterov or textbook.")
    rate: float = _option(0.01, _POSITIVE, "The learning rate, at its peak.")
    schedule: str = _option(
        "linear",
        _one_of("linear", "cosine", "constant"),
        "The rate's course: a short rise, then a linear or cosine fall; or constant.",
    )
    momentum: float = _option(0.9, _SHARE, "SGD's momentum, or Adam's first beta.")
    beta2: float = _option(0.999, _SHARE, "Adam's second beta.")
    decay: float = _option(0.0, _AMOUNT, "AdamW's weight decay.")
    l2: float = _option(0.0, _AMOUNT, "The L2 penalty, as scikit-learn's alpha.")
    dropout: float = _option(0.0, _SHARE, "The share of hidden units dropped at each step.")
    smoothing: float = _option(0.0, _SHARE, "Label smoothing.")
    batch: int = _option(128, _whole(0, 10**9), "Rows for each update; 0 for all of them.")
    shuffle: bool = _option(True, _FLAG, "Take the rows in a new order each epoch.")

    epochs: int = _option(10, _whole(1, 10**9), "The most passes over the data.")
    validation: float = _option(
        0.0, _SHARE, "The share of training rows held out, to choose the best epoch."
    )
    patience: int | None = _option(
        None, _optional(_whole(1, 10**9)), "Stop after this many epochs with no new best."
    )
    stop_change: float | None = _option(
        None, _optional(_AMOUNT), "Stop when no weight moves by more than this in an epoch."
    )
    stop_error: float | None = _option(
        None, _optional(_AMOUNT), "Stop when the error rate, or the RMSE, falls below this."
    )

    rotations: float = _option(
        0.0, _AMOUNT, "Pictures: also train on each one turned both ways by this many degrees."
    )
    distortions: tuple[str, ...] = _option(
        (), _NAMES, "Pictures: distortions to draw afresh for every sample."
    )
    members: int = _option(1, _whole(1, 100), "Tables: the number of networks to average.")
    bins: int = _option(0, _whole(0, 256), "Tables: the most bins to spread a number over.")

    seed: int = _option(0, _whole(0, 2**32 - 1), "The same seed gives the same model.")
    threads: int | None = _option(
        None, _optional(_whole(1, 256)), "Threads to use. By default, as many as help."
    )

    def __post_init__(self) -> None:
        for option in fields(self):
            value, valid = _plain(getattr(self, option.name)), option.metadata["valid"]
            if isinstance(option.default, tuple) and not isinstance(value, tuple):
                value = (value,)
            if not valid.accepts(value):
                raise InputError(f"{option.name} must be {valid.description}, not {value!r}.")
            object.__setattr__(self, option.name, value)


def _plain(value: Any) -> Any:
    """Python's own numbers and tuples in place of NumPy's and lists, so that JSON can hold them."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return tuple(map(_plain, value)) if isinstance(value, list | tuple) else value


_PLAIN_DESCENT = {
    "loss": "squared_error",
    "optimizer": "sgd",
    "rate": 0.1,
    "schedule": "constant",
    "momentum": 0.0,
}
# The textbooks' networks. `default` and `best` depend on the data, so their fitters suggest them.
RECIPES: dict[str, dict[str, Any]] = {
    "default": {},
    "best": {},
    "classic": {
        **_PLAIN_DESCENT,
        "optimizer": "textbook",
        "hidden": (200,),
        "activation": "sigmoid",
        "output": "sigmoid",
        "bias": False,
        "scaling": "textbook",
        "batch": 1,
        "shuffle": False,
        "epochs": 5,
    },
    "softmax": {
        **_PLAIN_DESCENT,
        "hidden": (),
        "output": "softmax",
        "start": "zeros",
        "scaling": "unit",
        "batch": 50,
        "epochs": 21,
    },
    "curve": {
        **_PLAIN_DESCENT,
        "hidden": (10,),
        "activation": "tanh",
        "output": "tanh",
        "start": "normal",
        "scaling": "none",
        "batch": 0,
        "epochs": 2000,
    },
}
# Rotations treble the steps, so the book pairs them with a lower rate, and more epochs.
_ROTATED_CLASSIC = {"rate": 0.01, "epochs": 10}


def choose_settings(
    recipe: str, chosen: Mapping[str, Any], suggested: Mapping[str, Any] | None = None
) -> Settings:
    """The user's `chosen` options, over the recipe's, over those `suggested` by the data."""
    if recipe not in RECIPES:
        raise InputError(f"There is no recipe called {recipe!r}. Choose from {', '.join(RECIPES)}.")
    names = [option.name for option in fields(Settings)]
    if unknown := sorted(set(chosen) - set(names)):
        raise InputError(f"There is no option {unknown[0]!r}. Choose from {', '.join(names)}.")
    paired = _ROTATED_CLASSIC if recipe == "classic" and chosen.get("rotations") else {}
    return Settings(**{**(suggested or {}), **RECIPES[recipe], **paired, **chosen})
