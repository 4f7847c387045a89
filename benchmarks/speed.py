"""Training speed beside JAX, PyTorch and scikit-learn, and what a whole command costs."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from harness import alternate, brisknet, print_table, ratio, run_parts
from peers import jax_scan, torch_fused
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier as TheirClassifier

from brisknet import MLPClassifier
from brisknet.data import open_dataset

warnings.simplefilter("ignore", ConvergenceWarning)
median = statistics.median
SIX_EPOCHS = ("--hidden", 256, "--batch", 128, "--epochs", 6)
# The data (a set of pictures, or a number of columns), hidden layers, batch and epochs.
SHAPES = [
    ("mnist", (100,), 200, 6),
    ("mnist", (256,), 128, 4),
    ("mnist", (128,), 32, 3),
    ("mnist", (300, 100), 64, 2),
    (20, (100,), 200, 30),
    (10, (50,), 64, 30),
    (16, (64, 64), 32, 15),
    (50, (100, 100), 128, 10),
    (54, (256, 256, 256), 256, 3),
    ("fashion-mnist", (512, 256), 128, 2),
    (512, (1024, 1024), 256, 1),
]


def pixels(split) -> tuple[np.ndarray, np.ndarray]:
    return split.pixels / np.float32(255), split.labels


def made_up_table(columns: int) -> tuple[np.ndarray, np.ndarray]:
    """60,000 dense rows, in five classes that a random network decides."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((60_000, columns), np.float32)
    hidden = np.tanh(X @ rng.normal(0, 2 / columns**0.5, (columns, 30)))
    return X, (hidden @ rng.normal(size=(30, 5))).argmax(axis=1)


def train(data: object, *options: object) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "model.safetensors")
        return json.loads(brisknet("train", data, "--out", out, "--json", *options))


def timed(work, *arguments):
    """A contender all of whose time counts."""

    def contender() -> None:
        work(*arguments)

    return contender


def estimator(kind: type, hidden: tuple[int, ...], batch: int, epochs: int):
    return kind(hidden, batch_size=batch, max_iter=epochs, n_iter_no_change=epochs)


def defaults(data: Path) -> None:
    """The whole command with no options, beside only the `fit` of scikit-learn's default."""
    mnist, ours, theirs, seeds = open_dataset(data / "mnist"), [], [], iter(range(3))
    rows, test = pixels(mnist.train), pixels(mnist.test)

    def command() -> None:
        ours.append(train(data / "mnist", "--seed", next(seeds))["accuracy"])

    def default_classifier() -> None:
        theirs.append(TheirClassifier(random_state=len(theirs)).fit(*rows))

    train("mnist-sample")
    seconds = alternate({"ours": command, "theirs": default_classifier}, rounds=3)
    their_accuracy = statistics.mean(model.score(*test) for model in theirs)
    sample = [train("mnist-sample", "--seed", seed)["accuracy"] for seed in range(3)]
    speed = ratio(seconds["theirs"], seconds["ours"])
    print_table(
        ["Defaults", "Test accuracy", "Seconds", "Times scikit-learn"],
        [
            ["brisknet train", f"{statistics.mean(ours):.2%}", median(seconds["ours"]), speed],
            ["scikit-learn", f"{their_accuracy:.2%}", median(seconds["theirs"]), ""],
            ["brisknet train mnist-sample", f"{statistics.mean(sample):.2%}", "", ""],
        ],
    )


def peers(data: Path) -> None:
    """784-256-10, batch 128, six epochs."""
    rows, shape = pixels(open_dataset(data / "mnist").train), ((256,), 128, 6)
    seconds = alternate(
        {
            "Brisknet": lambda: train(data / "mnist", *SIX_EPOCHS)["fit_seconds"],
            "JAX": jax_scan(*rows, *shape),
            "PyTorch": torch_fused(*rows, *shape),
            "scikit-learn": timed(estimator(TheirClassifier, *shape).fit, *rows),
        }
    )
    print_table(
        ["Six epochs", "Seconds", "Times ours"],
        ([name, median(each), ratio(each, seconds["Brisknet"])] for name, each in seconds.items()),
    )


def shapes(data: Path) -> None:
    """The whole of `MLPClassifier.fit` in float32, beside JAX's compiled epochs."""

    def compare(source: str | int, *shape) -> list:
        is_table = isinstance(source, int)
        X, y = made_up_table(source) if is_table else pixels(open_dataset(data / source).train)
        fit = timed(estimator(MLPClassifier, *shape).fit, X, y)
        seconds = alternate({"ours": fit, "jax": jax_scan(X, y, *shape)})
        layers = "-".join(map(str, (X.shape[1], *shape[0], y.max() + 1)))
        times = map(median, seconds.values())
        name = f"{'table' if is_table else source} {layers}"
        return [name, *shape[1:], *times, ratio(seconds["jax"], seconds["ours"])]

    headings = ["Network", "Batch", "Epochs", "Ours, s", "JAX, s", "Times JAX"]
    print_table(headings, (compare(*shape) for shape in SHAPES))


def start(data: Path) -> None:
    """Waiting and memory. The peak is read from the system, so this part needs Linux or macOS."""
    helping = alternate({"help": timed(brisknet, "--help")}, rounds=9)["help"]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        cold, warm = alternate({"train": timed(train, "mnist-sample")}, rounds=2)["train"]
        # A child's peak starts at its parent's, so a small process must be the parent.
        measure = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        command = [sys.executable, "-c", measure, sys.executable, "-m", "brisknet", "train"]
        arguments = map(str, (data.resolve() / "mnist", *SIX_EPOCHS))
        peak = int(subprocess.check_output([*command, *arguments], cwd=cache))
        del os.environ["NUMBA_CACHE_DIR"]
    megabytes = round(peak * (1 if sys.platform == "darwin" else 1024) / 1e6)
    print_table(
        ["--help, s", "First run, s", "Second run, s", "Six epochs' peak, MB"],
        [[median(helping), cold, warm, megabytes]],
    )


def busy(data: Path) -> None:
    """The default beside `--threads 1`, when other work wants the cores."""

    def at_once(runs: int, *options: object) -> float:
        with ThreadPoolExecutor(runs) as pool:
            started = [pool.submit(train, data / "mnist", *options) for _ in range(runs)]
        return statistics.mean(run.result()["fit_seconds"] for run in started)

    def compare(name: str, runs: int) -> list:
        default = partial(at_once, runs, *SIX_EPOCHS)
        seconds = alternate({"default": default, "one": partial(default, "--threads", 1)}, 7)
        return [name, *map(median, seconds.values()), ratio(seconds["default"], seconds["one"])]

    rows = [compare("alone", 1), compare("four runs at once", 4)]
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        try:
            rows.append(compare("beside a process that hogs a core", 1))
        finally:
            hog.kill()
    print_table(["Machine", "Default, s", "One thread, s", "Ratio"], rows)


def long_run(data: Path) -> None:
    """Idle weights' moments decay for as long as a run lasts. That must not slow it."""
    ends: list[float] = []
    model = estimator(MLPClassifier, (256,), 128, 100)
    model.set_params(callbacks=[lambda _: ends.append(time.perf_counter())])
    model.fit(*pixels(open_dataset(data / "mnist").train))
    seconds = np.diff(ends)
    print_table(
        ["Epochs 2 to 6, s each", "Epochs 96 to 100"],
        [[median(seconds[:5]), median(seconds[-5:])]],
    )


if __name__ == "__main__":
    run_parts(__doc__, defaults, peers, shapes, start, busy, long_run)
