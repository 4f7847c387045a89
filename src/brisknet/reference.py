"""The maths of a multilayer perceptron, in plain NumPy.

Nothing trains with this. It is here to be read, and the tests hold the compiled engine to it.
`x` has a row for each example, `weights[i]` is inputs by outputs, `z` is a layer's weighted sum
and `a` its activation.
"""

from collections.abc import Callable, Sequence

import numpy as np

Array = np.ndarray
Arrays = Sequence[Array]


def sigmoid(z: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(z / 2)  # 1 / (1 + exp(-z)), without overflow


def softmax(z: Array) -> Array:
    powers = np.exp(z - z.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


# Each function of z, and its slope.
ACTIVATIONS: dict[str, tuple[Callable[[Array], Array], Callable[[Array], Array]]] = {
    "identity": (lambda z: z, np.ones_like),
    "relu": (lambda z: np.maximum(z, 0), lambda z: np.where(z > 0, 1.0, 0.0)),
    "leaky_relu": (lambda z: np.maximum(z, 0.01 * z), lambda z: np.where(z > 0, 1.0, 0.01)),
    "sigmoid": (sigmoid, lambda z: sigmoid(z) * sigmoid(-z)),
    "tanh": (np.tanh, lambda z: 1 - np.tanh(z) ** 2),
    "elu": (lambda z: np.maximum(z, np.expm1(z.clip(max=0))), lambda z: np.exp(z.clip(max=0))),
    "softplus": (lambda z: np.logaddexp(0, z), sigmoid),
    "silu": (lambda z: z * sigmoid(z), lambda z: sigmoid(z) * (1 + z * sigmoid(-z))),
    "exp": (np.exp, np.exp),
}

# Each function of an output and its target y, and its derivative with respect to the output.
LOSSES: dict[str, tuple[Callable[[Array, Array], Array], Callable[[Array, Array], Array]]] = {
    "cross_entropy": (lambda a, y: -y * np.log(a), lambda a, y: -y / a),
    "binary_cross_entropy": (
        lambda a, y: -y * np.log(a) - (1 - y) * np.log(1 - a),
        lambda a, y: (a - y) / (a * (1 - a)),
    ),
    "poisson": (lambda a, y: y * np.log(np.where(y > 0, y, 1) / a) - y + a, lambda a, y: 1 - y / a),
    "squared_error": (lambda a, y: (a - y) ** 2 / 2, lambda a, y: a - y),
    "absolute_error": (lambda a, y: np.abs(a - y), lambda a, y: np.sign(a - y)),
    "huber": (
        lambda a, y: np.where(np.abs(a - y) < 1, (a - y) ** 2 / 2, np.abs(a - y) - 0.5),
        lambda a, y: np.clip(a - y, -1, 1),
    ),
}


def forward(
    x: Array, weights: Arrays, biases: Arrays, activations: Sequence[str], kept: Arrays = ()
) -> tuple[list[Array], list[Array]]:
    """Every layer's weighted sums, and the input followed by every layer's activations.

    For dropout, `kept[i]` multiplies hidden layer i: 0 for a dropped unit, else 1 / (1 - rate).
    """
    sums, values = [], [x]
    for layer, name in enumerate(activations):
        z = values[-1] @ weights[layer] + biases[layer]
        a = softmax(z) if name == "softmax" else ACTIVATIONS[name][0](z)
        sums.append(z)
        values.append(a * kept[layer] if layer < len(kept) else a)
    return sums, values


def backward(
    x: Array,
    y: Array,
    weights: Arrays,
    biases: Arrays,
    activations: Sequence[str],
    loss: str,
    row_weights: Array,
    l2: float = 0.0,
    kept: Arrays = (),
) -> tuple[float, list[Array], list[Array]]:
    """A batch's loss, and its gradients with respect to the weights and to the biases."""
    sums, values = forward(x, weights, biases, activations, kept)
    total = row_weights.sum()
    function, derivative = LOSSES[loss]
    penalty = l2 / 2 * sum((matrix**2).sum() for matrix in weights)
    mean_loss = (row_weights @ function(values[-1], y).sum(axis=1) + penalty) / total

    error = derivative(values[-1], y) * row_weights[:, None] / total  # d loss / d a
    weight_gradients: list[Array] = []
    bias_gradients: list[Array] = []
    for layer in reversed(range(len(weights))):
        if layer < len(kept):
            error = error * kept[layer]
        if activations[layer] == "softmax":
            a = values[layer + 1]
            delta = a * (error - (error * a).sum(axis=1, keepdims=True))  # d loss / d z
        else:
            delta = error * ACTIVATIONS[activations[layer]][1](sums[layer])
        weight_gradients.insert(0, values[layer].T @ delta + l2 * weights[layer] / total)
        bias_gradients.insert(0, delta.sum(axis=0))
        error = delta @ weights[layer].T
    return mean_loss, weight_gradients, bias_gradients


def sgd(
    weight: Array, gradient: Array, velocity: Array, rate: float, momentum: float, nesterov: bool
) -> None:
    """One step of gradient descent, in place. `velocity` starts at zero."""
    velocity[...] = momentum * velocity - rate * gradient
    weight += momentum * velocity - rate * gradient if nesterov else velocity


def adam(
    weight: Array,
    gradient: Array,
    moments: Array,
    step: int,
    rate: float,
    betas: tuple[float, float] = (0.9, 0.999),
    epsilon: float = 1e-8,
    decay: float = 0.0,
) -> None:
    """Step 1, 2, ... of Adam, in place. The two `moments` start at zero. With decay: AdamW."""
    moments[0] = betas[0] * moments[0] + (1 - betas[0]) * gradient
    moments[1] = betas[1] * moments[1] + (1 - betas[1]) * gradient**2
    debias = np.sqrt(1 - betas[1] ** step) / (1 - betas[0] ** step)
    weight -= rate * (decay * weight + debias * moments[0] / (np.sqrt(moments[1]) + epsilon))
