"""Charts of plain arrays. Nothing here knows of models or files."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from brisknet.plot.style import (
    AMOUNT,
    BLUE,
    GREY,
    INK,
    ORANGE,
    SERIES,
    SIGNED,
    canvas,
    finish,
    shortened,
    verbatim,
)

MOST_CLASSES = 30
MOST_POINTS = 5000


def lines(series: Mapping[str, tuple[Any, Any]], x: str, y: str, ax: Axes | None = None) -> Axes:
    """A named line through each pair of xs and ys."""
    ax = canvas(ax)
    for (name, (xs, ys)), colour in zip(series.items(), cycle(SERIES)):
        marker = "o" if len(xs) <= 30 else None
        ax.plot(xs, ys, color=colour, label=name, linewidth=1.8, marker=marker, markersize=4)
    if all(np.asarray(xs).dtype.kind == "i" for xs, _ in series.values()):
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return finish(ax, x, y)


def bars(values: Mapping[str, float], x: str, ax: Axes | None = None) -> Axes:
    """A named bar for each value, from the top down."""
    ax = canvas(ax, height=0.8 + 0.28 * len(values))
    places = range(len(values))
    ax.barh(places, list(values.values()), color=BLUE, height=0.65)
    ax.set_yticks(places, [shortened(name, 28) for name in values], **verbatim())
    ax.set_ylim(len(values) - 0.4, -0.6)
    return finish(ax, x, grid="x")


def heat_map(matrix: np.ndarray, x: str, y: str, ax: Axes | None = None) -> Axes:
    """Negative entries in blue and positive ones in orange."""
    ax = canvas(ax)
    reach = np.abs(matrix).max() or 1
    image = ax.imshow(matrix, SIGNED, vmin=-reach, vmax=reach, aspect="auto", interpolation="none")
    scale = ax.figure.colorbar(image, ax=ax)
    finish(scale.ax, grid=None)
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return finish(ax, x, y, grid=None)


def confusion(counts: np.ndarray, labels: Sequence[object], ax: Axes | None = None) -> Axes:
    """Counts of (true, predicted) pairs. Of many classes, the most confused are shown."""
    ax = canvas(ax, 5.4, 5)
    mistakes = counts - np.diag(counts.diagonal())
    involved = mistakes.sum(axis=0) + mistakes.sum(axis=1)
    shown = np.sort(np.argsort(-involved, kind="stable")[:MOST_CLASSES])
    counts, mistakes = counts[np.ix_(shown, shown)], mistakes[np.ix_(shown, shown)]
    # The diagonal has its own colour, or it would drown the mistakes, which are the point.
    colours = AMOUNT(mistakes / (1.25 * mistakes.max() or 1))
    colours[np.diag_indices(len(shown))] = (0.86, 0.91, 1, 1)
    ax.imshow(colours, interpolation="none", aspect="auto")
    size = min(12, 480 / len(shown) / (len(str(counts.max())) + 0.5))
    for row, column in np.argwhere(counts):
        count = str(counts[row, column])
        ax.text(column, row, count, ha="center", va="center", fontsize=size, color=INK)
    names = [shortened(labels[index], 16) for index in shown]
    crowded = max(map(len, names)) * len(names) > 50
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(names)), names, **verbatim(), **(slant if crowded else {}))
    ax.set_yticks(range(len(names)), names, **verbatim())
    part = f" (the {len(shown)} most confused of {len(labels):,})" * (len(shown) < len(labels))
    return finish(ax, f"predicted{part}", "true", grid=None)


def calibration(x: np.ndarray, y: np.ndarray, rows: np.ndarray, ax: Axes | None = None) -> Axes:
    """For each band of rows, its accuracy `y` against its confidence `x`."""
    ax = canvas(ax, 5, 4.6)
    ends = [min(x.min(), y.min()), 1]
    ax.plot(ends, ends, color=GREY, linewidth=1, linestyle="--", label="perfect")
    ax.plot(x, y, color=BLUE, linewidth=1.2)
    ax.scatter(x, y, 12 + 160 * np.sqrt(rows / rows.max()), color=BLUE, zorder=3)
    return finish(ax, "confidence", "share that were right")


def agreement(actual: np.ndarray, predicted: np.ndarray, name: str, ax: Axes | None = None) -> Axes:
    """Predicted against actual values, with the line on which they agree."""
    ax = canvas(ax, 5, 4.6)
    _scatter(ax, actual, predicted)
    ends = [actual.min(), actual.max()]
    ax.plot(ends, ends, color=ORANGE, linewidth=1.4, label="perfect")
    return finish(ax, f"actual {name}", f"predicted {name}")


def curve(
    x: np.ndarray, y: np.ndarray, fit: tuple[Any, Any], names: Sequence[str], ax: Axes | None = None
) -> Axes:
    """Points, and the line through the xs and ys of `fit`."""
    ax = canvas(ax)
    _scatter(ax, x, y, label="data")
    ax.plot(*fit, color=ORANGE, linewidth=2.4, label="network")
    return finish(ax, *names)


def _scatter(ax: Axes, x: np.ndarray, y: np.ndarray, label: str | None = None) -> None:
    shown = np.random.default_rng(0).choice(len(x), min(len(x), MOST_POINTS), replace=False)
    many = len(shown) > 500
    size, alpha = (7, 0.3) if many else (16, 0.6)
    style: dict[str, Any] = {"color": BLUE, "linewidths": 0, "rasterized": many}
    ax.scatter(x[shown], y[shown], size, alpha=alpha, label=label, **style)
