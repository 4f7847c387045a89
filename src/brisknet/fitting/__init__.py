"""From data to a trained Model."""

from brisknet.fitting.api import train
from brisknet.fitting.supervisor import Interrupted

__all__ = ["Interrupted", "train"]
