"""Making a Problem of a table, and telling the user what was guessed on the way."""

from dataclasses import replace

import numpy as np

from brisknet.data.tables import Table
from brisknet.data.tables.cells import quoted
from brisknet.data.tables.table import listed
from brisknet.errors import InputError
from brisknet.features.columns import ColumnEncoder
from brisknet.features.columns.encoder import Spellings, read_answers
from brisknet.features.columns.inputs import Inputs
from brisknet.features.columns.kinds import Guess
from brisknet.features.columns.outliers import usual_range
from brisknet.features.columns.signals import Number
from brisknet.features.columns.trend import Trend
from brisknet.features.targets import Numbers, Target
from brisknet.fitting.job import Job
from brisknet.fitting.tables.folds import group_numbers
from brisknet.fitting.tables.goal import Goal, describe_target, fit_numbers
from brisknet.fitting.tables.leaks import give_aways
from brisknet.fitting.tables.problem import Problem, learnable
from brisknet.fitting.tables.recipe import suggest_bins
from brisknet.fitting.tables.roles import Features, choose_roles, fit_features, show_roles
from brisknet.fitting.watcher import Watcher
from brisknet.model import Model
from brisknet.model.metrics import has_answer
from brisknet.scores import counted
from brisknet.training.settings import choose_settings


def prepare(table: Table, job: Job) -> tuple[Problem, np.ndarray]:
    """The problem, and where its rows stood in the table."""
    if job.start:
        return _continued(table, job.start, job)
    settings = choose_settings(job.recipe, job.settings)
    goal = Goal.find(table, job.columns)
    table, truth, positions = _answered(table, goal.spellings, job.watcher)
    target = goal.fit(table, truth, settings, job.watcher)
    features = fit_features(table, choose_roles(table, job.columns, target.names), settings.scaling)
    show_roles(target.names, describe_target(target, goal, len(table)), features.roles, job.watcher)
    problem = _problem(table, truth, goal.spellings, target, features, job)
    for name in give_aways(problem)[:5]:
        job.watcher.remark(
            f"{quoted(name)} alone gives {listed(target.names)} away. If it will not be known "
            "when you predict, leave it out with --ignore."
        )
    return problem, positions


def refitted(problem: Problem, rows: np.ndarray, job: Job) -> Problem:
    """The same problem, as it would be if only some of its rows were known."""
    table, truth, target = problem.table.take(rows), problem.truth[rows], problem.target
    if job.start:
        return _continued(table, job.start, Job(columns=job.columns))[0]
    settings = choose_settings(job.recipe, job.settings)
    if isinstance(target, Numbers):
        target = fit_numbers(truth.reshape(len(rows), -1), target.names, settings)
    roles = {feature.name: Guess(feature.kind) for feature in problem.encoder.features}
    features = fit_features(table, roles, settings.scaling)
    return _problem(table, truth, problem.encoder.targets, target, features, job)


def _answered(
    table: Table, spellings: Spellings, watcher: Watcher
) -> tuple[Table, np.ndarray, np.ndarray]:
    truth = read_answers(table, spellings)
    positions, names = np.flatnonzero(has_answer(truth)), listed(list(spellings))
    if len(positions) < 2:
        raise InputError(
            f"Training needs at least two rows with a value for {names}, "
            f"and {table.name} has {len(positions)}."
        )
    if count := len(table) - len(positions):
        watcher.remark(f"Left out {counted(count, 'row')} with no {names}.")
        table = table.take(positions)
        truth = read_answers(table, spellings)
    return table, truth, positions


def _problem(
    table: Table,
    truth: np.ndarray,
    spellings: Spellings,
    target: Target,
    features: Features,
    job: Job,
) -> Problem:
    signals, columns, targets = (
        np.hstack(features.signals),
        features.columns,
        learnable(target, truth),
    )
    is_robust = choose_settings(job.recipe, job.settings).scaling == "auto"
    numbers = sum(column.signals for column in columns if isinstance(column, Number))
    bins = job.settings.get("bins", suggest_bins(job.recipe, len(table), numbers) * is_robust)
    inputs = Inputs.fit(columns, signals, bins, is_robust)
    trend = (
        Trend.fit(inputs, signals, targets) if is_robust and isinstance(target, Numbers) else None
    )
    echoed = [name for name, role in features.roles.items() if role.kind == "identifier"]
    encoder = ColumnEncoder(table.columns, columns, inputs, echoed, spellings, trend)
    return Problem(table, encoder, target, signals, truth, targets, _groups(table, job))


def _continued(table: Table, start: Model, job: Job) -> tuple[Problem, np.ndarray]:
    encoder, target = start.encoder, start.target
    if not isinstance(encoder, ColumnEncoder):
        raise InputError("Only a model that `train` fitted to a table can continue on a table.")
    table, truth, positions = _answered(encoder.adapt(table), encoder.targets, job.watcher)
    signals, unseen = encoder.read(table)
    if names := [name for name, count in unseen.items() if count]:
        job.watcher.remark(
            f"{sum(unseen.values()):,} cells of {listed(names)} hold categories that the saved "
            "model has no input for. To learn them, train a new model."
        )
    rest = truth
    if isinstance(target, Numbers):
        # The networks learn what the trend leaves, which may lie outside their old range.
        scaled = target.encode(truth) - (encoder.trend.beyond(signals) if encoder.trend else 0)
        low, high = np.array([usual_range(column) for column in scaled.T]).T
        if start.networks[0].output == "exp":
            low = low.clip(0)
        target = replace(target, low=low.clip(max=target.low), high=high.clip(target.high))
        rest = target.decode(scaled)
    targets, groups = learnable(target, rest), _groups(table, job)
    return Problem(table, encoder, target, signals, truth, targets, groups), positions


def _groups(table: Table, job: Job) -> np.ndarray | None:
    return group_numbers(table, job.columns.group) if job.columns.group else None
