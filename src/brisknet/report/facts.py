"""What a report says, worked out apart from how it is drawn."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from brisknet.data import Dataset, Pictures, is_path, open_dataset
from brisknet.features.targets import Classes, Multilabel
from brisknet.model import Evaluation, Model

WORST_ROWS, COLUMNS_SHOWN = 15, 10


@dataclass(frozen=True)
class Facts:
    """pictures, table: the rows that were scored, if they are at hand.

    importance: how much shuffling each column raises the error, the largest first.
    """

    model: Model
    evaluation: Evaluation
    pictures: Pictures | None
    table: Any
    importance: dict[str, float]

    def worst_rows(self) -> dict[str, list[Any]]:
        """The rows that the model got most wrong, by column: where, the miss, then their cells."""
        evaluation = self.evaluation
        worst = evaluation.worst(WORST_ROWS)
        rows, found = evaluation.rows[worst], {}
        found["where"] = [
            f"row {row + 1:,}" if self.table is None else self.table.where(row) for row in rows
        ]
        found["actual"] = evaluation.truth[worst].tolist()
        found["predicted"] = evaluation.predictions[worst].tolist()
        if isinstance(evaluation.target, Classes):
            found["chance given to actual"] = [
                f"{1 - miss:.1%}" for miss in evaluation.errors[worst]
            ]
        if self.table is not None:
            table = self.table.take(rows)
            names = [*self.model.encoder.identifiers(table), *self.importance][:COLUMNS_SHOWN]
            # The space keeps a column called "actual" apart from ours.
            found |= {f"{name} ": table.text(name).fill_null("").to_list() for name in names}
        return found

    def by_label(self) -> list[tuple[Any, int, float, float]]:
        """Each label with its rows, precision and recall, which are NaN where undefined."""
        evaluation, target = self.evaluation, self.model.target
        if isinstance(target, Multilabel):
            guesses = evaluation.predictions > 0
            truth = target.encode(evaluation.truth) > 0
            labels, right = list(target.names), (guesses & truth).sum(axis=0)
            true, chosen = truth.sum(axis=0), guesses.sum(axis=0)
        elif isinstance(target, Classes):
            counts = evaluation.confusion
            labels, right = target.labels.tolist(), counts.diagonal()
            true, chosen = counts.sum(axis=1), counts.sum(axis=0)
        else:
            return []
        with np.errstate(invalid="ignore"):
            return list(zip(labels, true.tolist(), right / chosen, right / true, strict=True))


def gather(model: Model, data: Any, evaluation: Evaluation | None) -> Facts:
    data = open_dataset(data) if is_path(data) else data
    splits = () if data is None else model.splits(data)
    split = model.encoder.adapt(splits[0]) if isinstance(splits, list) else None  # not if streamed
    scored_on = data.scored_name if isinstance(data, Dataset) else "the data"
    evaluation = evaluation or model.score(splits, scored_on)
    table = split if model.encoder.kind == "columns" else None
    importance: dict[str, float] = {}
    if table is not None:
        from brisknet.model.importance import column_importance  # which loads Polars

        importance = column_importance(model, table.take(evaluation.rows))
    return Facts(
        model, evaluation, split if isinstance(split, Pictures) else None, table, importance
    )
