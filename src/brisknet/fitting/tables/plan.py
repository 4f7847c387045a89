"""Settling how a problem's networks are to be trained."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from brisknet.engine import available_threads
from brisknet.fitting.job import Job
from brisknet.fitting.tables import recipe
from brisknet.fitting.tables.folds import Fold, hold_out, random_folds
from brisknet.fitting.tables.problem import Problem
from brisknet.fitting.tables.scouting import scout
from brisknet.training.settings import Settings, choose_settings

_FEWEST_FOLDS = 5  # so that even in a bag of two, each network learns from most of the rows
_FEWEST_ROWS = 5  # A truth table such as XOR's needs every row.
_CONTINUED_RATE = 0.01


@dataclass(frozen=True, eq=False)
class Plan:
    """Each member has a fold, and a gain for each input.

    is_crossed: whether the members hold out different rows.
    noise: what the scouts could not explain, or None if there were none.
    variation: the settings in which every second member differs.
    """

    settings: Settings
    folds: list[Fold]
    is_crossed: bool
    gains: list[np.ndarray]
    noise: float | None
    variation: dict[str, Any] = field(default_factory=dict)

    @property
    def workers(self) -> int:
        return min(self.settings.threads or available_threads(), len(self.folds))

    def settings_of(self, member: int) -> Settings:
        threads = self.settings.threads
        if self.workers > 1:
            threads = (threads or available_threads()) // self.workers
        seed, variation = (
            (self.settings.seed + member) % 2**32,
            self.variation if member % 2 else {},
        )
        return replace(self.settings, seed=seed, threads=threads, **variation)


def make_plan(problem: Problem, job: Job, rows: int | None = None) -> Plan:
    """Give the number of `rows` that each network will train on, if the problem is only a sample.

    With any scaling but `auto`, the user is after a plain network, and gets no bag and no scouts.
    """
    is_tuned = job.recipe in recipe.EFFORTS and job.settings.get("scaling", "auto") == "auto"
    can_spare_rows = len(problem) >= _FEWEST_ROWS
    suggested: dict[str, Any] = {}
    if is_tuned:
        suggested["members"] = recipe.EFFORTS[job.recipe].members
        suggested["validation"] = 1 / _FEWEST_FOLDS if can_spare_rows and not job.has_test else 0
    settings = choose_settings(job.recipe, job.settings, suggested)
    is_crossed = settings.members > 1 and "validation" not in job.settings
    is_crossed = is_crossed and can_spare_rows and not job.start
    if is_crossed:
        count = max(settings.members, _FEWEST_FOLDS)
        folds = random_folds(problem.targets, problem.groups, count, settings.seed)
        folds = folds[: settings.members]
        suggested |= {"members": len(folds), "validation": 0.0}
    else:
        fold = hold_out(problem.targets, problem.groups, settings.validation, settings.seed)
        folds = [fold] * (len(job.start.networks) if job.start else settings.members)
    ones = [np.ones(problem.encoder.width, np.float32)] * len(folds)
    plan = Plan(settings, folds, is_crossed, ones, None)

    rows, batch = rows or max(len(fold.train) for fold in folds), job.settings.get("batch")
    noise = recipe.USUAL_NOISE
    if is_tuned and not job.start:
        gains, noise = scout(problem, folds, settings.seed, plan.workers)
        suggested |= recipe.suggest_learning(problem.target, noise, rows, batch)
        plan = replace(plan, gains=gains, noise=noise)
    if job.recipe in recipe.EFFORTS:
        suggested |= recipe.suggest_size(job.recipe, rows, noise, job.settings)
    if job.start:
        suggested |= _continuing(job.start.settings, is_tuned)
    suggested["bins"] = problem.encoder.inputs.most_bins
    settings = choose_settings(job.recipe, job.settings, suggested)
    if is_tuned:
        plan = replace(plan, variation=recipe.suggest_variation(job.recipe, settings, job.settings))
    return replace(plan, settings=settings)


def _continuing(before: dict[str, Any], is_tuned: bool) -> dict[str, Any]:
    """A gentler run, with no weight decay to wear away what the saved model knows."""
    kept = ("hidden", "members", "beta2", "smoothing")
    settings = {name: before[name] for name in kept if name in before}
    return settings | {"rate": _CONTINUED_RATE} if is_tuned else settings
