"""Each command as a whole process: every form of MNIST, and predicting one row and a million."""

import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import polars as pl
from harness import alternate, brisknet, print_table, run_parts


def print_times(commands: dict[str, tuple[object, ...]]) -> None:
    def run(words: tuple[object, ...]) -> None:
        brisknet(*words)

    seconds = alternate({name: partial(run, words) for name, words in commands.items()}, rounds=3)
    print_table(["Whole process", "Seconds"], [[name, median(s)] for name, s in seconds.items()])


def forms(data: Path) -> None:
    """`train` with no options, on 60,000 digits in each form."""
    with tempfile.TemporaryDirectory() as scratch:
        sources = {"gzipped IDX": data / "mnist", "npz": Path(scratch, "mnist.npz")}
        brisknet("convert", data / "mnist", sources["npz"])
        for layout in ("csv", "parquet", "png"):
            sources[layout] = Path(scratch, layout)
            brisknet("convert", data / "mnist", sources[layout], "--layout", layout)
        out = ("--out", Path(scratch, "model"))
        print_times({f"train, {name}": ("train", path, *out) for name, path in sources.items()})


def predicting(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        digits, houses, digit, house, million, out = (
            Path(scratch, name) for name in ("a", "b", "c.npz", "d.csv", "e.csv", "f.csv")
        )
        table = data / "tables" / "california_housing.csv"
        brisknet("train", data / "mnist", "--out", digits)
        brisknet("train", table, "--target", "median_house_value", "--out", houses)
        brisknet("convert", data / "mnist", digit, "--first", 1)
        brisknet("convert", table, house, "--first", 1)
        pl.read_csv(table).sample(1_000_000, with_replacement=True, seed=0).write_csv(million)
        print_times(
            {
                "predict, one digit": ("predict", digits, digit),
                "evaluate, 10,000 digits": ("evaluate", digits, data / "mnist"),
                "predict, one house": ("predict", houses, house),
                "predict, a million houses": ("predict", houses, million, "--out", out),
            }
        )


if __name__ == "__main__":
    run_parts(__doc__, forms, predicting)
