"""The best recipe for pictures: a long run, under the distortions that won some short trials."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from brisknet.engine import Examples, available_threads
from brisknet.features import Encoder
from brisknet.features.targets import Target
from brisknet.fitting.answers import held_out, output_layer
from brisknet.fitting.calibration import calibrated_loss
from brisknet.fitting.job import Job
from brisknet.fitting.session import Session
from brisknet.fitting.watcher import Watcher
from brisknet.training.distortions import Distorted
from brisknet.training.run import Run
from brisknet.training.settings import Settings
from brisknet.training.sources import InMemory, Source
from brisknet.training.starts import new_network

_NUDGES = ("jitter", "rotation=5", "scale=0.08", "thickness=0.5", "brightness")
# From the mildest to the strongest.
CANDIDATES = {
    "none": (),
    "nudges": _NUDGES,
    "mirrored nudges": (*_NUDGES, "flip"),
    "warps": (
        "rotation=14",
        "scale=0.15",
        "shear=0.18",
        "shift=0.05",
        "elastic=0.06",
        "thickness=0.5",
    ),
    "strong warps": ("rotation", "scale", "shear", "shift", "elastic", "thickness"),
}

# A run's work is its weights times the samples that it trains on. This is 112 epochs of MNIST.
_WORK = 4.66e12
_TRIAL_WORK = 9.2e10
_WEIGHTS_PER_PIXEL = 200  # Distorting a pixel takes as long as training this many weights.
_FEWEST_EPOCHS, _MOST_EPOCHS = 10, 500
_USUAL_STEPS = 8_000
_MOST_FIRST_WEIGHTS = 8_000_000
_FEWEST_TO_JUDGE, _MOST_TO_JUDGE, _MOST_TRIAL_ROWS = 12, 10_000, 6_000
_MARGIN_PER_DOUBLING = 0.02
_TRIALS_SHARE = 0.12  # of the progress bar


def best_settings(
    examples: Examples,
    shape: tuple[int, ...],
    encoder: Encoder,
    target: Target,
    default: Settings,
    job: Job,
) -> tuple[Settings, float]:
    """The default recipe's settings made the best's, and the progress bar's share spent on that."""
    usual = max(32, min(512, _MOST_FIRST_WEIGHTS // encoder.width)), 256
    hidden = job.start.networks[0].sizes[1:-1] if job.start else job.settings.get("hidden", usual)
    settings = replace(default, hidden=hidden)
    epochs = job.settings.get("epochs") or _afforded(_WORK, examples, settings)
    settings = _paced(settings, examples, epochs, job.settings.get("batch"))
    if not settings.optimizer.startswith("adam"):
        settings = replace(settings, rate=default.rate)
    elif job.start:
        settings = replace(settings, rate=settings.rate / 4)
    settings = replace(settings, **job.settings)
    if "distortions" in job.settings:
        return settings, 0
    trials = _Trials(shape, encoder, target, job.watcher)
    return replace(settings, distortions=trials.winner(examples, settings)), _TRIALS_SHARE


def _afforded(work: float, examples: Examples, settings: Settings) -> int:
    sizes = examples.rows.shape[1], *settings.hidden, 10  # The outputs hardly count.
    weights = sum(map(math.prod, pairwise(sizes))) + _WEIGHTS_PER_PIXEL * sizes[0]
    return max(_FEWEST_EPOCHS, min(_MOST_EPOCHS, int(work / (weights * len(examples)))))


def _paced(settings: Settings, examples: Examples, epochs: int, batch: int | None) -> Settings:
    """A batch that leaves the usual number of steps, unless one is given, and a rate to match."""
    samples = epochs * len(examples)
    batch = batch or 2 ** min(9, max(5, round(math.log2(samples / _USUAL_STEPS))))
    # Adam moves all weights about as far, so a unit's sum moves in proportion to the pixels' sum.
    sample = examples.rows[:: 1 + len(examples) // 100]
    ink = float(np.abs(sample.values * sample.scale + sample.offset).sum(axis=1).mean())
    rate = 0.005 * math.sqrt(min(batch, 512) / 512) * (100 / max(ink, 10)) ** (2 / 3)
    rate *= math.sqrt(min(max(_USUAL_STEPS * batch / samples, 1), 9))  # Few steps must be long.
    rate = float(f"{rate:.2g}")
    return replace(settings, epochs=epochs, batch=batch, rate=rate, beta2=0.99, decay=0.1)


def mildest_good(losses: dict[str, float], judges: int, growth: float) -> str:
    """The first candidate that is nearly the best, for a run on `growth` times the trials' rows.

    Distortions stand in for data, so trials on a part of it flatter the strong ones. Nor does
    a lead count that one of the `judges`, the rows that the losses come from, could overturn.
    """
    limit = min(losses.values()) * (1 + _MARGIN_PER_DOUBLING * math.log2(growth)) + 1 / judges
    return next(name for name, loss in losses.items() if loss <= limit)


@dataclass
class _Trials:
    """A small network for each candidate, all trained on the same rows and judged on others."""

    shape: tuple[int, ...]
    encoder: Encoder
    target: Target
    watcher: Watcher

    def winner(self, examples: Examples, final: Settings) -> tuple[str, ...]:
        share = min(0.25, _MOST_TO_JUDGE / len(examples))
        held = held_out(examples, replace(final, validation=share))
        if held.sum() < _FEWEST_TO_JUDGE:
            self.watcher.remark("There are too few pictures to tell which distortions would help.")
            return ()
        rest = np.random.default_rng(final.seed).permutation(np.flatnonzero(~held))
        self.watcher.remark(f"Trying distortions, judged on {held.sum():,} training pictures.")
        training = examples[rest[:_MOST_TRIAL_ROWS]]
        losses = self._losses(training, examples[held], final)
        best = mildest_good(losses, held.sum(), len(examples) / len(training))
        rows = [(name, f"{loss:.4f}", "chosen" * (name == best)) for name, loss in losses.items()]
        self.watcher.guesses(("distortions", "validation loss", ""), rows)
        if CANDIDATES[best]:
            self.watcher.remark(f"To skip these trials: --distortions {','.join(CANDIDATES[best])}")
        return CANDIDATES[best]

    def _losses(
        self, training: Examples, validation: Examples, final: Settings
    ) -> dict[str, float]:
        small = Settings(
            hidden=tuple(min(size, 192) for size in final.hidden),
            smoothing=final.smoothing,
            seed=final.seed,
            threads=1,
        )
        # A short run has no time to learn from strong distortions, and its trials must show that.
        epochs = min(_afforded(_TRIAL_WORK, training, small), final.epochs)
        small = _paced(small, training, epochs, None)
        runs = [
            self._run(training, replace(small, distortions=each)) for each in CANDIDATES.values()
        ]
        # In a session of their own, trials print no lines, and Ctrl-C saves none as the model.
        session, workers = Session(_BarOnly(self.watcher)), final.threads or available_threads()
        session.train(self.encoder, self.target, runs, workers, span=(0, _TRIALS_SHARE))
        return {
            name: self._loss(run, validation) for name, run in zip(CANDIDATES, runs, strict=True)
        }

    def _run(self, training: Examples, settings: Settings) -> Run:
        network = new_network(self.encoder.width, *output_layer(self.target, settings), settings)
        source: Source = InMemory(training, settings.seed)
        if settings.distortions:
            source = Distorted(source, self.shape, settings)
        return Run(network, source, settings)

    def _loss(self, run: Run, validation: Examples) -> float:
        """Steadier than the error rate. Distortions make a network modest, so it is calibrated."""
        outputs, answers = self.target.outputs(run.network, validation.rows), validation.targets
        return calibrated_loss(self.target, outputs, answers)


@dataclass
class _BarOnly(Watcher):
    watcher: Watcher

    def advance(self, fraction: float) -> None:
        self.watcher.advance(fraction)
