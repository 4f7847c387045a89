"""One matrix in one file, as readers pass them round: NumPy's .npy, or text."""

import math
import os
from pathlib import Path

import numpy as np

from brisknet.data.npz import read_npy
from brisknet.errors import InputError
from brisknet.files import user_path

_PUNCTUATION = str.maketrans('[,;"', "    ")


def write_matrix(path: Path, matrix: np.ndarray) -> None:
    ending = path.suffix.lower()
    with path.open("wb") as file:  # Given a name, NumPy would add an ending, or compress by one.
        if ending == ".npy":
            np.save(file, matrix)
        else:
            np.savetxt(file, matrix, "%.17g", "," if ending == ".csv" else " ")


def read_matrix(name: str | os.PathLike[str], likely: tuple[int, ...]) -> np.ndarray:
    """`likely` is the shape that tells a flattened matrix, or one under numbered headings."""
    path = user_path(name)
    if not path.is_file():
        raise InputError(f"There is no file {str(name)!r}.")
    content = path.read_bytes()
    try:
        is_npy = content.startswith(np.lib.format.MAGIC_PREFIX)
        matrix = read_npy(path) if is_npy else _parsed(content.decode("utf-8-sig"))
    except InputError:
        raise
    except ValueError as error:
        reason = str(error).partition("; use")[0].rstrip(".")
        raise InputError(
            f"Expected a matrix in {name}, as .npy or as numbers in UTF-8 text: {reason}."
        ) from error
    rows, columns = likely
    if matrix.shape == (rows + 1, columns) and np.array_equal(matrix[0], range(columns)):
        return matrix[1:]
    is_flat = matrix.size == max(matrix.shape, default=0) == math.prod(likely)
    return matrix.reshape(likely) if is_flat else matrix


def _parsed(text: str) -> np.ndarray:
    """A row ends with its line or its bracket. Commas, semicolons or spaces part its numbers."""
    has_index = text.startswith((",0", ";0"))  # pandas numbers the rows and the columns.
    if ";" in text:  # Spreadsheets that write semicolons write decimal commas.
        text = text.replace(",", ".")
    lines = [line.partition("#")[0] for line in text.splitlines()]
    if any("..." in line for line in lines):
        raise ValueError('it was printed with "..." for most of its numbers')
    if any("]" in line for line in lines):
        lines = " ".join(lines).split("]")
    lines = [line.translate(_PUNCTUATION) for line in lines[has_index:]]
    if not any(map(str.strip, lines)):
        raise ValueError("it is empty")
    return np.loadtxt(lines, ndmin=2)[:, has_index:]
