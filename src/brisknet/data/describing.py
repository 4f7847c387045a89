"""A split's shape, statistics and class counts, as JSON values."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from brisknet.data.pictures import Pictures
from brisknet.errors import InputError

if TYPE_CHECKING:
    from brisknet.data.tables import Table

Facts = dict[str, Any]
_FEW_VALUES = 30  # Numbers with no more distinct values than this may well be classes.
_EVIDENT_TARGETS = ("target", "label", "class")


def describe_pictures(pictures: Pictures) -> Facts:
    pixels, labels = pictures.pixels, pictures.labels
    # In slices, because the deviation is worked out on a float64 copy.
    parts = np.array_split(pixels.ravel(), 1 + pixels.size // 2**18)
    mean = pixels.mean(dtype=np.float64)
    variance = sum(float(np.square(part - mean).sum()) for part in parts) / pixels.size
    facts: Facts = {"rows": len(pictures), "shape": pictures.shape}
    facts["pixels"] = {
        "min": float(pixels.min()),
        "mean": float(mean),
        "deviation": variance**0.5,
        "max": float(pixels.max()),
        "blank": 1 - np.count_nonzero(pixels) / pixels.size,
    }
    if labels is not None and labels.ndim == 1:
        labels = labels[(labels == labels) & np.not_equal(labels, np.array(None))]
        names, counts = np.unique(labels, return_counts=True)
        if labels.dtype.kind != "f" or len(names) <= _FEW_VALUES:
            facts["classes"] = dict(zip(map(str, names), counts.tolist(), strict=True))
    return facts


def describe_table(table: "Table", target: str | None) -> Facts:
    columns = {name: _describe_column(table, name) for name in table.columns}
    facts: Facts = {"rows": len(table), "columns": columns}
    if target := target or evident_column(table.columns):
        counts = table.labels(target).drop_nulls().rename("label").value_counts().sort("label")
        if columns[target]["holds"] == "text" or len(counts) <= _FEW_VALUES:
            facts["classes"] = dict(counts.iter_rows())
    return facts


def evident_column(columns: Sequence[str]) -> str | None:
    """The column whose name says that it is the one to predict."""
    found = (name for evident in _EVIDENT_TARGETS for name in columns if name.lower() == evident)
    return next(found, None)


def _describe_column(table: "Table", name: str) -> Facts:
    try:
        if (holds := table.holds(name)) in ("number", "date"):
            values = (table.numbers if holds == "number" else table.dates)(name).values
            return {"holds": holds} | _describe_numbers(values, holds == "date")
        cells = table.text(name)
    except InputError as error:  # People inspect a file to find out what is wrong with it.
        return {"holds": "unreadable", "problem": str(error)}
    present = cells.drop_nulls()
    facts = {"holds": holds, "missing": cells.null_count(), "distinct": present.n_unique()}
    return facts | {"commonest": present.mode().min()} if len(present) else facts


def _describe_numbers(values: np.ndarray, are_dates: bool) -> Facts:
    present = values[np.isfinite(values)]
    facts: Facts = {"missing": len(values) - len(present), "distinct": len(np.unique(present))}
    if not len(present):
        return facts
    ends = {"min": float(present.min()), "max": float(present.max())}
    if are_dates:
        moments = {end: str(np.datetime64(int(seconds), "s")) for end, seconds in ends.items()}
        return facts | {end: text.removesuffix("T00:00:00") for end, text in moments.items()}
    unit = np.abs(present).max() or 1  # Squares of huge numbers would overflow.
    mean, deviation = (present / unit).mean() * unit, (present / unit).std() * unit
    return facts | ends | {"mean": float(mean), "deviation": float(deviation)}
