"""Fitting a model to a table."""

from brisknet.fitting.tables.fit import fit_table

__all__ = ["fit_table"]
