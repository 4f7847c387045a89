"""The look that every plot shares, set on its own axes: global settings stay as they were."""

from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

INK, GREY, RULE = "#1d2433", "#667085", "#e4e7ec"
BLUE, ORANGE, RED = "#2563eb", "#ea7317", "#c9302c"
SERIES = (BLUE, ORANGE, "#12906b", "#9146d8", RED, GREY)
SIGNED = LinearSegmentedColormap.from_list("signed", ["#123a94", BLUE, "white", ORANGE, "#8f3a00"])
AMOUNT = LinearSegmentedColormap.from_list("amount", ["white", ORANGE])

# Matplotlib's own font has no Chinese, Japanese or Korean. Each system ships one of these.
_FALLBACK_FONTS = {"Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS", "Noto Sans CJK JP"}


def canvas(ax: Axes | None, width: float = 6.0, height: float = 3.8) -> Axes:
    """The axes that the caller gave, or else new ones, of this size in inches."""
    if ax is not None:
        return ax
    from matplotlib import pyplot  # so that pyplot.show() and notebooks find the figure

    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def finish(ax: Axes, x: str = "", y: str = "", grid: Any = "both") -> Axes:
    """Name a chart's axes, and quieten everything but its data."""
    ax.set_xlabel(shortened(x, 60), color=GREY, **verbatim())
    ax.set_ylabel(shortened(y, 40), color=GREY, **verbatim())
    ax.spines[:].set_visible(False)
    ax.tick_params(which="both", length=0, labelcolor=GREY, labelsize=9)
    if grid:
        ax.grid(axis=grid, color=RULE)
        ax.set_axisbelow(True)
    if ax.get_legend_handles_labels()[1]:
        ax.legend(frameon=False, fontsize=9, labelcolor=INK)
    return ax


@cache
def verbatim() -> dict[str, Any]:
    """Text properties that show a user's words as written: "$5 to $10" is no formula."""
    installed = _FALLBACK_FONTS.intersection(font_manager.get_font_names())
    return {"parse_math": False, "fontfamily": ["sans-serif", *sorted(installed)]}


def shortened(label: object, most: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in str(label))
    return text if len(text) <= most else text[: most - 1] + "…"
