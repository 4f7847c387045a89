"""ONNX Runtime, given raw pixels or raw columns, must answer as `predict` does."""

import json
import sys
from datetime import UTC, datetime, timedelta

import numpy as np
import onnx
import onnxruntime
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import brisknet
from brisknet import export
from brisknet.cli.app import run
from brisknet.engine import Network
from brisknet.engine.activations import OUTPUTS
from brisknet.features.directions import DirectionEncoder
from brisknet.features.matrix import MatrixEncoder
from brisknet.features.targets import Classes, Numbers
from brisknet.model import Model
from brisknet.model.onnx.graph import TEXT, Graph
from brisknet.model.onnx.texts import seconds

QUICK = {"hidden": (16,), "epochs": 8, "threads": 1}


def session_of(source):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])


def column(frame, port):
    cells = frame[port.name]
    if port.type == "tensor(string)":
        return cells.cast(pl.String).fill_null("").to_numpy()
    return cells.cast(pl.Float64).to_numpy()


@pytest.fixture
def agrees(tmp_path):
    def check(model, data, source=None):
        path = tmp_path / "model.onnx"
        export(source or model, path)
        onnx.checker.check_model(path, full_check=True)
        session = session_of(path)
        ports = session.get_inputs()
        for rows in data, data[:1]:
            if isinstance(data, pl.DataFrame):
                feed = {port.name: column(rows, port) for port in ports}
            else:
                dtype = np.float32 if ports[0].type == "tensor(float)" else np.float64
                feed = {ports[0].name: rows.reshape(len(rows), -1).astype(dtype)}
            prediction, *probabilities = session.run(None, feed)
            expected = model.predict(rows)
            assert prediction.shape == expected.shape
            if isinstance(model.target, Numbers):
                assert not probabilities
                np.testing.assert_allclose(prediction, expected, rtol=1e-4, atol=1e-4)
            else:
                assert prediction.tolist() == expected.tolist()
                np.testing.assert_allclose(probabilities[0], model.predict_proba(rows), atol=1e-5)
        return session

    return check


def pictures(count=120):
    rng = np.random.default_rng(0)
    labels = np.arange(count) % 3
    images = rng.integers(0, 60, (count, 8, 8), np.uint8)
    images[np.arange(count), 2 + labels] = 255
    return images, labels


def houses(count=300, seed=0):
    rng = np.random.default_rng(seed)
    area, town = rng.uniform(30, 200, count), rng.choice(["Leeds", "York", "北京", ""], count)
    hours = rng.integers(0, 30_000, count)
    price = 2 * area + 40 * (town == "York") + hours / 500 + rng.normal(0, 3, count)
    return pl.DataFrame(
        {
            "id": np.arange(count),
            "area": area,
            "town": town,
            "rooms": pl.Series(rng.integers(1, 7, count)).scatter(np.arange(3, count, 9), None),
            "sold": [str(datetime(2020, 1, 1) + timedelta(hours=int(hour))) for hour in hours],
            "meter": 1e12 + rng.normal(0, 5, count),
            "street": [f"street {number}" for number in rng.zipf(1.3, count) % 90],
            "garden": rng.random(count) < 0.5,
            "price": price,
            "rent": np.exp(price / 70),
            "band": np.array(["<b>low", "mid", "=high"])[np.digitize(price, [200, 330])],
            "dear": (price > 260).astype(int),
            "large": (area > 100).astype(int),
        }
    )


def awkward():
    """New houses, with what training never saw."""
    frame = houses(60, seed=1)
    changes = {
        "area": [None, 5_000.0, -40.0, 1e300, float("inf")],
        "town": ["Paris", None, "  York ", "LEEDS", " "],
        "sold": [None, "1961-02-28", "2040-12-31T23:59:59", "NA", "2024-02-29 07:05"],
        "street": ["nowhere", "", "street 1", "Street 2", "street 89"],
    }
    return frame.with_columns(
        frame[name].scatter(5 * index + np.arange(5), cells)
        for index, (name, cells) in enumerate(changes.items())
    )


def train_houses(target, **options):
    answers = {"price", "rent", "band", "dear", "large"} - set(np.atleast_1d(target))
    return brisknet.train(houses().drop(answers), target=target, **QUICK | options)


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("price", {}),
        ("rent", {}),
        ("band", {}),
        ("dear", {}),
        (("price", "rent"), {}),
        (("dear", "large"), {}),
        ("price", {"precision": "float64", "category": "rooms"}),
        ("band", {"scaling": "unit", "hidden": ()}),
    ],
)
def test_tables(target, options, agrees):
    model = train_houses(target, **options)
    assert len(model.networks) > 1 or "scaling" in options
    rows = awkward().filter(pl.col("area").ne_missing(1e300) | ("scaling" not in options))
    with pytest.warns(UserWarning, match="unseen"):
        session = agrees(model, rows)
    assert {"area", "town", "sold"} <= {port.name for port in session.get_inputs()} - {"id"}


@pytest.mark.parametrize("columns", [["area"], ["town"], ["sold"]])
@pytest.mark.filterwarnings("ignore:.*unseen")
def test_one_kind_of_column(columns, agrees):
    agrees(brisknet.train(houses().select(*columns, "price"), target="price", **QUICK), awkward())


def test_a_line_goes_on_beyond_the_training_range(agrees):
    model = brisknet.train({"x": np.arange(50.0), "y": 2 * np.arange(50.0) + 1}, target="y")
    session = agrees(model, pl.DataFrame({"x": [-100.0, 20, 1_000]}))
    assert session.run(None, {"x": np.array([1_000.0])})[0] == pytest.approx(2_001, rel=0.01)


def test_blanks_alone_and_no_rows(agrees):
    model = brisknet.train(houses().select("town", "sold", "band"), target="band", **QUICK)
    session = agrees(model, pl.DataFrame({"town": ["", " "], "sold": ["", " "]}))
    nothing = np.array([], object)
    assert session.run(None, {"town": nothing, "sold": nothing})[1].shape == (0, 3)


def test_a_column_named_as_an_output(tmp_path):
    frame = houses().select(prediction="area", price="price")
    inputs, outputs = export(brisknet.train(frame, target="price", **QUICK), tmp_path / "m.onnx")
    assert (inputs[0].name, outputs[0].name) == ("input_prediction", "prediction")
    session_of(tmp_path / "m.onnx")


def read_dates(texts, day_first):
    graph = Graph()
    graph.output("prediction", seconds(graph.input("sold", TEXT, (), ""), day_first), (), "")
    parts = graph.nodes, "dates", graph.inputs, graph.outputs, graph.constants
    opsets = [onnx.helper.make_opsetid("", 20)]
    model = onnx.helper.make_model(
        onnx.helper.make_graph(*parts), opset_imports=opsets, ir_version=9
    )
    return session_of(model.SerializeToString()).run(None, {"sold": np.array(texts, object)})[0]


@given(
    st.lists(
        st.datetimes(datetime(1000, 3, 1)).filter(lambda x: (x.month, x.day) != (2, 29)), min_size=1
    ),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%d.%m.%Y", "%m/%d/%Y", "%m/%d/%y"]),
    st.sampled_from(["", " %H:%M", "T%H:%M:%S", " %H:%M:%S.%f", "T%H:%M:%SZ"]),
)
def test_dates_in_figures(moments, date, clock):
    texts = [moment.strftime(date + clock) for moment in moments]
    expected = [datetime.strptime(x, date + clock).replace(tzinfo=UTC).timestamp() for x in texts]
    assert read_dates(texts, date.startswith("%d")) == pytest.approx(expected, rel=0, abs=1e-3)


@pytest.mark.parametrize(
    "text", ["01/02/2024", "3 May 2024", "2024-13-01", "2023-02-30", "2024-01-01T10:00+02:00", "7"]
)
def test_other_dates_fail_by_name(text):
    with pytest.raises(Exception, match="sold needs dates"):
        read_dates(["2024-01-31", text], None)


def test_dotted_dates_have_the_day_first():
    days = np.array(["2024-02-01", "1969-12-11"], "datetime64[s]").astype(float)
    assert read_dates(["1.2.24", "11.12.69"], False).tolist() == days.tolist()


def test_free_text_is_refused_by_name(tmp_path, capsys):
    frame = houses().select("area", "price", notes=pl.format("{} near {}", "town", "street"))
    brisknet.train(frame, target="price", text="notes", out=tmp_path / "m.safetensors", **QUICK)
    assert run(["export", str(tmp_path / "m.safetensors"), str(tmp_path / "m.onnx")]) == 1
    assert "kind text, and this model reads 'notes'" in capsys.readouterr().err
    assert not (tmp_path / "m.onnx").exists()


@pytest.mark.parametrize(
    "options", [{}, {"recipe": "classic"}, {"recipe": "softmax"}, {"scaling": "standard"}]
)
def test_pictures(options, agrees):
    images, labels = pictures()
    agrees(brisknet.train(images, labels, epochs=3, **options), images)


@pytest.mark.parametrize(
    "labels", [["no", "yes"], [False, True], [0.5, 2.5], [-1, 2**40], ["01", "1"]]
)
def test_labels_come_back_as_written(labels, agrees):
    rng = np.random.default_rng(0)
    target = Classes(np.array(labels, object if isinstance(labels[0], str) else None), "y", 1.7)
    model = Model(
        MatrixEncoder(3), target, [Network([rng.normal(size=(3, 1))], None, output="tanh")]
    )
    session = agrees(model, rng.normal(size=(20, 3)))
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == labels


@pytest.mark.parametrize("trained", [[True, False], ["1", "0"]])
def test_truth_values_and_ones_are_one_category(trained, agrees):
    frame = pl.DataFrame({"flag": trained * 20, "y": [9.0, 1.0] * 20})
    model = brisknet.train(frame, target="y", task="regress", category="flag", **QUICK)
    asked = pl.DataFrame({"flag": ["1", "TRUE", "0.0", "False"]})
    agrees(model, asked)
    assert (model.predict(asked) > 5).tolist() == [True, True, False, False]


def test_the_textbooks_class(agrees):
    images, labels = pictures()
    network = brisknet.NeuralNetwork(64, 12, 3, 0.3)
    inputs = images.reshape(len(images), -1) / 255 * 0.99 + 0.01
    for row, label in zip(inputs, labels, strict=True):
        network.train(row, np.where(np.arange(3) == label, 0.99, 0.01))
    model = network.to_model()
    agrees(model, images if model.encoder.kind == "pixels" else inputs, network)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", OUTPUTS)
def test_every_activation(name, dtype, agrees):
    rng = np.random.default_rng(0)
    weights = [rng.normal(0, 0.4, shape).astype(dtype) for shape in [(4, 6), (6, 2)]]
    biases = [rng.normal(0, 0.4, size).astype(dtype) for size in (6, 2)]
    network = Network(weights, biases, "relu" if name == "softmax" else name, name)
    agrees(Model(MatrixEncoder(4), Numbers.plain("ab"), [network]), rng.normal(size=(30, 4)))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("task", ["binary", "classes", "multilabel", "outputs", "poisson"])
def test_the_estimators_files(task, tmp_path, agrees):
    rows = np.random.default_rng(0).normal(size=(90, 5))
    answers = {
        "binary": np.where(rows[:, 0] > 0, "up", "down"),
        "classes": rows[:, :3].argmax(axis=1),
        "multilabel": (rows[:, :3] > 0).astype(int),
        "outputs": 3 * rows[:, :2],
        "poisson": np.exp(rows[:, 0]),
    }[task]
    mlp = brisknet.MLPRegressor() if task in ("outputs", "poisson") else brisknet.MLPClassifier()
    mlp.set_params(max_iter=20, random_state=0, **({"loss": task} if task == "poisson" else {}))
    mlp.fit(rows, answers).save(path := tmp_path / "mlp.safetensors")
    prediction = agrees(brisknet.load(path), rows, path).run(None, {"X": rows})[0]
    assert prediction.ravel().tolist() == pytest.approx(mlp.predict(rows).ravel().tolist())


def test_the_command(tmp_path, capsys, monkeypatch):
    model, out = str(tmp_path / "m.safetensors"), str(tmp_path / "m.onnx")
    train_houses("band").save(model)
    assert run(["export", model, out]) == 0
    lines = [line.split()[:2] for line in capsys.readouterr().out.splitlines()]
    assert ["area", "float64[rows]"] in lines
    assert ["prediction", "string[rows]"] in lines

    assert run(["export", model, model]) == 1
    assert brisknet.load(model).classes is not None
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert run(["export", model, out]) == 1
    assert "[export]" in capsys.readouterr().err


def test_what_cannot_be_exported(tmp_path):
    with pytest.raises(brisknet.InputError, match="found dict"):
        export({}, tmp_path / "m.onnx")
    network = Network([np.zeros((512, 2))], None)
    model = Model(DirectionEncoder((28, 28), 255), Classes(np.arange(2)), [network])
    with pytest.raises(brisknet.InputError, match="kind directions"):
        export(model, tmp_path / "m.onnx")
