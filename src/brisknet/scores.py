"""Scores, counts and networks in words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

STOPPING_RULES = {
    "epochs": "the limit on epochs",
    "patience": "no new best epoch",
    "change": "no weight moving by more than the threshold",
    "error": "the error falling below the threshold",
    "interrupt": "an interruption",
}
_SHARES = ("accuracy", "balanced_accuracy", "label_accuracy")
_NAMES = {"rmse": "RMSE", "mae": "MAE", "r2": "R2", "auc": "AUC", "macro_f1": "macro F1"}


def counted(count: Any, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def networks_in_words(sizes: Iterable[Sequence[int]]) -> str:
    """Such as "a 784-200-10 network", or "6 networks of 20-128-1 and 1 network of 20-1"."""
    shapes = Counter("-".join(map(str, layers)) for layers in sizes)
    if shapes.total() == 1:
        return f"a {next(iter(shapes))} network"
    return " and ".join(
        f"{counted(count, 'network')} of {shape}" for shape, count in shapes.items()
    )


def metric_name(name: str) -> str:
    return _NAMES.get(name, name.replace("_", " "))


def metric_value(name: str, value: float) -> str:
    if name in _SHARES:
        return f"{value:.2%}"
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"


def score_sentence(summary: dict[str, Any]) -> str:
    """Such as "Accuracy 98.31% on 10,000 rows (test), against 11.35% for the commonest class."."""
    name = "accuracy" if "accuracy" in summary else "rmse"
    title, guess = (
        ("Accuracy", "the commonest answer") if name == "accuracy" else ("RMSE", "the mean")
    )
    return (
        f"{title} {metric_value(name, summary[name])} on {counted(summary['rows'], 'row')} "
        f"({summary['scored_on']}), against {metric_value(name, summary['baseline'])} "
        f"for guessing {guess}."
    )
