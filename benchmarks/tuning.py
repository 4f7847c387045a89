"""Tuning: what a second worker gains, and what a minute of search gains over the default recipe.

`threads` and `cluster` time one search on one one-thread worker and on two, and each takes a minute
or two. `quality` takes eight minutes. It scores on rows that the search never saw.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from distributed import Client
from harness import alternate, print_table, ratio, run_parts
from sklearn.model_selection import train_test_split
from tables import TABLES, load

import brisknet

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# The same seed makes the same trials on one worker and on two.
SEARCH = {"trials": 40, "epochs": 3}


@contextmanager
def dask_cluster(workers: int) -> Iterator[str]:
    """The address of a scheduler on this machine, once its workers are up."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

        def start(*words: object) -> None:
            command = [sys.executable, "-m", "dask", *map(str, words), *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)

        file = Path(folder, "scheduler.json")
        start("scheduler", "--port", 0, "--scheduler-file", file)
        for _ in range(workers):
            start("worker", "--scheduler-file", file, "--nthreads", 1, "--no-nanny")
        with Client(scheduler_file=str(file), timeout=60) as client:
            client.wait_for_workers(workers)
        yield json.loads(file.read_text())["address"]


def compare_workers(title: str, one: dict, two: dict) -> None:
    """The whole of `tune` is timed: reading, the first trial, the search and the last training."""

    def search(options: dict, **size: int) -> None:
        brisknet.tune("mnist-sample", **SEARCH | size, **options)

    for options in one, two:
        search(options, trials=4)  # Loads the compiled code.
    seconds = alternate({"one": partial(search, one), "two": partial(search, two)}, rounds=3)
    medians = [statistics.median(times) for times in seconds.values()]
    speedup = ratio(seconds["one"], seconds["two"])
    print_table(["Workers", "One, s", "Two, s", "Times as fast"], [(title, *medians, speedup)])


def threads(_: Path) -> None:
    compare_workers("threads", {"threads": 1}, {"threads": 2})


def cluster(_: Path) -> None:
    with dask_cluster(1) as one, dask_cluster(2) as two:
        compare_workers("Dask", {"scheduler": one}, {"scheduler": two})


def quality(folder: Path) -> None:
    warnings.simplefilter("ignore")
    ratios = []

    def error(model: brisknet.Model, X: object, y: object) -> float:
        name, value = model.evaluate(X, y).headline
        return 1 - value if name == "accuracy" else value

    def rows() -> Iterator[tuple]:
        for name, (_, classifies, _) in TABLES.items():
            X, _, y = load(folder, name)
            X, X_test, y, y_test = train_test_split(X, y, test_size=0.25, random_state=0)
            task = "classify" if classifies else "regress"
            default = error(brisknet.train(X, y, task=task), X_test, y_test)
            began = time.perf_counter()
            tuning = brisknet.tune(X, y, task=task, seconds=60)
            seconds = time.perf_counter() - began
            ratios.append(error(tuning.model, X_test, y_test) / default)
            yield name, f"{ratios[-1]:.3f}", len(tuning.trials), seconds, tuning.best.settings
        yield "all", f"{statistics.geometric_mean(ratios):.3f}", "", "", ""

    print_table(["Table", "Error over the default's", "Trials", "Seconds", "Chosen"], rows())


if __name__ == "__main__":
    run_parts(__doc__, threads, cluster, quality)
