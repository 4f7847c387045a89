"""Damaged, foreign and oversized files get a refusal, and never reach a kernel."""

import gzip
import io
import json
import pickle
import struct
import tracemalloc
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import brisknet
from brisknet import InputError
from brisknet.data import open_dataset

SAVED = sorted(Path(__file__).with_name("saved").glob("*.safetensors"))
IDX = struct.pack(">HBB3I", 0, 8, 3, 2, 3, 3) + bytes(range(18))
fuzz = settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
edits = st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 255)), max_size=3)
cuts = st.none() | st.integers(0, 10_000)


def damaged(content, changes, cut):
    content = bytearray(content)
    for position, byte in changes:
        content[position % len(content)] = byte
    return bytes(content[: cut and cut % len(content)])


def read(content, name="a-idx3-ubyte"):
    Path(name).write_bytes(content)
    return open_dataset(name).train


@fuzz
@given(edits, cuts, st.booleans())
def test_fuzzed_idx(changes, cut, zipped):
    with suppress(InputError):
        found = read(damaged(gzip.compress(IDX, mtime=0) if zipped else IDX, changes, cut))
        assert found.images.size <= 18
        assert np.isfinite(found.pixels).all()


@fuzz
@given(edits, cuts)
def test_fuzzed_npz(changes, cut):
    file = io.BytesIO()
    np.savez(file, x_train=np.ones((2, 3, 3), np.uint8), y_train=[0, 1])
    with suppress(InputError):
        assert len(read(damaged(file.getvalue(), changes, cut), "a.npz")) <= 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (IDX[:-1], "only 17: it is cut off"),
        (IDX + b"\0", "holds more"),
        (IDX[:9], "header is cut off"),
        (gzip.compress(IDX)[:-9], "cut off or damaged"),
        (b"<html>Not found</html>", "does not start as one does"),
        (struct.pack(">HBB3I", 0, 8, 3, 2**32 - 1, 28, 28), "limit is 4 GB"),
        (struct.pack(">HBB3I", 0, 8, 3, 1, 2**16, 2**16), "limit is 1,048,576 values"),
        (struct.pack(">HBB3If", 0, 13, 3, 1, 1, 1, np.nan), "Picture 1 .* not a finite number"),
        (struct.pack(">HBBIB", 0, 8, 1, 1, 7), "holds only labels"),
    ],
    ids=range(9),
)
def test_bad_idx(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_labels_must_match_their_pictures():
    Path("a-labels-idx1-ubyte").write_bytes(struct.pack(">HBBIB", 0, 8, 1, 1, 7))
    with pytest.raises(InputError, match=r"2 pictures .* but 1 labels"):
        read(IDX, "a-images-idx3-ubyte")


def test_a_gzip_bomb_is_not_inflated():
    bomb = gzip.compress(IDX) + gzip.compress(bytes(1 << 22)) * 500
    tracemalloc.start()
    with pytest.raises(InputError, match="holds more"):
        read(bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 24


def test_npz_is_neither_unpickled_nor_believed():
    np.savez("a.npz", x_train=np.array([{}]))
    with pytest.raises(InputError, match="pickled"):
        open_dataset("a.npz").head("train", 1)
    with zipfile.ZipFile("b.npz", "w") as archive, archive.open("x.npy", "w") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": (10**9, 28, 28)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(InputError, match="limit is 4 GB"):
        open_dataset("b.npz").head("train", 1)


def parts(path):
    with safetensors.safe_open(path, "numpy") as file:
        return safetensors.numpy.load_file(path), json.loads(file.metadata()["brisknet"])


def rewritten(tensors, document):
    safetensors.numpy.save_file(tensors, "changed", {"brisknet": json.dumps(document)})
    return "changed"


def use(path, original):
    """Whatever opens must predict, or refuse."""
    with suppress(InputError):
        model = brisknet.load(path)
        assert len(model.predict(original.with_suffix(".csv"))) == 12
        model.evaluate(original.with_suffix(".csv")).summary()


@pytest.mark.filterwarnings("ignore")
@fuzz
@given(st.sampled_from(SAVED), edits, cuts)
def test_fuzzed_model_bytes(path, changes, cut):
    Path("changed").write_bytes(damaged(path.read_bytes(), changes, cut))
    use("changed", path)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


ODD_VALUES = [
    None,
    True,
    -1,
    0,
    3,
    10**12,
    1e308,
    0.5,
    "",
    "x",
    [],
    [1],
    [[]],
    {},
    {"$float": "nan"},
]


@pytest.mark.filterwarnings("ignore")
@fuzz
@given(st.sampled_from(SAVED), st.data())
def test_fuzzed_model_contents(path, data):
    tensors, document = parts(path)
    used = {key: document[key] for key in ("encoder", "target", "networks", "extras")}
    spots = list(places(used))
    holder, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    if isinstance(holder[key], dict) and (name := holder[key].get("$tensor")):
        tensor = tensors[name]
        options = [tensor[:-1], tensor[..., :0], tensor[None], tensor.astype("f2"), tensor * np.nan]
        tensors[name] = np.ascontiguousarray(options[data.draw(st.integers(0, 4))])
    else:
        holder[key] = data.draw(st.sampled_from(ODD_VALUES))
    use(rewritten(tensors, document | used), path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t, d: d.update(version=2), "format 2.*Install a newer"),
        (lambda t, d: d.pop("target"), "damaged: it lacks .* 'target'"),
        (lambda t, d: d["target"]["state"]["labels"].pop(), "damaged: .* 9 outputs"),
        (lambda t, d: d["networks"][0].update(activation="magic"), "damaged: .* 'magic'"),
        (lambda t, d: t["networks.0.weights.0"].fill(np.inf), "not finite"),
        (lambda t, d: t.update({"networks.0.biases.1": np.zeros(3, "f4")}), "damaged: Layer 2"),
    ],
)
def test_inconsistent_models(model, change, message):
    model.save("model")
    tensors, document = parts("model")
    change(tensors, document)
    with pytest.raises(InputError, match=message):
        brisknet.load(rewritten(tensors, document))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty or cut off"),
        (SAVED[0].read_bytes()[:-1], "cut off"),
        (pickle.dumps({"weights": [1, 2, 3]}), "not a Brisknet model"),
        (safetensors.numpy.save({"w": np.zeros(2)}), "not a Brisknet model"),
        (struct.pack("<Q", 90 << 20) + b'{"', "limit is 64 MB"),
    ],
    ids=range(5),
)
def test_foreign_models(content, message):
    Path("model").write_bytes(content)
    with pytest.raises(InputError, match=message):
        brisknet.load("model")


@pytest.mark.parametrize("name", ["a-idx3-ubyte", "a.npy"])
def test_a_header_that_overstates_takes_no_memory(name):
    shape = (5_000_000, 28, 28)
    with Path(name).open("wb") as file:
        if name == "a.npy":
            header = {"descr": "|u1", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
        else:
            file.write(struct.pack(">HBB3I", 0, 8, 3, *shape))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="cut off"):
            _ = open_dataset(name).train
        assert tracemalloc.get_traced_memory()[1] < 1 << 24
    finally:
        tracemalloc.stop()


def test_metadata_of_countless_values_is_not_parsed():
    header = b'{"__metadata__":{"brisknet":"[' + b"[]," * 3_000_000 + b'[]]"}}'
    Path("model").write_bytes(struct.pack("<Q", len(header)) + header)
    with pytest.raises(InputError, match="over 5,000,000 values"):
        brisknet.load("model")
