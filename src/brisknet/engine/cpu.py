"""What this processor offers, and the tile sizes that follow from it."""

import math
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from llvmlite import binding as llvm
from numba import config
from numba.core.codegen import get_host_cpu_features

# NUMBA_CPU_NAME and NUMBA_CPU_FEATURES overrule the host, for us as for Numba.
NAME = config.CPU_NAME or llvm.get_host_cpu_name()
FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
IS_X86 = llvm.get_process_triple().startswith("x86")

if "+avx512f" in FEATURES.split(","):
    VECTOR_BYTES, REGISTERS = 64, 32
elif "+avx" in FEATURES.split(","):
    VECTOR_BYTES, REGISTERS = 32, 16
else:
    VECTOR_BYTES, REGISTERS = 16, 16 if IS_X86 else 32

# A tile's sums fill three quarters of the registers. The rest hold its operands.
TILE_ROWS = 6
TILE_VECTORS = REGISTERS * 3 // 4 // TILE_ROWS
# A row that skips zeros works alone, and needs eight sums in flight to keep the adders busy.
PANEL_VECTORS = 8


def lanes_for(dtype: np.dtype) -> int:
    """How many numbers of this type fit one register."""
    return VECTOR_BYTES // dtype.itemsize


def available_threads() -> int:
    """The cores that we may use: affinity, container quota and a parent's limit all count.

    joblib can tell too, but importing it takes as long as an epoch of MNIST.
    """
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    # joblib and Dask tell their workers how many threads to use through these.
    limits = [os.environ.get(name, "") for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS")]
    return max(1, min([cores, *_quota(), *(int(limit) for limit in limits if limit.isdecimal())]))


@cache
def _quota(groups: Path = Path("/sys/fs/cgroup")) -> list[int]:
    """The cores' worth of time that a container allows, if it sets a limit."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            allowed, period = " ".join((groups / name).read_text() for name in names).split()
            return [math.ceil(int(allowed) / int(period))] if allowed.isdecimal() else []
    return []
