"""Bad input, divergence and Ctrl-C, and the faults that are reported of scikit-learn's MLP."""

import copy
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV

from brisknet import DivergenceError, InputError, MLPClassifier, MLPRegressor
from brisknet.estimators.endings import Deadline

pytestmark = pytest.mark.filterwarnings("error", "ignore::sklearn.exceptions.ConvergenceWarning")

X, y = load_iris(return_X_y=True)
NAMES = np.array(["setosa", "versicolor", "virginica"])
QUICK = {"hidden_layer_sizes": 8, "max_iter": 5, "random_state": 0}
RUNAWAY = {"solver": "sgd", "activation": "identity", "max_iter": 10**6, "random_state": 0}


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("classes", [2, 3])
def test_early_stopping_with_text_labels_and_named_columns(library, classes):
    frame = library.DataFrame(dict(zip("abcd", X.T, strict=True)))
    named = MLPClassifier(early_stopping=True, **QUICK).fit(
        frame, library.Series(NAMES[y % classes])
    )
    plain = MLPClassifier(early_stopping=True, **QUICK).fit(X, y % classes)
    assert named.validation_scores_ == plain.validation_scores_
    for rows in (slice(None), slice(70, 71)):
        assert np.array_equal(named.predict(frame[rows]), NAMES[plain.predict(X[rows])])
        with pytest.raises(ValueError, match="same order"):
            named.predict(frame[["b", "a", "c", "d"]][rows])


@pytest.mark.parametrize("estimator", [MLPClassifier, MLPRegressor])
def test_a_validation_set_of_one_row_is_refused_before_training(estimator):
    with pytest.raises(InputError, match=r"too small.*validation_fraction"):
        estimator(early_stopping=True).fit(X[::15], y[::15])


def test_divergence_is_raised_at_once_and_by_name():
    epochs = []
    mlp = MLPRegressor(learning_rate_init=1, callbacks=epochs.append, **RUNAWAY)
    with pytest.raises(DivergenceError, match=r"diverged in iteration \d+.*learning_rate_init"):
        mlp.fit(X, y)
    assert len(epochs) < 10
    with pytest.raises(NotFittedError):
        mlp.predict(X)


def test_lbfgs_reports_divergence_too():
    with pytest.raises(DivergenceError):
        MLPRegressor(solver="lbfgs", **QUICK).fit(X * 1e300, y)


def test_divergence_under_early_stopping_restores_the_best_weights():
    mlp = MLPRegressor(learning_rate_init=1, early_stopping=True, **RUNAWAY)
    with pytest.warns(ConvergenceWarning, match="diverged.*best weights") as caught:
        mlp.fit(X, y, X_val=X, y_val=y)
    assert caught[0].filename == __file__
    assert np.isnan(mlp.validation_scores_[-1])
    assert len(mlp.validation_scores_) == len(mlp.loss_curve_) == mlp.n_iter_
    assert mlp.score(X, y) == pytest.approx(np.nanmax(mlp.validation_scores_))


def test_divergence_in_the_first_epoch_says_that_nothing_was_learned():
    mlp = MLPRegressor(learning_rate_init=1, early_stopping=True, batch_size=1, **RUNAWAY)
    with pytest.warns(ConvergenceWarning, match="untrained"):
        assert np.isfinite(mlp.fit(X, y).predict(X)).all()


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("warm_start", [False, True])
@pytest.mark.parametrize("bad", [(X * 1e200, y), (X, y * np.nan), (X[:9], y)])
def test_a_failed_fit_loses_nothing(bad, warm_start, method):
    mlp = MLPRegressor(warm_start=warm_start, **QUICK).fit(X, y)
    before = copy.deepcopy(mlp)
    with pytest.raises(ValueError):
        getattr(mlp, method)(*bad)
    assert np.array_equal(mlp.predict(X), before.predict(X))
    assert (mlp.loss_curve_, mlp.t_) == (before.loss_curve_, before.t_)
    assert mlp.partial_fit(X, y).loss_ < before.loss_


@pytest.mark.parametrize("warm_start", [False, True])
def test_partial_fit_on_batches_that_lack_classes(warm_start):
    mlp = MLPClassifier(warm_start=warm_start, learning_rate_init=0.01, random_state=0)
    for label in [0, 1, 2] * 40:
        mlp.partial_fit(X[y == label], NAMES[y[y == label]], classes=NAMES[::-1])
    assert mlp.score(X, NAMES[y]) > 0.9


def press_ctrl_c(monkeypatch, after):
    looks = iter(range(after))

    def check(*_):
        if next(looks, None) is None:
            raise KeyboardInterrupt

    monkeypatch.setattr(Deadline, "check", check)


@pytest.mark.parametrize("options", [{}, {"early_stopping": True}, {"solver": "lbfgs"}])
def test_ctrl_c_is_raised_and_leaves_what_was_learned(options, monkeypatch):
    mlp = MLPClassifier(learning_rate_init=0.02, n_iter_no_change=99, random_state=0, **options)
    press_ctrl_c(monkeypatch, after=40)
    with pytest.raises(KeyboardInterrupt):
        mlp.fit(X, y)
    assert 0 < mlp.n_iter_ <= 40
    assert mlp.score(X, y) > 0.9


def test_a_convergence_warning_made_an_error_leaves_the_model():
    mlp = MLPClassifier(**QUICK)
    with warnings.catch_warnings(action="error"), pytest.raises(ConvergenceWarning):
        mlp.fit(X, y)
    assert mlp.n_iter_ == len(mlp.loss_curve_) == 5


def test_ctrl_c_stops_a_grid_search(monkeypatch):
    press_ctrl_c(monkeypatch, after=2)
    with pytest.raises(KeyboardInterrupt):
        GridSearchCV(MLPClassifier(**QUICK), {"alpha": [0, 1]}).fit(X, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hidden_layer_sizes": (5, 0)}, "'hidden_layer_sizes' parameter of MLPClassifier"),
        ({"hidden_layer_sizes": "100"}, "a sequence of ints > 0"),
        ({"hidden_layer_sizes": (10**5, 10**5)}, "the limit is 500,000,000"),
        ({"activation": "swish"}, "'silu'. Got 'swish'"),
        ({"alpha": float("nan")}, r"range \[0, inf\)"),
        ({"batch_size": 0.5}, "'auto' or an int of at least 1"),
        ({"dropout": 1}, r"range \[0, 1\)"),
        ({"dropout": 0.1, "solver": "lbfgs"}, "dropout needs"),
        ({"n_threads": 0}, "'n_threads'"),
        ({"n_threads": 10**6}, "from 1 to 256"),
        ({"callbacks": ["print"]}, "a list of callables"),
        ({"scoring": "acuracy"}, "not a valid scoring value"),
        ({"early_stopping": True, "validation_fraction": 0}, "validation_fraction"),
        ({"class_weight": {0: -1}}, "not negative"),
        ({"class_weight": {"0": 2}}, "not in class_weight"),
        ({"class_weight": [{0: 1}]}, "one dict"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        MLPClassifier(**options).fit(X, y)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (y + 0.5, "continuous. y holds 0.5"),
        (np.array([None, "a", "b"], object)[y], "Unknown label type"),
        (np.array([1, "a", "b"], object)[y], "Unknown label type"),
        (pd.Series(NAMES[y]).where(y > 0), "NaN"),
        (np.c_[y, y], "a 0 or a 1"),
        (np.c_[y > 0, y > 1] * 2 - 1, "a 0 or a 1"),
        (y[1:], "150 and 149"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(ValueError, match=message):
        MLPClassifier().fit(X, labels)


def test_other_refusals():
    with pytest.raises(InputError, match="needs y >= 0"):
        MLPRegressor("poisson").fit(X, y - 1)
    with pytest.raises(InputError, match="cannot balance"):
        MLPClassifier(class_weight="balanced").partial_fit(X, y, classes=[0, 1, 2])
    with pytest.raises(InputError, match="go together"):
        MLPClassifier().fit(X, y, X_val=X)
    with pytest.raises(InputError, match="has classes not in"):
        MLPClassifier().fit(X, y, X_val=X, y_val=y + 1)
    with pytest.raises(InputError, match="y with one column"):
        MLPClassifier(**QUICK).fit(X, y).partial_fit(X, np.eye(3)[y])


@pytest.mark.parametrize("container", [np.array, np.asfortranarray, list, sparse.csr_array])
@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e300])
@pytest.mark.parametrize("rows", [1, 150])
def test_numbers_that_the_network_cannot_hold_are_refused(rows, value, container):
    mlp, spoiled = MLPClassifier(**QUICK).fit(X.astype(np.float32), y), X[:rows].copy()
    spoiled[-1, -1] = value
    with pytest.raises(ValueError, match=r"Input X contains (NaN|infinity or a value too large)"):
        mlp.predict(container(spoiled))


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
@pytest.mark.parametrize("index", [-1, 10**8])
def test_malformed_sparse_matrices_are_refused(form, index):
    matrix = sparse.coo_array(X).asformat(form)
    (matrix.coords[1] if form == "coo" else matrix.indices)[5] = index
    with pytest.raises(InputError, match="malformed"):
        MLPClassifier().fit(matrix, y)
    with pytest.raises(InputError, match="malformed"):
        MLPClassifier(**QUICK).fit(X, y).predict(matrix)
    with pytest.raises(InputError, match="malformed"):
        MLPClassifier().fit(X, matrix)


@pytest.mark.parametrize("answer", [0.9, "logged", np.ones(3)])
def test_only_true_from_a_callback_ends_a_fit(answer):
    assert MLPClassifier(callbacks=lambda _: answer, **QUICK).fit(X, y).n_iter_ == 5
    assert MLPClassifier(callbacks=lambda _: np.True_, **QUICK).fit(X, y).n_iter_ == 1


def test_a_scorer_is_given_weights_only_if_it_takes_them():
    def scores(scoring):
        mlp = MLPRegressor(scoring=scoring, early_stopping=True, **QUICK)
        return mlp.fit(X, y, np.full(len(y), 2)).validation_scores_

    assert scores(lambda mlp, X, y: len(y)) == [15] * 5
    assert scores(lambda mlp, X, y, sample_weight: sample_weight.sum()) == [30] * 5


def test_partial_fit_passes_over_a_batch_of_a_class_with_no_weight():
    mlp = MLPClassifier(class_weight={0: 0}, **QUICK)
    before = mlp.partial_fit(X[:1], y[:1], classes=[0, 1, 2]).predict_proba(X)
    assert np.array_equal(mlp.partial_fit(X[:9], y[:9]).predict_proba(X), before)


@pytest.mark.parametrize(
    "container", [set, tuple, pd.Series, pd.DataFrame, pl.DataFrame, np.vstack]
)
def test_classes_in_any_container(container):
    mlp = MLPClassifier(**QUICK).partial_fit(X, NAMES[y], classes=container(NAMES.tolist()))
    assert np.array_equal(mlp.classes_, NAMES)
