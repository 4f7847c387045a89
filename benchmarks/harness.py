"""What the benchmarks share: installing peers, alternating contenders, and printing tables."""

import argparse
import importlib.util
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

# A contender does its work once. It returns the seconds that count, or None if all of them do.
Contender = Callable[[], float | None]


def need(module: str, package: str | None = None) -> None:
    """Install a peer into this environment, unless it is there."""
    if not importlib.util.find_spec(module):
        command = [sys.executable, "-m", "pip", "install", "--quiet", package or module]
        subprocess.run(command, check=True)
        importlib.invalidate_caches()


def alternate(contenders: Mapping[str, Contender], rounds: int = 5) -> dict[str, list[float]]:
    """Each contender's seconds in each round. Taking turns spreads a machine's moods evenly."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            time.sleep(0.15)  # The last contender's idle threads may still be spinning.
            began = time.perf_counter()
            counted = contender()
            seconds[name].append(time.perf_counter() - began if counted is None else counted)
    return seconds


def ratio(theirs: Sequence[float], ours: Sequence[float]) -> float:
    """How many times as fast we are: the median over the rounds."""
    return statistics.median(a / b for a, b in zip(theirs, ours, strict=True))


def brisknet(*arguments: object) -> str:
    """Run the command as a whole process, and return what it printed."""
    command = [sys.executable, "-m", "brisknet", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row at a time."""

    def print_row(cells: Sequence[object]) -> None:
        texts = [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells]
        print(f"| {' | '.join(texts)} |", flush=True)

    print()
    print_row(headings)
    print_row(["---"] * len(headings))
    for row in rows:
        print_row(row)


def run_parts(description: str | None, *parts: Callable[[Path], None]) -> None:
    """A benchmark's command line: the data folder, then the parts to run, or none for all."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of data sets: see docs/figures.md")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(by_name))
    options = parser.parse_args()
    if unknown := set(options.parts) - set(by_name):
        parser.error(f"there is no part called {unknown.pop()}")
    if pinned := [name for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE") if name in os.environ]:
        # They would hold NumPy's peers to older kernels, and are read as the process starts.
        environment = {name: value for name, value in os.environ.items() if name not in pinned}
        sys.exit(subprocess.run([sys.executable, *sys.argv], env=environment).returncode)
    for name in options.parts or by_name:
        by_name[name](options.data)
