"""Fitting by sgd or adam: scikit-learn's shuffling and stopping rules on the one epoch loop."""

import inspect
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import train_test_split

from brisknet.engine import Examples, Network
from brisknet.errors import DivergenceError, InputError
from brisknet.estimators.descent import Descent
from brisknet.estimators.endings import Deadline, OutOfTime, diverged, warn
from brisknet.estimators.inputs import Labelled
from brisknet.training.history import History
from brisknet.training.loop import Epoch, divergence, run_epochs
from brisknet.training.sources import Chunk

if TYPE_CHECKING:
    from brisknet.estimators.base import BaseMLP

CURVES = ("loss_curve_", "validation_scores_", "validation_loss_curve_")
_AUTO_BATCH = 200
_TOO_FEW = (
    "The validation set is too small: it needs two rows, and a weight that is not zero. "
    "Raise validation_fraction, or bring more rows."
)


@dataclass(frozen=True, eq=False)
class Reshuffled:
    """A source that shuffles the last epoch's order, which gives scikit-learn's orders."""

    examples: Examples
    order: np.ndarray
    random: np.random.RandomState | None

    def __len__(self) -> int:
        return len(self.order)

    def chunks(self, epoch: int) -> Iterator[Chunk]:
        if self.random:
            self.random.shuffle(self.order)
        yield Chunk(self.examples, self.order)


class StochasticFit:
    """One call of `fit` or `partial_fit`. It updates the estimator's attributes as it goes."""

    def __init__(
        self,
        mlp: "BaseMLP",
        training: Labelled,
        random: np.random.RandomState,
        validation: Labelled | None = None,
        is_partial: bool = False,
    ) -> None:
        order = np.arange(len(training.examples))
        if mlp.early_stopping and not validation:
            order, held_out = _hold_out(mlp, training.examples, random)
            validation = training.take(held_out)
        if validation and not _can_be_scored(validation.examples):
            raise InputError(_TOO_FEW)
        self.mlp, self.validation, self.is_partial = mlp, validation, is_partial
        self.source = Reshuffled(training.examples, order, random if mlp.shuffle else None)
        self.scorer = None if mlp.scoring in (None, "loss") else get_scorer(mlp.scoring)
        self.best: Network | None = None

        if not mlp._optimizer:
            # A warm start with a fixed seed must not drop the same units again, hence `t_`.
            seed = int(random.randint(2**31)) + mlp.t_ if mlp.dropout else 0
            mlp._optimizer = Descent.start(mlp, seed)
        self.descent = mlp._optimizer
        self.trainer = self.descent.trainer(
            mlp._network(), mlp._objective(), _batch(mlp, len(order)), len(order), mlp.n_threads
        )
        self._open_records()

    def finish(self) -> None:
        mlp, trainer = self.mlp, self.trainer
        start = trainer.network.copy() if mlp.early_stopping else None
        try:
            self._train()
        except OutOfTime as reason:
            warn(str(reason))
        except DivergenceError:
            self.descent.forget_moments()
            if not mlp.early_stopping:
                raise diverged(mlp.n_iter_ + 1) from None
            self.best = self.best or start
            self._record_divergence()
        finally:
            trainer.forget_examples()
            if self.best:
                trainer.network.assign(self.best)

    def _train(self) -> None:
        mlp, trainer = self.mlp, self.trainer
        trainer.reset_loss()  # Ctrl-C may have left part of an epoch's.
        history, epochs = History(steps=trainer.steps), 1 if self.is_partial else int(mlp.max_iter)
        check_time = Deadline(mlp.max_time, trainer.network.dtype).check
        monitors = [self._record, self._judge, *([self._call_back] if mlp.callbacks else [])]
        run_epochs(trainer, self.source, self.descent.rates, epochs, history, monitors, check_time)
        if history.stopped_by == "epochs" and not self.is_partial:
            warn(
                f"Stochastic Optimizer: Maximum iterations ({epochs}) reached before training had "
                "converged. Raise max_iter, or scale the data."
            )

    def _open_records(self) -> None:
        """Carry on with the records that there are, and begin those that this fit needs."""
        mlp = self.mlp
        needed: dict[str, object] = {
            "loss_curve_": [],
            "best_loss_": None if mlp.early_stopping else math.inf,
            "best_validation_score_": -math.inf if mlp.early_stopping else None,
            "validation_scores_": [] if self.validation else None,
            "validation_loss_curve_": [] if self.validation else None,
        }
        for name, first in needed.items():
            if getattr(mlp, name, None) is None:
                setattr(mlp, name, first)

    def _record(self, epoch: Epoch) -> None:
        mlp, rows = self.mlp, len(self.source)
        loss = mlp._quoted_loss(epoch.measures["loss"]) + self.trainer.penalty / rows
        self._append(loss, *(self._validate(self.validation, epoch) if self.validation else ()))
        self.descent.end_epoch(mlp.t_)

    def _append(self, loss: float, score: float = math.nan, held_out: float = math.nan) -> None:
        mlp = self.mlp
        mlp.n_iter_, mlp.t_, mlp.loss_ = mlp.n_iter_ + 1, mlp.t_ + len(self.source), loss
        mlp.loss_curve_.append(loss)
        if mlp.verbose:
            print(f"Iteration {mlp.n_iter_}, loss = {loss:.8f}")
        if self.validation:
            mlp.validation_scores_.append(score)
            mlp.validation_loss_curve_.append(held_out)
            if mlp.verbose:
                print(f"Validation score: {score:f}")

    def _record_divergence(self) -> None:
        self._append(math.nan)
        has_best = self.mlp.best_validation_score_ > -math.inf
        warn(
            f"Training diverged in iteration {self.mlp.n_iter_}, so the "
            f"{'best weights so far' if has_best else 'untrained starting weights'} were restored. "
            "Scale X and y, or make learning_rate_init ten times smaller."
        )

    def _validate(self, validation: Labelled, epoch: Epoch) -> tuple[float, float]:
        """The validation score and loss."""
        mlp, (examples, y, sample_weight) = self.mlp, validation
        outputs, loss = self.trainer.assess(examples)
        if not math.isfinite(loss := mlp._quoted_loss(loss)):
            raise divergence(epoch.number)
        if not self.scorer:
            return -loss if mlp.scoring else mlp._quick_score(outputs, examples), loss
        self.trainer.store()
        is_weighted = sample_weight is not None and _takes_weights(self.scorer)
        options = {"sample_weight": sample_weight} if is_weighted else {}
        names = mlp.__dict__.pop("feature_names_in_", None)  # These rows no longer have names.
        try:
            return float(self.scorer(mlp, examples.rows.values, y, **options)), loss
        finally:
            if names is not None:
                mlp.feature_names_in_ = names

    def _judge(self, epoch: Epoch) -> None:
        """Note any progress. On a plateau, slow down or stop."""
        mlp = self.mlp
        if mlp.early_stopping:
            score, best = mlp.validation_scores_[-1], mlp.best_validation_score_
            has_gained = score >= best + mlp.tol
            if score > best:
                self.trainer.store()
                mlp.best_validation_score_, self.best = score, self.trainer.network.copy()
        else:
            has_gained = mlp.loss_ <= mlp.best_loss_ - mlp.tol
            mlp.best_loss_ = min(mlp.best_loss_, mlp.loss_)
        mlp._no_improvement_count = 0 if has_gained else mlp._no_improvement_count + 1
        if mlp._no_improvement_count <= mlp.n_iter_no_change:
            return
        if self.descent.slow_down():
            mlp._no_improvement_count = 0
        else:
            epoch.stop = "patience"
        if mlp.verbose:
            print(
                f"{'Validation score' if mlp.early_stopping else 'Training loss'} gained less than "
                f"tol={mlp.tol:g} for over {mlp.n_iter_no_change} epochs.",
                "Stopping." if epoch.stop else f"The rate is now {self.descent.learning_rate:g}.",
            )

    def _call_back(self, epoch: Epoch) -> None:
        self.trainer.store()
        if self.mlp._call_back():
            epoch.stop = "callback"
        self.trainer.load(self.mlp._network())  # A callback may have edited the weights.


def _batch(mlp: "BaseMLP", rows: int) -> int:
    if isinstance(mlp.batch_size, str):
        return min(_AUTO_BATCH, rows)
    if mlp.batch_size > rows:
        warn("Got `batch_size` above the number of rows, so a batch is all of them.", UserWarning)
    return min(int(mlp.batch_size), rows)


def _hold_out(
    mlp: "BaseMLP", examples: Examples, random: np.random.RandomState
) -> list[np.ndarray]:
    """The rows to train on, and those to validate on. Only two classes are split in proportion."""
    if not mlp.validation_fraction:
        raise InputError(_TOO_FEW)
    is_binary = is_classifier(mlp) and mlp.n_outputs_ == 1
    # scikit-learn's tests expect these names in the message about a class of one row.
    strata = np.array(["False", "True"])[examples.targets] if is_binary else None
    rows, share = np.arange(len(examples)), float(mlp.validation_fraction)
    return train_test_split(rows, test_size=share, random_state=random, stratify=strata)


def _takes_weights(scorer: Callable[..., float]) -> bool:
    parameters = inspect.signature(scorer).parameters.values()
    return any(each.name == "sample_weight" or each.kind is each.VAR_KEYWORD for each in parameters)


def _can_be_scored(examples: Examples) -> bool:
    return len(examples) > 1 and (examples.weights is None or bool(examples.weights.any()))
