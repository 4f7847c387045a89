"""Pickles, model files, and weights that users have edited."""

import copy
import io
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError

import brisknet
from brisknet import InputError, MLPClassifier, MLPRegressor
from brisknet.model.file import read_state, write_state

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, y = load_iris(return_X_y=True)
FRAME = pd.DataFrame(X, columns=list("abcd"))
QUICK = {"hidden_layer_sizes": (8, 5), "max_iter": 5, "random_state": 0}
CASES = {
    "text": (MLPClassifier(class_weight={"a": 2}, **QUICK), FRAME, np.array(list("abc"))[y]),
    "binary": (MLPClassifier(class_weight={True: 2}, dropout=0.2, **QUICK), X, y > 0),
    "float32": (
        MLPClassifier(solver="sgd", learning_rate="invscaling", **QUICK),
        X.astype("f4"),
        y,
    ),
    "multilabel": (MLPClassifier(activation="logistic", **QUICK), X, np.eye(3, dtype=int)[y]),
    "poisson": (MLPRegressor("poisson", n_iter_no_change=np.inf, **QUICK), X, y),
    "multioutput": (MLPRegressor(early_stopping=True, **QUICK), X, X[:, :2]),
    "lbfgs": (MLPRegressor(solver="lbfgs", **QUICK), X, y),
}


def through_file(mlp, path):
    mlp.save(path)
    return type(mlp).load(path)


def through_pickle(mlp, path):
    return pickle.loads(pickle.dumps(mlp))


def through_read_only_map(mlp, path):
    joblib.dump(mlp, path)
    return joblib.load(path, mmap_mode="r")


@pytest.mark.parametrize("reload", [through_file, through_pickle, through_read_only_map])
@pytest.mark.parametrize("case", CASES)
def test_a_reloaded_estimator_is_the_same_and_goes_on_learning(case, reload, tmp_path):
    mlp, rows, answers = copy.deepcopy(CASES[case])
    loaded = reload(mlp.fit(rows, answers), tmp_path / "model")
    assert_equal(loaded.__getstate__(), mlp.__getstate__())
    before = loaded.coefs_[0].copy()
    for each in (mlp, loaded):
        each.set_params(solver="adam", early_stopping=False).partial_fit(rows, answers)
    assert_equal(loaded.coefs_, mlp.coefs_)
    assert not np.array_equal(loaded.coefs_[0], before)


@pytest.mark.parametrize("case", CASES)
def test_the_file_is_a_model_like_any_other(case, tmp_path):
    mlp, rows, answers = copy.deepcopy(CASES[case])
    mlp.fit(rows, answers).save(tmp_path / "model")
    found, expected = brisknet.load(tmp_path / "model").predict(rows), mlp.predict(rows)
    (assert_allclose if isinstance(mlp, MLPRegressor) else assert_equal)(found, expected)


def test_code_and_generators_stay_out_of_the_file(tmp_path):
    options = {"callbacks": [id], "scoring": max, "random_state": np.random.RandomState(0)}
    mlp = MLPClassifier(np.array([4, 3]), max_iter=np.int64(2), **options).fit(X, y)
    loaded = through_file(mlp, tmp_path / "model")
    assert [getattr(loaded, name) for name in options] == [None] * 3
    assert (loaded.hidden_layer_sizes, loaded.max_iter) == ((4, 3), 2)


def test_files_that_do_not_suit_are_refused(tmp_path):
    path = tmp_path / "model"
    with pytest.raises(NotFittedError):
        MLPRegressor().save(path)
    MLPRegressor(**QUICK).fit(X, y).save(path)
    with pytest.raises(InputError, match="not saved by an MLPClassifier"):
        MLPClassifier.load(path)
    for damage in ({"t_": "many"}, {"predict": 1}, {"_optimizer": {"rule": "adam"}}):
        state = read_state(path)
        state["extras"]["estimator"]["attributes"] |= damage
        write_state(tmp_path / "damaged", state)
        with pytest.raises(InputError, match="damaged"):
            MLPRegressor.load(tmp_path / "damaged")


def test_a_pickle_names_only_the_estimator_and_numpy():
    class Strict(pickle.Unpickler):
        def find_class(self, module, name):
            assert module.startswith("numpy") or name == "MLPClassifier"
            return super().find_class(module, name)

    mlp = MLPClassifier(early_stopping=True, **QUICK).fit(FRAME, y)
    assert_equal(Strict(io.BytesIO(pickle.dumps(mlp))).load().coefs_, mlp.coefs_)


def test_a_pickle_from_before_a_parameter_existed_still_opens():
    mlp = MLPClassifier(**QUICK).fit(X, y)
    del mlp.dropout, mlp.class_weight
    assert through_pickle(mlp, None).partial_fit(X, y).get_params()["dropout"] == 0


def test_edits_between_predictions_are_seen():
    mlp = MLPRegressor(hidden_layer_sizes=3, max_iter=2, random_state=0).fit(X, y)
    first = mlp.predict(X[:1])
    mlp.intercepts_[1] += 1
    assert_allclose(mlp.predict(X[:1]), first + 1)
    mlp.intercepts_[1] = mlp.intercepts_[1] + 1
    assert_allclose(mlp.predict(X[:1]), first + 2)
    mlp.activation = "tanh"
    hidden = np.tanh(X[:1] @ mlp.coefs_[0] + mlp.intercepts_[0])
    assert_allclose(mlp.predict(X[:1]), hidden @ mlp.coefs_[1][:, 0] + mlp.intercepts_[1])


def test_edited_weights_are_used_whatever_their_form():
    mlp = MLPRegressor(hidden_layer_sizes=3, max_iter=2).fit(X.astype(np.float32), y)
    mlp.coefs_ = [np.eye(2, 4, dtype=int).T, [[1], [2]]]  # and one unit fewer
    mlp.intercepts_[0], mlp.intercepts_[1][0] = [0, 0], 10
    assert_allclose(mlp.predict(X), X[:, 0] + 2 * X[:, 1] + 10)
    assert_allclose(mlp.partial_fit(X, y).coefs_[1], [[0.999], [1.999]])
    mlp.coefs_[1] = np.ones((5, 1))
    with pytest.raises(InputError, match=r"layer 2 have shape \(5, 1\)"):
        mlp.predict(X)
