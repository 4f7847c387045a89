"""What sgd and adam carry from one call to the next."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from brisknet.engine import Network, Objective, Optimiser, Trainer
from brisknet.errors import InputError
from brisknet.estimators.parameters import Parameters

_SLOWEST_RATE = 1e-6


@dataclass(eq=False)
class Descent:
    """An optimiser and its rate. As in scikit-learn, only a new `fit` changes their settings.

    The fields are plain data. `moments` holds the trainer's state while there is no trainer.
    """

    rule: str
    beta1: float
    beta2: float
    epsilon: float
    schedule: str
    power: float
    first_rate: float
    learning_rate: float
    seed: int
    moments: dict[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._trainer: Trainer | None = None

    @classmethod
    def start(cls, given: Parameters, seed: int) -> Self:
        rule, beta1, schedule = "adam", given.beta_1, "constant"
        if given.solver == "sgd":
            rule = "nesterov" if given.nesterovs_momentum else "sgd"
            beta1, schedule = given.momentum, given.learning_rate
        rate = given.learning_rate_init
        return cls(
            rule, beta1, given.beta_2, given.epsilon, schedule, given.power_t, rate, rate, seed
        )

    def rates(self, progress: np.ndarray) -> np.ndarray:
        return np.full(len(progress), self.learning_rate)

    def end_epoch(self, rows_seen: int) -> None:
        if self.schedule == "invscaling":
            self.learning_rate = self.first_rate / (rows_seen + 1) ** self.power

    def slow_down(self) -> bool:
        """Answer a plateau with a smaller rate. False if it is time to stop instead."""
        if self.schedule != "adaptive" or self.learning_rate <= _SLOWEST_RATE:
            return False
        self.learning_rate /= 5
        return True

    def trainer(
        self, network: Network, objective: Objective, batch: int, rows: int, threads: int | None
    ) -> Trainer:
        """A trainer for these weights. The last one serves if it would take the same steps."""
        if last := self._trainer:
            if (last.objective, last.threads, min(last.batch, rows)) == (objective, threads, batch):
                with suppress(InputError):  # The user may have reshaped the network.
                    last.load(network)
                    return last
            self.moments = self.state()["moments"]
        optimiser = Optimiser(self.rule, self.beta1, self.beta2, self.epsilon)
        trainer = Trainer(network, objective, optimiser, batch, self.seed, threads)
        if self.moments:
            blank = trainer.state()
            shapes = {name: array.shape for name, array in blank.items()}
            if all(shapes.get(name) == kept.shape for name, kept in self.moments.items()):
                trainer.restore(blank | self.moments)
        self._trainer, self.moments = trainer, {}
        return trainer

    def forget_moments(self) -> None:
        self._trainer = None

    def state(self) -> dict[str, Any]:
        """The fields. The weights are in `coefs_`, and sgd's second moments are all zero."""
        state = {name: value for name, value in vars(self).items() if name != "_trainer"}
        if self._trainer:
            arrays = self._trainer.state().items()
            state["moments"] = {
                name: array for name, array in arrays if array.any() and "values" not in name
            }
        return state
