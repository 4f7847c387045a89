import re
from base64 import b64decode
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pytest

import brisknet
from brisknet.cli.app import run
from brisknet.model import pooling
from brisknet.report import write_report
from brisknet.report.facts import gather
from brisknet.report.panels import summary

HOSTILE = "<b>$\\x{=价格$</b>"


def read(path):
    """A page's text, its panels' titles, and the text in its charts."""
    page = path.read_text("utf-8")
    charts = [
        b64decode(data) for data in re.findall(r'src="data:image/svg\+xml;base64,(.*?)"', page)
    ]
    assert len(charts) == page.count("src=")
    assert not re.search(r"<script|href=|url\(|@import", page)
    drawn = [text for chart in charts for text in ElementTree.fromstring(chart).itertext()]
    return page, re.findall("<h2>(.*)</h2>", page), drawn


@pytest.fixture(scope="module")
def columns():
    signal, noise = np.random.default_rng(0).normal(size=(2, 200))
    return {"noise": noise, HOSTILE: signal}


def test_a_textbook_network(tmp_path):
    net = brisknet.NeuralNetwork(784, 5, 10, 0.2, seed=0).fit("mnist-sample", epochs=2)
    net.save(model := tmp_path / "net.safetensors")
    assert run(["evaluate", str(model), "mnist-sample", "--report", str(tmp_path / "a.html")]) == 0
    page, titles, _ = read(tmp_path / "a.html")
    assert f"{net.score('mnist-sample'):.2%}" in page
    assert {"Confusion matrix", "Learning curve", "Misread", "Weights", "Backquery"} <= set(titles)
    write_report(tmp_path / "b.html", net, "mnist-sample", title="mnist-sample")
    assert read(tmp_path / "b.html")[0] == page


def test_the_rows_are_all_counted_when_only_a_sample_is_kept(columns, monkeypatch):
    model = brisknet.train(columns, target="noise", recipe="curve", output="identity", epochs=1)
    monkeypatch.setattr(pooling, "MOST_OUTPUTS", 300)
    evaluation = model.score([columns] * 5, "test", remark=print)
    assert "Scored on 1,000 test rows" in summary(gather(model, None, evaluation))


def test_users_text_stays_text(columns, tmp_path):
    table = columns | {"label": np.where(columns[HOSTILE] > 0, "<script>", "$1-$2")}
    model = brisknet.train(table, epochs=5)
    write_report(tmp_path / "a.html", model, table, title=HOSTILE)
    page, titles, drawn = read(tmp_path / "a.html")
    assert HOSTILE not in page and f"<h1>{HOSTILE}</h1>" in unescape(page)
    assert {HOSTILE, "<script>", "$1-$2"} <= set(drawn)
    assert {"Calibration", "Which columns matter", "Worst rows"} <= set(titles)


def test_the_worst_row_is_found_in_its_file_past_rows_with_no_answer(columns, tmp_path):
    answers = [f"{3 * x:.3f}" for x in columns[HOSTILE]]
    model = brisknet.train(columns | {"y": answers}, target="y")
    answers[3], answers[50] = "", "99"
    lines = map("{},{},{}".format, *columns.values(), answers)
    (data := tmp_path / "new.csv").write_text("\n".join([f"noise,{HOSTILE},y", *lines]), "utf-8")
    with pytest.warns(match="no answer"):
        facts = gather(model, data, None)
    worst = facts.worst_rows()
    assert (worst["where"][0], worst["actual"][0]) == ("new.csv, line 52", 99)
    assert float(worst["noise "][0]) == columns["noise"][50]
    assert list(facts.importance) == [HOSTILE, "noise"]


@pytest.mark.parametrize(
    ("task", "panel"), [("regress", "Predicted against actual"), ("multilabel", "Each label")]
)
def test_several_targets_with_and_without_the_rows(columns, tmp_path, task, panel):
    table = columns | {"a": (columns["noise"] > 0) * 1, "b": (columns[HOSTILE] > 0) * 1}
    path = tmp_path / "a.html"
    model = brisknet.train(table, target=["a", "b"], task=task, epochs=1, report=path)
    assert {panel, "Which columns matter"} <= set(read(path)[1])
    write_report(path, model, None, model.evaluate(table))
    assert {panel, "Worst rows"} <= set(read(path)[1])


def test_a_curve(tmp_path):
    points = {"x": np.linspace(0, 1, 20), "y": np.linspace(0, 0.5, 20)}
    brisknet.train(points, target="y", recipe="curve", epochs=5, report=tmp_path / "a.html")
    assert "Fitted curve" in read(tmp_path / "a.html")[1]
