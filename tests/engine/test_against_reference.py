"""The compiled engine does what `brisknet.reference` says, on awkward shapes."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from brisknet import reference
from brisknet.engine import (
    ACTIVATIONS,
    LOSSES,
    OPTIMISERS,
    OUTPUTS,
    Examples,
    Network,
    Objective,
    Optimiser,
    Rows,
    Trainer,
)

TOLERANCES = {"float32": 2e-4, "float64": 1e-10}
# Either side of a vector, a tile, a mask's word, a panel, a band and a slice.
SIZES = st.sampled_from([1, 2, 5, 7, 16, 17, 33, 49, 64, 65, 100, 129, 150, 263])


@dataclass
class Problem:
    network: Network
    objective: Objective
    examples: Examples
    x: np.ndarray
    y: np.ndarray
    row_weights: np.ndarray

    def in_float64(self):
        """Weights and biases for the reference."""
        network = self.network
        biases = network.biases or [np.zeros(size) for size in network.sizes[1:]]
        return [[array.astype(float) for array in arrays] for arrays in (network.weights, biases)]

    @property
    def activations(self):
        return [self.network.activation] * (len(self.network.weights) - 1) + [self.network.output]

    def backward(self, weights, biases, rows=slice(None), kept=()):
        options = self.activations, self.objective.loss, self.row_weights[rows], self.objective.l2
        return reference.backward(self.x[rows], self.y[rows], weights, biases, *options, kept)

    def assert_close(self, found, expected):
        tolerance = TOLERANCES[self.network.dtype.name]
        for ours, theirs in zip(found, expected, strict=False):
            np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance / 10)


@st.composite
def problems(draw, dtypes=tuple(TOLERANCES), sizes=SIZES):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    dtype, count = draw(st.sampled_from(dtypes)), draw(sizes)
    widths = draw(st.lists(sizes, min_size=2, max_size=4))
    loss = draw(st.sampled_from(list(LOSSES)))
    output = LOSSES[loss].output or draw(st.sampled_from(OUTPUTS))
    widths[-1] += output == "softmax"
    activation = draw(st.sampled_from(["relu"] * 4 + sorted(set(ACTIVATIONS) - {"exp"})))
    weights = [rng.normal(0, 0.7 / a**0.5, (a, b)).astype(dtype) for a, b in pairwise(widths)]
    biases = [rng.normal(0, 0.1, width).astype(dtype) for width in widths[1:]]
    network = Network(weights, biases if draw(st.booleans()) else None, activation, output)

    inked = rng.random((count, widths[0])) < draw(st.sampled_from([0.1, 0.5, 1]))
    pixels = rng.integers(1, 256, inked.shape, np.uint8) * inked
    x, form = pixels / 256, draw(st.sampled_from(["reals", "bytes", "offset", "sparse"]))
    rows = {
        "reals": Rows(x),
        "bytes": Rows(pixels, 1 / 256),
        "offset": Rows(pixels, 1 / 256, -0.25),
        "sparse": Rows(sparse.csr_array(pixels), 1 / 256),
    }[form]

    smoothing, classes = draw(st.sampled_from([0, 0.125])), max(widths[-1], 2)
    if loss == "cross_entropy" or draw(st.booleans()):
        targets = rng.integers(classes, size=count)
        y = (np.eye(classes)[targets] * (1 - smoothing) + smoothing / classes)[:, -widths[-1] :]
    else:
        targets = y = rng.random((count, widths[-1]))
    row_weights = rng.uniform(0.1, 3, count) if draw(st.booleans()) else None
    objective = Objective(loss, l2=draw(st.sampled_from([0, 0.1])), smoothing=smoothing)
    examples = Examples(rows, targets, row_weights)
    row_weights = np.ones(count) if row_weights is None else row_weights
    return Problem(network, objective, examples, x + rows.offset, y, row_weights)


def observe(problem, threads=1):
    observer = Trainer.observer(problem.network, problem.objective, len(problem.x), threads)
    loss, penalty, gradients = observer.gradient(problem.examples)
    return loss + penalty, gradients


def train(problem, optimiser, batch, order, rates, threads=1):
    network = problem.network.copy()
    trainer = Trainer(network, problem.objective, optimiser, batch, seed=3, threads=threads)
    for _ in trainer.train(problem.examples, order, rates):
        pass
    trainer.store()
    return trainer


@settings(max_examples=100)
@given(problems(), st.integers(1, 3))
def test_outputs(problem, threads):
    expected = reference.forward(problem.x, *problem.in_float64(), problem.activations)[1][-1]
    network, rows = problem.network, problem.examples.rows
    trainer = Trainer(network, problem.objective, Optimiser(), 8, threads=threads)
    outputs, loss = trainer.assess(problem.examples)
    problem.assert_close([network.predict(rows, threads), outputs], [expected] * 2)
    problem.objective = replace(problem.objective, l2=0)
    problem.assert_close([loss], problem.backward(*problem.in_float64()))


@given(problems())
def test_a_row_alone_gets_the_bits_that_it_gets_in_a_crowd(problem):
    network, x = problem.network, problem.x
    many = np.resize(x, (1000, x.shape[1]))
    np.testing.assert_array_equal(network.predict(Rows(x[:1]))[0], network.predict(Rows(many))[0])


@settings(max_examples=200)
@given(problems(), st.integers(1, 3))
def test_loss_and_gradients(problem, threads):
    loss, gradients = observe(problem, threads)
    expected, of_weights, of_biases = problem.backward(*problem.in_float64())
    problem.assert_close([loss, *gradients], [expected, *of_weights, *of_biases])


@given(problems(["float64"], st.sampled_from([1, 3, 9, 20])))
def test_gradients_match_finite_differences(problem):
    network, rng, nudge = problem.network, np.random.default_rng(0), 1e-7
    if network.biases is None:  # Blank rows would sit exactly on a ReLU's corner.
        problem.network = network = replace(network, activation="tanh")
    direction = [rng.normal(size=array.shape) for array in network.parameters]
    slope = sum(np.vdot(*pair) for pair in zip(observe(problem)[1], direction, strict=True))

    def loss_at(distance):
        moved = [at + distance * way for at, way in zip(network.parameters, direction, strict=True)]
        return observe(replace(problem, network=network.with_parameters(moved)))[0]

    assert slope == pytest.approx((loss_at(nudge) - loss_at(-nudge)) / (2 * nudge), 1e-4, 1e-6)


@settings(max_examples=100)
@given(problems(), st.sampled_from(list(OPTIMISERS)), SIZES, st.sampled_from([0, 0.25]))
def test_several_steps_with_a_ragged_last_batch(problem, name, batch, dropout):
    problem.objective = replace(problem.objective, dropout=dropout)
    order = np.random.default_rng(0).integers(len(problem.x), size=2 * batch + (batch + 1) // 2)
    rates = np.array([0.003, 0.001, 0.002])
    # A large epsilon keeps Adam from magnifying rounding in gradients that are nearly zero.
    optimiser = Optimiser(name, beta1=0.8, beta2=0.9, epsilon=1e-3, decay=0.5)
    trainer = train(problem, optimiser, batch, order, rates)

    weights, biases = problem.in_float64()
    learned = weights + biases if problem.network.biases else weights
    moments, total = [np.zeros((2, *array.shape)) for array in learned], 0
    for step, rate in enumerate(rates):
        rows = order[step * batch :][:batch]
        hidden = enumerate(problem.network.sizes[1:-1])
        kept = [kept_units(3, step, layer, len(rows), units, dropout) for layer, units in hidden]
        loss, of_weights, of_biases = problem.backward(weights, biases, rows, kept)
        total += loss * len(rows)
        for array, gradient, moment in zip(learned, of_weights + of_biases, moments, strict=False):
            if name.startswith("adam"):
                decay = 0.5 if name == "adamw" and array.ndim == 2 else 0
                reference.adam(array, gradient, moment, step + 1, rate, (0.8, 0.9), 1e-3, decay)
            else:
                reference.sgd(array, gradient, moment[0], rate, 0.8, name == "nesterov")
    found = [trainer.loss + trainer.penalty, *trainer.network.parameters]
    problem.assert_close(found, [total, *learned])
    assert trainer.steps == 3


def kept_units(seed, step, layer, rows, units, rate):
    def mixed(counters):
        bits = np.asarray(counters, np.uint64) & 0xFFFFFFFF
        for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
            bits = (bits ^ (bits >> shift)) * factor & 0xFFFFFFFF
        return (bits ^ (bits >> 16)).astype(np.int64)

    keys = mixed(mixed(mixed(mixed(seed) + step) + layer) + np.arange(rows))
    draws = mixed(keys[:, None] + np.arange(units) * 0x9E3779B9)
    return (draws >= rate * 2**32) / (1 - rate)


def test_dropout_drops_its_share_with_no_pattern():
    masks = np.array([kept_units(0, step, 0, 200, 200, 0.25) > 0 for step in range(10)])
    assert masks.mean() == pytest.approx(0.75, abs=0.005)
    for axis in range(3):
        assert (masks & np.roll(masks, 1, axis)).mean() == pytest.approx(0.75**2, abs=0.005)


@given(problems(), SIZES, st.integers(2, 5))
def test_any_thread_count_gives_the_same_bits(problem, batch, threads):
    problem.objective = replace(problem.objective, dropout=0.1)
    order = np.random.default_rng(0).integers(len(problem.x), size=3 * batch + 1)
    rates = np.full(-(-len(order) // batch), 0.01)
    alone, team = (train(problem, Optimiser(), batch, order, rates, n) for n in (1, threads))
    np.testing.assert_equal(alone.state(), team.state())


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_are_accurate_far_and_near(name, dtype):
    sizes = np.geomspace(1e-12, 80, 2000)
    z = np.concatenate([-sizes, [0], sizes]).astype(dtype)[:, None]
    found = Network([np.ones((1, 1), dtype)], None, output=name).predict(Rows(z))
    expected = reference.ACTIVATIONS[name][0](z.astype(float))
    np.testing.assert_allclose(found, expected, rtol=6 * np.finfo(dtype).eps, atol=1e-14)


def test_softmax_of_the_textbook_example_and_of_extremes():
    network = Network([np.eye(3, dtype=np.float32)], None)
    found = network.predict(Rows([[1, 5, 3], [1e30, -1e30, 0]]))
    np.testing.assert_allclose(found, [[0.016, 0.867, 0.117], [1, 0, 0]], atol=5e-4)
