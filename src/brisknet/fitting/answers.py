"""What every fitter does with the true answers."""

import numpy as np

from brisknet.engine import Examples
from brisknet.errors import InputError
from brisknet.features.targets import UNKNOWN, Classes, Multilabel, Numbers, Target
from brisknet.training.settings import Settings

_USUAL_OUTPUTS = {Classes: "softmax", Multilabel: "sigmoid", Numbers: "identity"}


def known_answers(target: Target, labels: np.ndarray) -> np.ndarray:
    """The answers as the networks learn them. Only a saved model can lack one's class."""
    encoded = target.encode(labels)
    if isinstance(target, Classes) and (new := encoded == UNKNOWN).any():
        raise InputError(
            f"The saved model has no class {labels[new].tolist()[0]!r}. "
            "To add a class, train a new model."
        )
    return encoded


def output_layer(target: Target, settings: Settings) -> tuple[int, str]:
    """How many outputs a network needs, and their usual activation."""
    one_each = settings.output == "softmax" or settings.optimizer == "textbook"
    if isinstance(target, Classes) and len(target.labels) == 2 and not one_each:
        return 1, "sigmoid"
    return target.widths[0], _USUAL_OUTPUTS[type(target)]


def held_out(examples: Examples, settings: Settings) -> np.ndarray:
    """A mask of the validation rows: the same share of every class, but never a class's last."""
    held = np.zeros(len(examples), bool)
    if settings.validation:
        order = np.random.default_rng([settings.seed, 0]).permutation(len(examples))
        classes = examples.targets if examples.has_labels else np.zeros(len(examples))
        order = order[np.argsort(classes[order], kind="stable")]
        quota = np.floor(np.arange(len(order) + 1) * settings.validation + 1e-9)
        is_first = np.diff(classes[order], prepend=-1) != 0
        held[order[(np.diff(quota) > 0) & ~is_first]] = True
    return held
