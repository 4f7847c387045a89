"""Users' paths, and writing files so that a crash or a full disk never leaves half of one."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brisknet.errors import InputError


def user_path(path: str | os.PathLike[str]) -> Path:
    """A path with `~` expanded. Unlike pathlib, this takes `~old.csv` for the name that it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def writable_target(path: str | os.PathLike[str]) -> Path:
    """The file that writing to `path` would make or replace, once links are followed."""
    target = Path(os.path.realpath(user_path(path)))
    if os.path.lexists(target) and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: the folder {target.parent} is read-only.")
    return target


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft path to write to, which takes the place of `path` if all goes well."""
    target = writable_target(path)
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".brisknet-") as folder:
            draft = Path(folder, target.name)
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        error.filename = error.filename or os.fspath(path)  # A full disk names no file.
        raise
