"""What a fitter is asked to do, and what it hands back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from brisknet.model import Evaluation, Model

Names = tuple[str, ...]


@dataclass(frozen=True)
class ColumnOptions:
    """What the user said about a table's columns. Whatever is left out is guessed."""

    target: Names = ()
    task: Literal["classify", "regress", "multilabel"] | None = None
    ignore: Names = ()
    number: Names = ()
    category: Names = ()
    date: Names = ()
    text: Names = ()
    identifier: Names = ()
    group: str | None = None
    time: str | None = None


class Watcher:
    """Hears how a run is going. This one says nothing; the command line's prints."""

    def remark(self, sentence: str) -> None:
        """Something that the user should know."""

    def guesses(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        """A short table of what was guessed about the data."""

    def advance(self, fraction: float) -> None:
        """How much of the whole run is done, from 0 to 1."""


@dataclass(frozen=True)
class Job:
    """One run of training.

    settings: the fields of Settings that the user set, which override the recipe's.
    start: a saved model to continue from, keeping its encoder and target.
    """

    recipe: str = "default"
    settings: Mapping[str, Any] = field(default_factory=dict)
    columns: ColumnOptions = ColumnOptions()
    watcher: Watcher = field(default_factory=Watcher)
    start: "Model | None" = None


@dataclass(frozen=True)
class Fitted:
    """A trained model, with its score on the rows that training held out, if it held out any."""

    model: "Model"
    evaluation: "Evaluation | None" = None
