"""A study's plots, and the page that gathers them."""

from collections.abc import Iterator
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter, StrMethodFormatter

from brisknet.errors import InputError
from brisknet.outputs import AnyPath
from brisknet.plot import charts
from brisknet.plot.style import BLUE, GREY, ORANGE, SERIES, canvas, finish
from brisknet.report.page import Chart, Headline, Listing, write_page
from brisknet.scores import metric_name, metric_value
from brisknet.tuning.result import Tuning, scored, value_of, written
from brisknet.tuning.study import Trial

_CHART_SIZE = (5.4, 3.2)


def write_report(path: AnyPath, tuning: Tuning, command: str) -> None:
    headings, rows = tuning.table()
    note = "Test data had no part in it."
    if "loss" in headings:
        note += " It goes by loss, the squared error of the probabilities: accuracy is noisier."
    panels: list[Chart | Listing] = [
        Listing("Train it again", "This gives the same model.", [("", command)], wide=True),
        Listing("Ranking", note, rows, headings, wide=True),
        *_charts(tuning),
    ]
    summary = f"{tuning.tally()} {tuning.verdict()}"
    write_page(path, f"Tuning {tuning.name}", summary, list(_headlines(tuning)), panels)


def plot(tuning: Tuning, setting: str | None = None, ax: Axes | None = None) -> Axes:
    setting = setting or next(iter(tuning.sweep), None)
    if setting and setting not in tuning.varied:
        raise InputError(f"The trials differ in {', '.join(tuning.varied)}, not in {setting}.")
    ax = canvas(ax)
    if setting and tuning.sweep:
        _sweep_lines(tuning, setting, ax)
    else:
        _search_points(tuning, setting, ax)
    if scored(tuning.best).headline[0] == "accuracy":
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def _headlines(tuning: Tuning) -> Iterator[Headline]:
    name, value = scored(tuning.best).headline
    held_out = f"{metric_name(name)} on held-out rows"
    yield Headline(f"best: trial {tuning.best.number}", metric_value(name, value), held_out)
    if not tuning.sweep:
        yield Headline("the recipe", metric_value(*scored(tuning.trials[0]).headline), held_out)
    if (summary := tuning.model.summary)["scored_on"] == "test":
        yield Headline(
            "the model", metric_value(name, summary[name]), f"{metric_name(name)} on test rows"
        )
    yield Headline("trials", f"{len(tuning.trials):,}", f"in {tuning.seconds:,.1f} s")


def _charts(tuning: Tuning) -> Iterator[Chart]:
    if not tuning.sweep:
        note = (
            "Each trial that finished. Pruned ones did poorly in a short heat, and have no score."
        )
        yield Chart("The search", note, partial(plot, tuning, None), _CHART_SIZE)
    note = "The score on held-out rows, at each value listed."
    if not tuning.sweep:
        note = "The other settings differ too, from point to point."
    finished = [trial for trial in tuning.trials if trial.score]
    for name in tuning.varied:
        if tuning.sweep or len({value_of(trial, name) for trial in finished}) > 1:
            yield Chart(name.capitalize(), note, partial(plot, tuning, name), _CHART_SIZE)


def _sweep_lines(tuning: Tuning, setting: str, ax: Axes) -> None:
    """A line for each combination of the other settings: the best few, if there are many."""
    values = tuning.sweep[setting]
    if all(map(_is_number, values)):
        values = sorted(values)
    others = [name for name in tuning.sweep if name != setting]
    metric = scored(tuning.best).headline[0]
    series: dict[str, Any] = {}
    for row in tuning.ranking:
        label = ", ".join(f"{name} {written(row[name])}" for name in others)
        if label in series or len(series) < len(SERIES):
            _, scores = series.setdefault(label, (range(len(values)), np.full(len(values), np.nan)))
            scores[values.index(row[setting])] = row.get(metric, np.nan)
    charts.lines(series, setting, metric_name(metric), ax)
    ticks = range(0, len(values), 1 + len(values) // 12)
    ax.set_xticks(ticks, [written(values[tick]) for tick in ticks])


def _search_points(tuning: Tuning, setting: str | None, ax: Axes) -> None:
    def points(trials: list[Trial]) -> tuple[list[float], list[float]]:
        places = [_place(trial, setting) for trial in trials]
        return places, [scored(trial).headline[1] for trial in trials]

    xs, ys = points([trial for trial in tuning.trials if trial.score])
    name, recipe = scored(tuning.trials[0]).headline
    ax.axhline(recipe, color=GREY, linewidth=1, linestyle="--", label="the recipe")
    ax.scatter(xs, ys, 28, color=BLUE, alpha=0.7, linewidths=0)
    ax.scatter(*points([tuning.best]), 80, color=ORANGE, zorder=3, label="chosen")
    if setting is None:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    elif max(xs) > 10 * min(xs) > 0:
        ax.set_xscale("log", base=2 if setting in ("hidden", "epochs") else 10)
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_locator(NullLocator())
    label = "hidden units in all" if setting == "hidden" else setting or "trial"
    finish(ax, label, metric_name(name))
    # Among the points, the legend's own would pass for a trial.
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, fontsize=9)


def _place(trial: Trial, setting: str | None) -> float:
    if setting is None:
        return trial.number
    return sum(value_of(trial, setting)) if setting == "hidden" else value_of(trial, setting)


def _is_number(value: Any) -> bool:
    return isinstance(value[0] if isinstance(value, tuple) and len(value) == 1 else value, Real)
