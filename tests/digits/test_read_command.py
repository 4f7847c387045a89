import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sheets import Sheet

import brisknet
from brisknet.cli.app import run
from brisknet.data import open_dataset


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Sheet("20 37\n64", (420, 300)).photo().save("page.png")
    Sheet("", (100, 100)).photo().save("blank.jpg")


@pytest.fixture
def read(capsys):
    def call(line, status=0):
        assert run(["read", *line.split()]) == status
        return capsys.readouterr()

    return call


@pytest.fixture(scope="module")
def sample():
    return open_dataset("mnist-sample").train.take(slice(3000))


def test_one_picture_prints_only_its_lines(read):
    assert read("page.png").out == "20 37\n64\n"
    assert read("blank.jpg") == ("", "blank.jpg: no digit.\n")


def test_json(read):
    page, blank = json.loads(read("page.png blank.jpg --json").out)["pictures"]
    assert blank == {"file": "blank.jpg", "lines": [], "digits": []}
    assert page["lines"] == ["20 37", "64"]
    assert [each["digit"] for each in page["digits"]] == [2, 0, 3, 7, 6, 4]
    assert all(each.keys() == {"digit", "confidence", "box"} for each in page["digits"])


def test_a_batch_reads_on_past_a_bad_file(read):
    Path("bad.png").write_text("no picture")
    out, err = read("bad.png gone.png page.png", status=1)
    assert out == "page.png: 20 37\npage.png: 64\n"
    assert "bad.png" in err and "gone.png" in err
    bad, _, page = json.loads(read(". --json", status=1).out)["pictures"]
    assert "not a PNG" in bad["error"] and page["lines"] == ["20 37", "64"]


def test_a_folder_is_read_in_the_order_of_its_numbers(read):
    Path("scans/inner.png").mkdir(parents=True)
    assert "scans holds no pictures" in read("scans", status=1).err
    for name in "10.jpg", "9.jfif":
        Path("scans", name).write_bytes(Path("blank.jpg").read_bytes())
    pictures = json.loads(read("scans --json").out)["pictures"]
    assert [Path(each["file"]).name for each in pictures] == ["9.jfif", "10.jpg"]


def test_a_tilde_that_no_shell_expanded_is_the_home_folder(read, tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    assert "20 37" in read("~ --show ~/out").out
    assert Path("out/page-read.png").exists()


def test_show_draws_boxes_and_cells_and_replaces_nothing_unnamed(read):
    read("page.png --show boxes.png")
    drawn = np.asarray(Image.open("boxes.png"))
    assert (drawn[:450] == (11, 122, 67)).all(axis=2).any()
    assert (drawn[470:] == 0).all(axis=2).mean() > 0.1

    read("page.png page.png blank.jpg --show out")
    names = {path.name for path in Path("out").iterdir()}
    assert names == {"page-read.png", "page-read-2.png", "blank-read.png"}
    assert "is an input" in read("page.png --show page.png", status=1).err
    assert "folder for several" in read("page.png blank.jpg --show one.png", status=1).err


@pytest.mark.parametrize(
    "options", [{"hidden": 64, "epochs": 6}, {"recipe": "classic", "epochs": 3}]
)
def test_a_users_own_model_names_the_digits(read, sample, options):
    # It learns every digit as the next one, so its answers cannot be the shipped network's.
    brisknet.train(sample.images, (sample.labels + 1) % 10, **options).save("own.safetensors")
    assert read("page.png --model own.safetensors").out == "31 48\n75\n"


def test_a_textbook_network_trained_by_hand_reads_too(read, sample):
    network = brisknet.NeuralNetwork(784, 60, 10, 0.2, seed=0)
    for pixels, label in zip(sample.pixels, sample.labels, strict=True):
        network.train(0.01 + 0.99 * pixels / 255, np.where(np.arange(10) == label, 0.99, 0.01))
    network.save("book.safetensors")
    assert read("page.png --model book.safetensors").out == "20 37\n64\n"


def test_a_model_of_something_else_is_refused_once(read, sample):
    brisknet.train(sample.images[:99, :8, :8], sample.labels[:99], epochs=1).save(
        "small.safetensors"
    )
    brisknet.train(sample.images[:99], sample.labels[:99] % 3, epochs=1).save("three.safetensors")
    assert read("page.png blank.jpg --model small.safetensors", status=1).err.count("28 x 28") == 1
    assert "0 to 9" in read("blank.jpg --model three.safetensors", status=1).err
