"""From data to a trained Model."""

from brisknet.fitting.api import Interrupted, train

__all__ = ["Interrupted", "train"]
