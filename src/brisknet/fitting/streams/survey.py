"""The first pass over a large table: drawing rows to take statistics from, and to hold out."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from brisknet.data.tables import Spelling, Table, join_tables
from brisknet.errors import InputError
from brisknet.fitting.job import ColumnOptions, Names
from brisknet.fitting.tables.goal import MOST_CLASSES

SAMPLE_ROWS = 100_000
SAMPLE_CELLS = 5_000_000
_EXAMPLES_OF_A_CLASS = 5


class Drawn(NamedTuple):
    """Rows, each with a random ticket, and its place in the queue to be held out."""

    table: Table
    tickets: np.ndarray
    queue: np.ndarray

    def take(self, rows: np.ndarray) -> "Drawn":
        return Drawn(self.table.take(rows), self.tickets[rows], self.queue[rows])


@dataclass(frozen=True)
class Survey:
    """sample: training rows, drawn evenly. examples: the first few rows of every label.

    held: rows to validate on. No row whose place in the queue is up to `cutoff` is trained on.
    """

    rows: int
    sample: Table
    examples: Table
    held: Table
    cutoff: float
    remarks: list[str]

    def with_every_class(self, column: str) -> Table:
        """The sample, and examples of the labels that are too rare to be well shown in it."""
        counts = self.sample.text(column).alias("label").value_counts()
        common = counts.filter(pl.col("count") >= _EXAMPLES_OF_A_CLASS)["label"].to_list()
        is_rare = ~self.examples.text(column).is_in(common)
        return join_tables([self.sample, self.examples.take(is_rare.to_numpy())])


def draw(batches: Iterable[Table], options: ColumnOptions, seed: int) -> Iterator[Drawn]:
    """Rows queue at random, or by group, or the latest first. Each pass draws the same."""
    random = np.random.default_rng(seed)
    spelling: Spelling | None = None
    is_dated = None
    for batch in batches:
        queue = tickets = random.random(len(batch))
        if options.time:
            is_dated = batch.holds(options.time) == "date" if is_dated is None else is_dated
            read = batch.dates if is_dated else batch.numbers
            times = read(options.time, spelling, fix="--time takes a column of dates or numbers.")
            if (missing := np.isnan(times.values)).any():
                place = batch.where(int(missing.argmax()), options.time)
                raise InputError(f"{place}: --time needs a value here.")
            queue, spelling = -times.values, times.spelling
        elif options.group:
            queue = _group_tickets(batch.text(options.group), tickets, seed)
        yield Drawn(batch, tickets, queue)


def survey(batches: Iterable[Drawn], targets: Names, held_share: float) -> Survey:
    """Hold out at most `held_share` of the rows, and never more than a sample's worth."""
    rows, examples, seen = 0, [], Counter[str]()
    remarks: dict[str, None] = {}
    sample, held = _Reservoir(), _Reservoir()
    for drawn in batches:
        rows += len(drawn.table)
        remarks |= dict.fromkeys(drawn.table.remarks)
        size = max(1_000, min(SAMPLE_ROWS, SAMPLE_CELLS // len(drawn.table.columns)))
        sample.offer(drawn, -drawn.tickets, size)
        held.offer(drawn, drawn.queue, size)
        if len(seen) <= MOST_CLASSES:
            examples.append(drawn.table.take(_new_examples(drawn.table.text(targets[0]), seen)))
    kept = held.lowest(round(rows * held_share))
    cutoff = kept.queue.max(initial=-np.inf)
    training = sample.lowest(size)
    if not (is_free := training.queue > cutoff).any():
        raise InputError("--group and --time need a column that has more than one value.")
    tables = training.table.take(is_free), join_tables(examples), kept.table
    return Survey(rows, *tables, cutoff, list(remarks)[:10])


class _Reservoir:
    """Keeps the rows with the lowest keys, a tie going by ticket."""

    def __init__(self) -> None:
        self._parts: list[Drawn] = []
        self._keys: list[np.ndarray] = []
        self._highest = np.inf

    def offer(self, drawn: Drawn, keys: np.ndarray, size: int) -> None:
        rows = np.flatnonzero(keys <= self._highest)
        self._parts.append(drawn.take(rows))
        self._keys.append(keys[rows])
        self._size = size
        if sum(map(len, self._keys)) > 2 * size:
            self.lowest(size)
            self._highest = self._keys[0].max()

    def lowest(self, count: int) -> Drawn:
        """Drop all but so many, and return them in the order of the file."""
        tables, tickets, queues = zip(*self._parts, strict=True)
        whole = Drawn(join_tables(tables), np.concatenate(tickets), np.concatenate(queues))
        keys = np.concatenate(self._keys)
        rows = np.sort(np.lexsort((whole.tickets, keys))[: min(count, self._size)])
        self._parts, self._keys = [whole.take(rows)], [keys[rows]]
        return self._parts[0]


def _group_tickets(groups: pl.Series, tickets: np.ndarray, seed: int) -> np.ndarray:
    """One ticket for all the rows of a group, in whichever batch. A blank is a group of its own."""
    names = groups.drop_nulls().unique()
    sums = np.array([zlib.crc32(name.encode(), seed) for name in names], np.uint64)
    # Names that differ by little have related sums, which a multiplication scatters.
    shared = sums * np.uint64(0x9E3779B97F4A7C15) / 2.0**64
    by_row = groups.replace_strict(names, shared, default=None, return_dtype=pl.Float64)
    return np.where(groups.is_null().to_numpy(), tickets, by_row.to_numpy())


def _new_examples(labels: pl.Series, seen: Counter[str]) -> np.ndarray:
    """The rows whose labels have not yet been seen often enough. They are counted in `seen`."""
    firsts = pl.DataFrame({"label": labels}).with_row_index("row").drop_nulls()
    firsts = firsts.group_by("label").head(_EXAMPLES_OF_A_CLASS).sort("row")
    rows = []
    for label, row in firsts.iter_rows():
        if seen[label] < _EXAMPLES_OF_A_CLASS and len(seen) <= MOST_CLASSES:
            seen[label] += 1
            rows.append(row)
    return np.array(rows, np.int64)
