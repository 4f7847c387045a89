"""scikit-learn's own tests, from the installed package, with our classes in place of its."""

import pytest
from sklearn.neural_network.tests import test_mlp as theirs
from sklearn.utils.estimator_checks import parametrize_with_checks

from brisknet import MLPClassifier, MLPRegressor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

OURS = {theirs.MLPClassifier: MLPClassifier, theirs.MLPRegressor: MLPRegressor}
CALLS_A_PRIVATE_METHOD = {"test_gradient"}


def with_our_classes(mark):
    if mark.name != "parametrize":
        return mark
    names, values = mark.args
    values = [OURS.get(value, value) if isinstance(value, type) else value for value in values]
    return pytest.mark.parametrize(names, values, **mark.kwargs).mark


for name, test in vars(theirs).items():
    if name.startswith("test_") and name not in CALLS_A_PRIVATE_METHOD:
        test.pytestmark = [with_our_classes(mark) for mark in getattr(test, "pytestmark", ())]
        globals()[name] = test


@pytest.fixture(autouse=True)
def swap_classes(monkeypatch):
    for original, ours in OURS.items():
        monkeypatch.setattr(theirs, original.__name__, ours)
        monkeypatch.setattr(original, "fit", None)  # A test that still reached it would fail.


@pytest.fixture
def global_random_seed():
    return 42


def without_decision_function(mark):
    """One check is for a method that neither their classifier nor ours has."""
    names, cases = mark.args
    cases = [case for case in cases if "format_decision_function" not in repr(case[1])]
    return pytest.mark.parametrize(names, cases, **mark.kwargs)


@without_decision_function(parametrize_with_checks([MLPClassifier(), MLPRegressor()]))
def test_estimator_conventions(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Or the check of array types skips itself.
    check(estimator)
