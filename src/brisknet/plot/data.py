"""Plots that need no model."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from brisknet.data import Pictures, is_path, open_dataset
from brisknet.data.pictures import flat_shape, typed_labels
from brisknet.errors import InputError
from brisknet.plot import charts
from brisknet.plot.tiles import first, tiles
from brisknet.reference import ACTIVATIONS


def digits(data: Any, labels: Any = None, *, count: int = 20, ax: Axes | None = None) -> Axes:
    """The first pictures of a data set or an array, or one picture, above their labels."""
    pictures = _pictures(data).take(first(count))
    labels = pictures.labels if labels is None else np.atleast_1d(labels)[:count]
    if labels is not None and len(labels) != len(pictures):
        raise InputError(f"Expected {len(pictures)} labels, found {len(labels)}.")
    captions = [] if labels is None else [[label] for label in labels]
    return tiles(pictures.images / pictures.full_scale, captions, ax=ax)


def activations(*functions: str | Callable[[Any], Any], ax: Axes | None = None) -> Axes:
    """The curves of some activation functions, ours by name or your own, or of the commonest."""
    sums = np.linspace(-4, 4, 401)
    series: dict[str, tuple[Any, Any]] = {}
    for place, given in enumerate(functions or ("sigmoid", "tanh", "relu"), 1):
        name, function = _activation(given)
        series[f"{name} {place}" if name in series else name] = sums, [*map(function, sums)]
    ax = charts.lines(series, "weighted sum", "activation", ax)
    low, high = ax.get_ylim()
    ax.set_ylim(max(low, -2), min(high, 2))  # Or the unbounded ones would flatten the rest.
    return ax


def _activation(given: Any) -> tuple[str, Callable[[Any], Any]]:
    if callable(given):
        return getattr(given, "__name__", "function").strip("_<>"), given
    if not (isinstance(given, str) and given in ACTIVATIONS):
        choices = ", ".join(ACTIVATIONS)
        raise InputError(f"There is no activation called {given!r}. Choose from {choices}.")
    return given, ACTIVATIONS[given][0]


def _pictures(data: Any) -> Pictures:
    if is_path(data):
        data = open_dataset(data).train
        if not isinstance(data, Pictures):
            raise InputError(f"Expected pictures in {data.name}, found a table.")
    if isinstance(data, Pictures):
        return data
    from brisknet.textbook.checks import numbers  # which loads the engine

    array = numbers(data, "a picture's pixels")
    if array.ndim < 2 or (array.ndim == 2 and array.shape[1] == 1):  # a row, or a column
        array = array.reshape(1, -1)
    if array.ndim == 2 and array.shape[1] > 64 and flat_shape(array.shape[1] - 1)[0] > 1:
        return Pictures.from_array(array[:, 1:], typed_labels(array[:, 0]))  # the book's CSV rows
    is_one = array.ndim == 2 and (
        len(array) == array.shape[1] or flat_shape(array.shape[1])[0] == 1
    )
    is_one_in_colour = array.ndim == 3 and array.shape[2] in (3, 4) and array.shape[1] > 4
    return Pictures.from_array(array[None] if is_one or is_one_in_colour else array)
