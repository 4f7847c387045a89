import json

import numpy as np
import pytest
from PIL import Image

import brisknet
from brisknet.cli.app import run


@pytest.fixture
def inspect(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        assert run(["inspect", *arguments]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return call


def test_the_facts_of_pictures(inspect):
    pixels = np.zeros((4, 8, 8), np.uint8)
    pixels[:, :, :2] = 200
    np.savez("bars.npz", x_train=pixels, y_train=[3, 3, 3, 5], x_test=pixels[:1], y_test=[5])
    facts = json.loads(inspect("bars.npz", "--json"))
    assert facts["train"] == {
        "rows": 4,
        "shape": [8, 8],
        "pixels": {"min": 0, "mean": 50, "deviation": pixels.std(), "max": 200, "blank": 0.75},
        "classes": {"3": 3, "5": 1},
    }
    assert facts["test"]["classes"] == {"5": 1}
    assert inspect("bars.npz", "--row", "4").endswith("row 4: 5\n" + "####\n" * 8)
    assert "the last is 4" in inspect("bars.npz", "--row", "5", status=1)


def test_a_table_is_described_even_where_it_cannot_be_read(inspect, tmp_path):
    rows = [f"{n},{n if n != 7 else 'x7'},2024-01-{n:02},[red]{n % 2}" for n in range(1, 31)]
    (tmp_path / "训练集.csv").write_text("\n".join(["n,typo,day,class", *rows, ",1,,"]), "utf-8")
    facts = json.loads(inspect("训练集.csv", "--json"))["训练集"]
    assert facts["columns"]["n"] == pytest.approx(
        {"holds": "number", "missing": 1, "distinct": 30, "min": 1, "max": 30}
        | {"mean": 15.5, "deviation": np.arange(30).std()}
    )
    assert facts["columns"]["day"]["max"] == "2024-01-30"
    assert list(facts["classes"].values()) == [15, 15]
    printed = inspect("训练集.csv")
    assert "line 8, column 'typo'" in printed
    assert "[red]" in printed
    assert "no pictures to draw" in inspect("训练集.csv", "--png", "a.png", status=1)
    assert "no column 'y'" in inspect("训练集.csv", "--target", "y", status=1)


def test_a_model(inspect):
    brisknet.NeuralNetwork(3, 4, 2, 0.25).fit([[0, 1, 0]], [1], epochs=300).save("net.bin")
    printed = inspect("net.bin", "--png", "weights.png")
    for fact in "3-4-2 network, with 20 parameters", "0.25", "300 epochs", "limit on epochs":
        assert fact in printed
    assert len(printed.splitlines()) < 60
    facts = json.loads(inspect("net.bin", "--json"))
    assert [layer["weights"] for layer in facts["layers"]] == [12, 8]
    assert len(facts["histories"][0]["curves"]["loss"]) == 300
    assert "is an input" in inspect("net.bin", "--png", "net.bin", status=1)


def test_digits_in_a_png(inspect):
    assert "10,000 pictures of 28 x 28" in inspect("mnist-sample", "--png", "a.png", "--show", "1")
    with Image.open("a.png") as picture:
        assert picture.convert("L").getextrema() == (0, 255)


def test_a_picture_file_is_what_its_ending_says(inspect):
    inspect("mnist-sample", "--png", "a.JPG", "--show", "1")
    with Image.open("a.JPG") as picture:
        assert picture.format == "JPEG"


def test_the_classes_are_those_that_train_would_learn(inspect, tmp_path):
    (tmp_path / "a.csv").write_text("class,Target\nfirst,yes\nsecond,no\n")
    assert json.loads(inspect("a.csv", "--json"))["a"]["classes"] == {"no": 1, "yes": 1}


def test_a_wide_table_is_cut_short(inspect):
    np.save("wih.npy", np.random.default_rng(0).normal(size=(3, 130)))
    assert inspect("wih.npy").endswith("and 30 more columns, which --json describes\n")
