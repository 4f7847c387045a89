"""Reading handwritten digits from photos, scans and drawings."""

from brisknet.digits.results import Digit, Reading

__all__ = ["Digit", "Reading"]
