"""NeuralNetwork as a reader of the book uses it."""

import copy
import math
import pickle

import numpy as np
import pytest
from scipy.special import expit, logit

import brisknet
from brisknet import InputError, NeuralNetwork

X, T = [1.0, 0.5, -1.5], [0.99, 0.01]


@pytest.fixture
def net():
    return NeuralNetwork(3, 4, 2, 0.3, seed=0)


def test_attributes_and_keywords():
    net = NeuralNetwork(inputnodes=5, outputnodes=2, hiddennodes=3, learningrate=0.1)
    assert (net.inodes, net.hnodes, net.onodes, net.lr) == (5, 3, 2, 0.1)
    assert (net.wih.shape, net.who.shape, net.query([0] * 5).shape) == ((3, 5), (2, 3), (2, 1))
    assert net.inverse_activation_function(net.activation_function(0.3)) == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("start", "deviation"), [("fan-in", 1 / 28), ("fan-out", 1 / 10), ("uniform-half", 12**-0.5)]
)
def test_starts(start, deviation):
    wih = NeuralNetwork(784, 100, 10, 0.1, start=start, seed=0).wih
    assert (wih.mean(), wih.std()) == pytest.approx((0, deviation), abs=deviation / 50)


def test_with_no_seed_the_start_follows_numpys(monkeypatch):
    assert not np.array_equal(NeuralNetwork(3, 3, 3, 0.1).wih, NeuralNetwork(3, 3, 3, 0.1).wih)
    starts = []
    for _ in range(2):
        monkeypatch.setattr(np.random, "randint", np.random.RandomState(7).randint)
        starts.append(NeuralNetwork(3, 3, 3, 0.1).wih)
    np.testing.assert_array_equal(*starts)


def test_weights_are_edited_and_trained_in_place(net):
    held = net.wih = np.ones((4, 3))
    net.who[:] = 0
    assert net.query(X).tolist() == [[0.5], [0.5]]
    net.who += 1
    net.train(X, T)
    stepped = held.copy()
    net.fit([X], [T], epochs=1)
    assert net.wih is held
    assert (stepped != 1).all() and (held != stepped).all()


def test_assigned_weights_may_be_lists_transposes_or_another_hidden_size(net):
    net.wih = np.arange(15).reshape(3, 5).T
    with pytest.raises(InputError, match=r"who of shape \(2, 5\).*found \(2, 4\)"):
        net.train(X, T)
    net.who = [[1] * 5, [-1] * 5]
    assert net.hnodes == 5
    np.testing.assert_allclose(net.query(X)[:, 0], expit(net.who @ expit(net.wih @ X)))


def test_the_rate_and_the_activation_are_never_ignored(net):
    net.lr, before = 0, net.wih.copy()
    net.train(X, T)
    np.testing.assert_array_equal(net.wih, before)
    net.activation_function = lambda x: expit(x)
    with pytest.raises(InputError, match="Expected the sigmoid"):
        net.activation_function = np.tanh
    net.activation_function = lambda x: 1 / (1 + math.exp(-x))
    with pytest.raises(InputError, match="Expected the sigmoid"):
        net.activation_function = lambda x: max(x, 0)
    net.inverse_activation_function = logit
    with pytest.raises(InputError, match="Expected the logit"):
        net.inverse_activation_function = np.arctanh


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda net: net.train([1, 2], T), "Expected 3 inputs, found 2"),
        (lambda net: net.train([5, *X], T), "found 4. Is the first one the label"),
        (lambda net: net.train(X, 1), "Expected 2 targets, found 1"),
        (lambda net: net.train([X, X], [T, T]), r"found shape \(2, 3\).*use fit"),
        (lambda net: net.train(["0", "255", "3"], T), "Expected 3 numbers.*the string '0'"),
        (lambda net: net.train([1, "2", 3], T), "the string '2'"),
        (lambda net: net.train([1, None, 3], T), "found None"),
        (lambda net: net.train([1, [2, 3]], T), "different lengths"),
        (lambda net: net.train([1, np.inf, 3], T), "finite numbers as inputs, found inf"),
        (lambda net: net.train(X, [np.nan, 0]), "finite numbers as targets, found nan"),
        (lambda net: net.query("1,2,3"), "the string '1,2,3'.*line.split"),
        (lambda net: net.query([]), "Expected 3 inputs, found 0"),
        (lambda net: net.backquery([1, 0]), "between 0 and 1.*found 1"),
        (lambda net: net.backquery(2), "Expected 2 targets, found 1"),
        (lambda net: net.fit([X, X], [0]), r"Expected 2 labels, found shape \(1,\)"),
        (lambda net: net.fit([X], [2]), "labels, 0 to 1, found 2 in row 1"),
        (lambda net: net.fit([X], 5), "found 5. Is it the epochs="),
        (lambda net: net.fit([X]), "Expected labels, found none"),
        (lambda net: net.fit([X], [X]), "Expected 2 targets a row"),
        (lambda net: net.fit([X], [0], epochs=0), "epochs must be"),
        (lambda net: net.fit([X], [0], rotations=True), "Expected pictures to rotate"),
        (lambda net: net.fit("mnist-sample"), "pictures of 3 pixels, found 28 x 28"),
        (lambda net: setattr(net, "wih", net.wih.T), r"wih of shape \(4, 3\), found \(3, 4\)"),
        (lambda net: setattr(net, "lr", "0.1"), "learning rate.*found '0.1'"),
        (lambda net: NeuralNetwork(3, 0.1, 3, 3), "hiddennodes, found 0.1"),
    ],
)
def test_mistakes_show_expected_beside_found_and_change_nothing(net, misuse, message):
    before = net.query(X)
    with pytest.raises(InputError, match=message):
        misuse(net)
    np.testing.assert_array_equal(net.query(X), before)


def test_labels_of_any_kind_take_an_output_each(net, tmp_path):
    rows, labels = [[1, 0, 0], [0, 1, 0]], ["pear", "apple"]
    assert net.fit(rows, labels, epochs=200).score(rows, labels) == 1
    net.save(tmp_path / "fruit.safetensors")
    assert brisknet.load(tmp_path / "fruit.safetensors").predict(rows).tolist() == labels


@pytest.mark.parametrize("answers", [[0, 1], [0.01, 0.99], [[0.01], [0.99]], [False, True]])
def test_one_output_stands_for_two_classes(answers):
    rows = [[1, 0], [0, 1]]
    net = NeuralNetwork(2, 3, 1, 0.5, seed=0).fit(rows, answers, epochs=200)
    assert net.score(rows, answers) == 1
    assert net.to_model().predict(rows).tolist() == [0, 1]


def test_a_saved_digit_network_is_a_model_like_any_other(tmp_path):
    net = NeuralNetwork(784, 50, 10, 0.2, seed=0).fit("mnist-sample", epochs=1)
    net.fit("mnist-sample", epochs=1).save(path := tmp_path / "net.safetensors")
    assert brisknet.load(path).evaluate("mnist-sample").accuracy == net.score("mnist-sample") > 0.88
    loaded = NeuralNetwork.load(path)
    assert (loaded.lr, loaded.history.epochs) == (0.2, 2)
    np.testing.assert_array_equal(loaded.wih, net.wih)
    np.testing.assert_array_equal(loaded.who, net.who)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
def test_a_copy_carries_on_alike_and_apart(net, clone):
    twin = clone(net)
    twin.train(X, T)
    assert not np.array_equal(twin.wih, net.wih)
    net.train(X, T)
    np.testing.assert_array_equal(twin.wih, net.wih)


@pytest.mark.parametrize("ending", ["npy", "txt", "csv", "txt.gz"])
def test_weight_files_keep_every_bit(net, tmp_path, ending):
    paths = tmp_path / f"输入.{ending}", tmp_path / f"输出.{ending}"
    net.save_weights(*paths)
    other = NeuralNetwork(3, 9, 2, 0.1).load_weights(*paths)
    np.testing.assert_array_equal(other.wih, net.wih)
    np.testing.assert_array_equal(other.who, net.who)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff1.5,2\r\n3,4\r\n\r\n",
        "# who\n1.5\t2\n3\t4",
        "1,5;2\n3;4",
        '"1.5","2"\n"3","4"',
        "[[1.5, 2], [3, 4]]",
        "[[1.5 2. ]\n [3.  4. ]]",
        "[[1.5\n  2. ]\n [3.\n  4. ]]",
        ",0,1\n0,1.5,2\n1,3,4\n",
        "0,1\n1.5,2\n3,4\n",
        "1.5\n2\n3\n4\n",
    ],
)
def test_weights_as_people_type_them(tmp_path, text):
    (path := tmp_path / "w.txt").write_bytes(text.encode())
    assert NeuralNetwork(2, 2, 2, 0.1).load_weights(path, path).who.tolist() == [[1.5, 2], [3, 4]]


@pytest.mark.parametrize("content", [b"", b"1 2\n3", b"a b", b"\xff\xfe1", b"1 2\n3 4", b"nan"])
def test_a_bad_second_file_leaves_both_matrices_alone(net, tmp_path, content):
    np.save(tmp_path / "wih.npy", np.zeros((4, 3)))
    (tmp_path / "who.txt").write_bytes(content)
    with pytest.raises(InputError, match="Expected"):
        net.load_weights(tmp_path / "wih.npy", tmp_path / "who.txt")
    assert net.wih.all()


def test_a_matrix_printed_with_gaps_is_refused(net, tmp_path):
    (path := tmp_path / "w.txt").write_text(str(np.ones((100, 100))))
    with pytest.raises(InputError, match="for most of its numbers"):
        net.load_weights(path, path)


def test_spoilt_weights_give_no_score_and_replace_no_file(net, tmp_path):
    net.save(path := tmp_path / "net.safetensors")
    net.who[0, 0] = np.nan
    for use in lambda: net.score([X], [0]), lambda: net.save(path):
        with pytest.raises(InputError, match="finite numbers as who, found nan"):
            use()
    assert np.isfinite(NeuralNetwork.load(path).who).all()


def test_the_score_is_the_plain_fraction(net):
    guess = net.query(X).argmax()
    assert net.score([X] * 100, [guess] * 59 + [1 - guess] * 41) == 0.59


def test_784_inputs_that_are_not_pixels_are_saved_as_they_are():
    rows = np.random.default_rng(0).normal(size=(40, 784))
    net = NeuralNetwork(784, 5, 3, 0.1, seed=0).fit(rows, np.arange(40) % 3, epochs=1)
    outputs = net.query(rows).T
    np.testing.assert_allclose(
        net.to_model().predict_proba(rows), outputs / outputs.sum(axis=1, keepdims=True), 1e-4
    )


def test_a_stack_of_raw_pictures_is_scaled_whatever_its_size():
    pixels, labels = np.random.default_rng(0).integers(0, 256, (6, 5, 7, 3)), np.arange(6) % 2
    raw, scaled = (
        NeuralNetwork(105, 4, 2, 0.1, seed=0).fit(rows, labels).wih
        for rows in (pixels, 0.01 + 0.99 * pixels / 255)
    )
    np.testing.assert_allclose(raw, scaled, atol=1e-12)
