"""Finding good settings by trying them, on this machine's cores or on a Dask cluster."""

from brisknet.tuning.api import tune
from brisknet.tuning.result import Tuning

__all__ = ["Tuning", "tune"]
