"""A table's columns as a network's inputs, in two steps.

Each column is read into a few `signals`, a compact matrix that can hold millions of rows. Those
are spread over the much wider `inputs` a chunk at a time.
"""

from brisknet.features.columns.encoder import ColumnEncoder

__all__ = ["ColumnEncoder"]
