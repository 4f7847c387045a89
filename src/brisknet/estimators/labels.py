"""A classifier's answers: one label for each row, or a 0 or 1 for each of several labels."""

from typing import Any

import numpy as np
from sklearn.utils import compute_class_weight, compute_sample_weight

from brisknet.errors import InputError
from brisknet.estimators.inputs import dense

# scikit-learn's tests, and its users' too, match these phrases.
CHANGED_IN_FIT = (
    "warm_start can only be used where `y` has the same classes as in the previous call to fit. "
    "Previously got {known}, `y` has {found}"
)
CHANGED_IN_PARTIAL_FIT = (
    "`classes={found}` is not the same as on last call to partial_fit, was: {known}"
)


def find_classes(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The classes in y, and y as indices into them or as a matrix of zeros and ones."""
    if y.ndim == 2:
        marks = dense(y)
        if not ((marks == 0) | (marks == 1)).all():
            raise InputError(
                "Multioutput target data is not supported: "
                "a y of several columns must hold a 0 or a 1 for each label."
            )
        return np.arange(y.shape[1]), marks.astype(bool)
    if y.dtype == object:  # Sorting Python objects is slow, so sort only the distinct ones.
        values = y.tolist()
        if len({isinstance(label, str) for label in set(values)}) > 1 or None in values:
            raise InputError("Unknown label type: y mixes text, numbers or missing values.")
        classes = np.array(sorted(set(values)))
        indices = class_indices(values, classes)
    else:
        classes = np.unique(y)
        indices = classes.searchsorted(y)
    if classes.dtype.kind == "f" and (classes % 1).any():
        raise InputError(
            f"Unknown label type: continuous. y holds {classes[classes % 1 != 0][0]}, "
            "and labels are text or whole numbers. MLPRegressor predicts quantities."
        )
    return classes, indices


def as_array(classes: Any) -> np.ndarray:
    """The classes that `partial_fit` was given: any collection, a table of one column included."""
    listed = np.asarray(classes if hasattr(classes, "__array__") else list(classes))
    return listed[:, 0] if listed.shape[1:] == (1,) else listed


def class_indices(labels: list[Any], classes: np.ndarray) -> np.ndarray:
    places = {label: index for index, label in enumerate(classes.tolist())}
    try:
        return np.array([places[label] for label in labels])
    except KeyError as error:
        raise InputError(
            f"`y` has classes not in `self.classes_`: it has {error}, and they are {classes}."
        ) from None


def row_weights(
    class_weight: Any, classes: np.ndarray, targets: np.ndarray, sample_weight: np.ndarray | None
) -> np.ndarray:
    """The weight of each row's class, times the row's own."""
    if targets.ndim == 2:
        weights = compute_sample_weight(class_weight, targets.astype(int))
    elif isinstance(class_weight, list):
        raise InputError("A list of class weights is for a y of several columns. Pass one dict.")
    elif class_weight == "balanced":
        totals = np.bincount(targets, sample_weight)
        shares = totals * np.count_nonzero(totals) / totals.sum() if totals.any() else totals
        weights = np.divide(1, shares, out=np.ones(len(shares)), where=shares != 0)[targets]
    else:
        weights = compute_class_weight(class_weight, classes=classes, y=classes)[targets]
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"Class weights must be finite and not negative. Got {class_weight!r}.")
    return weights if sample_weight is None else weights * sample_weight
