"""Pictures of data, and of what a network has learned.

Each function draws on `ax`, or on a new figure, and returns the axes: save them with
`.figure.savefig(path)`. None needs a screen. `model` is a Model, a NeuralNetwork or a model
file's path, and `data` is whatever `Model.evaluate` takes.
"""

from brisknet.plot.data import activations, digits
from brisknet.plot.models import (
    backquery,
    confusion_matrix,
    fitted_curve,
    learning_curves,
    misread,
    weights,
)

__all__ = [
    "activations",
    "backquery",
    "confusion_matrix",
    "digits",
    "fitted_curve",
    "learning_curves",
    "misread",
    "weights",
]
