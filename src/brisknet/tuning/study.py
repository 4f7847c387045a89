"""The trials so far, and the file that keeps them through a kill."""

import hashlib
import json
import time
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from brisknet.data import Pictures
from brisknet.errors import InputError
from brisknet.files import replacing
from brisknet.fitting.saving import fingerprint
from brisknet.tuning.attempt import Material, Score

# A searched trial first runs a heat, at a fraction of the cost. It then awaits a verdict, and is
# either pruned or run in full.
State = Literal["heat", "verdict", "full", "finished", "pruned", "diverged", "lost"]
_KEY = "brisknet study"


@dataclass
class Trial:
    """settings: those that it sets, over the recipe's and the user's.

    point: where it lies in Optuna's search space.
    heat: its loss in the heat.
    """

    number: int
    settings: dict[str, Any]
    state: State
    point: dict[str, float] = field(default_factory=dict)
    heat: float | None = None
    score: Score | None = None

    @property
    def is_over(self) -> bool:
        return self.state not in ("heat", "verdict", "full")


class Study:
    """`identity` stands for the data and the options. A file that has another one is refused."""

    def __init__(self, identity: str, path: Path | None) -> None:
        self.identity, self.path = identity, path
        self.trials: list[Trial] = []
        self._began = time.monotonic()
        if path and path.exists() and path.stat().st_size:
            self._read(path)

    @property
    def seconds(self) -> float:
        """The time spent on it, in this run and in earlier ones."""
        return time.monotonic() - self._began

    @property
    def over(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.is_over]

    def save(self) -> None:
        if self.path:
            trials = [vars(trial) for trial in self.trials]
            document = {_KEY: self.identity, "seconds": self.seconds, "trials": trials}
            with replacing(self.path) as draft:
                draft.write_text(json.dumps(document, default=asdict), "utf-8")

    def _read(self, path: Path) -> None:
        try:
            document = json.loads(path.read_bytes())
            is_ours = document[_KEY] == self.identity
            if is_ours:
                self.trials = [_trial(**trial) for trial in document["trials"]]
                self._began -= document["seconds"]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(
                f"{path} is not a study, or is damaged. Delete it, or name another with --study."
            ) from error
        if not is_ours:
            raise InputError(
                f"{path} is a study of other data or options, or from another version of "
                "Brisknet. Name another with --study."
            )


def identify(material: Material, sweep: Any) -> str:
    """A digest of all that a trial's score depends on."""
    facts: list[Any] = [version("brisknet"), material.options, sweep]
    for split in filter(None, [material.train, material.held]):
        layout = split.shape if isinstance(split, Pictures) else (split.columns, split.options)
        facts += [fingerprint(split), len(split), layout]
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=repr).encode()).hexdigest()


def _trial(settings: dict[str, Any], score: dict[str, Any] | None, **facts: Any) -> Trial:
    settings = {name: tuple(x) if isinstance(x, list) else x for name, x in settings.items()}
    return Trial(settings=settings, score=Score(**score) if score else None, **facts)
