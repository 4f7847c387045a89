"""The kernels against the book's formulas, weight for weight."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, sparse
from scipy.special import expit, logit

from brisknet import InputError, NeuralNetwork
from brisknet.data import open_dataset
from brisknet.engine import Examples, Rows
from brisknet.training.run import Run
from brisknet.training.settings import choose_settings
from brisknet.training.sources import InMemory
from brisknet.training.starts import new_network


def by_the_book(wih, who, rows, targets, rate):
    wih, who = wih.astype(float), who.astype(float)
    for x, t in zip(rows, targets, strict=True):
        h = expit(wih @ x)
        o = expit(who @ h)
        e = t - o
        b = who.T @ e
        who += rate * np.outer(e * o * (1 - o), h)
        wih += rate * np.outer(b * h * (1 - h), x)
    return wih, who


def assert_weights(net, expected, tolerance=1e-11):
    np.testing.assert_allclose(net.wih, expected[0], rtol=0, atol=tolerance)
    np.testing.assert_allclose(net.who, expected[1], rtol=0, atol=tolerance)


def scaled(pixels):
    return 0.01 + 0.99 * pixels.astype(float) / 255


def targets_of(labels):
    return np.where(np.eye(10)[labels], 0.99, 0.01)


@pytest.fixture(scope="module")
def digits():
    return open_dataset("mnist-sample").train.take(slice(150))


@given(
    sizes=st.tuples(st.integers(1, 70), st.integers(1, 140), st.integers(1, 20)),
    count=st.integers(1, 80),
    blank_share=st.sampled_from([0, 0.5, 0.9, 1]),
    precision=st.sampled_from(["float32", "float64"]),
)
def test_train_and_fit_follow_the_formulas_on_any_shape(sizes, count, blank_share, precision):
    rng = np.random.default_rng(count)
    rows = rng.uniform(-1, 1, (count, sizes[0]))
    rows[rng.random(rows.shape) < blank_share] = 0.01
    targets = rng.uniform(0.01, 0.99, (count, sizes[2]))
    looped, fitted = (NeuralNetwork(*sizes, 0.2, seed=1, precision=precision) for _ in range(2))
    expected = by_the_book(looped.wih, looped.who, [*rows] * 2, [*targets] * 2, 0.2)

    for x, t in [*zip(rows.tolist(), targets.tolist(), strict=True)] * 2:
        looped.train(x, t)
    fitted.fit(rows, targets, epochs=2)

    tolerance = 1e-10 if precision == "float64" else 1e-3
    assert_weights(looped, expected, tolerance)
    assert_weights(fitted, expected, tolerance)
    outputs = expit(expected[1] @ expit(expected[0] @ rows.T))
    np.testing.assert_allclose(looped.query(rows[0]), outputs[:, :1], atol=tolerance)
    np.testing.assert_allclose(looped.query(rows), outputs, atol=tolerance)


def test_one_step_worked_by_hand():
    net = NeuralNetwork(1, 1, 1, 1.0)
    net.wih, net.who = [[0]], [[0]]
    net.train([1], [1])  # h = o = e = 1/2, and b = 0 because who was.
    assert (net.wih.item(), net.who.item()) == (0, 1 / 16)


@pytest.mark.parametrize("form", ["bytes", "floats", "lists", "squares", "scaled", "label first"])
def test_pixels_in_any_form_are_scaled_once(digits, form):
    pixels, labels = digits.pixels, digits.labels
    data = {
        "bytes": (pixels, labels),
        "floats": (pixels.astype(float), labels.astype(float)),
        "lists": (pixels.tolist(), list(map(str, labels))),
        "squares": (digits.images, labels[:, None]),
        "scaled": (scaled(pixels), targets_of(labels)),
        "label first": (np.column_stack([labels, pixels]),),
    }[form]
    net = NeuralNetwork(784, 200, 10, 0.1, seed=0)
    expected = by_the_book(net.wih, net.who, scaled(pixels), targets_of(labels), 0.1)
    assert_weights(net.fit(*data, epochs=1), expected)


def test_rotations_follow_each_picture_with_its_two_turns(digits):
    turns = [
        ndimage.rotate(image, angle, reshape=False, order=1, mode="nearest").ravel()
        for image in scaled(digits.images)
        for angle in (0, 10, -10)
    ]
    net = NeuralNetwork(784, 30, 10, 0.1, seed=0)
    expected = by_the_book(net.wih, net.who, turns, targets_of(digits.labels.repeat(3)), 0.1)
    assert_weights(net.fit(digits, epochs=1, rotations=True), expected, 1e-9)


def test_backquery_follows_the_formulas():
    net = NeuralNetwork(16, 7, 10, 0.1, seed=0)
    signal = targets_of(3)[:, None]
    for weights in net.who, net.wih:
        signal = weights.T @ logit(signal)
        signal = (signal - signal.min()) / np.ptp(signal) * 0.98 + 0.01
    np.testing.assert_allclose(net.backquery(targets_of(3).tolist()), signal, atol=1e-12)
    np.testing.assert_allclose(net.backquery(3), signal, atol=1e-12)
    assert NeuralNetwork(1, 1, 1, 0.1).backquery([0.9]) == 0.5


def classic_run(examples, **chosen):
    settings = choose_settings("classic", {"hidden": 9, "epochs": 2, **chosen})
    network = new_network(examples.rows.shape[1], 10, "sigmoid", settings)
    return Run(network, InMemory(examples, shuffle=settings.shuffle), settings)


def test_sparse_rows_and_row_weights(digits):
    rows = Rows(sparse.csr_array(digits.pixels / 255))
    run = classic_run(Examples(rows, digits.labels, np.arange(150) % 2.0), epochs=1)
    wih, who = (weights.T for weights in run.network.weights)
    expected = by_the_book(
        wih, who, digits.pixels[1::2] / 255, targets_of(digits.labels[1::2]), 0.1
    )
    run.finish()
    np.testing.assert_allclose(wih, expected[0], atol=1e-5)


def test_a_run_resumed_within_an_epoch_ends_with_the_same_bits():
    rng = np.random.default_rng(0)
    examples = Examples(Rows(rng.random((20_000, 5)), offset=0.01), rng.integers(10, size=20_000))
    whole, broken, resumed = (classic_run(examples, shuffle=True) for _ in range(3))

    def interrupt(_):
        raise KeyboardInterrupt

    whole.finish()
    with pytest.raises(KeyboardInterrupt):
        broken.finish(on_progress=interrupt)
    assert 0 < broken.learner.steps < len(examples)
    resumed.restore(broken.state())
    assert resumed.finish() == whole.history
    np.testing.assert_array_equal(resumed.network.weights[0], whole.network.weights[0])


@pytest.mark.parametrize(
    "chosen",
    [{"batch": 32}, {"dropout": 0.1}, {"hidden": (4, 4)}, {"bias": True}, {"activation": "relu"}],
)
def test_options_that_the_rule_cannot_honour_are_refused(digits, chosen):
    with pytest.raises(InputError, match="another optimizer"):
        classic_run(Examples(Rows(digits.pixels), digits.labels), **chosen)
