"""A run's progress on the terminal."""

import sys
import threading
import time
from typing import TYPE_CHECKING, Self

from brisknet.cli import console
from brisknet.fitting.watcher import PrintingWatcher

if TYPE_CHECKING:
    from rich.progress import Progress

_REDRAW_SECONDS = 0.08


class TerminalWatcher(PrintingWatcher):
    """Prints lines and, on a terminal, keeps a bar below them until the `with` block ends."""

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._drawn_at = 0.0
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def remark(self, sentence: str) -> None:
        with self._lock:
            if self._bar:
                self._bar.console.out(console.printable(sentence), highlight=False)
            else:
                console.remark(sentence)

    def advance(self, fraction: float) -> None:
        if time.monotonic() - self._drawn_at < _REDRAW_SECONDS or not sys.stderr.isatty():
            return
        with self._lock:
            self._bar = self._bar or _new_bar()
            self._bar.update(self._bar.task_ids[0], completed=fraction, refresh=True)
            self._drawn_at = time.monotonic()


def _new_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    # Redrawn by hand: a thread of its own would compete with the engine's.
    bar = Progress(
        console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
    )
    bar.add_task("Training", total=1)
    bar.start()
    return bar
