"""One matrix in one file, as readers pass them round: NumPy's .npy, or text."""

import os
from pathlib import Path

import numpy as np

from brisknet.data.npz import read_npy
from brisknet.errors import InputError

_PUNCTUATION = str.maketrans('[,;"', "    ")


def write_matrix(path: Path, matrix: np.ndarray) -> None:
    if path.suffix.lower() == ".npy":
        with path.open("wb") as file:
            np.save(file, matrix)
    else:
        np.savetxt(path, matrix, "%.17g", "," if path.suffix.lower() == ".csv" else " ")


def read_matrix(name: str | os.PathLike[str]) -> np.ndarray:
    """Text has a line for each row, with commas, semicolons or spaces between its numbers."""
    path = Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {str(name)!r}.")
    content = path.read_bytes()
    if content.startswith(np.lib.format.MAGIC_PREFIX):
        return read_npy(path)
    try:
        text = content.decode("utf-8-sig")
        if ";" in text:  # Spreadsheets that write semicolons write decimal commas.
            text = text.replace(",", ".")
        lines = text.replace("]", "\n").translate(_PUNCTUATION).splitlines()
        if not any(line.partition("#")[0].strip() for line in lines):
            raise ValueError("it is empty")
        return np.loadtxt(lines, ndmin=2)
    except ValueError as error:
        reason = str(error).partition("; use")[0].rstrip(".")
        raise InputError(
            f"Expected a matrix in {name}, as .npy or as numbers in UTF-8 text: {reason}."
        ) from error
