"""What `brisknet.train` does to a raw DataFrame, as scikit-learn estimators."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from brisknet.data.tables import as_table
from brisknet.errors import InputError
from brisknet.fitting import train
from brisknet.model.metrics import has_answer

Names = str | Sequence[str] | None


@dataclass(eq=False, repr=False, kw_only=True)
class _Tabular(BaseEstimator):
    """The parameters are `train`'s options. Any left as None is chosen to suit the table."""

    recipe: str = "default"
    hidden: Sequence[int] | None = None
    epochs: int | None = None
    batch: int | None = None
    rate: float | None = None
    decay: float | None = None
    dropout: float | None = None
    loss: str | None = None
    members: int | None = None
    bins: int | None = None
    ignore: Names = None
    number: Names = None
    category: Names = None
    date: Names = None
    text: Names = None
    identifier: Names = None
    group: str | None = None
    time: str | None = None
    day_first: bool | None = None
    decimal: str | None = None
    threads: int | None = None
    random_state: Any = 0
    verbose: bool = False

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file that `brisknet.load` and the commands read."""
        check_is_fitted(self)
        self.model_.save(path)

    def _fit(self, X: Any, y: np.ndarray, name: Any, task: str) -> None:
        options = self.get_params()
        if not isinstance(seed := options.pop("random_state"), Integral):
            seed = check_random_state(seed).randint(2**31)
        X = _rows(X)
        validate_data(self, X, y, skip_check_array=True)
        answers = as_table({name: y}) if isinstance(name, str) and y.ndim == 1 else y
        self.model_ = train(X, answers, task=task, form="table", seed=seed, **options)
        self.summary_ = self.model_.summary

    def _checked(self, X: Any) -> Any:
        """Named columns are found by name, so they may come in any order, and with others."""
        check_is_fitted(self)
        if _is_named(X):
            return X
        return validate_data(self, _rows(X), reset=False, skip_check_array=True)

    def _answers(self, y: Any) -> np.ndarray:
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        if hasattr(y, "isna") and y.isna().any(axis=None):
            return y.to_numpy(dtype=object, na_value=None)
        return np.asarray(y)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class TabularClassifier(ClassifierMixin, _Tabular):
    """Classifies the rows of a pandas or Polars frame, with no preprocessing by the caller.

    After `fit`, `model_` is the `brisknet.Model`, and `summary_` holds its out-of-fold score.
    """

    def fit(self, X: Any, y: Any) -> Self:
        labels = column_or_1d(self._answers(y), warn=True)
        known = labels[has_answer(labels)]
        known = np.array(known.tolist()) if len(known) < len(labels) else known
        check_classification_targets(known)
        self._fit(X, labels, getattr(y, "name", None), "classify")
        self.classes_ = np.unique(known)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities, in the order of `classes_`."""
        rows, model = self._checked(X), self.model_
        return model.predict_proba(rows)[:, model.target.encode(self.classes_)]

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class TabularRegressor(RegressorMixin, _Tabular):
    """Predicts one or more numbers for the rows of a pandas or Polars frame.

    After `fit`, `model_` is the `brisknet.Model`, and `summary_` holds its out-of-fold score.
    """

    def fit(self, X: Any, y: Any) -> Self:
        self._fit(X, self._answers(y), getattr(y, "name", None), "regress")
        return self

    def predict(self, X: Any) -> np.ndarray:
        rows = self._checked(X)
        return self.model_.predict(rows)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _is_named(X: Any) -> bool:
    return hasattr(X, "columns") or (isinstance(X, list) and bool(X) and isinstance(X[0], dict))


def _rows(X: Any) -> Any:
    if _is_named(X):
        return X
    cells = np.array(X, object) if isinstance(X, list) else X
    return check_array(cells, dtype=None, ensure_all_finite=False)
