import math
import subprocess
import sys
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import brisknet
from brisknet import InputError, plot
from brisknet.data import open_dataset
from brisknet.data.tables import reading
from brisknet.features.directions import DirectionEncoder
from brisknet.plot import charts


@pytest.fixture(scope="module")
def digits():
    return open_dataset("mnist-sample").test.take(slice(200))


@pytest.fixture(scope="module")
def net():
    return brisknet.NeuralNetwork(784, 12, 10, 0.2, seed=0).fit("mnist-sample", epochs=2)


@pytest.fixture
def ax():
    before = dict(matplotlib.rcParams)
    yield Figure().subplots()
    assert dict(matplotlib.rcParams) == before


def words(ax):
    return [text.get_text() for text in ax.texts]


@pytest.mark.parametrize("shape", [(784,), (784, 1), (1, 784), (28, 28), (1, 28, 28)])
def test_one_digit_in_any_shape(digits, ax, shape):
    assert plot.digits(digits.pixels[0].reshape(shape), 7, ax=ax) is ax
    np.testing.assert_allclose(ax.images[0].get_array(), digits.images[0] / 255)
    assert words(ax) == ["7"]


def test_the_books_rows_are_drawn_above_their_labels(digits, ax):
    plot.digits(np.c_[digits.labels, digits.pixels], count=4, ax=ax)
    assert (len(ax.images), words(ax)) == (4, ["7", "2", "1", "0"])


def test_weights_are_pictures_or_a_heat_map(net, ax):
    images = plot.weights(net, ax=ax).images
    assert len(images) == 12
    np.testing.assert_allclose(images[3].get_array().ravel(), net.wih[3] / abs(net.wih[3]).max())
    np.testing.assert_array_equal(plot.weights(net, 1, ax=ax).images[-1].get_array(), net.who)


def test_backquery(net, ax):
    plot.backquery(net, ax=ax)
    np.testing.assert_allclose(ax.images[3].get_array().ravel(), net.backquery(3).ravel())


@pytest.mark.parametrize("inputs", [3, 4])
def test_a_few_inputs_are_backqueried_as_a_grey_strip(inputs, ax):
    net = brisknet.NeuralNetwork(inputs, 3, 3, 0.1, seed=0)
    np.testing.assert_array_equal(
        plot.backquery(net, ax=ax).images[1].get_array(), net.backquery(1).T
    )


def test_weights_that_read_something_other_than_pixels_are_a_heat_map(net, ax):
    encoder = DirectionEncoder((28, 28), 255.0)
    network = brisknet.NeuralNetwork(encoder.width, 4, 10, 0.1).to_model().networks[0]
    model = replace(net.to_model(), encoder=encoder, networks=[network])
    assert plot.weights(model, ax=ax).images[0].get_array().shape == (4, encoder.width)


def test_misread_shows_the_mistakes_and_no_others(net, digits, ax):
    plot.misread(net, digits.pixels, digits.labels, count=200, ax=ax)
    guesses = net.to_model().predict(digits)
    wrong = [(str(a), f"as {b}") for a, b in zip(digits.labels, guesses, strict=True) if a != b]
    assert sorted(zip(words(ax)[::2], words(ax)[1::2], strict=True)) == sorted(wrong)
    assert words(plot.misread(net, digits.pixels, guesses, ax=ax))[-1] == "None was misread."


def test_the_confusion_matrix_counts_every_row(net, digits, ax):
    assert sum(map(int, words(plot.confusion_matrix(net, digits, ax=ax)))) == 200


def test_of_many_classes_the_most_confused_are_shown(ax):
    counts = np.eye(500, dtype=int)
    counts[400, 499] = 7
    charts.confusion(counts, [f"${n}^{{$" for n in range(500)], ax).figure.draw_without_rendering()
    assert "7" in words(ax)
    assert ax.get_yticklabels()[-1].get_text() == "$499^{$"


def test_learning_curves(net, ax):
    (line,) = plot.learning_curves(net, ax=ax).lines
    assert list(line.get_ydata()) == net.history.curves["loss"]


def test_fitted_curve(ax):
    points = {"x": np.linspace(-1, 1, 30), "y": np.linspace(-0.5, 0.5, 30)}
    model = brisknet.train(points, target="y", recipe="curve", epochs=20)
    x, y = plot.fitted_curve(model, points, ax=ax).lines[0].get_data()
    np.testing.assert_allclose(y, model.predict({"x": x}))
    np.testing.assert_allclose(ax.collections[0].get_offsets().max(axis=0), [1, 0.5])


def test_a_file_too_large_for_memory_is_drawn_from_all_of_it(
    net, digits, ax, tmp_path, monkeypatch
):
    x, curve, book = np.linspace(0, 1, 20_000), tmp_path / "curve.csv", tmp_path / "book.csv"
    np.savetxt(curve, np.c_[x, x / 2], "%.4f", ",", header="x,y", comments="")
    np.savetxt(book, np.c_[digits.labels, digits.pixels], "%d", ",")
    model = brisknet.train(curve, target="y", recipe="curve", epochs=1)
    whole = words(plot.misread(net, book, count=8, ax=Figure().subplots()))
    monkeypatch.setattr(reading, "LARGE_CELLS", 5000)
    monkeypatch.setattr(reading, "BATCH_BYTES", 80_000)
    assert words(plot.misread(net, book, count=8, ax=ax)) == whole
    assert plot.fitted_curve(model, curve, ax=ax).lines[0].get_xdata()[-1] == 1
    for reader, path in (model, curve), (net.to_model(), book):
        assert len([*reader.splits(open_dataset(path))]) > 1


def test_activations_by_name_or_as_functions(net, ax):
    plot.activations("sigmoid", net.activation_function, math.tanh, ax=ax)
    assert [line.get_label() for line in ax.lines] == ["sigmoid", "sigmoid 2", "tanh"]
    np.testing.assert_allclose(ax.lines[0].get_ydata(), ax.lines[1].get_ydata())
    np.testing.assert_allclose(ax.lines[2].get_ydata(), np.tanh(ax.lines[2].get_xdata()))


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda net: plot.activations("swish"), "no activation called 'swish'"),
        (lambda net: plot.activations(["relu"]), "no activation called"),
        (lambda net: plot.digits(["0"] * 784), "pixels, found the string '0'"),
        (lambda net: plot.digits([[1, 2], [3]]), "different lengths"),
        (lambda net: plot.weights([["a"]]), "a matrix, found the string"),
        (lambda net: plot.weights([[1, np.nan]]), "finite numbers as weights"),
        (lambda net: plot.weights(net, 2), "layer from 0 to 1, found 2"),
        (lambda net: plot.weights(net, count=0), "count from 1"),
        (lambda net: plot.learning_curves(net, "error"), "measure of loss"),
        (lambda net: plot.learning_curves(brisknet.NeuralNetwork(2, 2, 2, 0.1)), "no history"),
        (lambda net: plot.fitted_curve(net, "mnist-sample"), "one number from one other"),
        (lambda net: plot.backquery(3), "Expected a model"),
    ],
)
def test_what_cannot_be_drawn_is_refused(net, draw, message):
    with pytest.raises(InputError, match=message):
        draw(net)


def test_no_screen_is_needed(tmp_path, monkeypatch):
    for name in "DISPLAY", "WAYLAND_DISPLAY", "MPLBACKEND":
        monkeypatch.delenv(name, raising=False)
    code = "import brisknet; brisknet.plot.activations().figure.savefig('a.png')"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
