"""The recipes, and the general network's options, against their maths."""

import numpy as np
import pytest

import brisknet
from brisknet.cli.app import run
from brisknet.cli.options import as_words
from brisknet.data import open_dataset
from brisknet.reference import softmax
from brisknet.training.settings import RECIPES

X = np.linspace(-0.5, 0.5, 200)
POINTS = {"x": X, "y": X**2 + np.random.default_rng(0).normal(0, 0.02, 200)}


@pytest.fixture(scope="module")
def digits():
    return open_dataset("mnist-sample").train.take(slice(300))


def test_the_classic_recipe_is_the_textbook_class(digits):
    model = brisknet.train(digits, recipe="classic", seed=3)
    net = brisknet.NeuralNetwork(784, 200, 10, 0.1, seed=3, precision="float32").fit(digits)
    np.testing.assert_array_equal(brisknet.NeuralNetwork.from_model(model).wih, net.wih)


def test_with_rotations_classic_takes_the_books_rate_and_epochs_unless_told(digits):
    for given, expected in ({}, (0.01, 10)), ({"rate": 0.3, "epochs": 1}, (0.3, 1)):
        settings = brisknet.train(
            digits, recipe="classic", hidden=4, rotations=10, **given
        ).settings
        assert (settings["rate"], settings["epochs"]) == expected


def test_a_loaded_network_keeps_the_scaling_that_it_was_trained_with(digits):
    model = brisknet.train(digits, recipe="classic", hidden=20, scaling="standard")
    net = brisknet.NeuralNetwork.from_model(model)
    assert net.score("mnist-sample") == pytest.approx(model.evaluate("mnist-sample").accuracy)


def test_softmax_descends_the_mean_squared_error_of_its_probabilities(digits):
    weights, biases = np.zeros((784, 10)), np.zeros(10)
    for rows in np.arange(300).reshape(-1, 50):
        x = digits.pixels[rows] / 255
        p = softmax(x @ weights + biases)
        slope = 2 * (p - np.eye(10)[digits.labels[rows]]) / p.size
        delta = p * (slope - (slope * p).sum(axis=1, keepdims=True))
        weights -= 0.1 * x.T @ delta
        biases -= 0.1 * delta.sum(axis=0)
    network = brisknet.train(digits, recipe="softmax", epochs=1, shuffle=False).networks[0]
    np.testing.assert_allclose(network.weights[0], weights, atol=1e-7)
    np.testing.assert_allclose(network.biases[0], biases, atol=1e-7)


def test_curve_takes_full_batch_steps_on_unscaled_points():
    before, after = (
        brisknet.train(POINTS, target="y", recipe="curve", epochs=epochs).networks
        for epochs in (1, 2)
    )
    (first, second), (near, far) = before[0].weights, before[0].biases
    hidden = np.tanh(X[:, None] @ first + near)
    output = np.tanh(hidden @ second + far)
    delta = 2 * (output - POINTS["y"][:, None]) * (1 - output**2) / len(X)
    assert [network.sizes for network in after] == [(1, 10, 1)]
    np.testing.assert_allclose(after[0].weights[1], second - 0.1 * hidden.T @ delta, atol=1e-5)


@pytest.mark.parametrize("recipe", ["classic", "softmax", "curve"])
def test_a_recipe_is_only_its_options(recipe, digits, tmp_path):
    data = tmp_path / "训练集.csv"
    if recipe == "curve":
        np.savetxt(data, np.c_[X, POINTS["y"]], delimiter=",", header="x,target", comments="")
    else:
        np.savetxt(data, np.c_[digits.labels, digits.pixels], "%d", ",")
    predictions = []
    for words in ["--recipe", recipe], as_words(RECIPES[recipe]):
        model, out = tmp_path / "model.safetensors", tmp_path / "out.csv"
        assert run(["train", str(data), *words, "--out", str(model)]) == 0
        assert run(["evaluate", str(model), str(data)]) == 0
        assert run(["predict", str(model), str(data), "--out", str(out)]) == 0
        predictions.append(brisknet.load(model).outputs(data))
    np.testing.assert_array_equal(*predictions)
