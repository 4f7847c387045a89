"""Short trial runs that find which columns matter, and how noisy the target is.

A network, unlike a tree, is easily distracted by columns that say nothing. So each member of a bag
sends a small scout ahead, and then hears each column as loudly as its scout relied on it. A scout
sees only its member's training rows: shared findings would flatter the out-of-fold score.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from brisknet.engine import Network, Rows
from brisknet.features.columns.inputs import Inputs
from brisknet.features.targets import Numbers
from brisknet.fitting.calibration import calibrated_loss, guessing_loss
from brisknet.fitting.session import Session
from brisknet.fitting.tables.folds import Fold
from brisknet.fitting.tables.members import FocusedRun, Spreading, outputs_for, starting_network
from brisknet.fitting.tables.problem import Problem
from brisknet.training.settings import Settings

_HIDDEN, _BATCH, _STEPS, _ROUNDS = (64, 64), 256, 60, 3
_SHARPNESS, _LEAST_GAIN = 0.9, 0.05
_CROWDED, _CORRELATION_SHARPNESS = 0.1, 4
_SAMPLE_ROWS = 2_000
_SAMPLE_VALUES = 4_000_000


class Findings(NamedTuple):
    gains: list[np.ndarray]  # for each fold, of each input
    noise: float  # the scouts' held-out loss, as a share of the loss of guessing


def scout(problem: Problem, folds: Sequence[Fold], seed: int, workers: int) -> Findings:
    starts = [[np.ones(problem.encoder.width, np.float32) for _ in folds]]
    # With about as many columns as rows, a scout can fit the rows by any of them. If few really
    # matter, it helps to start from their correlations with the target; if many do, it harms.
    if len(problem.encoder.features) > _CROWDED * len(folds[0].train):
        starts.append([_gains_by_correlation(problem, fold) for fold in folds])
    findings = [_send_scouts(problem, folds, gains, seed, workers) for gains in starts]
    return min(findings, key=lambda found: found.noise)


def _send_scouts(
    problem: Problem, folds: Sequence[Fold], gains: list[np.ndarray], seed: int, workers: int
) -> Findings:
    rows, inputs = len(folds[0].train), problem.encoder.inputs
    steps = round(_STEPS * np.clip((rows / 5_000) ** 0.3, 0.5, 8))
    usual = Settings(hidden=_HIDDEN, rate=0.02, beta2=0.95, decay=0.2, epochs=1, threads=1)
    settings = [replace(usual, seed=(seed + index) % 2**32) for index in range(len(folds))]
    networks = [starting_network(problem, each) for each in settings]
    for _ in range(_ROUNDS):
        runs = []
        for network, gain, fold, each in zip(networks, gains, folds, settings, strict=True):
            network.weights[0][...] /= np.maximum(gain, 1)[:, None]
            batch = min(len(fold.train), _BATCH)
            source = Spreading(problem, inputs.amplified(gain), fold.train, each, steps * batch)
            runs.append(FocusedRun(network, gain, source, replace(each, batch=batch), None))
        networks = [*Session().train(problem.encoder, problem.target, runs, workers).networks]
        gains = [_gains(problem, *pair) for pair in zip(networks, folds, strict=True)]
    return Findings(gains, _noise(problem, networks, folds))


def _gains_by_correlation(problem: Problem, fold: Fold) -> np.ndarray:
    inputs = problem.encoder.inputs
    sample, _, values = _sample(problem, fold)
    targets = problem.targets[sample]
    if targets.ndim == 1:
        targets = targets[:, None] == np.unique(targets)
    shared = np.einsum("ri,ro->io", values, (targets - targets.mean(axis=0)).astype(np.float32))
    correlations = np.sqrt(np.sum(shared**2, axis=1) / (values.var(axis=0) + 1e-6))
    strongest = np.maximum.reduceat(correlations * ~inputs.is_bin, _starts(inputs))
    return _as_gains(inputs, strongest, _CORRELATION_SHARPNESS)


def _gains(problem: Problem, network: Network, fold: Fold) -> np.ndarray:
    """From how much each column moves the outputs, to first order."""
    inputs, (_, rows, values) = problem.encoder.inputs, _sample(problem, fold)
    effects = np.add.reduceat(
        _input_slopes(problem, network, rows) * values, _starts(inputs), axis=1
    )
    return _as_gains(inputs, np.sqrt(np.mean(effects**2, axis=0)), _SHARPNESS)


def _as_gains(inputs: Inputs, strengths: np.ndarray, power: float) -> np.ndarray:
    """From a strength for each column to a gain for each input, about 1 for those that matter."""
    gains = ((strengths + 1e-12) / (strengths.max() + 1e-12)) ** power
    gains /= np.average(gains, weights=gains ** max(1 / power, 1))
    least = _LEAST_GAIN / max(1, len(gains) / 50) ** 0.5  # or many whispers would add up to a din
    return np.repeat(np.maximum(gains, least), np.diff(_starts(inputs), append=inputs.width))


def _starts(inputs: Inputs) -> np.ndarray:
    return np.flatnonzero(np.diff(inputs.owners, prepend=-1))


def _sample(problem: Problem, fold: Fold) -> tuple[np.ndarray, Rows, np.ndarray]:
    """Some training rows: their numbers, their inputs, and the same as a centred array."""
    inputs = problem.encoder.inputs
    count = min(len(fold.train), _SAMPLE_ROWS, max(200, _SAMPLE_VALUES // inputs.width))
    sample = np.random.default_rng(0).choice(fold.train, count, replace=False)
    rows = inputs.spread(problem.signals, sample)
    values = rows.values.toarray() if rows.is_sparse else rows.values
    return sample, rows, values - values.mean(axis=0)


def _input_slopes(problem: Problem, network: Network, rows: Rows) -> np.ndarray:
    """For each row, the gradient of a random mix of the outputs."""
    slopes = np.random.default_rng(0).choice(
        np.array([-1, 1], np.float32), (len(rows), network.sizes[-1])
    )
    if not isinstance(problem.target, Numbers):
        shares = network.predict(rows, 1)
        if network.output == "softmax":
            slopes = shares * (slopes - np.sum(shares * slopes, axis=1, keepdims=True))
        else:
            slopes *= shares * (1 - shares)
    for layer, weights in reversed(list(enumerate(network.weights))):
        # The engine's product, unlike NumPy's, gives the same bits on any number of threads.
        slopes = Network([weights.T], None, output="identity").predict(Rows(slopes), 1)
        if layer:
            slopes *= network.first_layers(layer).predict(rows, 1) > 0
    return slopes


def _noise(problem: Problem, networks: Sequence[Network], folds: Sequence[Fold]) -> float:
    rng = np.random.default_rng(0)
    held = [rng.permutation(f.held if len(f.held) else f.train)[:_SAMPLE_ROWS] for f in folds]
    outputs = np.vstack([outputs_for(problem, *pair) for pair in zip(networks, held, strict=True)])
    targets = problem.targets[np.concatenate(held)]
    loss = calibrated_loss(problem.target, outputs, targets)
    return min(loss / max(guessing_loss(problem.target, targets), 1e-12), 2)
