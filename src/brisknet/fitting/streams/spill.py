"""Shuffling more rows than fit in memory."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from brisknet.errors import InputError

POOL_BYTES = 64 << 20  # shuffled together in memory


class Spill:
    """Rows of float32 in a file, to be read back in any number of random orders.

    Each batch is shuffled as it is written. A pool then takes an equal share of every batch, so
    that each pool is a fair sample of the whole, however the rows were sorted. With no seed,
    the rows stay in their order.
    """

    def __init__(self, file: IO[bytes], seed: int | None) -> None:
        self._file, self._lock = file, threading.Lock()
        self._random = None if seed is None else np.random.default_rng(seed)
        self._counts: list[int] = []
        self._width = 0

    def __len__(self) -> int:
        return sum(self._counts)

    def append(self, rows: np.ndarray) -> None:
        if not len(rows):
            return
        if self._random:
            rows = rows.take(self._random.permutation(len(rows)), axis=0)
        try:
            self._file.write(rows.data)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"Cannot keep a shuffled copy of the data in {_folder()}: {error.strerror}. "
                "Free some space there, or set TMPDIR to a folder on another disk."
            ) from error
        self._counts.append(len(rows))
        self._width = rows.shape[1]

    def read(self, random: np.random.Generator, size: int) -> Iterator[np.ndarray]:
        """Every row once, at most `size` at a time."""
        counts = np.array(self._counts)
        starts = np.cumsum(counts) - counts
        if self._random is None:
            for start in np.arange(0, len(self), size)[:, None]:
                yield self._pool(start, np.minimum(start + size, len(self)))
            return
        n_pools = -(-len(self) * self._width * 4 // POOL_BYTES)
        # Each batch gives its shares in an order of its own, so pools differ from call to call.
        turns = random.integers(n_pools, size=len(counts))
        for number in range(n_pools):
            share = (turns + number) % n_pools
            pool = self._pool(*(starts + counts * edge // n_pools for edge in (share, share + 1)))
            order = random.permutation(len(pool))
            for start in range(0, len(pool), size):
                yield pool.take(order[start : start + size], axis=0)

    def _pool(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        # Not mapped into memory: mapped pages would count against the process.
        pool = np.empty(((ends - starts).sum(), self._width), np.float32)
        with self._lock:
            for start, part in zip(starts, np.split(pool, np.cumsum(ends - starts)), strict=False):
                self._file.seek(int(start) * self._width * 4)
                self._file.readinto(part)  # type: ignore[attr-defined]
        return pool


@contextmanager
def temporary_spill(seed: int | None) -> Iterator[Spill]:
    """A spill whose file goes when the process does, even if that is killed."""
    with tempfile.TemporaryFile(dir=_folder()) as file:
        yield Spill(file, seed)


def _folder() -> str:
    """On many Linux systems /tmp lives in memory, and /var/tmp on disk."""
    on_disk = Path("/var/tmp")
    usual = tempfile.gettempdir()
    if usual == "/tmp" and "TMPDIR" not in os.environ and os.access(on_disk, os.W_OK):
        return str(on_disk)
    return usual
