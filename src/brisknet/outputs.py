"""Checking, before any work is done, that an output can be written and will replace no input."""

import os
from collections.abc import Iterable

from brisknet.errors import InputError
from brisknet.files import user_path, writable_target

AnyPath = str | os.PathLike[str]


def check_outputs(outputs: Iterable[AnyPath | None], inputs: Iterable[AnyPath | None]) -> None:
    """Whatever is None is passed over."""
    read = [user_path(path) for path in inputs if path is not None]
    written = set()
    for path in (path for path in outputs if path is not None):
        if (target := writable_target(path)) in written:
            raise InputError(f"Two outputs would both be written to {path}.")
        written.add(target)
        if target.exists() and any(source.exists() and source.samefile(target) for source in read):
            raise InputError(f"{path} is an input, and will not be replaced. Choose another name.")
