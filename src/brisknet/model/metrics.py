"""Scores, in NumPy: scikit-learn takes longer to import than a network takes to train."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from brisknet.errors import InputError
from brisknet.features.targets import UNKNOWN, Classes, Numbers, Target

CALIBRATION_BINS = 10


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A model's outputs beside the true answers. The rest is worked out when asked for.

    truth: the answers as they were written.
    outputs: what the target decodes, one row for each answer.
    rows: where each stood in the data, which may also have had rows with no answer.
    """

    target: Target
    truth: np.ndarray
    outputs: np.ndarray
    rows: np.ndarray
    scored_on: str
    unanswered: int = 0

    @cached_property
    def predictions(self) -> np.ndarray:
        return self.target.decode(self.outputs)

    @cached_property
    def probabilities(self) -> np.ndarray | None:
        if isinstance(self.target, Numbers):
            return None
        return self.target.probabilities(self.outputs.astype(np.float64))

    @cached_property
    def classes(self) -> np.ndarray:
        """Each row's true class index, or UNKNOWN for a label that training never saw."""
        return self._classes_target.encode(self.truth)

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts with a row for each true class, and a column for each predicted one."""
        count, known = len(self._classes_target.labels), self.classes != UNKNOWN
        pairs = self.classes.astype(np.intp) * count + self._chosen
        return np.bincount(pairs[known], minlength=count * count).reshape(count, count)

    @cached_property
    def calibration(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each band of confidence with rows in it: mean confidence, accuracy and rows."""
        confidence = self._shares.max(axis=1)
        bands = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.intp)
        counts = np.bincount(bands)
        used = counts > 0
        return (
            np.bincount(bands, confidence)[used] / counts[used],
            np.bincount(bands, self._chosen == self.classes)[used] / counts[used],
            counts[used],
        )

    @cached_property
    def errors(self) -> np.ndarray:
        """How wrong each row is: the probability missing from the truth, or the distance to it."""
        if isinstance(self.target, Classes):
            return 1 - self._true_shares
        guess = self.predictions if isinstance(self.target, Numbers) else self._shares
        return np.abs(guess.reshape(self._numbers.shape) - self._numbers).mean(axis=1)

    def worst(self, count: int) -> np.ndarray:
        """The positions, in `truth` and `rows`, of the rows that the model got most wrong."""
        return np.argsort(-self.errors, kind="stable")[:count]

    @property
    def headline(self) -> tuple[str, float]:
        """The one metric to quote, accuracy or rmse, with its value."""
        if isinstance(self.target, Classes):
            return "accuracy", float(np.mean(self._chosen == self.classes))
        misses = self.predictions.reshape(self._numbers.shape) - self._numbers
        if isinstance(self.target, Numbers):
            return "rmse", float(np.sqrt(np.mean(misses**2)))
        return "accuracy", float(np.mean(~misses.any(axis=1)))

    @property
    def baseline(self) -> float:
        """The headline metric of always guessing these rows' mean, or their commonest answer."""
        if isinstance(self.target, Numbers):
            return float(np.sqrt(self._numbers.var(axis=0).mean()))
        if isinstance(self.target, Classes):
            return float(np.bincount(self.classes - UNKNOWN)[1:].max(initial=0) / len(self.truth))
        return float(np.unique(self._numbers, axis=0, return_counts=True)[1].max() / len(self.rows))

    @cached_property
    def metrics(self) -> dict[str, float]:
        """The usual metrics for the task, the headline first. Undefined ones are left out."""
        if isinstance(self.target, Classes):
            others = self._class_metrics()
        elif isinstance(self.target, Numbers):
            others = self._number_metrics()
        else:
            others = self._multilabel_metrics()
        metrics = dict([self.headline]) | others
        return {name: float(value) for name, value in metrics.items() if np.isfinite(value)}

    def summary(self) -> dict[str, Any]:
        """The metrics and what they were measured on, as JSON values."""
        facts = {"baseline": self.baseline, "scored_on": self.scored_on, "rows": len(self.rows)}
        return self.metrics | facts

    def __getitem__(self, name: str) -> Any:
        return self.summary()[name]

    def __getattr__(self, name: str) -> float:
        if name in ("accuracy", "rmse") and self.headline[0] == name:
            return self.headline[1]
        raise AttributeError(f"This evaluation has no {name}.")

    def __repr__(self) -> str:
        metrics = ", ".join(f"{name}={value:.4g}" for name, value in self.metrics.items())
        return f"Evaluation({metrics}, rows={len(self.rows)})"

    def _class_metrics(self) -> dict[str, float]:
        count, known = len(self._classes_target.labels), self.classes[self.classes != UNKNOWN]
        true = np.bincount(known, minlength=count)
        chosen = np.bincount(self._chosen, minlength=count)
        right = np.bincount(self._chosen[self._chosen == self.classes], minlength=count)
        present, either = true > 0, true + chosen > 0
        confidence, accuracy, counts = self.calibration
        metrics = {
            "balanced_accuracy": np.mean(right[present] / true[present]) if len(known) else 0.0,
            "macro_f1": np.mean(2 * right[either] / (true + chosen)[either]),
            "log_loss": -np.log(np.maximum(self._true_shares, np.finfo(float).eps)).mean(),
            "calibration_error": np.average(np.abs(confidence - accuracy), weights=counts),
        }
        if count == 2 and present.all():
            metrics["auc"] = _auc(self._shares[:, 1], self.classes == 1)
        return metrics

    def _number_metrics(self) -> dict[str, float]:
        misses = self.predictions.reshape(self._numbers.shape) - self._numbers
        with np.errstate(all="ignore"):
            explained = 1 - np.mean(misses**2, axis=0) / self._numbers.var(axis=0)
        return {"mae": np.abs(misses).mean(), "r2": explained.mean()}

    def _multilabel_metrics(self) -> dict[str, float]:
        chosen, true = self.predictions > 0, self._numbers > 0
        either = np.maximum(chosen.sum(axis=0) + true.sum(axis=0), 1)
        return {
            "label_accuracy": np.mean(chosen == true),
            "macro_f1": np.mean(2 * (chosen & true).sum(axis=0) / either),
        }

    @property
    def _classes_target(self) -> Classes:
        if not isinstance(self.target, Classes):
            raise InputError("Only a model that chooses one class has classes to compare.")
        return self.target

    @cached_property
    def _chosen(self) -> np.ndarray:
        return self._classes_target.choose(self.outputs)

    @property
    def _shares(self) -> np.ndarray:
        if self.probabilities is None:
            raise InputError("A model that predicts numbers has no probabilities.")
        return self.probabilities

    @property
    def _true_shares(self) -> np.ndarray:
        shares = self._shares[np.arange(len(self.classes)), self.classes]
        return np.where(self.classes == UNKNOWN, 0, shares)

    @cached_property
    def _numbers(self) -> np.ndarray:
        return self.truth.astype(np.float64).reshape(len(self.truth), -1)


def score(
    target: Target, truth: np.ndarray, outputs: np.ndarray, scored_on: str = "the data"
) -> Evaluation:
    """Compare outputs with the truth, leaving out the rows that have no answer (None or NaN)."""
    rows = np.flatnonzero(has_answer(truth))
    if not len(rows):
        raise InputError(f"No row of {scored_on} has a value for {', '.join(target.names)}.")
    return Evaluation(target, truth[rows], outputs[rows], rows, scored_on, len(truth) - len(rows))


def has_answer(truth: np.ndarray) -> np.ndarray:
    answered = truth == truth
    if truth.dtype == object:
        answered &= np.not_equal(truth, np.array(None))
    return answered.reshape(len(truth), -1).all(axis=1) if truth.ndim > 1 else answered


def _auc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive row outscores a negative one, a tie counting half."""
    negatives = np.sort(scores[~positive])
    beaten = negatives.searchsorted(scores[positive], "left")
    beaten += negatives.searchsorted(scores[positive], "right")
    return float(beaten.mean() / 2 / len(negatives))
