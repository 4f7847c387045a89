"""What a fitter is asked to do, and what it hands back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from brisknet.fitting.session import Session
from brisknet.fitting.watcher import Watcher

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


@dataclass(frozen=True)
class Job:
    """One run of training.

    settings: the fields of Settings that the user set, which override the recipe's.
    start: a saved model to continue from, keeping its encoder and target.
    has_test: whether the model will be scored on other data, so that no rows need be held out.
    session: trains the fitter's runs, so that they can be watched, interrupted and resumed.
    """

    recipe: str = "default"
    settings: Mapping[str, Any] = field(default_factory=dict)
    columns: ColumnOptions = ColumnOptions()
    start: "Model | None" = None
    has_test: bool = False
    session: Session = field(default_factory=Session)

    @property
    def watcher(self) -> Watcher:
        return self.session.watcher


@dataclass(frozen=True)
class Fitted:
    """A trained model, with its score on the rows that training held out, if it held out any."""

    model: "Model"
    evaluation: "Evaluation | None" = None
