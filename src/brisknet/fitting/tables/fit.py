"""From a table and a job to a model, with an honest score."""

from dataclasses import replace

import numpy as np

from brisknet.data.tables import Table
from brisknet.data.tables.cells import quoted
from brisknet.features.targets import Classes, Numbers
from brisknet.fitting.job import Fitted, Job
from brisknet.fitting.tables.bag import Bag, train_bag
from brisknet.fitting.tables.folds import Fold, time_folds
from brisknet.fitting.tables.preparing import prepare, refitted
from brisknet.fitting.tables.problem import Problem
from brisknet.fitting.tables.recipe import EFFORTS
from brisknet.model import Model
from brisknet.model.metrics import score

_FORECAST_MEMBERS = 2
_FORECAST_SHARE = 0.5  # of the progress bar


def fit_table(table: Table, job: Job) -> Fitted:
    problem, positions = prepare(table, job)
    group, time = job.columns.group, job.columns.time
    if time and not job.has_test:
        bag = _with_forecasts(problem, time_folds(problem.table, time), job)
        scored_on = f"{bag.scored_on} in order of {quoted(time)}"
    else:
        bag = train_bag(problem, job)
        scored_on = f"{bag.scored_on} by {quoted(group)}" if group else bag.scored_on
    if not len(bag.rows):
        return Fitted(bag.model)
    order = np.argsort(bag.rows)
    rows = bag.rows[order]
    evaluation = score(bag.model.target, problem.truth[rows], bag.outputs[order], scored_on)
    return Fitted(bag.model, replace(evaluation, rows=positions[rows]))


def _with_forecasts(problem: Problem, folds: list[Fold], job: Job) -> Bag:
    """Score the whole method, preprocessing included, on each span of time from the rows before.

    The model that is kept then learns from every row, since the latest tell most about the future.
    """
    trial = job
    if job.recipe in EFFORTS and job.settings.get("scaling", "auto") == "auto":
        trial = replace(
            job, settings={"members": _FORECAST_MEMBERS, "validation": 0} | dict(job.settings)
        )
    models, part = [], _FORECAST_SHARE / len(folds)
    for index, (past, future) in enumerate(folds):
        job.watcher.remark(f"Scoring: {len(future):,} rows from the {len(past):,} before them.")
        span = index * part, (index + 1) * part
        models.append(train_bag(refitted(problem, past, job), trial, span).model)
    job.watcher.remark("Training on all the rows.")
    final = train_bag(problem, job, (_FORECAST_SHARE, 1)).model
    outputs = [
        _forecast(model, problem.table.take(fold.held), final)
        for model, fold in zip(models, folds, strict=True)
    ]
    rows = np.concatenate([fold.held for fold in folds])
    return Bag(final, rows, np.vstack(outputs), f"{len(folds)} folds")


def _forecast(model: Model, table: Table, final: Model) -> np.ndarray:
    """One model's outputs, in the terms of the final one's target."""
    outputs = next(model.batches([table], remark=lambda _: None)).outputs
    if isinstance(final.target, Numbers):
        return final.target.encode(model.target.decode(outputs))
    if isinstance(final.target, Classes) and isinstance(model.target, Classes):
        return outputs * final.target.temperature / model.target.temperature
    return outputs
