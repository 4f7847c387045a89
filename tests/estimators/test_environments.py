"""The places where estimators get used: searches, threads, forks and read-only installs."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import brisknet
from brisknet import MLPClassifier
from brisknet.estimators.passes import in_row_order

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, y = (part[:400] for part in load_digits(return_X_y=True))

PRELUDE = """
import numpy as np
from sklearn.datasets import load_iris
from brisknet import MLPClassifier

X, y = load_iris(return_X_y=True)
mlp = MLPClassifier(solver="lbfgs", max_iter=40, random_state=0)
"""


def probabilities(rows=X, **options):
    mlp = MLPClassifier(max_iter=4, random_state=0, **options)
    return mlp.fit(rows, y).predict_proba(rows)


def run(script, **environment):
    command = [sys.executable, "-W", "ignore", "-c", PRELUDE + script]
    subprocess.run(command, env=os.environ | environment, check=True, timeout=600)


def test_inside_other_estimators():
    mlp = MLPClassifier(max_iter=30, learning_rate_init=0.01, random_state=0)
    pipeline = make_pipeline(StandardScaler(), CalibratedClassifierCV(mlp, cv=2))
    assert cross_val_score(pipeline, X, y, cv=2).mean() > 0.75


def test_weights_are_routed_through_a_pipeline():
    mlp, weights = MLPClassifier(max_iter=2, random_state=0), y + 1.0
    expected = mlp.fit(X, y, weights).predict_proba(X)
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(mlp.set_fit_request(sample_weight=True))
        pipeline.fit(X, y, sample_weight=weights)
    assert np.array_equal(pipeline.predict_proba(X), expected)


def test_several_threads_fit_and_predict_at_once():
    shared = MLPClassifier(max_iter=2).fit(X, y)
    expected = probabilities(), shared.predict_proba(X)

    def work(_):
        return probabilities(n_threads=2), shared.predict_proba(X)

    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(found, expected) for found in pool.map(work, range(8)))


@pytest.mark.parametrize(
    "rearranged",
    [
        np.asfortranarray,
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: X[::-1].copy()[::-1],
        lambda X: X.astype(">f8"),
        lambda X: np.frombuffer(X.tobytes()).reshape(X.shape),
        lambda X: np.frombuffer(b"." + X.tobytes(), offset=1).reshape(X.shape),
    ],
    ids=["by column", "strided", "reversed", "big-endian", "read-only", "unaligned"],
)
def test_any_layout_in_memory(rearranged):
    assert np.array_equal(probabilities(rearranged(X)), probabilities())
    mlp = MLPClassifier(max_iter=1).fit(X, y)
    assert np.array_equal(mlp.predict_proba(rearranged(X[:2])), mlp.predict_proba(X[:2]))


def test_a_fork_after_a_fit():
    run("""
import multiprocessing

def refit():
    assert np.array_equal(mlp.fit(X, y).predict_proba(X), expected)

expected = mlp.set_params(n_threads=2).fit(X, y).predict_proba(X)
if "fork" in multiprocessing.get_all_start_methods():
    child = multiprocessing.get_context("fork").Process(target=refit)
    child.start()
    child.join()
    assert child.exitcode == 0
""")


def test_a_parallel_search_from_a_read_only_install_with_a_cold_cache(tmp_path):
    """The workers compile at once, and fill the user's cache since the package's is closed."""
    install, cache = tmp_path / "install", tmp_path / "cache"
    leave_out = shutil.ignore_patterns("__pycache__", "*.gz", "*.safetensors")
    shutil.copytree(Path(brisknet.__file__).parent, install / "brisknet", ignore=leave_out)
    for package in list(install.rglob("__init__.py")):
        package.with_name("__pycache__").touch()  # Unlike a permission, a file stops root too.
    script = f"""
from pathlib import Path
from sklearn.model_selection import GridSearchCV
import brisknet

assert Path(brisknet.__file__).is_relative_to({str(install)!r})
search = GridSearchCV(mlp, {{"alpha": [1e-4, 1e3]}}, cv=2, n_jobs=2, error_score="raise").fit(X, y)
assert search.best_params_ == {{"alpha": 1e-4}} and search.score(X, y) > 0.9
"""
    run(script, PYTHONPATH=str(install), XDG_CACHE_HOME=str(cache), NUMBA_CACHE_DIR="")
    assert not list(install.rglob("*.nbi"))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(1001, 509), (16, 31_253), (29_441, 17), (3, 170_000)])
def test_large_arrays_are_put_in_row_order(shape, dtype):
    values = np.random.default_rng(0).random(shape[::-1], dtype).T
    rows = in_row_order(values, np.dtype(dtype))
    assert rows.flags.c_contiguous
    assert np.array_equal(rows, values)


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("other", [np.float32, np.int64, bool])
def test_frames_of_any_length_and_mixture(library, other):
    columns = {"a": X[:, 20].astype(np.float32), "b": X[:, 21].astype(other)}
    frame, rows = library.DataFrame(columns), np.column_stack([*columns.values()])
    named, plain = (MLPClassifier(max_iter=1, random_state=0).fit(x, y) for x in (frame, rows))
    for count in (1, len(y)):
        found, expected = named.predict_proba(frame[:count]), plain.predict_proba(rows[:count])
        np.testing.assert_allclose(found, expected, 1e-4)
