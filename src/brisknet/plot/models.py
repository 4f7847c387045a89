"""Plots of a trained model."""

import heapq
from collections.abc import Iterable, Iterator
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from brisknet.data import is_path, open_dataset
from brisknet.data.pictures import flat_shape
from brisknet.errors import InputError
from brisknet.plot import charts
from brisknet.plot.style import GREY
from brisknet.plot.tiles import first, tiles

if TYPE_CHECKING:
    from brisknet.model import Evaluation, Model

_FEWEST_PIXELS = 25  # Fewer inputs than this make a square only by chance.


def weights(
    model: Any, layer: int = 0, *, count: int = 40, heat_map: bool = False, ax: Axes | None = None
) -> Axes:
    """A layer's weights, or any matrix, as a heat map: negative in blue, positive in orange.

    A first layer that reads pictures is drawn as a picture for each of `count` units instead.
    """
    if isinstance(model, np.ndarray | list):
        from brisknet.textbook.checks import finite, numbers  # which loads the engine

        if (matrix := numbers(model, "a matrix")).ndim != 2 or not matrix.size:
            raise InputError(f"Expected a matrix, found shape {matrix.shape}.")
        return charts.heat_map(finite(matrix, "weights").astype(float), "from unit", "to unit", ax)
    model = as_model(model)
    layers = model.networks[0].weights
    if layer not in range(-len(layers), len(layers)):
        raise InputError(f"Expected a layer from 0 to {len(layers) - 1}, found {layer!r}.")
    matrix, shape = layers[layer].T, input_shape(model)
    if heat_map or not shape or layer % len(layers):
        return charts.heat_map(matrix, "from unit", "to unit", ax)
    images = matrix[first(count)]
    images = images / (np.abs(images).max(axis=1, keepdims=True) + np.finfo(images.dtype).tiny)
    captions = _output_names(model)[:count] if len(layers) == 1 else []
    return tiles(images.reshape(-1, *shape), captions, signed=True, ax=ax)


def learning_curves(model: Any, measure: str | None = None, *, ax: Axes | None = None) -> Axes:
    """The "error" or the "loss" after each epoch. By default, the error if it was measured."""
    model = as_model(model)
    available = [kind for kind in ("error", "loss") if curves_of(model, kind)]
    if not available:
        raise InputError("This model has no history. A network records one in fit, not in train.")
    if (measure := measure or available[0]) not in available:
        raise InputError(f"Expected a measure of {' or '.join(available)}, found {measure!r}.")
    curves = curves_of(model, measure)
    series = {name: (np.arange(len(curve)) + 1, curve) for name, curve in curves.items()}
    is_rate = measure == "error" and model.classes is not None
    ax = charts.lines(series, "epoch", "error rate" if is_rate else measure, ax)
    values = np.concatenate(list(curves.values()))
    if is_rate:
        ax.yaxis.set_major_formatter(lambda rate, _: f"{100 * rate:.4g}%")
    elif 0 < 30 * values.min() < values.max():
        ax.set_yscale("log")
    if best := model.histories[0].best_epoch:
        ax.axvline(best, color=GREY, linestyle=":", label="epoch kept")
    return charts.finish(ax, ax.get_xlabel(), ax.get_ylabel())


def confusion_matrix(model: Any, data: Any, labels: Any = None, *, ax: Axes | None = None) -> Axes:
    """How often each class was taken for each other one."""
    model = as_model(model)
    return charts.confusion(model.evaluate(data, labels).confusion, model.classes, ax)


def misread(
    model: Any, data: Any, labels: Any = None, *, count: int = 30, ax: Axes | None = None
) -> Axes:
    """The pictures that the model got wrong, the worst first, with the truth and its guess."""
    model = as_model(model)
    if not picture_shape(model) or model.classes is None:
        raise InputError("Only a model that classifies pictures can misread them.")
    scored = ((model.score([part], "the data"), part) for part in _parts(model, data, labels))
    return misread_of(scored, count, ax)


def misread_of(
    scored: Iterable[tuple["Evaluation", Any]], count: int, ax: Axes | None = None
) -> Axes:
    """The worst mistakes among some batches of pictures, each given after its evaluation."""
    found = (
        (
            evaluation.errors[at],
            pictures.images[evaluation.rows[at]] / pictures.full_scale,
            [evaluation.truth[at], f"as {evaluation.predictions[at]}"],
        )
        for evaluation, pictures in scored
        for at in mistakes(evaluation)[:count]
    )
    if worst := heapq.nlargest(first(count).stop, found, key=lambda mistake: mistake[0]):
        _, images, captions = zip(*worst, strict=True)
        return tiles(np.stack(images), captions, ax=ax)
    ax = tiles(np.empty((0, 1, 1)), ax=ax)
    ax.text(0.5, 0.5, "None was misread.", ha="center", color=GREY, transform=ax.transAxes)
    return ax


def backquery(model: Any, *, count: int = 30, ax: Axes | None = None) -> Axes:
    """The picture that a textbook network associates with each of its outputs."""
    from brisknet.textbook import NeuralNetwork

    model = as_model(model)
    net = NeuralNetwork.from_model(model)
    outputs = range(net.onodes)[first(count)]
    images = np.stack([net.backquery(output) for output in outputs])
    likely = flat_shape(net.inodes) if net.inodes >= _FEWEST_PIXELS else (1, net.inodes)
    shape = input_shape(model) or likely
    return tiles(images.reshape(-1, *shape), _output_names(model)[:count], ax=ax)


def fitted_curve(model: Any, data: Any, answers: Any = None, *, ax: Axes | None = None) -> Axes:
    """The points of a data set with one input, and the model's curve through them."""
    model = as_model(model)
    if not (name := curve_input(model)):
        raise InputError("A curve needs a model that predicts one number from one other.")
    points = [
        (table.numbers(name).values, model.encoder.answers(table, model.target.names))
        for table in _parts(model, data, answers)
    ]
    x, y = map(np.concatenate, zip(*points, strict=True))
    grid = np.linspace(np.nanmin(x), np.nanmax(x), 400)
    fit = grid, model.predict({name: grid})
    return charts.curve(x, y, fit, (name, *model.target.names), ax)


def picture_shape(model: "Model") -> tuple[int, ...] | None:
    return getattr(model.encoder, "shape", None)


def input_shape(model: "Model") -> tuple[int, ...] | None:
    """The pictures' shape, if the network reads their pixels and not features made from them."""
    shape = picture_shape(model)
    return shape if shape and prod(shape) == model.encoder.width else None


def curve_input(model: "Model") -> str | None:
    """The input column of a model that predicts one number from one other."""
    features = getattr(model.encoder, "features", ())
    is_curve = model.target.kind == "numbers" and len(features) == len(model.target.names) == 1
    return next((only.name for only in features if is_curve and only.kind == "number"), None)


def curves_of(model: "Model", measure: str) -> dict[str, list[float]]:
    """The first network's curves of loss or of error, by the rows that they were measured on."""
    curves = model.histories[0].curves if model.histories else {}
    return {
        name.removesuffix(measure).rstrip("_") or "training": curve
        for name, curve in curves.items()
        if name.endswith(measure) and curve
    }


def mistakes(evaluation: "Evaluation") -> np.ndarray:
    """The positions of the rows given the wrong class, the worst first."""
    worst = evaluation.worst(len(evaluation.rows))
    return worst[
        evaluation.target.encode(evaluation.predictions[worst]) != evaluation.classes[worst]
    ]


def as_model(model: Any) -> "Model":
    """From a Model, a NeuralNetwork or a model file's path."""
    from brisknet.model import Model, load

    model = load(model) if is_path(model) else model
    model = model.to_model() if hasattr(model, "to_model") else model
    if not isinstance(model, Model):
        raise InputError(f"Expected a model or a model file, found {type(model).__name__}.")
    return model


def _parts(model: "Model", data: Any, answers: Any) -> Iterator[Any]:
    """The data as the model reads it: in one piece or, if too large for memory, in many."""
    data = open_dataset(data) if is_path(data) else data
    splits = model.splits(data) if answers is None else [model.answered(data, answers)]
    return map(model.encoder.adapt, splits)


def _output_names(model: "Model") -> list[list[Any]]:
    names = model.target.names if model.classes is None else model.classes
    return [[name] for name in names[-model.networks[0].sizes[-1] :]]
