"""The same seed gives scikit-learn's model, to rounding."""

import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import neural_network

import brisknet

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning",
    "ignore:Got `batch_size`",
    "ignore:divide by zero encountered in log",
)

rng = np.random.default_rng(0)
X = rng.normal(size=(230, 7)) * (rng.random((230, 7)) < 0.7)
SIGNAL = X @ rng.normal(size=(7, 3)) / 2
WEIGHTS = rng.uniform(0.1, 3, 230)
TASKS = {
    "binary": ("MLPClassifier", np.where(SIGNAL[:, 0] > 0.3, "yes", "no"), {}),
    "multiclass": ("MLPClassifier", SIGNAL.argmax(axis=1) * 5, {}),
    "multilabel": ("MLPClassifier", (SIGNAL > 0).astype(int), {}),
    "regression": ("MLPRegressor", SIGNAL[:, 0], {}),
    "multioutput": ("MLPRegressor", SIGNAL, {}),
    "poisson": ("MLPRegressor", rng.poisson(np.exp(SIGNAL[:, 0] / 2)), {"loss": "poisson"}),
    "poissons": ("MLPRegressor", rng.poisson(np.exp(SIGNAL / 2)), {"loss": "poisson"}),
}


def pair(task, **options):
    name, y, own = TASKS[task]
    options = {"hidden_layer_sizes": (9, 5), "max_iter": 6, "random_state": 3, **own, **options}
    return getattr(brisknet, name)(**options), getattr(neural_network, name)(**options), y


def assert_same(ours, theirs, tolerance=1e-8):
    for name, expected in vars(theirs).items():
        if name[0] == "_" or name[-1] != "_":
            continue
        found = getattr(ours, name)
        if name in ("coefs_", "intercepts_"):
            for mine, other in zip(found, expected, strict=True):
                assert_allclose(mine, other, tolerance, tolerance, err_msg=name, strict=True)
        elif expected is None or name in ("classes_", "out_activation_"):
            assert np.array_equal(found, expected), name
        else:
            assert_allclose(found, expected, tolerance, tolerance, err_msg=name)
    for method in ("predict", "predict_proba", "predict_log_proba"):
        for rows in (X, X[:1].astype(np.float32)) if hasattr(theirs, method) else ():
            found, expected = getattr(ours, method)(rows), getattr(theirs, method)(rows)
            assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
            if found.dtype.kind == "f":
                assert_allclose(found, expected, tolerance * 10, tolerance * 10)
            else:
                assert np.array_equal(found, expected)


@pytest.mark.parametrize("name", ["MLPClassifier", "MLPRegressor"])
def test_parameters_and_methods_begin_with_scikit_learns(name):
    ours, theirs = getattr(brisknet, name), getattr(neural_network, name)
    assert {name for name in dir(theirs()) if name[0] != "_"} <= set(dir(ours()))
    for method in ("__init__", "fit", "partial_fit", "predict", "score"):
        found, expected = (
            [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]
            for function in (getattr(ours, method), getattr(theirs, method))
        )
        assert found[: len(expected)] == expected
    assert all(parameter in ours.__doc__ for parameter in ours().get_params())


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("solver", ["adam", "sgd", "lbfgs"])
@pytest.mark.parametrize("task", TASKS)
def test_every_task_and_solver(task, solver, weights):
    ours, theirs, y = pair(task, solver=solver, alpha=0.3)
    assert_same(ours.fit(X, y, weights), theirs.fit(X, y, weights))


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("task", TASKS)
def test_early_stopping_holds_out_the_same_rows_and_keeps_the_same_epoch(task, weights):
    options = {"n_iter_no_change": 2, "max_iter": 60, "learning_rate_init": 0.05}
    ours, theirs, y = pair(task, early_stopping=True, validation_fraction=0.2, **options)
    assert_same(ours.fit(X, y, weights), theirs.fit(X, y, weights))
    assert ours.n_iter_ < 60


OPTIONS = st.fixed_dictionaries(
    {
        "solver": st.sampled_from(["sgd", "adam", "sgd"]),
        "hidden_layer_sizes": st.lists(st.integers(1, 70), max_size=3),
        "activation": st.sampled_from(["relu", "tanh", "logistic", "identity"]),
        "batch_size": st.sampled_from(["auto", 31, 229, 1000]),
        "learning_rate": st.sampled_from(["constant", "invscaling", "adaptive"]),
        "learning_rate_init": st.sampled_from([1e-5, 0.01]),
        "momentum": st.sampled_from([0, 0.5, 0.9]),
        "nesterovs_momentum": st.booleans(),
        "beta_1": st.sampled_from([0, 0.9]),
        "beta_2": st.sampled_from([0.9, 0.999]),
        "epsilon": st.sampled_from([1e-8, 1e-3]),
        "power_t": st.sampled_from([0.1, 0.5]),
        "shuffle": st.booleans(),
        "early_stopping": st.booleans(),
        "tol": st.sampled_from([0, 0.05]),
        "n_iter_no_change": st.sampled_from([1, 10]),
        "random_state": st.integers(0, 99),
    }
)


@given(st.sampled_from(list(TASKS)), OPTIONS, st.sampled_from([np.asarray, sparse.csc_array]))
def test_any_options_through_a_warm_start(task, options, container):
    ours, theirs, y = pair(task, warm_start=True, **options)
    for _ in range(2):
        assert_same(ours.fit(container(X), y), theirs.fit(container(X), y))


@given(st.sampled_from(list(TASKS)), OPTIONS, st.booleans())
def test_any_options_through_partial_fits(task, options, fits_first):
    ours, theirs, y = pair(task, **options | {"early_stopping": False})
    classes = np.unique(y) if y.ndim == 1 else range(3)
    extra = {"classes": list(classes)} if hasattr(ours, "predict_proba") else {}
    for mlp in (ours, theirs):
        if fits_first:
            mlp.fit(X, y)
        for rows in (slice(0, 40), slice(40, 41), slice(None), slice(50, 60), slice(60, 70)):
            mlp.partial_fit(X[rows], y[rows], WEIGHTS[rows], **extra)
        mlp.coefs_[0][0] = 0
        mlp.set_params(alpha=0.5, learning_rate_init=0.1).partial_fit(X, y)
    assert_same(ours, theirs)


@pytest.mark.parametrize("solver", ["adam", "sgd", "lbfgs"])
@pytest.mark.parametrize("task", ["multiclass", "regression"])
@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int64, bool])
def test_every_type_of_input(dtype, task, solver):
    ours, theirs, y = pair(task, solver=solver)
    rows = np.abs(X * 2).astype(dtype)
    assert_same(ours.fit(rows, y), theirs.fit(rows, y), 1e-4 if dtype == np.float32 else 1e-8)


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_batches_of_many_slices(solver):
    ours, theirs, y = pair("multiclass", solver=solver, batch_size=600)
    rows, y = np.tile(X, (4, 1)), np.tile(y, 4)
    assert_same(ours.fit(rows, y), theirs.fit(rows, y))


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_a_shared_generator_is_left_in_the_same_state(solver):
    ours, theirs, y = pair("binary", solver=solver, early_stopping=True, warm_start=True)
    for mlp in (ours, theirs):
        mlp.set_params(random_state=np.random.RandomState(1)).fit(X, y).fit(X, y)
    assert_same(ours, theirs)
    assert ours.random_state.rand() == theirs.random_state.rand()


def test_one_class():
    ours, theirs, _ = pair("binary", early_stopping=True)
    assert_same(ours.fit(X, np.full(len(X), 7)), theirs.fit(X, np.full(len(X), 7)))


def test_sparse_labels_come_back_sparse():
    ours, theirs, y = pair("multilabel")
    found, expected = (mlp.fit(X, sparse.csr_array(y)).predict(X) for mlp in (ours, theirs))
    assert np.array_equal(found.toarray(), expected.toarray())


def test_verbose_lines_can_be_parsed_as_before(capsys):
    ours, theirs, y = pair("binary", verbose=True, early_stopping=True)
    ours.fit(X, y)
    printed = capsys.readouterr().out
    theirs.fit(X, y)
    assert printed == capsys.readouterr().out


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "options",
    [
        {"max_iter": np.int8(3)},
        {"max_iter": np.int32(2**31 - 1), "tol": 1},
        {"validation_fraction": np.float32(0.25), "early_stopping": True},
        {"hidden_layer_sizes": {4}},
    ],
)
def test_parameters_of_other_types(options):
    ours, theirs, y = pair("multiclass", **options)
    assert_same(ours.fit(X, y), theirs.fit(X, y))


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_a_warm_start_from_weights_set_by_hand(solver):
    ours, theirs, y = pair("regression", solver=solver, warm_start=True)
    theirs.fit(X, y)
    ours.coefs_ = [weights.tolist() for weights in theirs.coefs_]
    ours.intercepts_ = [biases[None].copy() for biases in theirs.intercepts_]
    ours.out_activation_ = "identity"
    assert_allclose(ours.fit(X, y).predict(X), theirs.fit(X, y).predict(X))
