"""MLPClassifier and MLPRegressor beside scikit-learn's, and ONNX Runtime."""

import timeit
import warnings
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

import harness
import numpy as np
import polars as pl
from scipy import sparse
from sklearn import datasets, neural_network
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale

import brisknet
from brisknet.data import open_dataset

ROUNDS = 3
# A case is a name, the target ratio, our work, and the peer's.
Case = tuple[str, float, harness.Contender, harness.Contender]


def report(peer: str, cases: Iterable[Case]) -> None:
    def row(name: str, target: float, ours: harness.Contender, theirs: harness.Contender) -> list:
        ours()  # Loads the compiled code.
        mine, other = harness.alternate({"ours": ours, peer: theirs}, ROUNDS).values()
        return [name, duration(mine), duration(other), harness.ratio(other, mine), target]

    headings = ["Work", "Brisknet", peer, "Times as fast", "Target"]
    harness.print_table(headings, (row(*case) for case in cases))


def duration(rounds: list[float]) -> str:
    seconds = median(rounds)
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("us", 1e-6)
    return f"{seconds / size:.3g} {unit}"


def timed(work: Callable[[], Any], calls: int = 1) -> harness.Contender:
    return lambda: timeit.timeit(work, number=calls) / calls


def both(kind: str = "MLPClassifier", **options: Any) -> list[Any]:
    """Ours and theirs. With the same seed, they take the same steps."""
    return [getattr(home, kind)(random_state=0, **options) for home in (brisknet, neural_network)]


def fits(name: str, target: float, X: Any, y: np.ndarray, **options: Any) -> Case:
    kind = "MLPRegressor" if y.dtype.kind == "f" else "MLPClassifier"
    ours, theirs = (timed(partial(mlp.fit, X, y)) for mlp in both(kind, **options))
    return name, target, ours, theirs


@cache
def pictures(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    split = open_dataset(folder).train
    return split.pixels / np.float32(255), split.labels.astype(int)


def table(data: Path, name: str, target: str) -> tuple[np.ndarray, np.ndarray]:
    frame = pl.read_csv(data / "tables" / f"{name}.csv", infer_schema_length=None)
    return scale(frame.drop(target).to_numpy(order="c")), frame[target].to_numpy()


def generated(rows: int, columns: int, classes: int = 5) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns), np.float32)
    return X, np.sin(X @ rng.normal(0, columns**-0.5, (columns, classes))).argmax(axis=1)


def mnist(data: Path) -> None:
    X, y = pictures(data / "mnist")
    cases = (
        fits(f"MNIST, 5 epochs, {dtype}", target, X.astype(dtype, copy=False), y, max_iter=5)
        for dtype, target in (("float32", 4), ("float64", 3))
    )
    report("scikit-learn", cases)


def tables(data: Path) -> None:
    concrete, strength = table(data, "concrete", "strength")
    phoneme, letter = table(data, "phoneme", "class"), table(data, "letter", "letter")
    digits, cancer = (
        (scale(X), y)
        for X, y in (
            datasets.load_digits(return_X_y=True),
            datasets.load_breast_cancer(return_X_y=True),
        )
    )
    cases = [
        fits("breast cancer, 569 x 30", 5, *cancer),
        fits("concrete, 1,030 x 8", 5, concrete, scale(strength)),
        fits("digits, 1,797 x 64", 5, *digits),
        fits("phoneme, 5,404 x 5, 40 epochs", 5, *phoneme, max_iter=40),
        fits("phoneme, early stopping", 5, *phoneme, early_stopping=True),
        fits("letter, 20,000 x 16, 10 epochs", 5, *letter, max_iter=10),
    ]
    report("scikit-learn", cases)


def corners(data: Path) -> None:
    """Where a compiled engine has least to offer."""
    iris, phoneme = datasets.load_iris(return_X_y=True), table(data, "phoneme", "class")
    X, y = (part[:2000] for part in pictures(data / "mnist"))
    words = sparse.random_array((600, 100_000), density=0.001, format="csr", rng=0)
    cases = [
        *(fits(f"150 rows, {s}", 1, *iris, solver=s) for s in ("adam", "sgd", "lbfgs")),
        fits("150 rows, one epoch", 1, *iris, max_iter=1),
        *(fits(f"phoneme, {s}", 1, *phoneme, solver=s, max_iter=30) for s in ("sgd", "lbfgs")),
        fits("2,000 digits, lbfgs", 1, X, y, solver="lbfgs", max_iter=20),
        fits("100,000 sparse columns", 1, words, y[:600], max_iter=2),
    ]
    for name, (rows, labels) in {"4 columns": iris, "784 columns": (X, y)}.items():
        options = {"classes": np.unique(labels)}
        steps = (partial(mlp.partial_fit, rows[:1], labels[:1], **options) for mlp in both())
        cases.append((f"one-row partial_fit, {name}", 1, *(timed(step, 100) for step in steps)))
    report("scikit-learn", cases)


def predictions(data: Path, targets: tuple[int, int], peer: Callable[..., Any]) -> Iterable[Case]:
    """`peer` makes a function that predicts from scikit-learn's fitted estimator."""
    for X, y in (pictures(data / "mnist"), generated(10_000, 20)):
        ours, theirs = (mlp.fit(X[:5000], y[:5000]) for mlp in both(max_iter=2))
        functions = ours.predict, peer(theirs)
        assert np.mean(functions[0](X[:1000]) == functions[1](X[:1000])) > 0.99
        for rows, calls, target in zip((1, 10_000), (2000, 20), targets, strict=True):
            contenders = (timed(partial(function, X[:rows]), calls) for function in functions)
            yield f"predict {rows:,} x {X.shape[1]}", target, *contenders


def predict(data: Path) -> None:
    report("scikit-learn", predictions(data, (5, 2), lambda mlp: mlp.predict))


def onnx(data: Path) -> None:
    report("ONNX Runtime", predictions(data, (1, 1), onnx_session))


def onnx_session(mlp: Any) -> Callable[[np.ndarray], np.ndarray]:
    """The leanest graph that gives the labels: it checks no input, and takes no softmax."""
    harness.need("onnx")
    harness.need("onnxruntime")
    import onnxruntime
    from onnx import numpy_helper, parser

    model = parser.parse_model(f"""
        <ir_version: 9, opset_import: ["" : 18]>
        mlp (float[N, {mlp.n_features_in_}] X) => (int64[N] labels) {{
            sums = Gemm(X, p0, p2)
            hidden = Relu(sums)
            logits = Gemm(hidden, p1, p3)
            labels = ArgMax<axis = 1, keepdims = 0>(logits)
        }}""")
    for index, array in enumerate([*mlp.coefs_, *mlp.intercepts_]):
        model.graph.initializer.append(numpy_helper.from_array(array, f"p{index}"))
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return lambda X: session.run(None, {"X": X})[0]


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    harness.run_parts(__doc__, mnist, tables, corners, predict, onnx)
