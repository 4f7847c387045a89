"""The frame of a report: headline figures, then panels of charts and tables, in one HTML file."""

import io
import os
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import groupby

import jinja2
import matplotlib.style
from matplotlib.figure import Figure

from brisknet.files import replacing


@dataclass(frozen=True)
class Headline:
    name: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Chart:
    """`draw(ax=...)` fills axes of this size, in inches."""

    title: str
    note: str
    draw: Callable[..., object]
    size: tuple[float, float] = (5.4, 4.0)
    wide: bool = False

    def url(self) -> str:
        """The chart as an SVG image, whose text the browser sets in its own fonts."""
        image = io.BytesIO()
        settings = {"svg.fonttype": "none", "svg.hashsalt": "brisknet"}
        with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            figure = Figure(self.size, dpi=150, layout="constrained")
            self.draw(ax=figure.subplots())
            figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
        return "data:image/svg+xml;base64," + b64encode(image.getvalue()).decode()


@dataclass(frozen=True)
class Listing:
    """A table. With no `header`, each row is a name and its value."""

    title: str
    note: str
    rows: Sequence[Sequence[object]]
    header: Sequence[str] = ()
    wide: bool = False


def write_page(
    path: str | os.PathLike[str],
    title: str,
    summary: str,
    headlines: Sequence[Headline],
    panels: Sequence[Chart | Listing],
) -> None:
    """Write a page that needs no other file and runs no script. All text is escaped."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    page = templates.get_template("page.html").render(
        title=title,
        summary=summary,
        headlines=headlines,
        panels=_widened(panels),
        version=version("brisknet"),
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def _widened(panels: Sequence[Chart | Listing]) -> Iterator[Chart | Listing]:
    """Panels stand in pairs. A chart that is left with no partner takes the whole width."""
    for is_wide, run in groupby(panels, lambda panel: panel.wide):
        *others, last = run
        if not is_wide and len(others) % 2 == 0 and isinstance(last, Chart):
            last = replace(last, size=(11.5, 3.4), wide=True)
        yield from (*others, last)
