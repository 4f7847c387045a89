"""The networks, and what a target makes of their outputs. It mirrors `Model.forward`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from brisknet.engine import Network
from brisknet.features.targets import Classes, Multilabel, Numbers, Target
from brisknet.model.model import Model
from brisknet.model.onnx.graph import Value, side_by_side


def _sigmoid(z: Value) -> Value:
    return ((-z).apply("Exp") + 1).apply("Reciprocal")


def _softplus(z: Value) -> Value:
    return z.apply("Relu") + ((-z.apply("Abs")).apply("Exp") + 1).apply("Log")


# ONNX has operators for more of these, but ONNX Runtime lacks them in float64, and its sigmoid
# is coarse near zero, where the textbook's outputs are compared.
ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "identity": lambda z: z,
    "relu": lambda z: z.apply("Relu"),
    "leaky_relu": lambda z: z.apply("Max", z * 0.01),
    "sigmoid": _sigmoid,
    "tanh": lambda z: z.apply("Tanh"),
    "elu": lambda z: z.apply("Relu") + (z.apply("Min", 0).apply("Exp") - 1),
    "softplus": _softplus,
    "silu": lambda z: z * _sigmoid(z),
    "exp": lambda z: z.apply("Exp"),
    "softmax": lambda z: z.apply("Softmax", axis=1),
}


@dataclass(frozen=True)
class Preprocessed:
    """What the networks read.

    first_layer: from a first layer's weights to its sums.
    trend: as in `Encoded`.
    """

    first_layer: Callable[[np.ndarray], Value]
    trend: Value | None = None


def add_answers(model: Model, inputs: Preprocessed) -> None:
    target = model.target
    each = [_outputs(target, network, inputs) for network in model.networks]
    outputs = reduce(Value.__add__, each) / len(each) if each[1:] else each[0]
    if isinstance(target, Classes):
        _add_class(target, outputs, model.networks[0].sizes[-1])
    elif isinstance(target, Multilabel):
        graph, shape = outputs.graph, target.widths
        graph.output(
            "prediction", (outputs > 0).cast(np.int64), shape, "1 for each label that holds"
        )
        graph.output("probabilities", _sigmoid(outputs), shape, "the probability of each label")
    else:
        _add_numbers(target, outputs, inputs.trend)


def _outputs(target: Target, network: Network, inputs: Preprocessed) -> Value:
    sums = inputs.first_layer(network.weights[0])
    for layer, weights in enumerate(network.weights):
        if layer:
            sums = ACTIVATIONS[network.activation](sums) @ weights
        if network.biases:
            sums += network.biases[layer]
    if isinstance(target, Numbers):
        return ACTIVATIONS[network.output](sums)
    is_single = isinstance(target, Classes) and network.sizes[-1] < len(target.labels)
    if isinstance(target, Multilabel) or network.output == ("sigmoid" if is_single else "softmax"):
        return sums
    shares, tiny = ACTIVATIONS[network.output](sums), np.finfo(network.dtype).tiny
    logits = shares.apply("Max", tiny).apply("Log")
    return logits - (-shares + 1).apply("Max", tiny).apply("Log") if is_single else logits


def _add_class(target: Classes, logits: Value, outputs: int) -> None:
    if outputs < len(target.labels):
        logits = side_by_side([logits * 0, logits])
    graph, labels = logits.graph, np.array(target.labels.tolist())
    if labels.dtype.kind not in "bif":
        labels = np.array([str(label) for label in target.labels], object)
    chosen = logits.apply("ArgMax", gives=np.int64, axis=1, keepdims=0)
    graph.output("prediction", graph.constant(labels).take(chosen, 0), (), "the likeliest class")
    shares = (logits / target.temperature).apply("Softmax", axis=1)
    graph.output("probabilities", shares, labels.shape, "the probability of each class")


def _add_numbers(target: Numbers, outputs: Value, trend: Value | None) -> None:
    outputs = outputs.cast(np.float64).clip(target.low, target.high)
    numbers = (outputs + trend if trend else outputs) * target.scale + target.centre
    if target.names[1:]:
        numbers.graph.output("prediction", numbers, target.widths, "a number for each target")
    else:
        numbers.graph.output("prediction", numbers.take(0), (), "a number")
