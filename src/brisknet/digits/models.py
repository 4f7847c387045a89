"""The networks that read cells: the one that ships with Brisknet, or a user's own."""

import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np

from brisknet.data import Pictures
from brisknet.digits.cells import CELL
from brisknet.digits.parsing import Judge
from brisknet.errors import InputError
from brisknet.features.pixels import PixelEncoder
from brisknet.features.targets import UNKNOWN, Classes
from brisknet.model import Model, load

SHIPPED = Path(__file__).with_name("reader.safetensors")


@cache
def shipped_judge() -> Judge:
    return partial(_chances, load(SHIPPED), slice(None))


def namer_from(model: Model | str | os.PathLike[str]) -> Callable[[np.ndarray], np.ndarray]:
    """Check that a model suits MNIST, and return its function from cells to chances of 0 to 9."""
    if not isinstance(model, Model):
        model = load(model)
    shape = getattr(model.encoder, "shape", (model.encoder.width,))
    if model.encoder.kind == "columns" or np.prod(shape) != CELL * CELL:
        raise InputError(
            "To read digits, a model must have been trained on 28 x 28 grey pictures, as MNIST's."
        )
    target = model.target
    if not isinstance(target, Classes) or UNKNOWN in (columns := target.encode(np.arange(10))):
        raise InputError("To read digits, a model's labels must include each of 0 to 9.")
    return partial(_chances, model, columns)


def _chances(model: Model, columns: np.ndarray | slice, cells: np.ndarray) -> np.ndarray:
    # A model that took its pixels as plain numbers most likely had them from 0 to 1.
    full_scale = getattr(model.encoder, "full_scale", 1.0)
    rows = cells.reshape(len(cells), -1)
    rows = rows if full_scale == 255 else rows * np.float32(full_scale / 255)
    if isinstance(model.encoder, PixelEncoder):
        return model.predict_proba(Pictures(rows, model.encoder.shape, full_scale))[:, columns]
    return model.predict_proba(rows)[:, columns]
