"""Settings, sources of rows, and the one epoch loop that every interface shares.

Import from the modules themselves: `settings` and `history` load without Numba.
"""
