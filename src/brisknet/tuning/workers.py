"""Where trials run. Here they run on threads, since the engine does not hold Python's lock."""

import threading
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, Protocol

from brisknet.tuning.attempt import Material, Score, attempt

POLL_SECONDS = 0.1


class Workers(Protocol):
    def __len__(self) -> int:
        """How many trials can run at once, just now."""

    def has_room(self) -> bool: ...

    def start(self, number: int, settings: Mapping[str, Any], seconds: float) -> None:
        """Begin an `attempt` at a trial."""

    def collect(self) -> dict[int, Score | str]:
        """Wait briefly, and return what attempts have given, by trial. One may also be "lost"."""

    def close(self) -> None:
        """Abandon the attempts that are still running."""


class Threads:
    def __init__(self, material: Material, count: int) -> None:
        self._material, self._count = material, count
        self._pool, self._stop = ThreadPoolExecutor(count), threading.Event()
        self._running: dict[Future[Score | str], int] = {}

    def __len__(self) -> int:
        return self._count

    def has_room(self) -> bool:
        return len(self._running) < self._count

    def start(self, number: int, settings: Mapping[str, Any], seconds: float) -> None:
        future = self._pool.submit(attempt, self._material, settings, seconds, self._stop)
        self._running[future] = number

    def collect(self) -> dict[int, Score | str]:
        done = wait(self._running, POLL_SECONDS, FIRST_COMPLETED).done
        return {self._running.pop(future): future.result() for future in done}

    def close(self) -> None:
        self._stop.set()
        self._pool.shutdown()
