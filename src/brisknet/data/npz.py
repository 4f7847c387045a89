"""NumPy's own files: one array in .npy, or named arrays in .npz, as Keras keeps its data sets."""

import re
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import IO

import numpy as np

from brisknet.data.pictures import MAX_SET_BYTES
from brisknet.errors import InputError

NPY_MAGIC = b"\x93NUMPY"
_INPUTS = {"x", "images", "image", "imgs", "data", "features", "inputs"}
_ANSWERS = {"y", "labels", "label", "target", "targets"}
Keys = tuple[str, str | None]


def is_npz(path: Path) -> bool:
    """Whether a zip file is one of NumPy's, and not, say, a workbook."""
    with _refusing_damage(path), zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    return bool(names) and all(name.endswith(".npy") for name in names)


def npz_splits(path: Path) -> dict[str, Keys]:
    """The names of the inputs and of the answers, for "train" and for "test" if it is there."""
    with zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist()]
    if names in (["arr_0"], ["arr_0", "arr_1"]) or len(names) == 1:
        return {"train": (names[0], names[1] if names[1:] else None)}
    roles = {}
    for name in sorted(names, key=lambda name: name.lower() == "images"):  # shaped ones win
        words = set(re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name))
        words = {word.lower() for word in words}
        split = "test" if words & {"test", "testing"} else "train"
        rest = words - {"test", "testing", "train", "training"}
        if len(rest) == 1 and rest <= _INPUTS | _ANSWERS:
            roles[split, rest <= _INPUTS] = name
    splits = {
        split: (name, roles.get((split, False))) for (split, given), name in roles.items() if given
    }
    if not splits:
        raise InputError(
            f"Expected arrays named x_train and y_train in {path}, but found {', '.join(names)}."
        )
    return splits


def read_npz(path: Path, keys: Keys) -> tuple[np.ndarray, np.ndarray | None]:
    with _refusing_damage(path), zipfile.ZipFile(path) as archive:

        def member(key: str) -> np.ndarray:
            entry = archive.getinfo(f"{key}.npy")
            return _read_array(archive.open(entry), entry.file_size, path)

        inputs, answers = keys
        return member(inputs), member(answers) if answers else None


def read_npy(path: Path) -> np.ndarray:
    with _refusing_damage(path):
        return _read_array(path.open("rb"), path.stat().st_size, path)


def _read_array(file: IO[bytes], size: int, path: Path) -> np.ndarray:
    npy = np.lib.format
    with file:
        first = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(file)
        if dtype.hasobject:
            raise InputError(
                f"{path} holds pickled Python objects, which are not safe to open. "
                "Save arrays of numbers or text instead."
            )
        if not shape or prod(shape) * dtype.itemsize > MAX_SET_BYTES:
            raise InputError(
                f"{path} holds an array of shape {shape}, but it must have rows, "
                f"and the limit is {MAX_SET_BYTES >> 30} GB."
            )
        if prod(shape) * dtype.itemsize > size:
            raise ValueError(f"an array of shape {shape} does not fit in its {size:,} bytes")
        file.seek(0)
        return npy.read_array(file)


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (
        ValueError,
        EOFError,
        OSError,
        RuntimeError,
        SyntaxError,
        TypeError,
        tokenize.TokenError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(f"{path} is cut off or damaged: {error}.") from error
