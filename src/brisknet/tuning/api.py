"""`tune`: from data and options to a ranking and the best model."""

import math
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brisknet.engine import available_threads
from brisknet.errors import DivergenceError, InputError, import_extra
from brisknet.files import user_path
from brisknet.fitting.api import fit
from brisknet.fitting.inputs import Inputs
from brisknet.fitting.options import parse_options
from brisknet.fitting.saving import Destination
from brisknet.fitting.watcher import PrintingWatcher, Watcher
from brisknet.outputs import AnyPath, check_outputs
from brisknet.tuning.attempt import Material
from brisknet.tuning.result import Tuning, choose, progress_line, scored
from brisknet.tuning.running import Runner
from brisknet.tuning.study import Study, Trial, identify
from brisknet.tuning.sweep import MOST_TRIALS, Sweep, checked_sweep, sweep_trials
from brisknet.tuning.workers import Threads, Workers

if TYPE_CHECKING:
    from brisknet.tuning.search import Search

USUAL_TRIALS = 30
_MOST_WORK = 8  # for one trial, as a multiple of the recipe's
_LONGEST_SHARE = 1 / 3  # of a time budget, for one trial


def tune(data: Any, answers: Any = None, /, *, verbose: bool = False, **options: Any) -> Tuning:
    """Search for the best layer sizes, epochs, rate and regularisation, and train with them.

    It takes the data and the options of `train`. A setting that is given is not searched. Also:

    trials, seconds: stop after so many trials, or in about this long. The default is 30 trials.
    sweep: in place of a search, every combination of some values, as `{"rate": [0.01, 0.1]}`.
    scheduler: the address of a Dask scheduler, whose workers then run the trials.
    study: a file to keep the trials in, and to continue from. With `out`, one is kept beside it.
    """
    tuning = study_and_fit(data, answers, PrintingWatcher() if verbose else Watcher(), **options)
    if report := options.get("report"):
        tuning.write_report(report)
    return tuning


def study_and_fit(
    data: Any,
    answers: Any,
    watcher: Watcher,
    /,
    *,
    trials: int | None = None,
    seconds: float | None = None,
    sweep: Mapping[str, Any] | None = None,
    scheduler: str | None = None,
    study: AnyPath | None = None,
    test: Any = None,
    out: AnyPath | None = None,
    report: AnyPath | None = None,
    always_save: bool = False,
    **keywords: Any,
) -> Tuning:
    """`tune`, up to the writing of the report. `always_save` names files after the data."""
    watcher = _Relay(watcher)
    options = parse_options(keywords)
    listed = checked_sweep(sweep or {}, options)
    _check_request(trials, seconds, listed, scheduler)
    inputs = Inputs(data, answers, test, options, None, watcher)
    check_outputs([out, report, study], inputs.files)
    inputs.read()
    material = Material.of(inputs)
    identity = identify(material, listed)
    if study is None and (out or always_save):
        stem = Path(out).with_suffix("") if out else inputs.name
        study = f"{stem}-study-{identity[:8]}.json"
    record = Study(identity, None if study is None else user_path(study))
    _Tuner(inputs, material, record, listed, seconds or math.inf).run(trials, scheduler)

    best = choose(_with_a_score(record.over), bool(listed))
    chosen = options.given | best.settings
    watcher.remark(f"Training the model with the settings of trial {best.number}.")
    model = fit(data, answers, watcher, test=test, **chosen).model
    destination = Destination(user_path(out) if out else None, inputs.name)
    path = destination.save_finished(model) if out or always_save else None
    return Tuning(
        inputs.name, model, chosen, record.over, listed, record.seconds, path, record.path
    )


@dataclass
class _Tuner:
    inputs: Inputs
    material: Material
    study: Study
    sweep: Sweep
    seconds: float

    def run(self, trials: int | None, scheduler: str | None) -> None:
        study, watcher = self.study, self.inputs.watcher
        if study.over:
            watcher.remark(f"Continuing {study.path}, which has {len(study.over):,} trials.")
        elif study.path:
            watcher.remark(f"Keeping the trials in {study.path}. If stopped, run this again.")
        with closing(self._workers(scheduler)) as workers:
            search = None if self.sweep else self._search(trials)
            study.trials = study.trials or sweep_trials(self.sweep)
            Runner(study, search, workers, self._allowance, watcher).run()
        study.save()

    @property
    def _threads(self) -> int:
        return self.inputs.options.settings.get("threads") or available_threads()

    def _workers(self, scheduler: str | None) -> Workers:
        if scheduler is None:
            return Threads(self.material, self._threads)
        from brisknet.tuning.cluster import Cluster

        return Cluster(self.material, scheduler, self.inputs.watcher)

    def _search(self, trials: int | None) -> "Search":
        from brisknet.tuning.search import Search, cheapened
        from brisknet.tuning.space import Space

        watcher, study = self.inputs.watcher, self.study
        if not study.trials:
            # The recipe runs here, on every core: the others are placed by its settings.
            score = self.material.score({}, watcher, self._threads)
            short = cheapened(score.settings) | self._carried(score.settings)
            heat = self.material.score(short, Watcher(), self._threads)
            study.trials.append(Trial(1, {}, "finished", {}, heat.loss, score))
            study.save()
            watcher.remark(progress_line(study.trials[0]))
        recipe = scored(study.trials[0])
        affordable = (
            _LONGEST_SHARE * self.seconds / (recipe.seconds * self._speedup(recipe.settings))
        )
        # What suits a sample's size would not suit the whole table's.
        fixed = {*self.material.options, *("epochs", "decay", "l2") * self.inputs.is_streamed}
        most_work = min(max(affordable, 1), _MOST_WORK)
        space = Space(recipe.settings, fixed, most_work, self._carried(recipe.settings))
        if not space.distributions:
            raise InputError("Every setting that tune would search is given, so use train.")
        if trials is None and self.seconds == math.inf:
            trials = USUAL_TRIALS
        return Search(space, recipe.settings["seed"], trials)

    def _carried(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The best recipe finds distortions for pictures by trials of its own, if not told."""
        finds = self.material.held is not None and self.inputs.options.recipe == "best"
        return {"distortions": tuple(settings["distortions"])} if finds else {}

    def _allowance(self) -> float:
        """The budget, less the time to train the leader again. It waits for one score."""
        if not (finished := [trial for trial in self.study.trials if trial.score]):
            return math.inf
        best = choose(finished, bool(self.sweep))
        is_recipe = best.number == 1 and not self.sweep  # which was timed on every core
        score = scored(best)
        return self.seconds - score.seconds / (1 if is_recipe else self._speedup(score.settings))

    def _speedup(self, settings: Mapping[str, Any]) -> int:
        """How much faster a fit is on all our threads: a bag's networks train side by side."""
        return min(self._threads, settings["members"])


@dataclass
class _Relay(Watcher):
    """Tells of the data once, though several fits read it, and of trials in place of epochs."""

    watcher: Watcher
    _told: set[str] = field(default_factory=set)

    def remark(self, sentence: str) -> None:
        # How the file was read is told again under another name, once its rows are in memory.
        if self._is_news(sentence.partition(" (")[2] if sentence.startswith("Read ") else sentence):
            self.watcher.remark(sentence)

    def guesses(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        if self._is_news(str(headings)):
            self.watcher.guesses(headings, rows)

    def advance(self, fraction: float) -> None:
        self.watcher.advance(fraction)

    def compiling(self) -> None:
        self.watcher.compiling()

    def _is_news(self, words: str) -> bool:
        is_news = words not in self._told
        self._told.add(words)
        return is_news


def _check_request(trials: Any, seconds: Any, sweep: Sweep, scheduler: str | None) -> None:
    if trials is not None and not (
        isinstance(trials, Integral) and 1 <= int(trials) <= MOST_TRIALS
    ):
        raise InputError(
            f"trials must be a whole number from 1 to {MOST_TRIALS:,}, not {trials!r}."
        )
    if seconds is not None and not (isinstance(seconds, Real) and 0 < float(seconds) < math.inf):
        raise InputError(f"seconds must be a number above 0, not {seconds!r}.")
    if sweep and trials:
        raise InputError("A sweep tries every combination of its values, so leave out --trials.")
    if not sweep:
        import_extra("optuna", "tune", "Searching for settings")
    if scheduler is not None:
        import_extra("distributed", "tune", "Tuning on a cluster")


def _with_a_score(trials: list[Trial]) -> list[Trial]:
    if any(trial.score for trial in trials):
        return trials
    if all(trial.state == "diverged" for trial in trials):
        raise DivergenceError("Every trial diverged. Try learning rates ten times smaller.")
    raise InputError("No trial finished: the workers were lost. They may need more memory.")
