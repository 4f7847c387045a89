"""What the estimators can do that scikit-learn's cannot."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import load_iris, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import f1_score, log_loss, mean_absolute_error, recall_score, roc_auc_score
from sklearn.utils import compute_sample_weight

from brisknet import MLPClassifier, MLPRegressor
from brisknet.estimators import endings

pytestmark = pytest.mark.filterwarnings("error", "ignore::sklearn.exceptions.ConvergenceWarning")

X, y = load_iris(return_X_y=True)
SKEWED_X, SKEWED_Y = make_classification(600, weights=[0.93], class_sep=0.5, random_state=0)


def classifier(**options):
    return MLPClassifier(**{"hidden_layer_sizes": 8, "max_iter": 8, "random_state": 0, **options})


def assert_same_weights(one, other):
    for mine, theirs in zip(one.coefs_, other.coefs_, strict=True):
        assert_allclose(mine, theirs, rtol=1e-10)


@pytest.mark.parametrize("options", [{}, {"solver": "lbfgs"}, {"early_stopping": True}])
@pytest.mark.parametrize("class_weight", ["balanced", {"rare": 9.0}])
def test_class_weights_are_sample_weights(class_weight, options):
    labels = np.array(["common", "rare"])[SKEWED_Y]
    weights = compute_sample_weight(class_weight, labels)
    assert_same_weights(
        classifier(class_weight=class_weight, **options).fit(SKEWED_X, labels),
        classifier(**options).fit(SKEWED_X, labels, weights),
    )


def test_balancing_finds_the_rare_class():
    plain, balanced = (
        classifier(class_weight=weight, max_iter=60).fit(SKEWED_X, SKEWED_Y).predict(SKEWED_X)
        for weight in (None, "balanced")
    )
    assert recall_score(SKEWED_Y, balanced) > recall_score(SKEWED_Y, plain) + 0.3


def test_balancing_counts_sample_weights():
    assert_same_weights(
        classifier(class_weight="balanced").fit(X, y, np.where(y == 0, 4.0, 1.0)),
        classifier().fit(X, y, 2.0),
    )


def test_class_weights_for_several_labels_and_for_batches_that_lack_a_class():
    marks, weights = np.c_[y == 0, y == 1].astype(int), [{0: 1, 1: 3}, {0: 1, 1: 2}]
    assert_same_weights(
        classifier(class_weight=weights).fit(X, marks),
        classifier().fit(X, marks, np.array([3, 2, 1])[y]),
    )
    assert_same_weights(
        classifier(class_weight={0: 3, 2: 5}).partial_fit(X[:90], y[:90], classes=[0, 1, 2]),
        classifier().partial_fit(X[:90], y[:90], np.array([3, 1])[y[:90]], classes=[0, 1, 2]),
    )


def test_dropout_is_seeded_and_acts_only_in_training():
    mlp = classifier(dropout=0.5, shuffle=False, max_iter=100).fit(X, y)
    assert_same_weights(mlp, clone(mlp).fit(X, y))
    assert mlp.loss_ > 1.1 * log_loss(y, mlp.predict_proba(X))
    assert np.array_equal(mlp.predict_proba(X), mlp.predict_proba(X))


def test_dropout_drops_other_units_at_each_warm_start():
    mlp = classifier(dropout=0.5, warm_start=True, max_iter=1, learning_rate_init=1e-12)
    assert len({round(mlp.fit(X, y).loss_, 6) for _ in range(3)}) == 3


def test_hidden_activations():
    mlp = classifier(hidden_layer_sizes=(6, 3), activation="tanh").fit(X, y)
    first = np.tanh(X @ mlp.coefs_[0] + mlp.intercepts_[0])
    assert_allclose(mlp.hidden_activations(X, 0), first)
    assert_allclose(mlp.hidden_activations(X), np.tanh(first @ mlp.coefs_[1] + mlp.intercepts_[1]))
    with pytest.raises(ValueError, match="no hidden layer 2: this network has 2"):
        mlp.hidden_activations(X, 2)


@pytest.mark.parametrize(
    ("activation", "formula"),
    [
        ("leaky_relu", lambda z: np.where(z > 0, z, z / 100)),
        ("elu", lambda z: np.where(z > 0, z, np.expm1(z))),
        ("softplus", lambda z: np.logaddexp(0, z)),
        ("silu", lambda z: z / (1 + np.exp(-z))),
    ],
)
def test_more_activations(activation, formula):
    mlp = classifier(activation=activation, solver="lbfgs", max_iter=60).fit(X, y)
    sums = X @ mlp.coefs_[0] + mlp.intercepts_[0]
    assert_allclose(mlp.hidden_activations(X), formula(sums), atol=1e-9)
    assert mlp.score(X, y) > 0.95


def test_given_validation_rows_are_watched_and_change_nothing():
    mlp = classifier().fit(X[::2], y[::2], X_val=X[1::2], y_val=y[1::2])
    assert_same_weights(mlp, classifier().fit(X[::2], y[::2]))
    assert len(mlp.validation_loss_curve_) == len(mlp.validation_scores_) == 8
    assert_allclose(mlp.validation_loss_curve_[-1], log_loss(y[1::2], mlp.predict_proba(X[1::2])))
    assert mlp.validation_scores_[-1] == mlp.score(X[1::2], y[1::2])


def test_the_validation_loss_curve_comes_with_early_stopping():
    assert classifier().fit(X, y).validation_loss_curve_ is None
    assert len(classifier(early_stopping=True).fit(X, y).validation_loss_curve_) == 8


@pytest.mark.parametrize(
    ("scoring", "metric"),
    [
        ("loss", lambda mlp, X, y: -log_loss(y, mlp.predict_proba(X))),
        ("roc_auc", lambda mlp, X, y: roc_auc_score(y, mlp.predict_proba(X)[:, 1])),
        ("f1_macro", lambda mlp, X, y: f1_score(y, mlp.predict(X), average="macro")),
        (MLPClassifier.score, MLPClassifier.score),
    ],
)
def test_the_stopping_metric_chooses_the_epoch(scoring, metric):
    frame = pd.DataFrame(SKEWED_X).add_prefix("column ")
    labels = np.array(["common", "rare"])[SKEWED_Y]
    mlp = classifier(scoring=scoring, early_stopping=True, max_iter=300, learning_rate_init=0.05)
    mlp.fit(frame[:300], labels[:300], X_val=frame[300:], y_val=labels[300:])
    assert mlp.t_ == 300 * mlp.n_iter_ < 300 * 300
    assert mlp.best_validation_score_ == max(mlp.validation_scores_)
    kept = metric(mlp, frame[300:], labels[300:])
    assert_allclose(mlp.best_validation_score_, kept)


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_callbacks_see_each_iteration_and_may_stop(solver, recwarn):
    seen = []
    callbacks = [lambda mlp: mlp.n_iter_ == 3, lambda mlp: seen.append(mlp.predict_proba(X))]
    mlp = classifier(solver=solver, callbacks=callbacks).fit(X, y)
    assert mlp.n_iter_ == len(seen) == 3
    assert not recwarn
    assert not np.array_equal(seen[0], seen[1])
    assert np.array_equal(seen[-1], mlp.predict_proba(X))


def test_a_callback_may_edit_the_weights():
    def prune(mlp):
        mlp.coefs_[0][0] = 0

    def check(mlp):
        assert mlp.n_iter_ == 1 or np.abs(mlp.coefs_[0][0]).max() < 0.01

    assert not classifier(callbacks=[check, prune]).fit(X, y).coefs_[0][0].any()


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_the_time_limit(solver, monkeypatch):
    monkeypatch.setattr(endings, "perf_counter", itertools.count().__next__)  # a second a look
    with pytest.warns(ConvergenceWarning, match="max_time=20"):
        mlp = classifier(solver=solver, max_iter=1000, max_time=20).fit(X, y)
    assert 0 < mlp.n_iter_ <= 20
    assert mlp.predict(X).shape == y.shape


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
@pytest.mark.parametrize("loss", ["absolute_error", "huber"])
def test_robust_losses_ignore_outliers(loss, solver):
    x = np.linspace(-1, 1, 100)[:, None]
    truth = np.c_[2 * x, -x]
    spoiled = truth + 50 * (np.arange(100)[:, None] % 20 == 0)
    options = {"solver": solver, "learning_rate_init": 0.02, "max_iter": 400, "random_state": 0}
    robust, plain = (
        MLPRegressor(name, (), **options).fit(x, spoiled) for name in (loss, "squared_error")
    )
    assert mean_absolute_error(truth, robust.predict(x)) < 0.1
    assert mean_absolute_error(truth, plain.predict(x)) > 1


def test_absolute_error_is_quoted_as_the_mean():
    mlp = MLPRegressor("absolute_error", 5, solver="lbfgs", alpha=0, max_iter=3).fit(X, X[:, :2])
    assert_allclose(mlp.loss_, mean_absolute_error(X[:, :2], mlp.predict(X)))


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_the_thread_count_changes_no_bit(solver):
    one, three = (
        classifier(hidden_layer_sizes=70, solver=solver, n_threads=count).fit(SKEWED_X, SKEWED_Y)
        for count in (1, 3)
    )
    assert np.array_equal(one.predict_proba(SKEWED_X), three.predict_proba(SKEWED_X))
