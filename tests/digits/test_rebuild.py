import numpy as np
import pytest

import brisknet
from brisknet.data import Pictures, open_dataset
from brisknet.digits.models import SHIPPED
from brisknet.digits.rebuild import training
from brisknet.digits.rebuild.__main__ import main
from brisknet.digits.rebuild.samples import Writer
from brisknet.features.directions import DirectionEncoder


def test_the_shipped_network_is_small_and_an_ordinary_model():
    model = brisknet.load(SHIPPED)
    assert SHIPPED.stat().st_size < 3_000_000
    assert model.settings["hidden"] == list(training.SETTINGS.hidden)
    assert model.evaluate("mnist-sample").metrics["accuracy"] > 0.97


def test_the_command_rebuilds_a_working_network(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "available_threads", lambda: 1)
    main(["mnist-sample", "--cells", "4000", "--out", str(path := tmp_path / "new.safetensors")])
    test = open_dataset("mnist-sample").test
    chances = brisknet.load(path).predict_proba(test)
    assert chances.shape == (len(test), 12)
    assert (chances[:, :10].argmax(axis=1) == test.labels).mean() > 0.9


def test_a_seed_writes_the_same_cells_of_every_class():
    mnist = open_dataset("mnist-sample").test
    one, other = (Writer(mnist.pixels, mnist.labels, seed=3).cells(400) for _ in range(2))
    assert all(map(np.array_equal, one, other))
    assert set(one[1]) == set(range(12))


def test_direction_maps_of_a_bar_face_left_and_right_of_it():
    bar = np.zeros((1, 28, 28), np.uint8)
    bar[:, :, 13:16] = 255
    encode = DirectionEncoder((28, 28), 255.0).encode
    maps = encode(Pictures.from_array(bar)).rows.values.reshape(8, 8, 8)
    rising, falling = (maps[4, :, way].argmax() for way in (0, 1))
    assert (rising, falling) == (3, 4)
    assert not maps[..., 2:].any()
    assert encode(Pictures.from_array(bar / 255)).rows.values.ravel() == pytest.approx(maps.ravel())
