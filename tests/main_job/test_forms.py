"""Every form of picture set gives the same pictures, and no ordinary table is taken for one."""

import gzip
import io
import struct
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image
from sklearn.datasets import load_digits

from brisknet import InputError
from brisknet.data import Pictures, as_split, open_dataset
from brisknet.data.tables import Table

GRID = [f"{row}x{column}" for row in range(1, 29) for column in range(1, 29)]
NUMBERED = [f"pixel{i}" for i in range(784)]


@pytest.fixture
def few(digits):
    return digits.take(slice(12))


def assert_same(found, expected, labelled=True):
    assert isinstance(found, Pictures)
    np.testing.assert_allclose(found.images / found.full_scale, expected.images / 255, atol=1e-5)
    if labelled:
        assert found.labels.tolist() == expected.labels.tolist()
        assert found.labels.dtype.kind == "i"
    else:
        assert found.labels is None


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content)


def csv(rows, header=None, fmt="%d"):
    file = io.BytesIO()
    np.savetxt(file, rows, fmt, ",", header=",".join(header or ()), comments="")
    return file.getvalue()


def labelled(pictures):
    return np.column_stack([pictures.labels, pictures.pixels])


def idx(array, code=0x08, dtype="u1"):
    header = struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape)
    return header + array.astype(dtype).tobytes()


def png(image, **options):
    file = io.BytesIO()
    Image.fromarray(image).save(file, "PNG", **options)
    return file.getvalue()


CSV_FORMS = {
    "book": lambda d: csv(labelled(d)),
    "grid": lambda d: csv(labelled(d), ["label", *GRID]),
    "kaggle": lambda d: csv(labelled(d), ["label", *NUMBERED]),
    "openml": lambda d: csv(np.roll(labelled(d), -1, 1), [*NUMBERED, "class"]),
    "label last": lambda d: csv(np.roll(labelled(d), -1, 1)),
    "pandas": lambda d: csv(labelled(d), ["label", *map(str, range(784))]),
    "savetxt": lambda d: csv(labelled(d) / [1, *[255] * 784], fmt="%.18e"),
    "gzip": lambda d: gzip.compress(csv(labelled(d))),
    "windows": lambda d: b"\xef\xbb\xbf" + csv(labelled(d)).replace(b"\n", b"\r\n") + b"\r\n",
}


@pytest.mark.parametrize("form", CSV_FORMS)
@pytest.mark.parametrize("rows", [1, 12])
def test_csv(few, form, rows):
    few = few.take(slice(rows))
    write("训练集.csv", CSV_FORMS[form](few))
    assert_same(open_dataset("训练集.csv").train, few)


@pytest.mark.parametrize("header", [None, NUMBERED])
def test_csv_without_labels(few, header):
    write("test.csv", csv(few.pixels, header))
    assert_same(open_dataset("test.csv").train, few, labelled=False)


def test_csv_with_identifiers_and_text_labels(few):
    frame = pl.DataFrame(few.pixels, NUMBERED)
    frame.with_columns(id=pl.int_range(12), kind=pl.Series(["007", "b"] * 6), writer=1).write_csv(
        "a.csv"
    )
    found = open_dataset("a.csv").train
    assert found.labels.tolist() == ["007", "b"] * 6
    assert found.remarks == ("Only the pixels are inputs, and not 'writer'.",)
    assert found.identifiers["id"].tolist() == [str(i) for i in range(12)]


@pytest.mark.parametrize("names", [GRID, NUMBERED, [f"f{i}" for i in range(784)]])
def test_pixel_columns_go_by_their_numbers(few, names):
    frame = pl.DataFrame(few.pixels, names).with_columns(label=few.labels)
    frame[sorted(frame.columns)].write_csv("a.csv")
    assert_same(open_dataset("a.csv").train, few)


@pytest.mark.parametrize("cell", [b",,", b",x,"])
def test_a_bad_pixel_is_placed(few, cell):
    lines = csv(labelled(few)).splitlines()
    lines[4] = lines[4].replace(b",0,", cell, 1)
    write("a.csv", b"\n".join(lines))
    with pytest.raises(InputError, match=r"a\.csv, line 5, column 'column_2'"):
        open_dataset("a.csv").head("train", None)


def test_small_pictures_on_a_scale_of_16():
    small = load_digits()
    write("optdigits.tra", csv(np.column_stack([small.data, small.target])))
    found = open_dataset("optdigits.tra").train
    assert (found.shape, found.full_scale) == ((8, 8), 16)
    np.testing.assert_array_equal(found.labels, small.target)


RNG = np.random.default_rng(0)
TABLES = {
    "noise": RNG.normal(size=(50, 65)),
    "ratings": RNG.integers(0, 6, (50, 101)),
    "word counts": RNG.poisson(0.1, (50, 785)),
    "spectra": np.abs(RNG.normal(size=(50, 257)).cumsum(axis=1)),
    "letter features": RNG.integers(0, 16, (50, 17)),
}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("named", [False, True])
def test_tables_stay_tables(kind, named):
    rows = TABLES[kind]
    write("a.csv", csv(rows, named and [f"x{i}" for i in range(rows.shape[1])], "%g"))
    assert isinstance(open_dataset("a.csv").train, Table)
    assert isinstance(as_split(rows[:, 1:], rows[:, 0]), Table)


def test_the_guess_can_be_overruled(few):
    write("a.csv", csv(labelled(few)))
    write("b.csv", csv(TABLES["ratings"]))
    assert isinstance(open_dataset("a.csv", form="table").train, Table)
    assert open_dataset("b.csv", form="pictures").train.shape == (10, 10)


@pytest.mark.parametrize(
    ("code", "dtype"), [(8, "u1"), (0x0B, ">i2"), (0x0C, ">i4"), (0x0D, ">f4"), (0x0E, ">f8")]
)
def test_idx_types(few, code, dtype):
    write("a-images-idx3-ubyte", idx(few.images / (255 if "f" in dtype else 1), code, dtype))
    write("a-labels-idx1-ubyte.gz", gzip.compress(idx(few.labels, code, dtype)))
    dataset = open_dataset("a-images-idx3-ubyte")
    assert_same(dataset.train, few)
    assert (dataset.name, dataset.test) == ("a", None)


def test_signed_idx(few):
    write("signed", idx(few.images.astype(int) - 128, 0x09, "i1"))
    np.testing.assert_array_equal(open_dataset("signed").train.images + 128, few.images)


@pytest.mark.parametrize(
    "pattern",
    [
        "{}-{}-idx{}-ubyte",
        "{}-{}.idx{}-ubyte",
        "MNIST/raw/{}-{}-idx{}-ubyte",
        "{0}-{1}-idx{2}/{0}-{1}.idx{2}",
    ],
)
@pytest.mark.parametrize("test_name", ["t10k", "test"])
def test_idx_folders(few, pattern, test_name):
    for name, split in ("train", few), (test_name, few.take(slice(3))):
        write("set/" + pattern.format(name, "images", 3), idx(split.images))
        write("set/" + pattern.format(name, "labels", 1), idx(split.labels))
        write("set/" + pattern.format(name, "images", 3) + ".gz", gzip.compress(idx(split.images)))
    dataset = open_dataset("set")
    assert_same(dataset.train, few)
    assert_same(dataset.test, few.take(slice(3)))


def test_emnist_is_turned_upright_and_keeps_its_labels(few):
    sideways = few.images.swapaxes(1, 2)
    write("set/emnist-letters-train-images-idx3-ubyte", idx(sideways))
    write("set/emnist-letters-train-labels-idx1-ubyte", idx(few.labels + 1))
    write("set/emnist-letters-mapping.txt", b"1 65 97\n")
    write("emnist-letters-train.csv", csv(np.c_[few.labels + 1, sideways.reshape(12, -1)]))
    for source in "set", "emnist-letters-train.csv":
        found = open_dataset(source).train
        np.testing.assert_array_equal(found.images, few.images)
        np.testing.assert_array_equal(found.labels, few.labels + 1)
    write("set/emnist-digits-train-images-idx3-ubyte", idx(sideways))
    with pytest.raises(InputError, match="more than one train set"):
        open_dataset("set")


def test_npz(few):
    one_hot = np.eye(10)[few.labels]
    np.savez(
        "a.npz",
        x_train=few.images,
        y_train=few.labels,
        x_test=few.images[:, None] / 255,
        y_test=one_hot,
    )
    Path("a.npz").rename("keras.bin")
    dataset = open_dataset("keras.bin")
    assert_same(dataset.train, few)
    assert_same(dataset.test, few)


def test_npz_of_a_table():
    np.savez("a.npz", X=TABLES["noise"][:, :3], y=np.arange(50))
    table = open_dataset("a.npz").train
    assert table.options.targets == ("target",)
    assert table.frame["target"].to_list() == list(range(50))


def test_hugging_face_shards(few):
    images = [{"bytes": png(image), "path": None} for image in few.images]
    frame = pl.DataFrame({"image": images, "label": few.labels})
    Path("set/data").mkdir(parents=True)
    write("set/README.md", b"# A data set")
    frame[:7].write_parquet("set/data/train-00000-of-00002.parquet")
    frame[7:].write_parquet("set/data/train-00001-of-00002.parquet")
    frame[:3].write_parquet("set/data/test-00000-of-00001.parquet")
    dataset = open_dataset("set")
    assert_same(dataset.train, few)
    assert_same(dataset.test, few.take(slice(3)))


def test_class_folders(few):
    few = few.take(np.argsort(few.labels, kind="stable"))
    for row, (image, label) in enumerate(zip(few.images, few.labels, strict=True)):
        modes = [image, np.dstack([image] * 3), image.astype(np.uint16) * 257]
        for split in "training", "testing":
            write(f"set/{split}/{label}/{row}.PNG", png(modes[row % 3]))
    for litter in ".DS_Store", "1/._3.png", "1/Thumbs.db", ".ipynb_checkpoints/0.png":
        write(f"set/training/{litter}", b"litter")
    dataset = open_dataset("set")
    assert_same(dataset.train, few)
    assert_same(dataset.test, few)
    assert dataset.train.identifiers["file"][0] == "0/0.PNG"


def test_pictures_of_many_sizes_take_the_commonest():
    for row, size in enumerate([(20, 30), (20, 30), (50, 50)]):
        write(f"set/class {row}/a.png", png(np.full((*size, 3), (9, 99, 199), np.uint8)))
    found = open_dataset("set").train
    assert found.shape == (20, 30, 3)
    assert found.remarks == ("Resized 1 of the 3 pictures to 20 x 30.",)


@pytest.mark.parametrize("names", [("mnist_train", "mnist_test"), ("训练集", "测试集")])
def test_folder_of_csv_splits(few, names):
    write(f"set/{names[0]}.csv", csv(labelled(few)))
    write(f"set/{names[1]}.csv", csv(labelled(few)[:3]))
    write("set/sample_submission.csv", b"ImageId,Label\n1,0\n")
    dataset = open_dataset("set")
    assert (len(dataset.train), len(dataset.test)) == (12, 3)


def test_the_sample_is_the_start_of_mnist(real_data):
    sample, whole = open_dataset("mnist-sample"), open_dataset(real_data / "mnist")
    for part, full, count in (sample.train, whole.train, 10_000), (sample.test, whole.test, 2_000):
        np.testing.assert_array_equal(part.pixels, full.pixels[:count])
        np.testing.assert_array_equal(part.labels, full.labels[:count])


def write_classes(root, pictures, names=None):
    for row, (image, label) in enumerate(zip(pictures.images, pictures.labels, strict=True)):
        write(f"{root}/{names[label] if names else label}/{row}.png", png(image))


def test_a_class_named_train_is_no_split(few):
    write_classes("set", few, ["train", "test tube", *"abcdefgh"])
    dataset = open_dataset("set")
    assert (len(dataset.train), dataset.test) == (12, None)
    assert {"train", "test tube"} < set(dataset.train.labels)


@pytest.mark.parametrize("stray", ["LICENSE.txt", "train.txt", "cover.png"])
@pytest.mark.parametrize("root", ["set", "set/digits"])
@pytest.mark.parametrize("second", ["test", "val"])
def test_strays_beside_folders_of_pictures(few, stray, root, second):
    write_classes(f"{root}/train", few)
    write_classes(f"{root}/{second}", few.take(slice(5)))
    write("set/0.png" if stray == "cover.png" else f"{root}/{stray}", png(few.images[0]))
    dataset = open_dataset("set")
    assert sorted(dataset.train.labels) == sorted(few.labels)
    assert sorted(dataset.test.labels) == sorted(few.labels[:5])


def test_a_licence_does_not_make_the_wrapping_folder_a_class(few):
    write_classes("set/digits", few)
    write("set/LICENSE.txt", b"Free.")
    assert sorted(open_dataset("set").train.labels) == sorted(few.labels)


def test_a_stray_subfolder_does_not_hide_loose_pictures(few):
    for row, image in enumerate(few.images):
        write(f"set/{row}.png", png(image))
    write("set/old/a.png", png(few.images[0]))
    assert_same(open_dataset("set").train, few, labelled=False)


def test_torchvisions_folder_with_a_broken_stray(few):
    write("MNIST/raw/train-images-idx3-ubyte", idx(few.images))
    write("MNIST/raw/train-labels-idx1-ubyte", idx(few.labels))
    write("MNIST/processed/training.pt", b"PK")
    write("MNIST/other.gz", b"\x1f\x8b")
    assert_same(open_dataset("MNIST").train, few)


def test_emnists_folder_is_known_from_inside(few, monkeypatch):
    write("emnist/train-images-idx3-ubyte", idx(few.images.swapaxes(1, 2)))
    monkeypatch.chdir("emnist")
    assert_same(open_dataset(".").train, few, labelled=False)


@pytest.mark.parametrize("order", [1, -1])
def test_a_label_is_not_taken_for_a_missing_pixel(few, order):
    write("a.csv", csv(np.column_stack([few.labels, few.pixels[:, 1:]][::order])))
    with pytest.raises(InputError, match="leaves 783 pixels"):
        _ = open_dataset("a.csv").train


def test_hugging_faces_withheld_labels_are_none(few):
    files = [{"bytes": png(image), "path": None} for image in few.images]
    pl.DataFrame({"image": files, "label": -1}).write_parquet("test.parquet")
    assert_same(open_dataset("test.parquet").train, few, labelled=False)
