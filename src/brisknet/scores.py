"""Scores and counts in words."""

from typing import Any

_SHARES = ("accuracy", "balanced_accuracy", "label_accuracy")
_NAMES = {"rmse": "RMSE", "mae": "MAE", "r2": "R2", "auc": "AUC", "macro_f1": "macro F1"}


def counted(count: Any, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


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
