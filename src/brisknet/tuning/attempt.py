"""All that a worker does: train with some settings, and score on rows that were held out."""

import math
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from brisknet.data import Pictures, Split, tables
from brisknet.errors import DivergenceError, InputError
from brisknet.features.targets import Classes, Numbers
from brisknet.fitting.api import fit
from brisknet.fitting.inputs import Inputs
from brisknet.fitting.options import READING
from brisknet.fitting.watcher import Watcher
from brisknet.training.settings import RECIPES

if TYPE_CHECKING:
    from brisknet.model import Evaluation

_HELD_OUT, _MOST_HELD_OUT = 0.2, 10_000
_BATCHES = 30


@dataclass(frozen=True)
class Score:
    """How one set of settings did.

    summary: the usual metrics, as in `Model.summary`.
    losses: the mean squared error, of numbers or of probabilities, in some batches of the rows.
        Their differences from another trial's show how much of a lead is luck.
    settings: every one that was used, the recipe's included.
    """

    summary: dict[str, Any]
    losses: list[float]
    settings: dict[str, Any]
    seconds: float

    @property
    def loss(self) -> float:
        return float(np.mean(self.losses))

    @property
    def headline(self) -> tuple[str, float]:
        name = "accuracy" if "accuracy" in self.summary else "rmse"
        return name, self.summary[name]


@dataclass(frozen=True, eq=False)
class Material:
    """What every trial learns from and is judged on. Test data is never part of it.

    held: pictures to score on. A table's fitter holds out its own rows, by group or time if asked.
    options: the user's keywords of `train`, less those that only say how to read or to show.
    """

    train: Split
    held: Pictures | None
    options: dict[str, Any]

    @classmethod
    def of(cls, inputs: Inputs) -> Self:
        given, split = inputs.options.given, inputs.train
        options = {name: given[name] for name in given if name not in (*READING, "threads")}
        options["watch_test"] = False
        seed = options.get("seed", 0)
        if isinstance(split, Pictures):
            order = np.random.default_rng(seed).permutation(len(split))
            held = np.zeros(len(split), bool)
            held[order[: min(math.ceil(_HELD_OUT * len(split)), _MOST_HELD_OUT)]] = True
            if held.all():
                raise InputError(f"There is only one picture in {split.source}.")
            return cls(split.take(~held), split.take(held), options)
        table = _sample(inputs, seed) if inputs.is_streamed else split
        return cls(table, None, options | {"target": inputs.targets, "form": "table"})

    def score(self, settings: Mapping[str, Any], watcher: Watcher, threads: int) -> Score:
        options = self.options | dict(settings)
        if self.held is None and not _holds_out_rows(options):
            options["validation"] = _HELD_OUT
        outcome = fit(self.train, None, watcher, test=self.held, threads=threads, **options)
        if outcome.evaluation.scored_on == "training":
            raise InputError("There are too few rows to hold some out, and so to compare trials.")
        summary = outcome.model.summary | ({"scored_on": "validation"} if self.held else {})
        losses = _squared_errors(outcome.evaluation)
        batches = [losses[start::_BATCHES].mean() for start in range(min(_BATCHES, len(losses)))]
        if not np.isfinite(batches).all():
            raise DivergenceError("Training diverged: the predictions are not finite numbers.")
        return Score(
            summary, list(map(float, batches)), outcome.model.settings, outcome.fit_seconds
        )


def attempt(
    material: Material,
    settings: Mapping[str, Any],
    seconds: float,
    stop: threading.Event | None = None,
) -> Score | str:
    """On one thread: a score, or else "diverged", or "stopped" if time ran out or `stop` is set."""
    watcher = _Stopwatch(time.monotonic() + seconds, stop or threading.Event())
    try:
        return material.score(settings, watcher, threads=1)
    except DivergenceError:
        return "diverged"
    except _StoppedError:
        return "stopped"


class _StoppedError(Exception):
    pass


@dataclass
class _Stopwatch(Watcher):
    deadline: float
    stop: threading.Event = field(repr=False)

    def advance(self, fraction: float) -> None:
        if self.stop.is_set() or time.monotonic() > self.deadline:
            raise _StoppedError


def _holds_out_rows(options: Mapping[str, Any]) -> bool:
    """Whether a table's fitter would, with no prompting."""
    if "validation" in options:
        return options["validation"] > 0
    is_textbook = bool(RECIPES[options.get("recipe", "default")])
    return options.get("members", 1) > 1 or not (is_textbook or "scaling" in options)


def _squared_errors(evaluation: "Evaluation") -> np.ndarray:
    """For each row. Of probabilities it is the Brier score, which is steadier than accuracy."""
    target, shares = evaluation.target, evaluation.probabilities
    if isinstance(target, Classes):
        return np.sum(np.square(shares), axis=1) - 1 + 2 * evaluation.errors  # type: ignore[arg-type]
    guesses: Any = evaluation.predictions if isinstance(target, Numbers) else shares
    misses = guesses.reshape(len(guesses), -1) - evaluation.truth.reshape(len(guesses), -1)
    return np.mean(misses.astype(np.float64) ** 2, axis=1)


def _sample(inputs: Inputs, seed: int) -> "tables.Table":
    from brisknet.fitting.streams.survey import draw, survey

    batches = tables.read_batches(inputs.data.train_part.location, inputs.reading)
    names = inputs.targets or (inputs.train.columns[-1],)  # type: ignore[union-attr]
    found = survey(draw(batches, inputs.options.columns, seed), names, held_share=0)
    inputs.watcher.remark(
        f"Trials use {len(found.sample):,} of the {found.rows:,} rows, drawn at random. "
        "The best settings are then trained on them all."
    )
    return found.sample
