import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import estimator_checks_generator

import brisknet
from brisknet import TabularClassifier, TabularRegressor

SMALL = {"members": 1, "hidden": (16,), "epochs": 30, "threads": 1}


@pytest.fixture
def frame(rng):
    return pd.DataFrame(
        {"label": rng.normal(size=200), "kind": pd.Categorical(rng.choice(["p", "q", None], 200))}
    )


@pytest.mark.parametrize("labels", [["10", "9"], [True, False], [7, 3], [" b", "a"]])
def test_a_classifier_answers_in_the_labels_given(frame, labels):
    y = np.where(frame["kind"] == "p", *labels)
    classifier = TabularClassifier(**SMALL).fit(frame, y)
    assert classifier.classes_.tolist() == sorted(labels)
    assert np.array_equal(classifier.predict(frame), y)
    assert np.array_equal(classifier.predict(pl.from_pandas(frame[["kind", "label"]])), y)
    assert classifier.summary_["accuracy"] == 1


def test_a_regressor_is_what_train_makes(frame, tmp_path):
    y = (frame["label"] * 2 + (frame["kind"] == "q")).rename("price").mask(frame.index == 3)
    regressor = pickle.loads(pickle.dumps(TabularRegressor(**SMALL).fit(frame, y)))
    expected = brisknet.train(frame.assign(price=y), target="price", **SMALL).predict(frame)
    assert np.array_equal(regressor.predict(frame), expected)
    regressor.save(tmp_path / "m.safetensors")
    assert brisknet.load(tmp_path / "m.safetensors").evaluate(frame.assign(price=y)).rmse < 0.5


def test_a_grid_search_can_choose_columns(frame):
    search = GridSearchCV(TabularRegressor(**SMALL), {"ignore": ["label", "kind"]}, cv=2)
    search.fit(frame, frame["label"].to_numpy() * 2)
    assert search.best_params_ == {"ignore": "kind"}
    assert search.best_score_ > 0.9


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [TabularClassifier, TabularRegressor])
def test_conventions(kind):
    # One looks for scikit-learn's own wording, and the other for arrays on a GPU.
    left_out = ("check_fit2d_1sample", "check_array_api_input")
    for estimator, check in estimator_checks_generator(kind(**SMALL)):
        if check.func.__name__ not in left_out:
            check(estimator)
