from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn import metrics

import brisknet
from brisknet import InputError
from brisknet.engine import Network
from brisknet.features.directions import DirectionEncoder
from brisknet.features.matrix import MatrixEncoder
from brisknet.features.targets import Classes, Numbers
from brisknet.model import Model, score
from brisknet.model.file import read_state, write_state

SAVED = sorted(Path(__file__).with_name("saved").glob("*.safetensors"))


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_models_from_earlier_releases_still_predict(path):
    """These files are never made again. A new format version adds its own beside them."""
    outputs = brisknet.load(path).outputs(path.with_suffix(".csv"))
    np.testing.assert_allclose(outputs, np.load(path.with_suffix(".npy")), rtol=1e-4, atol=1e-4)


def test_a_model_comes_back_whole(model, digits):
    model.save("model")
    loaded = brisknet.load("model")
    np.testing.assert_array_equal(loaded.predict_proba(digits), model.predict_proba(digits))
    assert (loaded.histories, loaded.summary) == (model.histories, model.summary)
    loaded.save("again")
    assert Path("again").read_bytes() == Path("model").read_bytes()


def test_any_state_comes_back():
    array = np.arange(6.0).reshape(2, 3).T
    write_state("file", {"a": [array, np.int64(3), (np.inf, None, "数")], "b": np.array(["x"])})
    state = read_state(Path("file"))
    np.testing.assert_array_equal(state["a"][0], array)
    assert (state["a"][1:], state["b"]) == ([3, [np.inf, None, "数"]], ["x"])


def test_a_full_disk_leaves_the_old_file(model, monkeypatch):
    def half_write(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    Path("model").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", half_write)
    with pytest.raises(OSError, match="No space"):
        model.save("model")
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def test_pictures_in_any_container(model, digits):
    expected, pixels = model.predict(digits)[:9], digits.pixels[:9]
    for data in (
        pixels,
        digits.images[:9],
        pixels.tolist(),
        pd.DataFrame(pixels),
        list(digits.images[:9]),
    ):
        np.testing.assert_array_equal(model.predict(data), expected)
    for one in pixels[0], digits.images[0], pixels[0].tolist(), Image.fromarray(digits.images[0]):
        assert model.predict(one).tolist() == [expected[0]]
    assert model.evaluate(pixels, expected.astype(str)).accuracy == 1


@pytest.mark.parametrize("full", [1, 16, 65535])
def test_other_scales_are_met(model, digits, full):
    with pytest.warns(UserWarning, match=f"as 0..{full},"):
        found = model.predict_proba(digits.pixels / 255 * full)
    np.testing.assert_allclose(found, model.predict_proba(digits), atol=1e-4)


@pytest.mark.parametrize(
    "change", [lambda x: x / 127.5 - 1, lambda x: (x - 33.0) / 78, lambda x: x * 16.0]
)
def test_a_scale_that_cannot_be_matched_is_refused(model, digits, change):
    with pytest.raises(InputError, match="no telling how the two scales match"):
        model.predict(change(digits.pixels))


def test_a_model_of_centred_pixels_takes_only_those(digits):
    centred = digits.images / 127.5 - 1
    model = brisknet.train(centred, digits.labels, hidden=16, epochs=10)
    assert model.evaluate(centred, digits.labels).accuracy > 0.85
    for other in digits.images, digits.images / 255, digits.images / 255 - 0.5:
        with pytest.raises(InputError, match="no telling"):
            model.predict(other)


def test_a_dark_digit_on_white_paper(model, digits):
    Image.fromarray(255 - digits.images[0]).convert("RGB").save("five.png")
    with pytest.warns(UserWarning, match="Inverted 1 of 1"):
        found = model.predict_proba("five.png")
    np.testing.assert_array_equal(found, model.predict_proba(digits.images[0]))
    Image.new("L", (99, 99)).save("photo.png")
    with pytest.raises(InputError, match=r"28 x 28, but .* 99 x 99.* brisknet read"):
        model.predict("photo.png")


@pytest.mark.parametrize("full", [255, 1])
def test_an_array_of_dark_digits_on_white(model, digits, full):
    with pytest.warns(UserWarning, match="Inverted 300 of 300|as 0..1"):
        found = model.predict_proba((1 - digits.pixels / 255) * full)
    np.testing.assert_allclose(found, model.predict_proba(digits), atol=1e-4)


def test_a_line_of_csv_is_no_file(model):
    with pytest.raises(InputError, match="no file or folder '7,0,0"):
        model.predict("7" + ",0" * 784)


def test_an_encoder_of_features_still_reads_rows_of_pixels(digits):
    encoder, rows = DirectionEncoder((28, 28), 255.0), np.c_[digits.labels, digits.pixels]
    for data in rows, pd.DataFrame(rows):
        np.testing.assert_array_equal(encoder.adapt(data).images, digits.images)


def test_a_bag_averages_logits_in_chunks(monkeypatch):
    monkeypatch.setattr("brisknet.model.model._CHUNK_VALUES", 6)
    monkeypatch.setattr("brisknet.model.model._FEWEST_CHUNK_ROWS", 1)
    rng = np.random.default_rng(0)
    rows, weights = rng.normal(size=(10, 2)), rng.normal(size=(3, 2, 1))
    networks = [Network([matrix], None, output="sigmoid") for matrix in weights]
    model = Model(MatrixEncoder(2), Classes(np.array(["no", "yes"]), temperature=2), networks)
    expected = 1 / (1 + np.exp(-rows @ weights.mean(axis=0) / 2))
    np.testing.assert_allclose(model.predict_proba(rows)[:, 1:], expected)
    np.testing.assert_array_equal(model.predict(rows) == "yes", expected[:, 0] > 0.5)


def test_plain_numbers_are_found_by_name():
    network = Network([np.array([[1.0], [10.0]])], None, output="identity")
    model = Model(MatrixEncoder(2, ["a", "b"]), Numbers.plain(["y"]), [network])
    Path("a.csv").write_text("b,price,a\n1,12,2\n3,34,4\n")
    assert model.predict("a.csv").tolist() == [12, 34]
    assert model.evaluate("a.csv").rmse == model.evaluate([[2, 1]], [12]).rmse == 0
    with pytest.raises(InputError, match="no column 'a'"):
        model.predict({"b": 1})


def test_labels_match_however_they_are_typed():
    target = Classes.fit(np.array(["10", "2", "cat", "2"], object))
    assert target.labels.tolist() == ["2", "10", "cat"]
    assert target.encode(np.array([10.0, 2.0, 3.0])).tolist() == [1, 0, -1]
    assert Classes(np.array([False, True])).encode(np.array(["TRUE", "0"])).tolist() == [1, 0]


@pytest.mark.filterwarnings("ignore")
@given(st.integers(2, 5), st.integers(0, 999))
def test_class_metrics_are_scikit_learns(count, seed):
    rng = np.random.default_rng(seed)
    truth = np.r_[np.arange(count), rng.integers(0, count, 20)]
    found = score(Classes(np.arange(count)), truth, rng.normal(size=(len(truth), count)).round())
    expected = {
        "accuracy": metrics.accuracy_score(truth, found.predictions),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, found.predictions),
        "macro_f1": metrics.f1_score(truth, found.predictions, average="macro"),
        "log_loss": metrics.log_loss(truth, found.probabilities),
    }
    if count == 2:
        expected["auc"] = metrics.roc_auc_score(truth, found.probabilities[:, 1])
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert (found.confusion == metrics.confusion_matrix(truth, found.predictions)).all()


def test_number_metrics_leave_out_rows_with_no_answer():
    found = score(Numbers.plain(["y"]), np.array([1, np.nan, 3]), np.array([[2.0], [9], [0]]))
    assert found.metrics == pytest.approx({"rmse": 5**0.5, "mae": 2, "r2": -4})
    assert (found.baseline, found.rows[found.worst(1)].tolist()) == (1, [2])


def test_an_unknown_label_counts_as_wrong(model, digits):
    labels = np.r_[77, model.predict(digits)[1:4]]
    with pytest.warns(UserWarning, match="1 row.* such as 77"):
        assert model.evaluate(replace(digits.take(slice(4)), labels=labels)).accuracy == 0.75
