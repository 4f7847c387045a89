"""Threads that work through one job together.

They are plain Python threads in code that holds no GIL, and they last for one call. So there is no
pool to break under a fork, or when several callers train at once.
"""

from collections.abc import Callable
from threading import Thread

import numpy as np

from brisknet.engine.compiler import inline, kernel
from brisknet.engine.instructions import atomic_add, atomic_read, yield_core
from brisknet.engine.layout import Job

# Places in `Job.counters`, a cache line apart.
ARRIVALS, CANCELLED, CLAIMED = 0, 16, 32
_SPINS_BEFORE_YIELDING = 2000


def run_together(work: Callable[[Job, int], None], job: Job, threads: int) -> None:
    """Call `work(job, thread)` on each of `threads` threads, this one among them."""
    counters = np.zeros(CLAIMED + 16, np.int64)
    job.set(threads=threads, counters=counters)

    def assist(thread: int) -> None:
        if not counters[CANCELLED]:  # Ctrl-C in `start` leaves a thread that nobody will join.
            work(job, thread)

    helpers = [Thread(target=assist, args=(thread,)) for thread in range(1, threads)]
    try:
        for helper in helpers:
            helper.start()
        work(job, 0)
    finally:
        counters[CANCELLED] = 1  # After an early Ctrl-C, helpers must not wait for us.
        for helper in helpers:
            if helper.is_alive():
                helper.join()


@kernel
def meet(job: Job, may_cancel: bool) -> bool:
    """Wait for all the threads. False if the job was cancelled instead."""
    if job.threads == 1:
        return True
    arrivals, spins = job.counters + ARRIVALS, 0
    everyone = (atomic_add(arrivals, 1) // job.threads + 1) * job.threads
    while atomic_read(arrivals) < everyone:
        spins += 1
        if spins > _SPINS_BEFORE_YIELDING:
            if may_cancel and atomic_read(job.counters + CANCELLED):
                return False
            yield_core()
    return True


@inline
def share_of(units: int, part: int, parts: int, thread: int, threads: int) -> tuple[int, int]:
    """This thread's range of the `units` rows or blocks in one of some parts. It may be empty.

    A thread gets the same parts at every step, so their weights stay in its core's cache.
    """
    first = units * parts * thread // threads - units * part
    last = units * parts * (thread + 1) // threads - units * part
    return max(first, 0), min(last, units)
