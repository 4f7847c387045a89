"""Turning what a reader passes into arrays, or saying what was expected and what was found."""

from numbers import Integral
from typing import Any

import numpy as np

from brisknet.errors import InputError


def numbers(values: Any, what: str) -> np.ndarray:
    """An array of real numbers. Text is refused even if it spells one: it is likely unscaled."""
    try:
        array = np.asarray(values)
        if array.dtype == object:
            array = np.array(array.tolist())
    except ValueError:
        raise InputError(f"Expected {what}, found rows of different lengths.") from None
    if array.dtype.kind in "biuf":
        return array
    cells = np.asarray(values, object).ravel()
    stray = next((cell for cell in cells if not isinstance(cell, int | float | np.number)), array)
    if isinstance(stray, str | bytes):
        parts = 'line.split(",")' if "," in str(stray) else "values"
        raise InputError(
            f"Expected {what}, found the string {str(stray)[:40]!r}. "
            f"Convert text to numbers first, with numpy.asarray({parts}, dtype=float)."
        )
    raise InputError(f"Expected {what}, found {stray!r:.60}.")


def vector(values: Any, count: int, what: str, dtype: np.dtype) -> np.ndarray:
    """Exactly `count` numbers, from a list, a row, a column or a picture."""
    array = numbers(values, f"{count} numbers as {what}")
    if array.size != count:
        found = f"shape {array.shape}" if array.ndim > 1 else array.size
        hint = ""
        if array.size == count + 1 and what == "inputs":
            hint = " Is the first one the label?"
        elif array.ndim > 1 and array.shape[-1] == count:
            hint = " To train on many rows at once, use fit."
        raise InputError(f"Expected {count} {what}, found {found}.{hint}")
    return np.ascontiguousarray(array, dtype).ravel()


def finite(array: np.ndarray, what: str) -> np.ndarray:
    if array.dtype.kind == "f" and not (is_finite := np.isfinite(array)).all():
        raise InputError(f"Expected finite numbers as {what}, found {array[~is_finite][0]}.")
    return array


def size(value: Any, name: str) -> int:
    if not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"Expected a whole number above 0 as {name}, found {value!r}.")
    return int(value)
