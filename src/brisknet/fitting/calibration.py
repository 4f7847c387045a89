"""What the held-out rows say about a model's outputs: their loss, and the right temperature."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from brisknet.features.targets import Classes, Numbers, Target

AnyTarget = TypeVar("AnyTarget", bound=Target)

_SAMPLE_VALUES = 200_000


def calibrated_loss(target: Target, outputs: np.ndarray, targets: np.ndarray) -> float:
    """The mean squared error, or the cross-entropy at the best temperature."""
    if isinstance(target, Numbers):
        return float(np.mean((outputs.clip(target.low, target.high) - targets) ** 2))
    shares = calibrated(target, outputs, targets).probabilities(outputs)
    if isinstance(target, Classes):
        right = shares[np.arange(len(targets)), targets]
    else:
        right = np.where(targets, shares, 1 - shares)
    return float(-np.log(np.maximum(right, 1e-7)).mean())


def guessing_loss(target: Target, targets: np.ndarray) -> float:
    """The loss of a model that never looks at a row."""
    if isinstance(target, Numbers):
        return float(targets.var(axis=0).mean())
    if isinstance(target, Classes):
        shares = np.bincount(targets)[targets] / len(targets)
    else:
        shares = np.where(targets, targets.mean(axis=0), 1 - targets.mean(axis=0))
    return float(-np.log(shares).mean())


def calibrated(target: AnyTarget, outputs: np.ndarray, targets: np.ndarray) -> AnyTarget:
    """Classes get the temperature that makes their held-out labels likeliest."""
    if not isinstance(target, Classes):
        return target
    step = 1 + outputs.size // _SAMPLE_VALUES
    logits, labels = outputs[::step].astype(np.float64), targets[::step]
    if logits.shape[1] == 1:
        logits = np.hstack([np.zeros_like(logits), logits])
    # One imagined miss keeps a few rows that are all right from making the model certain.
    doubt = 1 / (len(labels) + 1)
    wanted = (1 - doubt) * logits[np.arange(len(labels)), labels].mean() + doubt * logits.mean()
    # The loss is convex in 1 / temperature, and least where the expected logit is the true one.
    plain, low, high = replace(target, temperature=1.0), 0.2, 5.0
    for _ in range(7):
        middle = (low * high) ** 0.5
        expected = np.sum(plain.probabilities(logits / middle) * logits) / len(labels)
        low, high = (middle, high) if expected > wanted else (low, middle)
    return replace(target, temperature=(low * high) ** 0.5)
