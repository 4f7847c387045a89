"""The record of a run."""

from dataclasses import dataclass, field


@dataclass
class History:
    """What was measured after each epoch, and how the run ended.

    curves: a value for each epoch, by name. `loss` is always there. `validation_loss`,
        `validation_error`, `training_error` and `change` are there if they were measured.
    steps: the updates made in those epochs.
    best_epoch: counted from 1: the one whose weights were kept, if one was chosen.
    stopped_by: the rule that fired, such as `epochs`, `patience`, `change` or `error`; or
        `interrupt`.
    """

    curves: dict[str, list[float]] = field(default_factory=dict)
    steps: int = 0
    best_epoch: int | None = None
    stopped_by: str | None = None

    @property
    def epochs(self) -> int:
        return len(self.curves.get("loss", ()))
