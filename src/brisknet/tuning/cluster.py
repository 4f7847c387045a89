"""Trials on a Dask cluster.

Each worker is sent its own copy of the data, once, and each attempt is pinned to one worker. So
workers may come and go: a newcomer is put to work, and a loss costs only what was running there.
The copies belong to this client, and the cluster drops them if it is killed.
"""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any, NamedTuple

from distributed import Client, Future, KilledWorker

from brisknet.errors import InputError
from brisknet.fitting.watcher import Watcher
from brisknet.tuning.attempt import Material, Score, attempt
from brisknet.tuning.workers import POLL_SECONDS

CONNECT_SECONDS = 10
_ROLL_CALL_SECONDS = 0.5


class _Worker(NamedTuple):
    threads: int
    material: Future


class Cluster:
    """`Workers`, with a place for each thread of each of the scheduler's workers."""

    def __init__(self, material: Material, address: str, watcher: Watcher) -> None:
        self._material, self._address, self._watcher = material, address, watcher
        self._workers: dict[str, _Worker] = {}
        self._running: dict[int, tuple[str, Future]] = {}
        self._news = threading.Event()
        self._called_at = -_ROLL_CALL_SECONDS
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address}: {str(error).rstrip('.')}. "
                "`dask scheduler` starts one, and prints its address."
            ) from error
        if not self._client.nthreads():
            watcher.remark(f"Waiting for workers. To start one: dask worker {address}")

    def __len__(self) -> int:
        return sum(worker.threads for worker in self._workers.values())

    def has_room(self) -> bool:
        return bool(self._idle())

    def start(self, number: int, settings: Mapping[str, Any], seconds: float) -> None:
        ((address, _),) = self._idle().most_common(1)
        arguments = self._workers[address].material, dict(settings), seconds
        with self._in_touch():
            future = self._client.submit(attempt, *arguments, workers=[address], pure=False)
        future.add_done_callback(lambda _: self._news.set())
        self._running[number] = address, future

    def collect(self) -> dict[int, Score | str]:
        if time.monotonic() - self._called_at >= _ROLL_CALL_SECONDS:
            self._call_the_roll()
        else:
            self._news.wait(POLL_SECONDS)
        self._news.clear()
        outcomes = {}
        for number, (address, future) in list(self._running.items()):
            if future.done() or address not in self._workers:
                outcomes[number] = self._outcome(future)
                del self._running[number]
        if "lost" in outcomes.values():
            self._call_the_roll()
        return outcomes

    def close(self) -> None:
        self._client.close()

    def _idle(self) -> Counter[str]:
        threads = Counter({address: worker.threads for address, worker in self._workers.items()})
        return threads - Counter(address for address, _ in self._running.values())

    def _call_the_roll(self) -> None:
        with self._in_touch():
            present = self._client.nthreads()
        for address, worker in list(self._workers.items()):
            if address not in present or worker.material.status != "finished":
                del self._workers[address]
                self._watcher.remark(f"Lost the worker at {address}. Its trials will run again.")
        for address in sorted(present.keys() - self._workers.keys()):
            with suppress(OSError, KeyError):  # It has left already, as the next roll will show.
                self._workers[address] = _Worker(present[address], self._equip(address))
                self._watcher.remark(f"Sent the data to the worker at {address}.")
        self._called_at = time.monotonic()

    def _equip(self, address: str) -> Future:
        try:
            theirs = self._client.run(version, "brisknet", workers=[address])[address]
        except PackageNotFoundError:
            theirs = "none"
        if theirs != (ours := version("brisknet")):
            raise InputError(f"The worker at {address} needs Brisknet {ours}, but has {theirs}.")
        return self._client.scatter(
            self._material, workers=[address], hash=False, direct=False, timeout=CONNECT_SECONDS
        )

    def _outcome(self, future: Future) -> Score | str:
        try:
            if future.done():
                return future.result(timeout=CONNECT_SECONDS)
        except (CancelledError, KilledWorker, OSError):
            pass
        return "lost"

    @contextmanager
    def _in_touch(self) -> Iterator[None]:
        try:
            if self._client.status != "running":
                raise ConnectionError
            yield
        except OSError as error:
            raise InputError(f"Lost touch with the scheduler at {self._address}.") from error
