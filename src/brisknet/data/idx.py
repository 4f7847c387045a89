"""IDX, MNIST's own format: two zero bytes, a type, a rank, big-endian sizes, then the values."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from isal import igzip
from isal.igzip_lib import IsalError

from brisknet.data.pictures import Pictures, check_size, describe_shape, typed_labels
from brisknet.errors import InputError

TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
MAX_RANK = 4
_UNZIPPING_ERRORS: Any = (EOFError, igzip.BadGzipFile, IsalError)
_BLOCK = 1 << 22
_MOST_INFLATION = 1032  # Gzip can do no better.


def idx_rank(path: Path) -> int | None:
    """The rank of an IDX file, gzipped or not, or None for any other file."""
    with _opened(path) as file:
        return _rank(file.read(4))


def read_idx(path: Path) -> np.ndarray:
    with _opened(path) as file:
        magic = file.read(4)
        rank = _rank(magic)
        sizes = file.read(4 * (rank or 0))
        if rank is None or len(sizes) < 4 * rank:
            raise InputError(f"{path} is not an IDX file, or its header is cut off.")
        shape, dtype = struct.unpack(f">{rank}I", sizes), np.dtype(TYPES[magic[2]])
        if 0 in shape:
            raise InputError(f"{path} is empty: its header gives a size of 0.")
        check_size(shape, dtype.itemsize, str(path))
        promised = prod(shape) * dtype.itemsize
        # A header that overstates gets no more memory than the file could fill.
        content = np.empty(min(promised, path.stat().st_size * _MOST_INFLATION), np.uint8)
        filled = 0
        while count := file.readinto(content[filled : filled + _BLOCK].data):
            filled += count
        if filled < promised or file.read(1):
            found = f"only {filled:,}: it is cut off" if filled < promised else "more"
            raise InputError(
                f"The header of {path} promises {describe_shape(shape)} values "
                f"in {promised:,} bytes, but the file holds {found}."
            )
    return content.view(dtype).reshape(shape).astype(dtype.newbyteorder("="), copy=False)


def write_idx(file: BinaryIO, array: np.ndarray) -> None:
    stored = array.dtype.newbyteorder(">")
    code = next(code for code, name in TYPES.items() if np.dtype(name) == stored)
    file.write(struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape))
    file.write(array.astype(stored, copy=False).tobytes())


def read_idx_pictures(images: Path, labels: Path | None) -> Pictures:
    answers = typed_labels(read_idx(labels)) if labels else None
    pictures = Pictures.from_array(read_idx(images), answers, str(images))
    return upright(pictures) if is_emnist_idx(images) else pictures


def partner_name(name: str) -> str:
    """The name of the labels' file for that of the pictures' file."""
    name = re.sub("(?i)images?", "labels", name)
    return re.sub(r"(?i)idx[2-4]", "idx1", name)


def is_emnist(path: Path) -> bool:
    """EMNIST stores its pictures transposed, and only its name says so."""
    return re.search("(?i)(?<![a-z])emnist", path.name) is not None


def is_emnist_idx(path: Path) -> bool:
    return is_emnist(path) or is_emnist(path.parent.resolve())


def upright(pictures: Pictures) -> Pictures:
    guesses = {**pictures.guesses, "EMNIST": "transposed, so turned upright"}
    return replace(pictures.transposed(), guesses=guesses)


def _rank(magic: bytes) -> int | None:
    valid = len(magic) == 4 and magic[:2] == b"\0\0" and magic[2] in TYPES
    return magic[3] if valid and 1 <= magic[3] <= MAX_RANK else None


@contextmanager
def _opened(path: Path) -> Iterator[igzip.IGzipFile]:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    try:
        # ISA-L inflates MNIST four times as fast as zlib, which takes as long as the training.
        with igzip.open(path) if zipped else path.open("rb") as file:
            yield file  # type: ignore[misc]
    except _UNZIPPING_ERRORS as error:
        raise InputError(f"{path} is cut off or damaged, and cannot be unzipped.") from error
