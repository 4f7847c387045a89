"""A model's layers, settings and history, as `inspect` and the report show them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from brisknet.data.pictures import describe_shape
from brisknet.engine.textbook_trainer import has_textbook_shape
from brisknet.model.model import Model
from brisknet.scores import STOPPING_RULES, counted, networks_in_words
from brisknet.training.settings import Settings

_ALWAYS_SHOWN = ("recipe", "optimizer", "rate", "schedule", "batch", "epochs", "start", "seed")


def layers(model: Model) -> list[dict[str, Any]]:
    """Of the first network, if there are several."""
    network = model.networks[0]
    activations = [network.activation] * (len(network.weights) - 1) + [network.output]
    return [
        {
            "inputs": weights.shape[0],
            "units": weights.shape[1],
            "activation": activation,
            "weights": weights.size,
            "biases": weights.shape[1] if network.biases else 0,
        }
        for weights, activation in zip(network.weights, activations, strict=True)
    ]


def outline(model: Model) -> str:
    """Such as "A 784-200-10 network with 158,800 parameters"."""
    total = sum(array.size for network in model.networks for array in network.parameters)
    what = networks_in_words(network.sizes for network in model.networks)
    return f"{what.capitalize()}, with {counted(total, 'parameter')}"


def purpose(model: Model) -> str:
    """What the model reads, and what it predicts."""
    encoder, classes = model.encoder, model.classes
    if shape := getattr(encoder, "shape", None):
        inputs = f"pictures of {describe_shape(shape)}"
    elif features := getattr(encoder, "features", None):
        inputs = _some([f"{feature.name} ({feature.kind})" for feature in features])
    else:
        inputs = _some(encoder.columns) or f"rows of {encoder.width:,} numbers"
    choices = "" if classes is None else f" ({_some(classes.tolist())})"
    return f"Predicts {_some(model.target.names)}{choices} from {inputs}."


def is_textbook(model: Model) -> bool:
    is_one_classifier = len(model.networks) == 1 and model.classes is not None
    return is_one_classifier and has_textbook_shape(model.networks[0])


def notable_settings(model: Model) -> dict[str, str]:
    """The main settings, and any other that is not at its default, as they would be typed."""
    defaults = {name: _typed(value) for name, value in asdict(Settings()).items()}
    return {
        name: _typed(value)
        for name, value in model.settings.items()
        if name in _ALWAYS_SHOWN or _typed(value) != defaults.get(name)
    }


def ending(model: Model) -> str:
    """How the first network's training ended, if that is known."""
    if not (model.histories and (history := model.histories[0]).epochs):
        return ""
    rule = STOPPING_RULES.get(history.stopped_by or "", history.stopped_by)
    return (
        f"Trained for {counted(history.epochs, 'epoch')}"
        + (f", and stopped by {rule}." if rule else ".")
        + (f" The weights are those of epoch {history.best_epoch}." if history.best_epoch else "")
    )


def _some(names: Sequence[object], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more


def _typed(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value)) or "none"
    return f"{value:g}" if isinstance(value, float) else str(value)
