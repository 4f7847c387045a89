"""Checking X, y and sample weights.

scikit-learn's checks take ten times as long as predicting a row. So input that is plainly right
goes round them, and all the rest goes through them and gets their messages.
"""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.validation import validate_data

from brisknet.engine import Examples, Rows
from brisknet.errors import InputError
from brisknet.estimators.passes import in_row_order, is_finite

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_DTYPES = (FLOAT64, FLOAT32, np.int64, np.int32, np.uint8)  # Any other becomes the first.
_FEW_ROWS = 64


class Labelled(NamedTuple):
    """Examples for the engine, with their answers and weights as a scorer takes them."""

    examples: Examples
    y: Any
    sample_weight: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Labelled":
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        return Labelled(self.examples[rows], self.y[rows], weights)


def checked_rows(estimator: Any, X: Any, *, reset: bool = False) -> Rows:
    """X in its own type of number. Its columns are recorded, or held to the record."""
    names, rows = getattr(estimator, "feature_names_in_", None), None
    if hasattr(X, "tocsr"):
        rows = Rows(X)  # First, as even converting a malformed matrix would read out of bounds.
        X, rows = rows.values, rows if names is None else None
    elif not reset:
        rows = _plain_rows(X, names)
    if rows and not reset and rows.shape[1] == getattr(estimator, "n_features_in_", None):
        return rows
    options = {"accept_sparse": "csr", "dtype": _DTYPES, "ensure_all_finite": False}
    return Rows(validate_data(estimator, X, reset=reset, **options))


def _plain_rows(X: Any, names: np.ndarray | None) -> Rows | None:
    """X, if it is plainly a matrix of numbers, with these names for its columns."""
    if names is not None:
        X = _frame_values(X, names)
    elif type(X) is list and len(X) == 1:
        X = np.asarray(X)
    return Rows(X) if type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "biuf" else None


def _frame_values(frame: Any, names: np.ndarray) -> np.ndarray | None:
    if not all(hasattr(frame, member) for member in ("columns", "head", "to_numpy")):
        return None
    if np.asarray(frame.columns, object).tolist() != names.tolist():
        return None
    # pandas makes a Python object of every number in a frame of mixed types, so try one row first.
    is_mixed = len(frame) > _FEW_ROWS and frame.head(1).to_numpy().dtype == object
    return None if is_mixed else frame.to_numpy()


def convert(rows: Rows, dtype: np.dtype) -> Rows:
    """Put rows in a network's precision and in row order, once, and only if they must be."""
    values = rows.values
    if values.dtype in (dtype, np.uint8) and (rows.is_sparse or values.flags.c_contiguous):
        return rows
    with np.errstate(over="ignore"):  # What overflows is refused later, as not finite.
        if rows.is_sparse:  # The matrix is ours, though its arrays may be the caller's.
            values.data = values.data.astype(dtype)
        else:
            rows.values = in_row_order(values, dtype)
    return rows


def finite(rows: Rows) -> Rows:
    """Converted rows, unless they hold NaN or infinity."""
    numbers = rows.values.data if rows.is_sparse else rows.values
    if numbers.dtype.kind == "f" and not is_finite(numbers):
        assert_all_finite(numbers, input_name="X")
    return rows


def checked_answers(estimator: Any, y: Any, rows: int) -> Any:
    """y as a vector, or as a matrix of several columns, which may be sparse."""
    if y is None:
        name = type(estimator).__name__
        raise InputError(f"{name} requires y to be passed, but the target y is None.")
    if hasattr(y, "tocsr"):
        y = Rows(y).values
    is_vector = type(y) is np.ndarray and y.ndim == 1
    if not is_vector or not (y.dtype.kind in "biuU" or _is_finite_array(y)):
        y = check_array(y, accept_sparse="csr", ensure_2d=False, dtype=None, input_name="y")
        if y.shape[1:] == (1,):
            y = column_or_1d(dense(y), warn=True)
    if y.shape[0] != rows:
        raise InputError(
            f"X and y have inconsistent numbers of samples: {rows} and {y.shape[0]} rows."
        )
    return y


def checked_weights(sample_weight: Any, rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, FLOAT64)
    if weights.shape not in ((), (rows,)):
        raise InputError(f"Expected sample_weight of shape ({rows},), found {weights.shape}.")
    if not np.isfinite(weights).all():
        raise InputError("Input sample_weight contains NaN or infinity.")
    return weights if weights.ndim else np.full(rows, weights)


def dense(matrix: Any) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _is_finite_array(values: np.ndarray) -> bool:
    return values.dtype.kind == "f" and bool(np.isfinite(values).all())
