"""A straight-line model beside the bag: on a small, noisy table it is often the better one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from brisknet.engine import Network
from brisknet.fitting.calibration import calibrated_loss
from brisknet.fitting.session import Session
from brisknet.fitting.tables.members import FocusedRun, Spreading, held_outputs, starting_network
from brisknet.fitting.tables.plan import Plan
from brisknet.fitting.tables.problem import Problem
from brisknet.model import Model
from brisknet.training.settings import Settings

_MOST_ROWS, _CONVINCING_ROWS = 20_000, 100
_STEPS, _BATCH, _PENALTY = 200, 256, 10
_SHARES = (0.0, 0.2, 0.4, 0.6, 0.8, 0.95)
# A single network gains from being mixed with anything, but a bag has had that gain already. So
# a line must be nearly as good by itself.
_MOST_BEHIND = 1.15


def blend_with_line(
    model: Model, outputs: np.ndarray, problem: Problem, plan: Plan
) -> tuple[Model, np.ndarray]:
    """The model and its out-of-fold outputs, with as much of the line mixed in as helps those."""
    settings = plan.settings
    is_usual = settings.loss == settings.output == "auto" and settings.bias and settings.hidden
    if plan.noise is None or not is_usual or len(problem) > _MOST_ROWS:
        return model, outputs
    if _is_hopeless(outputs, problem, plan, plan.noise):
        return model, outputs
    lines = _fit_lines(problem, plan, plan.noise)
    line_outputs = held_outputs(problem, lines.networks, plan.folds)
    targets = problem.targets[np.concatenate([fold.held for fold in plan.folds])]

    def mixed(share: float) -> np.ndarray:
        return (1 - share) * outputs + share * line_outputs

    def loss(share: float) -> float:
        return calibrated_loss(problem.target, mixed(share), targets)

    if loss(1) > _MOST_BEHIND * loss(0) or not (share := min(_SHARES, key=loss)):
        return model, outputs
    parameters = zip(*(line.parameters for line in lines.networks), strict=True)
    line = lines.networks[0].with_parameters([np.mean(arrays, axis=0) for arrays in parameters])
    count = len(model.networks)
    weights = [(1 - share) * (count + 1) / count] * count + [share * (count + 1)]
    histories = [*model.histories, lines.histories[0]]
    joined = replace(model, networks=[*model.networks, line], histories=histories)
    return reweighted(joined, weights), mixed(share)


def reweighted(model: Model, weights: Sequence[float] | None) -> Model:
    """A model takes the plain mean of its networks, so their weights go into their last layers."""
    if not weights:
        return model
    networks = list(map(_times, model.networks, weights))
    return replace(model, networks=networks, extras={"weights": list(weights)})


def unweighted(model: Model) -> list[Network]:
    """Copies of a model's networks, each as it was when it stood alone."""
    if weights := model.extras.get("weights"):
        return list(map(_times, model.networks, 1 / np.array(weights)))
    return [network.copy() for network in model.networks]


def _times(network: Network, weight: float) -> Network:
    network = network.copy()
    biases = network.parameters[-1]
    if network.output == "exp":
        biases += np.log(weight)
    else:
        biases *= weight
        network.weights[-1][...] *= weight
    return network


def _is_hopeless(outputs: np.ndarray, problem: Problem, plan: Plan, noise: float) -> bool:
    """Whether the first fold is enough to rule a line out, as it is for most large tables."""
    first = replace(plan, folds=plan.folds[:1], gains=plan.gains[:1])
    targets = problem.targets[first.folds[0].held]
    if len(targets) < _CONVINCING_ROWS:
        return False
    line = held_outputs(problem, _fit_lines(problem, first, noise).networks, first.folds)
    losses = [
        calibrated_loss(problem.target, each, targets) for each in (line, outputs[: len(line)])
    ]
    return losses[0] > _MOST_BEHIND**2 * losses[1]


def _fit_lines(problem: Problem, plan: Plan, noise: float) -> Model:
    """Ridge regression, or its logistic kin, for each fold."""
    inputs, runs = problem.encoder.inputs, []
    usual = Settings(hidden=(), start="zeros", rate=0.05, beta2=0.95, epochs=1, threads=1)
    usual = replace(usual, precision=plan.settings.precision, seed=plan.settings.seed)
    for (train, _), gains in zip(plan.folds, plan.gains, strict=True):
        batch, gains = min(len(train), _BATCH), gains * ~inputs.is_bin
        settings = replace(usual, batch=batch, l2=_PENALTY * noise * batch / len(train))
        source = Spreading(problem, inputs.amplified(gains), train, settings, _STEPS * batch)
        runs.append(FocusedRun(starting_network(problem, settings), gains, source, settings, None))
    return Session().train(problem.encoder, problem.target, runs, plan.workers)
