"""Checking X, y and sample weights.

scikit-learn's checks take ten times as long as predicting a row. So input that is plainly right
goes round them, and all the rest goes through them and gets their messages.
"""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.validation import validate_data

from brisknet.engine import Examples, Rows
from brisknet.engine.compiler import array, entry
from brisknet.errors import InputError

FLOAT32, FLOAT64, _BYTES = np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.uint8)
_DTYPES = (FLOAT64, FLOAT32, _BYTES)  # Any other becomes the first.
_FEW_ROWS = 64


class Labelled(NamedTuple):
    """Examples for the engine, with their answers and weights as a scorer takes them."""

    examples: Examples
    y: Any
    sample_weight: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Labelled":
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        return Labelled(self.examples[rows], self.y[rows], weights)


def checked_matrix(estimator: Any, X: Any, *, reset: bool = False) -> Any:
    """X as an array or in compressed rows. Its columns are recorded, or held to the record."""
    if not reset and (plain := _as_plain_array(estimator, X)) is not None:
        return plain
    if hasattr(X, "tocsr"):
        X = Rows(X).values  # Converting a malformed matrix would read out of bounds.
    return validate_data(
        estimator, X, reset=reset, accept_sparse="csr", dtype=_DTYPES, ensure_all_finite=False
    )


def _as_plain_array(estimator: Any, X: Any) -> np.ndarray | None:
    """X, if it is numbers in the columns that the estimator expects."""
    names = getattr(estimator, "feature_names_in_", None)
    if names is not None:
        if not hasattr(X, "columns") or len(X) > _FEW_ROWS or list(X.columns) != names.tolist():
            return None
        X = X.to_numpy() if hasattr(X, "to_numpy") else None
    elif type(X) is list and len(X) == 1:
        X = np.asarray(X)
    if type(X) is not np.ndarray or X.ndim != 2 or X.dtype.kind not in "biuf" or not X.size:
        return None
    if X.shape[1] != getattr(estimator, "n_features_in_", None):
        return None
    return X if X.dtype in _DTYPES else X.astype(FLOAT64)


def finite_rows(matrix: Any, dtype: np.dtype) -> Rows:
    """A checked matrix as a network of this precision reads it, copied only if it must be."""
    if matrix.dtype == _BYTES:
        return Rows(matrix)
    if matrix.dtype != dtype:
        with np.errstate(over="ignore"):  # What overflows is refused below.
            is_dense = isinstance(matrix, np.ndarray)
            matrix = matrix.astype(dtype, order="C") if is_dense else matrix.astype(dtype)
    if isinstance(matrix, np.ndarray):
        numbers = matrix = np.ascontiguousarray(matrix)
    else:
        numbers = matrix.data
    if not _is_finite[dtype](numbers.ravel()):
        assert_all_finite(numbers, input_name="X")
    return Rows(matrix)


@entry(lambda real: (array(real),))
def _is_finite(numbers: np.ndarray) -> bool:
    """One pass at the speed of memory, where NumPy takes two, or one slow one."""
    is_finite = True
    for index in range(len(numbers)):
        is_finite &= abs(numbers[index]) < np.inf
    return is_finite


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
