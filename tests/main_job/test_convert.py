from pathlib import Path

import numpy as np
import polars as pl
import pytest

from brisknet.data import open_dataset

FILES = ["a.csv", "a.csv.gz", "a.parquet", "a.npz", "a-images-idx3-ubyte.gz", "emnist.csv"]


@pytest.mark.parametrize("name", FILES)
def test_files_hold_the_same_pictures(cli, digits, name):
    cli(f"convert mnist-sample {name} --first 20")
    found = open_dataset(name).train
    np.testing.assert_array_equal(found.images, digits.images[:20])
    np.testing.assert_array_equal(found.labels, digits.labels[:20])


@pytest.mark.parametrize("name", FILES[:5])
@pytest.mark.parametrize("shape", [(5, 9), (6, 4, 3)])
@pytest.mark.parametrize("scale", [1, 255])
def test_any_shape_and_scale_survives(cli, name, shape, scale):
    images = (np.random.default_rng(0).integers(0, 256, (4, *shape)) / scale).astype(np.float32)
    np.savez("in.npz", x_train=images, y_train=[0, 300, -1, 0])
    cli(f"convert in.npz {name}")
    found = open_dataset(name).train
    np.testing.assert_array_equal(found.images, images)
    assert found.labels.tolist() == [0, 300, -1, 0]


@pytest.mark.parametrize("layout", ["png", "idx", "csv", "parquet"])
def test_folders_hold_both_splits(cli, digits, layout):
    assert "20 train and 20 test" in cli(f"convert mnist-sample a --first 20 --layout {layout}").out
    found = open_dataset("a")
    order = np.argsort(digits.labels[:20], kind="stable") if layout == "png" else slice(20)
    np.testing.assert_array_equal(found.train.pixels, digits.pixels[order])
    np.testing.assert_array_equal(found.train.labels, digits.labels[order])
    assert len(found.test) == 20


def test_the_books_files(cli):
    cli("convert mnist-sample mnist_train_100.csv --first 100")
    cli("convert mnist-sample mnist_test_10.csv --first 10")
    train, test = (
        np.loadtxt(f"mnist_{n}.csv", int, delimiter=",") for n in ("train_100", "test_10")
    )
    assert (train.shape, train[0, 0]) == ((100, 785), 5)
    assert test[:, 0].tolist() == [7, 2, 1, 0, 4, 1, 4, 9, 5, 9]


def test_a_table_keeps_its_values(cli):
    Path("in.csv").write_text("code;size;kind\n007;1,5;a\n008;1,234;b\n009;;c\n")
    cli("convert in.csv a.parquet")
    cli("convert in.csv a.csv --first 2")
    assert pl.read_parquet("a.parquet").rows() == [
        ("007", 1.5, "a"),
        ("008", 1.234, "b"),
        ("009", None, "c"),
    ]
    assert Path("a.csv").read_text() == "code,size,kind\n007,1.5,a\n008,1.234,b\n"


def test_nothing_unnamed_is_replaced(cli):
    Path("a-labels-idx1-ubyte").write_text("mine")
    assert "would replace" in cli("convert mnist-sample a-images-idx3-ubyte --first 2", 1).err
    assert "already there" in cli("convert mnist-sample . --first 2", 1).err
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_labels_cannot_escape_the_folder(cli, digits):
    np.savez("in.npz", x=digits.images[:2], y=["../out", "b"])
    assert "cannot name a folder" in cli("convert in.npz a", 1).err
    assert [path.name for path in Path().iterdir()] == ["in.npz"]


@pytest.mark.parametrize("name", ["emnist.parquet", "emnist.csv", "emnist-images-idx3-ubyte"])
def test_pictures_under_emnists_name_come_back_upright(cli, digits, name):
    images = digits.images[:9] / np.float32(255)
    np.savez("a.npz", x=images, y=digits.labels[:9])
    cli(f"convert a.npz {name}")
    np.testing.assert_allclose(open_dataset(name).train.images, images, atol=1e-6)
