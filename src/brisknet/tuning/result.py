"""What a study found, and the words for it."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from brisknet.outputs import AnyPath
from brisknet.scores import metric_name, metric_value
from brisknet.tuning.attempt import Score
from brisknet.tuning.study import Trial

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from brisknet.model import Model


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """A study's result.

    model: trained as `brisknet.train(data, **options)` would train it again.
    trials: all that are over, in the order in which they were made.
    sweep: the values that were listed, if it was not a search.
    path, study: where the model and the trials were saved, if they were.
    """

    name: str
    model: "Model"
    options: dict[str, Any]
    trials: list[Trial]
    sweep: Mapping[str, list[Any]]
    seconds: float
    path: Path | None
    study: Path | None

    @property
    def best(self) -> Trial:
        return choose(self.trials, bool(self.sweep))

    @property
    def ranking(self) -> list[dict[str, Any]]:
        """A row for each trial, the best first, as a DataFrame's constructor takes them."""
        rows = []
        for trial in ranked(self.trials, bool(self.sweep)):
            row: dict[str, Any] = {"trial": trial.number, "state": trial.state}
            if score := trial.score:
                row |= dict([score.headline]) | {"loss": score.loss, "seconds": score.seconds}
            rows.append(row | {name: value_of(trial, name) for name in self.varied})
        return rows

    @property
    def varied(self) -> list[str]:
        """The settings in which trials differ."""
        names = {name: None for trial in self.trials for name in trial.settings}
        return [name for name in names if self.sweep or name != "distortions"]

    @property
    def command(self) -> str:
        """The call that trains the model again, given the same `data`."""
        options = {name: value for name, value in self.options.items() if name != "threads"}
        words = ["data", *(f"{name}={value!r}" for name, value in options.items())]
        return f"brisknet.train({', '.join(words)})"

    def table(self, most: int | None = None) -> tuple[list[str], list[list[str]]]:
        """The headings and the first rows of the ranking, as text."""
        metric = scored(self.best).headline[0]
        measures = [metric, *["loss"] * (metric == "accuracy" and not self.sweep), "seconds"]
        rows = []
        for row in self.ranking[:most]:
            results = [row["state"], *[""] * (len(measures) - 1)]
            if metric in row:
                results = [
                    *(metric_value(x, row[x]) for x in measures[:-1]),
                    f"{row['seconds']:.2f}",
                ]
            rows.append([str(row["trial"]), *(written(row[x]) for x in self.varied), *results])
        return ["trial", *self.varied, *map(metric_name, measures)], rows

    def tally(self) -> str:
        """Such as "30 trials in 12 s: 11 finished, 19 pruned."."""
        counts = Counter(trial.state for trial in self.trials)
        states = ", ".join(f"{count:,} {state}" for state, count in counts.items())
        total = len(self.trials)
        return f"{total:,} trial{'s' * (total != 1)} in {self.seconds:,.1f} s: {states}."

    def verdict(self) -> str:
        best, score = self.best, scored(self.best)
        name, value = score.headline
        result = (
            f"{metric_name(name)} {metric_value(name, value)} on {score.summary['rows']:,} rows "
            f"({score.summary['scored_on']})"
        )
        if self.sweep:
            return f"Trial {best.number} is the best, with {result}."
        if best.number == 1:
            return f"No trial clearly beat the recipe's own settings (trial 1), with {result}."
        recipe = metric_value(*scored(self.trials[0]).headline)
        return f"Trial {best.number} is chosen, with {result}. The recipe's own settings: {recipe}."

    def plot(self, setting: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """The score against a setting: by default, the first one swept or the trial's number."""
        from brisknet.tuning.report import plot

        return plot(self, setting, ax)

    def write_report(self, path: AnyPath, command: str | None = None) -> None:
        from brisknet.tuning.report import write_report

        write_report(path, self, command or self.command)

    def __repr__(self) -> str:
        headings, rows = self.table(10)
        widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)).rstrip() for row in (headings, *rows)]
        return "\n".join([*lines, self.tally(), self.verdict()])


def ranked(trials: Sequence[Trial], is_sweep: bool) -> list[Trial]:
    """Scored trials, then pruned ones by their heats, then the rest."""

    def badness(trial: Trial) -> tuple[float, ...]:
        if not trial.score:
            return (1, math.inf if trial.heat is None else trial.heat)
        # A learner's table goes by the figure that they know.
        accuracy = trial.score.summary.get("accuracy", 0) if is_sweep else 0
        return (0, -accuracy, trial.score.loss)

    return sorted(trials, key=badness)


def choose(trials: Sequence[Trial], is_sweep: bool) -> Trial:
    """The leader: in a search, of those that are clearly ahead of the recipe, if any are."""
    order = [trial for trial in ranked(trials, is_sweep) if trial.score]
    return next((x for x in order if is_sweep or _is_clearly_ahead(x, trials[0])), trials[0])


def _is_clearly_ahead(trial: Trial, recipe: Trial) -> bool:
    """By two standard errors, since the best of many trials is usually lucky by one."""
    gains = np.subtract(scored(recipe).losses, scored(trial).losses)
    return len(gains) > 1 and gains.mean() > 2 * gains.std(ddof=1) / math.sqrt(len(gains))


def scored(trial: Trial) -> Score:
    assert trial.score
    return trial.score


def value_of(trial: Trial, name: str) -> Any:
    value = trial.settings[name] if name in trial.settings else scored(trial).settings[name]
    return tuple(value) if isinstance(value, list) else value


def written(value: Any) -> str:
    """A setting as the command line takes it."""
    if isinstance(value, tuple):
        return ",".join(map(str, value)) or "none"
    return f"{value:g}" if isinstance(value, float) else str(value)


def progress_line(trial: Trial) -> str:
    result: str = trial.state
    if trial.score:
        result = f"{metric_name(trial.score.headline[0])} {metric_value(*trial.score.headline)}"
    settings = "  ".join(f"{name} {written(value)}" for name, value in trial.settings.items())
    return f"trial {trial.number:>3}  {result:<15}  {settings or 'the recipe'}"
