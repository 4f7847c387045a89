"""Training on a table that is too large to hold in memory."""

from brisknet.fitting.streams.fit import fit_stream

__all__ = ["fit_stream"]
