"""Checking, before any work is done, that an output can be written and will replace no input."""

import os
from collections.abc import Iterable
from pathlib import Path

from brisknet.errors import InputError

AnyPath = str | os.PathLike[str]


def check_outputs(outputs: Iterable[AnyPath | None], inputs: Iterable[AnyPath | None]) -> None:
    """Whatever is None is passed over."""
    written = [Path(path).expanduser() for path in outputs if path is not None]
    read = [Path(path).expanduser() for path in inputs if path is not None]
    for position, path in enumerate(written):
        folder = path.resolve().parent
        if not folder.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {folder}.")
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {path}: it is not an ordinary file.")
        if not os.access(folder, os.W_OK):
            raise InputError(f"Cannot write {path}: the folder {folder} is read-only.")
        if any(path.resolve() == other.resolve() for other in written[:position]):
            raise InputError(f"Two outputs would both be written to {path}.")
        if path.exists() and any(source.exists() and source.samefile(path) for source in read):
            raise InputError(f"{path} is an input, and will not be replaced. Choose another name.")
