"""scikit-learn's multilayer perceptrons on Brisknet's engine: same seed, same model."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.metaestimators import available_if

from brisknet.engine import Examples, Objective
from brisknet.errors import InputError
from brisknet.estimators import labels
from brisknet.estimators.base import BaseMLP
from brisknet.estimators.inputs import dense
from brisknet.estimators.parameters import DESCRIPTION, NONE, RULES, Rule, one_of
from brisknet.features.targets import Classes, Multilabel, Numbers, Target

_WEIGHTS = Rule("a dict or a list of dicts", lambda value: isinstance(value, (dict, list)))


def _learns_in_batches(mlp: BaseMLP) -> bool:
    if mlp.solver == "lbfgs":
        raise AttributeError("partial_fit needs solver='adam' or 'sgd', not 'lbfgs'.")
    return True


@dataclass(eq=False, repr=False)
class MLPClassifier(ClassifierMixin, BaseMLP):
    __doc__ = f"""A multilayer perceptron that predicts a class, or several labels at once.

    It stands in for scikit-learn's class of this name, with the same fitted attributes.
    {DESCRIPTION}\
    class_weight : dict, "balanced" or None, default=None
        Multiplies the weight of each class's rows. "balanced" gives every class the same total.
        With several labels a row, give a list with a dict for each label.
    """

    hidden_layer_sizes: int | Sequence[int] = (100,)
    activation: str = "relu"
    _: KW_ONLY
    class_weight: dict[Any, float] | list[dict[int, float]] | str | None = None

    loss: ClassVar[str] = "log_loss"
    _rules: ClassVar = RULES | {"class_weight": NONE | one_of("balanced") | _WEIGHTS}
    _has_sparse_labels = False

    @available_if(_learns_in_batches)
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None) -> Self:
        """Train for one epoch on these rows. The first call must list all the `classes`."""
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            raise InputError(
                "partial_fit cannot balance classes, as it sees only some of the rows. Pass a dict "
                "of weights as class_weight: sklearn.utils.compute_class_weight works them out."
            )
        return self._partial_fit(X, y, sample_weight, classes)

    def predict(self, X: Any) -> Any:
        """Each row's likeliest class or, with several labels a row, a 0 or 1 for each label."""
        outputs = self._outputs(X, self._network(skips_softmax=True))
        if (choices := self._choose(outputs)).ndim == 2:
            marks = choices.astype(int)
            return sparse.csr_matrix(marks) if self._has_sparse_labels else marks
        # A model that has seen only one class still has an output for a second.
        return np.asarray(self.classes_).take(choices, mode="clip")

    def predict_proba(self, X: Any) -> np.ndarray:
        """A row of probabilities for each row of X, in the order of `classes_`."""
        outputs = self._outputs(X, self._network())
        return np.concatenate([1 - outputs, outputs], axis=1) if outputs.shape[1] == 1 else outputs

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The natural logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))

    @property
    def _is_multilabel(self) -> bool:
        return self.out_activation_ == "logistic" and self.n_outputs_ > 1

    def _choose(self, outputs: np.ndarray) -> np.ndarray:
        if self.out_activation_ == "softmax":
            return outputs.argmax(axis=1)
        return outputs > 0.5 if outputs.shape[1] > 1 else outputs[:, 0] > 0.5

    def _targets(self, y: Any, is_partial: bool, classes: Any = None) -> np.ndarray:
        found, targets = labels.find_classes(y)
        if not is_partial:
            self._settle_classes(found, y, labels.CHANGED_IN_FIT)
        elif classes is not None:
            listed, _ = labels.find_classes(labels.as_array(classes))
            self._settle_classes(listed, y, labels.CHANGED_IN_PARTIAL_FIT)
        elif not hasattr(self, "classes_"):
            raise InputError("classes must be passed on the first call to partial_fit.")

        is_multilabel = self._is_multilabel
        if y.shape[1:] != ((self.n_outputs_,) if is_multilabel else ()):
            expected = f"{self.n_outputs_} columns" if is_multilabel else "one column"
            raise InputError(f"Expected y with {expected}, found shape {y.shape}.")
        if is_multilabel:
            return targets
        return labels.class_indices(found.tolist(), self.classes_)[targets]

    def _settle_classes(self, classes: np.ndarray, y: Any, complaint: str) -> None:
        if not hasattr(self, "classes_"):
            self.classes_, self._has_sparse_labels = classes, sparse.issparse(y)
            is_exclusive = y.ndim == 1 and len(classes) > 2
            self.out_activation_ = "softmax" if is_exclusive else "logistic"
            self.n_outputs_ = len(classes) if is_exclusive or y.ndim == 2 else 1
        elif set(classes.tolist()) != set(self.classes_.tolist()):
            raise InputError(complaint.format(known=self.classes_, found=classes))

    def _weights(self, targets: np.ndarray, sample_weight: np.ndarray | None) -> np.ndarray | None:
        if self.class_weight is None:
            return sample_weight
        return labels.row_weights(self.class_weight, self.classes_, targets, sample_weight)

    def _objective(self) -> Objective:
        loss = "cross_entropy" if self.out_activation_ == "softmax" else "binary_cross_entropy"
        return Objective(loss, l2=self.alpha, dropout=self.dropout)

    def _quick_score(self, outputs: np.ndarray, examples: Examples) -> float:
        if len(self.classes_) == 1:
            return 1.0
        is_right = self._choose(outputs) == examples.targets
        is_right = is_right if examples.has_labels else is_right.all(axis=1)
        return float(np.average(is_right, weights=examples.weights))

    def _file_target(self) -> Target:
        if self._is_multilabel:
            return Multilabel(tuple(map(str, self.classes_)))
        return Classes(self.classes_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


@dataclass(eq=False, repr=False)
class MLPRegressor(RegressorMixin, BaseMLP):
    __doc__ = f"""A multilayer perceptron that predicts a number, or several.

    It stands in for scikit-learn's class of this name, with the same fitted attributes.
    {DESCRIPTION}\
    loss : {{"squared_error", "poisson", "absolute_error", "huber"}}, default="squared_error"
        The first two are halved. "poisson" is for counts, and predicts through an exponential.
        "absolute_error" predicts a median. "huber" is squared up to an error of 1, then straight.
    """

    loss: str = "squared_error"
    hidden_layer_sizes: int | Sequence[int] = (100,)
    activation: str = "relu"

    _rules: ClassVar = RULES | {
        "loss": one_of("squared_error", "poisson", "absolute_error", "huber")
    }

    @available_if(_learns_in_batches)
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train for one epoch on these rows."""
        return self._partial_fit(X, y, sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        """A number for each row of X or, with several outputs, a row of numbers."""
        outputs = self._outputs(X, self._network())
        return outputs.ravel() if outputs.shape[1] == 1 else outputs

    def _targets(self, y: Any, is_partial: bool, classes: Any = None) -> np.ndarray:
        targets = dense(y).reshape(y.shape[0], -1)
        if targets.dtype.kind not in "biuf":
            targets = check_array(targets, dtype=np.float64, input_name="y")
        if self.loss == "poisson" and targets.min() < 0:
            raise InputError(f"loss='poisson' needs y >= 0, but y holds {targets.min()}.")
        if not self.__sklearn_is_fitted__():
            self.n_outputs_ = targets.shape[1]
            self.out_activation_ = "exp" if self.loss == "poisson" else "identity"
        return targets

    def _objective(self) -> Objective:
        scale = 1 / self.n_outputs_ if self.loss in ("absolute_error", "huber") else 1.0
        return Objective(self.loss, scale, self.alpha, dropout=self.dropout)

    def _quoted_loss(self, loss: float) -> float:
        # scikit-learn descends the outputs' sum of squared errors, but quotes their mean.
        return loss / self.n_outputs_ if self.loss == "squared_error" else loss

    def _quick_score(self, outputs: np.ndarray, examples: Examples) -> float:
        truth, weights = examples.targets.astype(np.float64), examples.weights
        errors = np.average((truth - outputs) ** 2, 0, weights)
        spreads = np.average((truth - np.average(truth, 0, weights)) ** 2, 0, weights)
        # Where the truth is constant, R² is 1 for a perfect answer and 0 for any other.
        unexplained = np.divide(errors, spreads, out=np.sign(errors), where=spreads != 0)
        return float(1 - unexplained.mean())

    def _file_target(self) -> Target:
        count = self.n_outputs_
        return Numbers.plain(["target"] if count == 1 else [f"target_{n}" for n in range(count)])
