"""Training a problem's networks, each on its own fold, and judging them on the rest."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from brisknet.engine import Examples, Network
from brisknet.features.targets import Multilabel, Numbers, Target
from brisknet.fitting.calibration import calibrated
from brisknet.fitting.job import Job
from brisknet.fitting.tables.blending import blend_with_line, reweighted, unweighted
from brisknet.fitting.tables.members import (
    FocusedRun,
    Spreading,
    held_outputs,
    outputs_for,
    starting_network,
)
from brisknet.fitting.tables.plan import Plan, make_plan
from brisknet.fitting.tables.problem import Problem
from brisknet.model import Model
from brisknet.training.monitors import usual_error
from brisknet.training.run import Run

# With fewer held-out rows, the best epoch is mostly luck, and choosing it flatters the score.
_FEWEST_VALIDATION_ROWS, _MOST_VALIDATION_ROWS = 500, 5_000
_NEED_VALIDATION = {"validation", "patience", "stop_error"}


class Bag(NamedTuple):
    """A model, and the outputs for `rows` of the networks that never trained on them."""

    model: Model
    rows: np.ndarray
    outputs: np.ndarray
    scored_on: str


def train_bag(problem: Problem, job: Job, span: tuple[float, float] = (0, 1)) -> Bag:
    plan = make_plan(problem, job)
    if job.start:
        networks = unweighted(job.start)
    else:
        networks = [starting_network(problem, plan.settings_of(i)) for i in range(len(plan.folds))]
    runs = [_run(problem, plan, member, network, job) for member, network in enumerate(networks)]
    model = job.session.train(problem.encoder, problem.target, runs, plan.workers, span)
    if job.start:
        model = reweighted(model, job.start.extras.get("weights"))

    if plan.is_crossed:
        rows = np.concatenate([fold.held for fold in plan.folds])
        outputs = held_outputs(problem, model.networks, plan.folds)
        model, outputs = blend_with_line(model, outputs, problem, plan)
        scored_on = f"{len(plan.folds)} folds"
    else:
        rows, scored_on = plan.folds[0].held, "validation"
        outputs = np.mean([outputs_for(problem, network, rows) for network in model.networks], 0)
    if plan.settings.scaling == "auto" and len(rows):
        model = replace(model, target=calibrated(model.target, outputs, problem.targets[rows]))
    if isinstance(model.target, Numbers):
        outputs = outputs.clip(model.target.low, model.target.high)
        if problem.encoder.trend:
            outputs += problem.encoder.trend.beyond(problem.signals[rows])
    return Bag(model, rows, outputs, scored_on)


def quoted_error(target: Target, outputs: np.ndarray, examples: Examples) -> float:
    """The error rate, or the RMSE in the target's own units."""
    if isinstance(target, Numbers):
        return float(np.sqrt(np.mean(((outputs - examples.targets) * target.scale) ** 2)))
    if isinstance(target, Multilabel):
        return float(np.mean((outputs > 0.5) != examples.targets))
    return usual_error(outputs, examples)


def _run(problem: Problem, plan: Plan, member: int, network: Network, job: Job) -> Run:
    (train, held), gains, settings = (
        plan.folds[member],
        plan.gains[member],
        plan.settings_of(member),
    )
    inputs = problem.encoder.inputs.amplified(gains)
    source = Spreading(problem, inputs, train, settings, len(train))
    fewest = 1 if _NEED_VALIDATION & set(job.settings) else _FEWEST_VALIDATION_ROWS
    validation = None
    if len(held) >= fewest:
        most = min(_MOST_VALIDATION_ROWS, 4 * inputs.chunk_rows)
        validation = problem.examples(held[:: -(-len(held) // most)], inputs)
    error = partial(quoted_error, problem.target)
    return FocusedRun(network, gains, source, settings, validation, error=error)
