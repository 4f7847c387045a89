"""Predictions as a table: any identifiers, then `prediction`, then any probabilities."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from brisknet.errors import InputError
from brisknet.features.targets import Classes, Numbers, Target
from brisknet.model.model import Model, Remark


def prediction_frames(
    model: Model, data: Any, probabilities: bool, remark: Remark
) -> Iterator[pl.DataFrame]:
    if probabilities and isinstance(model.target, Numbers):
        raise InputError("This model predicts numbers, so it has no probabilities.")
    for batch in model.batches(model.splits(data), remark):
        columns = _answers(model.target, batch.outputs, probabilities)
        echoed = {}
        for name, cells in model.encoder.identifiers(batch.data).items():
            while name in columns or name in echoed:
                name = f"input_{name}"
            echoed[name] = _series(cells)
        yield pl.DataFrame(echoed | columns)


def _answers(target: Target, outputs: np.ndarray, probabilities: bool) -> dict[str, Any]:
    if isinstance(target, Classes):
        labels = [str(label) for label in target.labels.tolist()]
        columns: dict[str, Any] = {"prediction": pl.Series(labels).gather(target.choose(outputs))}
    else:
        labels = list(target.names)
        names = [f"prediction_{label}" for label in labels] if labels[1:] else ["prediction"]
        values = target.decode(outputs).reshape(len(outputs), len(names))
        columns = dict(zip(names, values.T, strict=True))
    if probabilities and not isinstance(target, Numbers):
        shares = target.probabilities(outputs).T
        columns |= {f"p_{label}": share for label, share in zip(labels, shares, strict=True)}
    return columns


def _series(cells: Any) -> Any:
    return cells.tolist() if isinstance(cells, np.ndarray) and cells.dtype == object else cells
