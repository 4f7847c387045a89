"""One self-contained HTML page on a model, and how it does on some data."""

import os
from typing import TYPE_CHECKING, Any

from brisknet.plot.models import as_model
from brisknet.report.facts import gather
from brisknet.report.page import write_page
from brisknet.report.panels import headlines, panels, summary

if TYPE_CHECKING:
    from brisknet.model import Evaluation

__all__ = ["write_report"]


def write_report(
    path: str | os.PathLike[str],
    model: Any,
    data: Any,
    evaluation: "Evaluation | None" = None,
    title: str = "Report",
) -> None:
    """Score the model on `data`, which is whatever `Model.evaluate` takes, and write the page.

    `model` is a Model, a NeuralNetwork or a model file's path.

    An `evaluation` that is already made, such as an out-of-fold one, is used as it is. Its rows
    must be those of `data`, which may then be None, to leave out the panels that show rows.
    """
    facts = gather(as_model(model), data, evaluation)
    write_page(path, title, summary(facts), headlines(facts), list(panels(facts)))
