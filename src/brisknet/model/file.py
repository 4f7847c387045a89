"""The container: one safetensors file, holding nested JSON values and arrays.

Arrays become tensors named by their place, such as `networks.0.weights.1`. The rest is one JSON
document in the metadata. docs/model-file.md describes what a model keeps in it.
"""

import json
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from brisknet.errors import InputError
from brisknet.features import State
from brisknet.files import replacing

VERSION = 1
MAX_HEADER_BYTES = 64 << 20
MAX_HEADER_VALUES = 5_000_000
_KEY = "brisknet"
_DAMAGE = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)


def write_state(path: str | os.PathLike[str], state: State) -> None:
    tensors: dict[str, np.ndarray] = {}
    document = _without_arrays({"version": VERSION, **state}, "", tensors)
    content = save(tensors, {_KEY: json.dumps(document, separators=(",", ":"), allow_nan=False)})
    _check_header(BytesIO(content), path)
    with replacing(path) as draft:
        draft.write_bytes(content)


def read_state(path: Path) -> State:
    """Raises InputError for a file that is not a model, and other errors for a damaged one."""
    if not path.is_file():
        raise InputError(f"There is no model file {path}.")
    with path.open("rb") as stream:
        _check_header(stream, path)
    try:
        with safe_open(path, "numpy") as file:
            text = (file.metadata() or {}).get(_KEY)
            if text is None:
                raise InputError(f"{path} is a safetensors file, but not a Brisknet model.")
            # The version comes first, since a newer file may hold what cannot be read here.
            version = json.loads(text)["version"]
            if type(version) is not int or version < 1:
                raise ValueError(f"its format version is {version!r}")
            if version > VERSION:
                raise InputError(
                    f"{path} is in model format {version}, and this Brisknet reads up to "
                    f"{VERSION}. Install a newer Brisknet."
                )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise InputError(f"{path} is cut off or damaged: {error}.") from error
    return json.loads(text, object_hook=lambda value: _restored(value, tensors))


@contextmanager
def refusing_damage(name: object) -> Iterator[None]:
    """Turn whatever a damaged state raises, as it is put together, into a refusal."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        reason = f"it lacks or does not know {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{name} is damaged: {str(reason).rstrip('.')}.") from error


def _check_header(file: BinaryIO, name: object) -> None:
    start = file.read(9)
    size = int.from_bytes(start[:8], "little")
    if len(start) < 9:
        raise InputError(f"{name} is empty or cut off.")
    if start[8:] != b"{" or size >> 40:
        raise InputError(f"{name} is not a Brisknet model, which is a .safetensors file.")
    if size > MAX_HEADER_BYTES:
        raise InputError(
            f"The metadata of {name} takes {size >> 20:,} MB, "
            f"and the limit is {MAX_HEADER_BYTES >> 20} MB."
        )
    # Once parsed, a value of three bytes can take a hundred.
    if sum(map(file.read(size).count, b",[{")) > MAX_HEADER_VALUES:
        raise InputError(
            f"The metadata of {name} has over {MAX_HEADER_VALUES:,} values, which is the limit."
        )


def _without_arrays(value: Any, place: str, tensors: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        tensors[place] = np.require(value, requirements="C")
        return {"$tensor": place}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    prefix = place and f"{place}."
    if isinstance(value, dict):
        return {
            key: _without_arrays(item, f"{prefix}{key}", tensors) for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_without_arrays(item, f"{prefix}{at}", tensors) for at, item in enumerate(value)]
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": str(value)}
    if not isinstance(value, str | int | float | None):
        raise InputError(f"A model file cannot hold {value!r}, found in its {place}.")
    return value


def _restored(value: dict[str, Any], tensors: dict[str, np.ndarray]) -> Any:
    if value.keys() == {"$tensor"}:
        return tensors.pop(value["$tensor"])  # Once each, or a small file could claim a huge model.
    return float(value["$float"]) if value.keys() == {"$float"} else value
