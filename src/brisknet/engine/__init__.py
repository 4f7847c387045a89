"""Arrays in, arrays out. The engine knows no file, label or DataFrame.

`brisknet.reference` states the same maths in plain NumPy, and docs/engine.md explains the speed.
"""

from numpy.typing import DTypeLike

from brisknet.engine.activations import ACTIVATIONS, OUTPUTS
from brisknet.engine.compiler import on_compile
from brisknet.engine.cpu import available_threads
from brisknet.engine.examples import Examples, NotFiniteError, Rows
from brisknet.engine.losses import LOSSES
from brisknet.engine.network import Network
from brisknet.engine.optimisers import OPTIMISERS
from brisknet.engine.steps import run_job
from brisknet.engine.trainer import Objective, Optimiser, Trainer

__all__ = [
    "ACTIVATIONS",
    "LOSSES",
    "OPTIMISERS",
    "OUTPUTS",
    "Examples",
    "Network",
    "NotFiniteError",
    "Objective",
    "Optimiser",
    "Rows",
    "Trainer",
    "available_threads",
    "on_compile",
    "prepare",
]


def prepare(dtype: DTypeLike = "float32") -> None:
    """Load the compiled code now, or compile it, rather than inside the first step."""
    run_job[dtype]
