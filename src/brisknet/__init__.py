"""Multilayer perceptrons that train in seconds on an ordinary CPU."""

from importlib import import_module
from typing import Any

# Each name is imported on first use: Numba, Polars and scikit-learn are slow to load, and no
# one job needs them all.
_HOMES = {
    "DivergenceError": "errors",
    "InputError": "errors",
    "Interrupted": "fitting",
    "MLPClassifier": "estimators.mlp",
    "MLPRegressor": "estimators.mlp",
    "Model": "model",
    "NeuralNetwork": "textbook",
    "TabularClassifier": "estimators.tabular",
    "TabularRegressor": "estimators.tabular",
    "export": "model.onnx",
    "load": "model",
    "read_digits": "digits",
    "train": "fitting",
    "tune": "tuning",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module(".plot", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "plot"]
