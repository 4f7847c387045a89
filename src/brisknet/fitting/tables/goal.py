"""What is to be predicted: which columns, and whether they hold classes or numbers."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import polars as pl

from brisknet.data.describing import evident_column
from brisknet.data.tables import Table
from brisknet.data.tables.cells import is_missing, quoted
from brisknet.data.tables.table import listed
from brisknet.errors import InputError
from brisknet.features.columns.encoder import Spellings
from brisknet.features.columns.outliers import usual_range
from brisknet.features.targets import Classes, Multilabel, Numbers, Target
from brisknet.fitting.job import ColumnOptions, Names
from brisknet.fitting.watcher import Watcher
from brisknet.training.settings import Settings

Task = Literal["classify", "regress", "multilabel"]

MOST_CLASSES = 10_000
_FEW_VALUES = 10
_SKEWED = 1.0
_REACHES = {"sigmoid": (0, 1), "tanh": (-1, 1), "relu": (0, np.inf), "exp": (0, np.inf)}


@dataclass(frozen=True)
class Goal:
    """note: any guess made in reading the targets' numbers."""

    task: Task
    spellings: Spellings
    note: str = ""

    @classmethod
    def find(cls, table: Table, options: ColumnOptions) -> Self:
        names = tuple(dict.fromkeys(options.target or evident_target(table)))
        table.require(names)
        task = options.task or _guess_task(table, names, options)
        if task == "classify":
            if names[1:]:
                raise InputError(
                    f"A model chooses the class of one column, not of {listed(names)}. "
                    "Several targets must all hold numbers, or all hold 0 and 1."
                )
            return cls(task, {names[0]: None})
        fix = "If the column holds classes, pass --task classify."
        parsed = {name: table.numbers(name, fix=fix) for name in names}
        note = "; ".join({column.note: None for column in parsed.values() if column.note})
        return cls(task, {name: column.spelling for name, column in parsed.items()}, note)

    @property
    def names(self) -> Names:
        return tuple(self.spellings)

    def fit(self, table: Table, truth: np.ndarray, settings: Settings, watcher: Watcher) -> Target:
        """The target, from rows that all have an answer."""
        if self.task == "classify":
            return _classes(truth, self.names[0], watcher)
        numbers = truth.reshape(len(truth), -1)
        if self.task == "multilabel":
            if len(others := np.argwhere(~np.isin(numbers, (0, 1)))):
                row, column = others[0]
                raise InputError(f"{table.where(row, self.names[column])}: expected 0 or 1.")
            return Multilabel(self.names)
        if not np.ptp(numbers, axis=0).any():
            raise InputError(
                f"Every row has the same {listed(self.names)}, so there is nothing to learn."
            )
        target = fit_numbers(numbers, self.names, settings)
        _check_reach(numbers, target, settings)
        _remark_on_outliers(table, numbers, target, watcher)
        return target


def fit_numbers(numbers: np.ndarray, names: Names, settings: Settings) -> Numbers:
    """Scale (rows, names) to suit the last layer and, under `auto` scaling, find their range."""
    plain = Numbers.plain(names)
    if settings.scaling == "none":
        return plain
    is_bounded = settings.output not in ("auto", "identity") or settings.loss == "poisson"
    if is_bounded or settings.scaling in ("unit", "textbook"):
        least = numbers.min(axis=0).clip(max=0 if settings.loss == "poisson" else None)
        spans = numbers.max(axis=0) - least
        return replace(plain, centre=least, scale=np.where(spans, spans, 1))
    if settings.scaling == "standard":
        return Numbers.fit(numbers, names)

    limits = np.array([usual_range(column) for column in numbers.T]).T
    usual = numbers.clip(*limits)
    target = Numbers.fit(usual, names)
    is_skewed = (np.mean(target.encode(usual) ** 3, axis=0) > _SKEWED).all()
    if is_skewed and limits.min() >= 0 and settings.loss == settings.output == "auto":
        target = replace(target, centre=plain.centre, scale=target.centre)
    low, high = target.encode(limits)
    return replace(target, low=low, high=high)


def describe_target(target: Target, goal: Goal, rows: int) -> str:
    task = f"classify, {len(target.labels):,} classes" if isinstance(target, Classes) else goal.task
    skew = "skewed" if wants_positive_output(target) else ""
    return "; ".join(filter(None, [task, f"{rows:,} rows", skew, goal.note]))


def wants_positive_output(target: Target) -> bool:
    """Whether `fit_numbers` left a skewed target positive, for an exponential output.

    With the Poisson loss, that learns ratios as a logarithm would, yet predicts the true mean.
    """
    return isinstance(target, Numbers) and bool(
        (target.centre == 0).all() and (target.low >= 0).all()
    )


def evident_target(table: Table) -> Names:
    if name := evident_column(table.columns):
        return (name,)
    raise InputError(
        "Say which column to predict, with --target. "
        f"The columns of {table.name} are {listed(table.columns, 60)}."
    )


def _guess_task(table: Table, names: Names, options: ColumnOptions) -> Task:
    if any(name in options.category for name in names):
        return "classify"
    if any(name in options.number for name in names):
        return "regress"
    for name in names:
        if table.holds(name) == "date":
            raise InputError(
                f"The target {quoted(name)} holds dates. Predict a number of days instead, "
                "or pass --task classify to take each date as a class."
            )
    if names[1:]:
        if any(table.holds(n) == "text" and table.frame[n].dtype != pl.Boolean for n in names):
            return "classify"
        numbers = np.concatenate([table.numbers(name).values for name in names])
        return "multilabel" if np.isin(numbers[~np.isnan(numbers)], (0, 1)).all() else "regress"
    return "classify" if _holds_classes(table, names[0]) else "regress"


def _holds_classes(table: Table, name: str) -> bool:
    if table.holds(name) != "number":
        return True
    numbers = table.numbers(name, fix="If the column holds classes, pass --task classify.").values
    numbers = numbers[~np.isnan(numbers)]
    distinct = np.unique(numbers)
    repeats = len(numbers) / max(len(distinct), 1)
    if len(distinct) <= 2 and repeats > 1:
        return True
    if (distinct % 1).any():
        return False
    if name.lower() in ("label", "class", "category"):
        return repeats >= 2
    # Codes for classes are counted off one by one, and each comes up again and again.
    is_counted = len(distinct) > 0 and distinct[0] in (0, 1) and distinct[-1] <= len(distinct)
    most = 3 * _FEW_VALUES if is_counted and name.lower() == "target" else _FEW_VALUES
    return len(distinct) <= most and repeats >= 4


def _classes(truth: np.ndarray, name: str, watcher: Watcher) -> Classes:
    counts = pl.Series("label", truth.tolist() if truth.dtype == object else truth).value_counts()
    if len(counts) > MOST_CLASSES or len(counts) > max(100, len(truth) // 2):
        raise InputError(
            f"The target {quoted(name)} has {len(counts):,} different values in {len(truth):,} "
            f"rows. That is too many to learn as classes: each needs a few rows, and the limit is "
            f"{MOST_CLASSES:,}. If they are amounts, pass --task regress."
        )
    if len(counts) == 1:
        raise InputError(
            f"The target {quoted(name)} has only one class, {quoted(truth[0])}, "
            "so there is nothing to learn."
        )
    if rare := counts.filter(pl.col("count") < 5)["label"].sort().to_list():
        watcher.remark(f"These classes have under 5 rows, too few to learn well: {listed(rare)}.")
    labels = counts["label"].cast(pl.String).sort()
    if blanks := labels.filter(is_missing(labels)).to_list():
        watcher.remark(f"Taken for a class: {listed(blanks)}. If it means no answer, blank it.")
    if twins := labels.filter(labels.str.to_lowercase().is_duplicated()).to_list():
        watcher.remark(f"These are separate classes, though only case differs: {listed(twins)}.")
    return Classes.fit(counts["label"].to_numpy(), name)


def _check_reach(numbers: np.ndarray, target: Numbers, settings: Settings) -> None:
    """Refuse a loss that is not for numbers, or a last layer that cannot reach these."""
    if settings.loss == "cross_entropy":
        raise InputError("Cross-entropy is for classes, but the target holds numbers. See --task.")
    low, high = _REACHES.get(settings.output, (-np.inf, np.inf))
    scaled = target.encode(numbers)
    if np.abs(scaled - scaled.clip(low, high)).max() > 0.25 * np.ptp(scaled):
        raise InputError(
            f"A {settings.output} output only gives {low:g} to {high:g}, but the target runs from "
            f"{numbers.min():g} to {numbers.max():g}. Add --output identity, or --scaling unit."
        )


def _remark_on_outliers(
    table: Table, numbers: np.ndarray, target: Numbers, watcher: Watcher
) -> None:
    scaled = target.encode(numbers)
    usual = scaled.clip(target.low, target.high)
    if len(far := np.argwhere(usual != scaled)):
        row, column = far[0]
        watcher.remark(
            f"{table.where(row, target.names[column])}: {numbers[row, column]:g} is far from all "
            f"the rest, so it is learned as {target.decode(usual[[row]]).flat[column]:g}."
            + (f" The same goes for {len(far) - 1:,} more." if far[1:].size else "")
        )
