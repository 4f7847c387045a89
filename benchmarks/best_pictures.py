"""Test accuracy and time of `--recipe best` on pictures, and what distortions cost.

Each seed of `mnist` and of `fashion` takes about a minute on two cores. BRISKNET_SEEDS names the
seeds, such as 0,1,2.
"""

import json
import os
import tempfile
import time
from pathlib import Path

from harness import alternate, brisknet, print_table, ratio, run_parts


def _train_best(folder: Path, target: str) -> None:
    def row(seed: str) -> tuple[object, ...]:
        with tempfile.TemporaryDirectory() as scratch:
            options = ["--recipe", "best", "--seed", seed, "--out", Path(scratch, "m.safetensors")]
            began = time.perf_counter()
            result = json.loads(brisknet("train", folder, *options, "--json"))
            seconds = time.perf_counter() - began
        return (
            folder.name,
            seed,
            f"{result['accuracy']:.2%}",
            target,
            result["fit_seconds"],
            seconds,
        )

    headings = "data", "seed", "test accuracy", "target", "fit seconds", "whole process"
    print_table(headings, map(row, os.environ.get("BRISKNET_SEEDS", "0").split(",")))


def mnist(data: Path) -> None:
    _train_best(data / "mnist", "99.3%")


def fashion(data: Path) -> None:
    _train_best(data / "fashion-mnist", "90.5%")


def distortions(data: Path) -> None:
    """One thread, six distortions, beside SciPy doing nothing but a rotation."""
    from scipy import ndimage

    from brisknet.data import open_dataset
    from brisknet.engine import Examples, Rows
    from brisknet.fitting.best_pictures import CANDIDATES
    from brisknet.training.distortions import Distorted
    from brisknet.training.settings import Settings
    from brisknet.training.sources import InMemory

    pictures = open_dataset(data / "mnist").train.take(slice(20_000))
    settings = Settings(distortions=CANDIDATES["strong warps"], threads=1)
    rows = InMemory(Examples(Rows(pictures.pixels), pictures.labels))

    def ours() -> None:
        for _ in Distorted(rows, pictures.shape, settings).chunks(0):
            pass

    def scipy() -> None:
        ndimage.rotate(pictures.images, 10, (1, 2), reshape=False, order=1)

    ours()
    seconds = alternate({"Brisknet": ours, "SciPy": scipy})
    print_table(
        ("warping", "microseconds a picture", "Brisknet is faster by"),
        [
            (name, 1e6 * min(times) / len(pictures), ratio(times, seconds["Brisknet"]))
            for name, times in seconds.items()
        ],
    )


if __name__ == "__main__":
    run_parts(__doc__, distortions, mnist, fashion)
