"""Keeping the workers busy until a study is complete, or its time is up."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from brisknet.fitting.watcher import Watcher
from brisknet.tuning.attempt import Score
from brisknet.tuning.result import progress_line
from brisknet.tuning.study import Study, Trial
from brisknet.tuning.workers import Workers

if TYPE_CHECKING:
    from brisknet.tuning.search import Search

_MOST_LOSSES = 3  # A trial that is on so many workers as they die is probably what kills them.


@dataclass
class Runner:
    """search: the source of new trials, unless the study lists them all already.

    allowance: how many seconds the study may take, as far as is known so far.
    """

    study: Study
    search: "Search | None"
    workers: Workers
    allowance: Callable[[], float]
    watcher: Watcher
    _running: set[int] = field(default_factory=set)
    _losses: Counter[int] = field(default_factory=Counter)

    def run(self) -> None:
        study = self.study
        count = (self.search.count if self.search else len(study.trials)) or math.inf
        while (left := self.allowance() - study.seconds) > 0 and self._has_work(count):
            self._give_verdicts()
            while self.workers.has_room() and (trial := self._next()):
                self._start(trial, left)
            if outcomes := self.workers.collect():
                self._record(outcomes)
            spent = study.seconds / (study.seconds + left)
            self.watcher.advance(max(len(study.over) / count, spent))

    def _has_work(self, count: float) -> bool:
        return len(self.study.over) < max(count, len(self.study.trials))

    def _next(self) -> Trial | None:
        trials = self.study.trials
        for trial in trials:
            if trial.state in ("heat", "full") and trial.number not in self._running:
                return trial
        if self.search and (new := self.search.propose(trials, len(self.workers))):
            trials.append(new)
            return new
        return None

    def _start(self, trial: Trial, seconds: float) -> None:
        settings = trial.settings
        if self.search and trial.state == "heat":
            settings = self.search.heat(settings)
        self._running.add(trial.number)
        self.workers.start(trial.number, settings, seconds)

    def _record(self, outcomes: dict[int, Score | str]) -> None:
        trials = [self.study.trials[number - 1] for number in outcomes]
        for trial, outcome in zip(trials, outcomes.values(), strict=True):
            self._running.remove(trial.number)
            self._losses[trial.number] += outcome == "lost"
            if isinstance(outcome, Score) and trial.state == "heat":
                trial.heat, trial.state = outcome.loss, "verdict"
            elif isinstance(outcome, Score):
                trial.score, trial.state = outcome, "finished"
            elif outcome == "diverged":
                trial.state = "diverged"
            elif self._losses[trial.number] >= _MOST_LOSSES:
                trial.state = "lost"
        self._announce(trials)

    def _give_verdicts(self) -> None:
        """In order, each against all the heats before it, however the workers were timed."""
        for index, trial in enumerate(self.study.trials):
            if trial.state == "heat":
                return
            if self.search and trial.state == "verdict":
                is_hopeless = self.search.is_hopeless(self.study.trials[: index + 1])
                trial.state = "pruned" if is_hopeless else "full"
                self._announce([trial])

    def _announce(self, trials: list[Trial]) -> None:
        """Save first: whatever the user has been told of survives a kill."""
        if over := [trial for trial in trials if trial.is_over]:
            self.study.save()
        for trial in over:
            self.watcher.remark(progress_line(trial))
