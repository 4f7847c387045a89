"""What MLPClassifier and MLPRegressor have in common.

All that they predict follows from their public attributes, which users may edit or set by hand.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import Tags, check_random_state

from brisknet.engine import Examples, Network, NotFiniteError, Objective
from brisknet.errors import InputError
from brisknet.estimators import inputs
from brisknet.estimators.descent import Descent
from brisknet.estimators.inputs import FLOAT32, FLOAT64, Labelled
from brisknet.estimators.lbfgs import fit_lbfgs
from brisknet.estimators.parameters import Parameters, Rule, check_parameters
from brisknet.estimators.stochastic import CURVES, StochasticFit
from brisknet.training.starts import MOST_WEIGHTS

if TYPE_CHECKING:
    from brisknet.features.targets import Target


class BaseMLP(Parameters, BaseEstimator):
    hidden_layer_sizes: Any
    activation: str
    coefs_: list[np.ndarray]
    intercepts_: list[np.ndarray]
    out_activation_: str

    _rules: ClassVar[dict[str, Rule]]
    _optimizer: Descent | None = None
    _no_improvement_count = 0
    # The last network, by its arrays' identities: building one takes longer than predicting a row.
    # It is in a dict because predicting must not assign to the estimator.
    _recent: dict[tuple[Any, ...], Network] | None = None

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, X_val: Any = None, y_val: Any = None
    ) -> Self:
        """Train on rows X, dense or sparse, and their answers y.

        `X_val` and `y_val` are scored after each epoch, and `early_stopping` uses them in place
        of rows held out from X. After Ctrl-C the weights are usable. After an error, the
        estimator is as it was.
        """
        carries_on = self.warm_start and self.__sklearn_is_fitted__()
        with self._undone_by_errors(carries_on):
            if not carries_on:
                self._forget()
            training, random = self._begin(X, y, sample_weight, None, is_partial=False)
            self._optimizer, validation = None, None
            if X_val is not None or y_val is not None:
                validation = self._validation(X_val, y_val)
            if self.solver == "lbfgs":
                fit_lbfgs(self, training.examples)
            else:
                StochasticFit(self, training, random, validation).finish()
        return self

    def hidden_activations(self, X: Any, layer: int = -1) -> np.ndarray:
        """A hidden layer's values for each row. The first layer is 0, and the last is -1."""
        network = self._network()
        count = len(network.weights) - 1
        if not -count <= layer < count:
            raise InputError(f"There is no hidden layer {layer}: this network has {count}.")
        return self._outputs(X, network.first_layers(layer % count + 1))

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file, which holds no pickle. Callables among the parameters stay out."""
        from brisknet.estimators import saving

        saving.save(self, path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """The estimator that `save` wrote, ready to predict or to go on learning."""
        from brisknet.estimators import saving

        return saving.load(cls, path)

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> Self:
        if self.early_stopping:
            raise InputError("partial_fit does not support early_stopping=True.")
        with self._undone_by_errors(carries_on=self.__sklearn_is_fitted__()):
            training, random = self._begin(X, y, sample_weight, classes, is_partial=True)
            StochasticFit(self, training, random, is_partial=True).finish()
        return self

    def _begin(
        self, X: Any, y: Any, sample_weight: Any, classes: Any, is_partial: bool
    ) -> tuple[Labelled, np.random.RandomState]:
        """Check everything, and make the weights ready to be trained in place."""
        check_parameters(self, self._rules)
        is_fresh = not self.__sklearn_is_fitted__()
        if not is_fresh:
            self._adopt_weights()
        rows = inputs.checked_rows(self, X, reset=is_fresh)
        y = inputs.checked_answers(self, y, len(rows))
        sample_weight = inputs.checked_weights(sample_weight, len(rows))
        targets = self._targets(y, is_partial, classes)
        weights = self._weights(targets, sample_weight)
        given = sample_weight if is_partial else weights  # A batch may hold only ignored classes.
        if given is not None and not given.any():
            raise InputError("Sample weights must contain at least one non-zero number.")

        random = check_random_state(self.random_state)
        if is_fresh:
            self._start(FLOAT32 if rows.values.dtype == FLOAT32 else FLOAT64, random)
        self.n_layers_, self.n_iter_ = len(self.coefs_) + 1, 0
        rows = inputs.finite(inputs.convert(rows, self.coefs_[0].dtype))
        return Labelled(Examples(rows, targets, weights), y, sample_weight), random

    def _adopt_weights(self) -> None:
        """Make the weights fit to be trained. They may be read-only, edited or set by hand."""
        network = self._network()
        dtype = FLOAT64 if self.solver == "lbfgs" else network.dtype
        self.coefs_, self.intercepts_ = (
            [np.require(array, dtype, "W") for array in arrays]
            for arrays in (network.weights, network.biases or ())
        )
        self.n_features_in_, self.n_outputs_ = network.sizes[0], network.sizes[-1]
        self.t_ = getattr(self, "t_", 0)

    def _start(self, dtype: np.dtype, random: np.random.RandomState) -> None:
        """Glorot's uniform start, drawn in scikit-learn's order: weights, biases, next layer."""
        sizes = self.hidden_layer_sizes
        hidden = map(int, sizes if np.iterable(sizes) else [sizes])
        shapes = list(pairwise([self.n_features_in_, *hidden, self.n_outputs_]))
        if (count := sum(map(math.prod, shapes))) > MOST_WEIGHTS:
            raise InputError(f"{count:,} weights are too many: the limit is {MOST_WEIGHTS:,}.")
        weights, biases = [], []
        for shape in shapes:
            limit = math.sqrt((2 if self.activation == "logistic" else 6) / sum(shape))
            weights.append(random.uniform(-limit, limit, shape).astype(dtype, copy=False))
            biases.append(random.uniform(-limit, limit, shape[1]).astype(dtype))
        self.coefs_, self.intercepts_, self.t_, self.loss_ = weights, biases, 0, math.nan
        self._recent = {}
        self._adopt_weights()

    def _validation(self, X: Any, y: Any) -> Labelled:
        if X is None or y is None or self.solver == "lbfgs":
            raise InputError("X_val and y_val go together, and need solver='adam' or 'sgd'.")
        rows = inputs.finite(inputs.convert(inputs.checked_rows(self, X), self.coefs_[0].dtype))
        y = inputs.checked_answers(self, y, len(rows))
        targets = self._targets(y, is_partial=True)
        return Labelled(Examples(rows, targets, self._weights(targets, None)), y, None)

    def _forget(self) -> None:
        learned = [name for name in vars(self) if name.endswith("_") and name[0] != "_"]
        for name in learned:
            delattr(self, name)
        self._no_improvement_count = 0

    @contextmanager
    def _undone_by_errors(self, carries_on: bool) -> Iterator[None]:
        """A fit that carries on changes the weights and the curves in place."""
        before = vars(self).copy()
        if carries_on:
            for name in ("coefs_", "intercepts_"):
                before[name] = [np.array(array) for array in before[name]]
        lengths = [(curve, len(curve)) for curve in map(before.get, CURVES) if curve is not None]
        try:
            yield
        except BaseException as error:
            # Ctrl-C leaves what was learned, and so does a warning that a filter made an error.
            is_fault = isinstance(error, Exception) and not isinstance(error, ConvergenceWarning)
            if is_fault or not self.__sklearn_is_fitted__():
                self.__dict__ = before
                for curve, length in lengths:
                    del curve[length:]
            raise

    def _network(self, skips_softmax: bool = False) -> Network:
        """The network that the attributes describe now. It shares their arrays where it can."""
        if not hasattr(self, "coefs_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call `fit` first.")
        hidden, output = self.activation, self.out_activation_
        if skips_softmax and output == "softmax":
            output = "identity"
        key = (hidden, output, *map(id, self.coefs_), *map(id, self.intercepts_))
        if self._recent and (network := self._recent.get(key)):
            return network
        names = ["sigmoid" if name == "logistic" else name for name in (hidden, output)]
        try:
            network = Network(self.coefs_, self.intercepts_, *names)
        except (InputError, AttributeError):  # Edits may leave lists, or mixed precisions.
            weights = [np.asarray(array, FLOAT64) for array in self.coefs_]
            biases = [np.asarray(array, FLOAT64).ravel() for array in self.intercepts_]
            network = Network(weights, biases, *names)
        if self._recent is not None:
            if len(self._recent) > 1:  # There is room for one with the softmax and one without.
                self._recent.clear()
            self._recent[hidden, output, *map(id, network.parameters)] = network
        return network

    def _outputs(self, X: Any, network: Network) -> np.ndarray:
        rows = inputs.checked_rows(self, X)
        dtype = np.promote_types(rows.values.dtype, network.dtype)  # as a matrix product's
        try:
            outputs = network.predict(inputs.convert(rows, network.dtype), self.n_threads)
        except NotFiniteError:
            inputs.finite(rows)  # for scikit-learn's words
            raise
        return outputs.astype(dtype, copy=False)

    def _call_back(self) -> bool:
        """Call every callback. Only True stops the fit: a lambda may well return a score."""
        callbacks = [self.callbacks] if callable(self.callbacks) else self.callbacks or ()
        answers = [callback(self) for callback in callbacks]
        return any(answer is True or answer is np.True_ for answer in answers)

    def _targets(self, y: Any, is_partial: bool, classes: Any = None) -> np.ndarray:
        """Checked answers, as `Examples` takes them. The first to come decide the outputs."""
        raise NotImplementedError

    def _weights(self, targets: np.ndarray, sample_weight: np.ndarray | None) -> np.ndarray | None:
        """How much each row counts."""
        return sample_weight

    def _objective(self) -> Objective:
        raise NotImplementedError

    def _quoted_loss(self, loss: float) -> float:
        """The engine's loss, as `loss_` gives it."""
        return loss

    def _quick_score(self, outputs: np.ndarray, examples: Examples) -> float:
        """What `score` would say, without its checks."""
        raise NotImplementedError

    def _file_target(self) -> "Target":
        """How the model file turns outputs into answers."""
        raise NotImplementedError

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coefs_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """Plain values and arrays, which name no class that a later version might change."""
        state = dict(super().__getstate__())
        state.pop("_recent", None)
        if self._optimizer:
            state["_optimizer"] = self._optimizer.state()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._recent = {}
        if saved := state.get("_optimizer"):
            self._optimizer = Descent(**saved)
