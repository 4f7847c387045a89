"""Optuna's part: which settings to try next, and which trials to prune.

Each decision is a function of the earlier trials alone, so that the study's file is all the
state there is, and workers need nothing but a trial's settings.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState, create_trial

from brisknet.tuning.space import OPENINGS, Space
from brisknet.tuning.study import Trial

_PROMOTED_PERCENT = 35
_UNGUIDED_TRIALS = 6
_FEWEST_AHEAD = 10


@dataclass(frozen=True)
class Search:
    """count: how many trials to make, or None for as many as time allows."""

    space: Space
    seed: int
    count: int | None

    def propose(self, trials: Sequence[Trial], workers: int) -> Trial | None:
        """The next trial, unless there are enough, or it has to wait for earlier ones."""
        number, known = len(trials), [trial for trial in trials if trial.is_over]
        if self.count is not None:
            # By not looking at the latest few, a search is the same whichever finishes first.
            known = list(trials[: max(1, number + 1 - max(_FEWEST_AHEAD, 2 * workers))])
            if number >= self.count or not all(trial.is_over for trial in known):
                return None
        if number <= len(OPENINGS):
            point = self.space.point(OPENINGS[number - 1])
            if all(point != trial.point for trial in trials):
                return Trial(number + 1, self.space.settings(point), "heat", point)
        seed = (self.seed * 1_000_003 + number) % 2**32
        sampler = optuna.samplers.TPESampler(n_startup_trials=_UNGUIDED_TRIALS, seed=seed)
        study = _study([self._frozen(trial) for trial in known], sampler=sampler)
        point = study.ask(self.space.distributions).params
        return Trial(number + 1, self.space.settings(point), "heat", point)

    def heat(self, settings: dict[str, Any]) -> dict[str, Any]:
        return settings | cheapened({**self.space.centre, **settings})

    def is_hopeless(self, trials: Sequence[Trial]) -> bool:
        """Whether the last trial's heat is too poor, beside those of the others."""
        *earlier, heat = [trial.heat for trial in trials if trial.heat is not None]
        rivals = [create_trial(value=loss, intermediate_values={0: loss}) for loss in earlier]
        pruner = optuna.pruners.PercentilePruner(_PROMOTED_PERCENT, n_startup_trials=2)
        trial = _study(rivals, pruner=pruner).ask()
        trial.report(heat, 0)
        return trial.should_prune()

    def _frozen(self, trial: Trial) -> FrozenTrial:
        return create_trial(
            state=TrialState.COMPLETE if trial.score else TrialState.PRUNED,
            value=trial.score.loss if trial.score else None,
            params=self.space.point(trial.point),
            distributions=self.space.distributions,
            intermediate_values={} if trial.heat is None else {0: trial.heat},
        )


def cheapened(used: Mapping[str, Any]) -> dict[str, Any]:
    """What turns a run with these settings into a heat: one network of a bag, or fewer epochs."""
    if used["members"] > 1:
        return {"members": 1, "validation": 0.2}
    return {"epochs": math.ceil(used["epochs"] / 3)}


def _study(trials: Sequence[FrozenTrial], **parts: Any) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # It would announce each one.
    try:
        study = optuna.create_study(**parts)
    finally:
        optuna.logging.set_verbosity(verbosity)
    study.add_trials(trials)
    return study
