"""Time and peak memory of whole commands on generated tables that are streamed.

    python benchmarks/streaming.py FOLDER [order] [parquet] [csv]

FOLDER needs room for the tables, which are deleted afterwards: 4 GB for `csv`. `order` takes under
a minute. The others go up to 20 million rows, and take minutes. Needs Linux or macOS.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from harness import print_table, run_parts

SHARD_ROWS = 250_000


def write_table(path: Path, rows: int, seed: int = 0, by_class: bool = False) -> None:
    """26 numbers, 3 categories and a noisy label: one CSV file, or a folder of Parquet shards."""
    import polars as pl

    def shard(number: int) -> pl.DataFrame:
        random = np.random.default_rng([seed, number])
        x = random.normal(size=(SHARD_ROWS, 26)).round(3)
        codes = random.integers((5, 12, 40), size=(SHARD_ROWS, 3))
        signal = x[:, 0] * x[:, 1] + np.sin(3 * x[:, 2]) + (x[:, 3] > 1) + x[:, 4:12].sum(1) / 3
        signal += np.cos(codes[:, 2]) * x[:, 12] + random.normal(scale=0.3, size=SHARD_ROWS)
        label = pl.Series("label", ["low", "middle", "high"]).gather(np.digitize(signal, (-0.5, 1)))
        kinds = pl.DataFrame(codes, ["a", "b", "c"]).select(
            ("category " + pl.all().cast(pl.String)).name.keep()
        )
        return pl.DataFrame(x, [f"x{n}" for n in range(26)]).with_columns(*kinds, label)

    shards = map(shard, range(rows // SHARD_ROWS))
    if by_class:
        pl.concat(shards).sort("label").write_csv(path)
    elif path.suffix == ".csv":
        with path.open("wb") as file:
            for number, frame in enumerate(shards):
                frame.write_csv(file, include_header=number == 0)
    else:
        path.mkdir()
        for number, frame in enumerate(shards):
            frame.write_parquet(path / f"part-{number}.parquet")


def generated(path: Path, rows: int, **options: int) -> Path:
    """Write in another process: a command's peak memory starts from that of its parent."""
    with get_context("spawn").Pool(1) as pool:
        pool.apply(write_table, (path, rows), options)
    return path


def measured(*arguments: object) -> tuple[str, float, float, int]:
    """Run a command. Returns what it printed, its wall and CPU seconds, and its peak in MB."""
    command = [sys.executable, "-m", "brisknet", *map(str, arguments)]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        printed = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    peak = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return printed, time.perf_counter() - began, usage.ru_utime + usage.ru_stime, peak


def sizes(folder: Path, suffix: str) -> Iterator[tuple[object, ...]]:
    for millions in (2, 20):
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            data = generated(Path(scratch, f"table{suffix}"), millions * 1_000_000)
            model, out = Path(scratch, "model.safetensors"), Path(scratch, "out.csv")
            for command in (
                ("train", data, "--out", model, "--json"),
                ("evaluate", model, data, "--json"),
                ("predict", model, data, "--out", out),
            ):
                printed, seconds, cpu, peak = measured(*command)
                accuracy = f"{json.loads(printed)['accuracy']:.4f}" if printed else ""
                yield command[0], millions, seconds, cpu, seconds / millions, peak, accuracy


HEADINGS = ("Command", "Million rows", "Seconds", "CPU s", "s a million", "Peak MB", "Accuracy")


def csv(folder: Path) -> None:
    print_table(HEADINGS, sizes(folder, ".csv"))


def parquet(folder: Path) -> None:
    print_table(HEADINGS, sizes(folder, ""))


def order(folder: Path) -> None:
    """The same two million rows, shuffled and sorted by class, scored on the same test rows."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        test, rows = generated(Path(scratch, "test"), SHARD_ROWS, seed=1), []
        for name, by_class in (("shuffled", False), ("sorted by class", True)):
            data = generated(Path(scratch, "table.csv"), 2_000_000, by_class=by_class)
            options = ("--test", test, "--out", Path(scratch, "model.safetensors"), "--json")
            printed, seconds, _, peak = measured("train", data, *options)
            rows.append((name, f"{json.loads(printed)['accuracy']:.4f}", seconds, peak))
        print_table(("Rows", "Test accuracy", "Seconds", "Peak MB"), rows)


if __name__ == "__main__":
    run_parts(__doc__, order, parquet, csv)
