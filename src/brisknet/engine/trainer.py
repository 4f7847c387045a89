"""Training steps on a packed network. The caller supplies the rows' order and the rates."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from brisknet.engine.examples import Examples
from brisknet.engine.layout import LOSS, SLICE_ROWS, STEPS
from brisknet.engine.losses import LOSSES
from brisknet.engine.network import Network, check_choice
from brisknet.engine.optimisers import RULES
from brisknet.engine.pacing import Pacer
from brisknet.engine.packed import PackedNetwork
from brisknet.engine.steps import run_job
from brisknet.engine.team import run_together
from brisknet.errors import InputError

_FIELDS = ("values", "first_moments", "second_moments")
_WORK_PER_THREAD = 150_000  # multiplications a step that repay a thread's waits at the barriers
_WORK_PER_SECOND = 1e10  # a cautious guess, until a call has been timed


@dataclass(frozen=True)
class Objective:
    """What a step reduces: (scale * sum(weight * loss) + l2 / 2 * sum(W ** 2)) / sum(weight).

    The sums run over the batch, and a row's loss is the sum over its outputs. Biases have no L2.
    """

    loss: str = "cross_entropy"
    scale: float = 1.0
    l2: float = 0.0
    smoothing: float = 0.0  # of class numbers: the share of a target spread over all classes
    dropout: float = 0.0  # of hidden units


@dataclass(frozen=True)
class Optimiser:
    name: str = "adam"
    beta1: float = 0.9  # SGD's momentum, too
    beta2: float = 0.999
    epsilon: float = 1e-8
    decay: float = 0.0  # AdamW's, of weights but not biases


class Trainer:
    """Trains a packed copy of `network`. `store` writes the weights back into its arrays."""

    def __init__(
        self,
        network: Network,
        objective: Objective,
        optimiser: Optimiser,
        batch: int,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        _check(network, objective, optimiser, batch)
        self.network, self.objective, self.optimiser = network, objective, optimiser
        self.batch, self.seed, self.threads = batch, seed, threads
        self._tally = np.zeros(3)

        rows = min(batch, SLICE_ROWS)
        self._packed = packed = PackedNetwork(network, threads, rows)
        packed.job.set(
            scratch=[packed.scratch() for _ in range(packed.most_threads)],
            loss=list(LOSSES).index(objective.loss),
            loss_skips_slope=LOSSES[objective.loss].output is not None,
            loss_scale=objective.scale,
            l2=objective.l2,
            smoothing=objective.smoothing,
            dropout=objective.dropout,
            seed=seed % 2**32,
            batch=batch,
            slice_rows=rows,
            tally=self._tally,
            slices_per_step=-(-batch // SLICE_ROWS),
            optimiser=list(RULES).index(optimiser.name),
            beta1=optimiser.beta1,
            beta2=optimiser.beta2,
            epsilon=optimiser.epsilon,
            decay=optimiser.decay,
        )
        work = network.weight_count * (rows + 16)  # An update costs about as much as 16 rows.
        most = min(packed.most_threads, max(1, work // _WORK_PER_THREAD))
        halvings = sorted({most >> shift for shift in range(most.bit_length())})
        self._pacer = Pacer([threads] if threads else halvings, work / _WORK_PER_SECOND)

    @property
    def steps(self) -> int:
        return int(self._tally[STEPS])

    @property
    def loss(self) -> float:
        """Each step's loss times its number of rows, added up since `reset_loss`."""
        return float(self._tally[LOSS])

    @property
    def penalty(self) -> float:
        """The same sum for the L2 term, which `loss` leaves out."""
        return sum(float(band.penalties.sum()) for band in self._packed.bands)

    def reset_loss(self) -> None:
        self._tally[LOSS] = 0
        for band in self._packed.bands:
            band.penalties.fill(0)

    def train(self, examples: Examples, order: np.ndarray, rates: np.ndarray) -> Iterator[None]:
        """Take a step at each rate, on one batch of `order` after another.

        This yields every few hundredths of a second, and the caller may leave off there. No step
        follows one whose loss was not finite.
        """
        job, (full_batches, rest) = self._packed.job, divmod(len(order), self.batch)
        if len(rates) != (steps := full_batches + (rest > 0)):
            raise InputError(f"Expected a rate for each of {steps} steps, not {len(rates)}.")
        self._packed.feed(examples, order)
        if examples.weights is None:
            shares = np.array([1 / self.batch]).repeat(steps)
            if rest:
                shares[-1] = 1 / rest
        else:
            totals = np.add.reduceat(job.feed.weights[order], np.arange(steps) * self.batch)
            shares = np.divide(1, totals, out=np.zeros(len(totals)), where=totals != 0)
        job.set(is_training=True, steps_before=self.steps, row_losses=np.empty(SLICE_ROWS))
        job.set(rates=np.array(rates, np.float64), row_shares=shares)
        if job.slices_per_step > 1:
            self._packed.clear_gradients()  # An earlier caller may have left off within a batch.

        slices = full_batches * job.slices_per_step + -(-rest // SLICE_ROWS)
        work, first = run_job[self.network.dtype], 0
        while first < slices and math.isfinite(self.loss):
            threads, units = self._pacer.plan()
            job.set(first=first, last=min(first + units, slices))
            began = perf_counter()
            run_together(work, job, threads)
            self._pacer.record(threads, job.last - first, perf_counter() - began)
            first = job.last
            yield

    def assess(self, examples: Examples) -> tuple[np.ndarray, float]:
        """The outputs with the weights as they are now, and the mean loss without L2."""
        outputs = self._packed.predict(examples)
        total = len(examples) if examples.weights is None else examples.weights.sum()
        return outputs, float(self._packed.job.row_losses.sum() / total)

    def store(self) -> None:
        self._packed.read("values", self.network.parameters)

    def load(self, network: Network) -> None:
        """Carry on from a network of the same shape, such as ours after a user's edits."""
        if _outline(network) != _outline(self.network):
            raise InputError(f"Expected a network {_outline(self.network)}: {_outline(network)}.")
        self.network = network
        self._packed.write("values", network.parameters)

    def forget_examples(self) -> None:
        """Let go of the last examples, for a trainer that outlives its data."""
        self._packed.unfeed()

    def state(self) -> dict[str, np.ndarray]:
        """All that `restore` needs to carry on with the same bits, on any machine's layout."""
        arrays = {
            f"{field}.{index}": array
            for field in _FIELDS
            for index, array in enumerate(self._packed.read(field))
        }
        return {**arrays, "tally": np.array([self.steps, self.loss, self.penalty])}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        shapes = [array.shape for array in self.network.parameters]
        wanted = {f"{field}.{i}": shape for field in _FIELDS for i, shape in enumerate(shapes)}
        if {name: array.shape for name, array in state.items()} != {**wanted, "tally": (3,)}:
            raise InputError("The optimiser's saved state does not fit this network.")
        for field in _FIELDS:
            self._packed.write(field, [state[f"{field}.{i}"] for i in range(len(shapes))])
        self.reset_loss()
        self._tally[STEPS], self._tally[LOSS], self._packed.bands[0].penalties[0] = state["tally"]

    def gradient(self, examples: Examples) -> tuple[float, float, list[np.ndarray]]:
        """The loss, the L2 penalty, and their sum's gradient, shaped like `Network.parameters`.

        For a trainer made by `observer`, which updates nothing.
        """
        self.reset_loss()
        for _ in self.train(examples, np.arange(self.batch), np.zeros(1)):
            pass
        gradients = [*self._packed.read("first_moments")]
        return self.loss / self.batch, self.penalty / self.batch, gradients

    @classmethod
    def observer(
        cls, network: Network, objective: Objective, rows: int, threads: int | None = None
    ) -> "Trainer":
        """A trainer for `gradient`, on examples of `rows` rows."""
        return cls(network, objective, Optimiser("observe"), rows, threads=threads)

    def __reduce__(self) -> tuple[Any, ...]:
        # Packed memory is full of addresses, so copies and pickles are built afresh.
        options = self.objective, self.optimiser, self.batch, self.seed, self.threads
        return type(self), (self.network, *options), self.state()

    __setstate__ = restore


def _outline(network: Network) -> tuple[Any, ...]:
    kinds = network.dtype.name, network.activation, network.output
    return network.sizes, *kinds, "with biases" if network.biases else "without biases"


def _check(network: Network, objective: Objective, optimiser: Optimiser, batch: int) -> None:
    check_choice("loss", objective.loss, LOSSES)
    check_choice("optimiser", optimiser.name, RULES)
    needed = LOSSES[objective.loss].output
    if needed not in (None, network.output):
        raise InputError(f"The loss {objective.loss} needs {needed} outputs, not {network.output}.")
    if batch < 1:
        raise InputError(f"A batch needs at least one row, not {batch}.")
    if not 0 <= objective.dropout < 1:
        raise InputError(f"Dropout must be at least 0 and under 1, not {objective.dropout}.")
