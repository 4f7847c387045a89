"""Reading handwritten digits from photos, scans and drawings.

The stages, in order: pictures, paper, rules, ink, clusters and clutter, lines, cuts, cells, parsing
and passages. `attempts` runs them again with other guesses when a picture does not read well.
"""

from brisknet.digits.overlay import annotated
from brisknet.digits.reading import read_digits
from brisknet.digits.results import Digit, Reading

__all__ = ["Digit", "Reading", "annotated", "read_digits"]
