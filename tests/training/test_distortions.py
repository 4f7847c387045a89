from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from brisknet.engine import Examples, Rows
from brisknet.engine.warping import Warps
from brisknet.errors import InputError
from brisknet.training import distortions
from brisknet.training.distortions import DISTORTIONS, Distorted, draw_warps, read_amounts, turned
from brisknet.training.run import Run
from brisknet.training.settings import Settings
from brisknet.training.sources import InMemory
from brisknet.training.starts import new_network

SHAPE = (9, 12)
ALL = Settings(distortions=tuple(DISTORTIONS), batch=16, hidden=(8,), epochs=3)
shapes = st.tuples(st.integers(1, 40), st.integers(1, 40), st.integers(1, 4))


def examples(count=100):
    pixels = np.random.default_rng(0).integers(0, 256, (count, 108), np.uint8)
    return Examples(Rows(pixels, 1 / 255), np.arange(count) % 3)


def epoch_of(settings, epoch=0, data=None):
    source = Distorted(InMemory(data or examples(), shuffle=False), SHAPE, settings)
    return np.vstack([chunk.examples.rows.values[chunk.order] for chunk in source.chunks(epoch)])


def warped(name, pixels, shape):
    pixels = pixels.astype(np.float32).reshape(len(pixels), -1)
    draw_warps(read_amounts([name]), shape, 0, 0, range(len(pixels))).apply(pixels)
    return pixels.reshape(-1, *shape)


@given(shapes, st.floats(-180, 180), st.sampled_from(["float32", "float64"]))
def test_turning_matches_scipy(shape, degrees, dtype):
    images = np.random.default_rng(0).random((2, *shape))
    expected = ndimage.rotate(images, degrees, (1, 2), reshape=False, order=1, mode="nearest")
    found = turned(images.reshape(2, -1), shape, degrees, dtype)
    assert found.dtype == dtype
    tolerance = 1e-4 if dtype == "float32" else 1e-12
    np.testing.assert_allclose(found.reshape(images.shape), expected, atol=tolerance)


@given(shapes, st.integers(0, 2**32 - 1))
def test_the_wildest_distortions_stay_within_each_channel_of_each_picture(shape, seed):
    lows = 10.0 * np.arange(3 * shape[2]).reshape(3, 1, 1, -1)
    pixels = (lows + np.random.default_rng(0).random((3, *shape))).astype("f4").reshape(3, -1)
    amounts = {name: distortion.most for name, distortion in DISTORTIONS.items()}
    del amounts["brightness"]
    draw_warps(amounts, shape, seed, 0, range(3)).apply(pixels)
    assert np.abs(pixels.reshape(3, *shape) - lows - 0.5).max() <= 0.5001


def test_jitter_and_flip_move_whole_pixels():
    image = np.pad(np.arange(1, 13).reshape(3, 4), 2)
    images = np.stack([image] * 400)
    moves = [np.roll(image, (down, across), (0, 1)) for down in (-1, 0, 1) for across in (-1, 0, 1)]
    for name, expected in ("jitter=1.4", moves), ("flip", [image, image[:, ::-1]]):
        found = np.unique(warped(name, images, image.shape), axis=0)
        np.testing.assert_array_equal(found, np.unique(expected, axis=0))


@pytest.mark.parametrize("side", [28, 100])
def test_elastic_moves_are_smooth_and_in_proportion_to_the_side(side):
    ramp = np.tile(np.arange(side), (300, side, 1))
    middle = slice(side // 4, -side // 4)
    moves = (warped("elastic=0.1", ramp, (side, side)) - ramp)[:, middle, middle] / side
    assert moves.std() == pytest.approx(0.1 / 6**0.5, rel=0.1)
    assert np.diff(moves).std() < moves.std() * 6 / side


def test_thickness_thins_and_thickens():
    bar = np.zeros((200, 9, 9))
    bar[:, :, 3:6] = 1
    widths = warped("thickness=1", bar, (9, 9)).sum(axis=2).mean(axis=1)
    assert 2 <= widths.min() < 2.5 < 3.5 < widths.max() <= 4


def test_brightness_scales_whole_pictures_and_fades_over_the_run():
    settings = Settings(distortions="brightness=0.5", epochs=100)
    data = examples(2000)
    for epoch, strength in (0, 1), (99, 0.3):
        found = epoch_of(settings, epoch, data)
        gains = found.sum(axis=1) / data.rows.values.sum(axis=1)
        np.testing.assert_allclose(found, data.rows.values * gains[:, None], rtol=1e-5)
        assert np.abs(gains - 1).max() == pytest.approx(0.5 * strength, rel=0.05)


def test_every_sample_is_fresh():
    copies = Examples(examples().rows[np.zeros(100, int)], np.zeros(100, int))
    epochs = [epoch_of(replace(ALL, seed=seed), n, copies) for seed in (0, 1) for n in (0, 1)]
    assert len(np.unique(np.vstack(epochs), axis=0)) == 400


def test_threads_chunks_and_pixel_type_change_no_bit(monkeypatch):
    expected = epoch_of(replace(ALL, threads=1))
    monkeypatch.setattr(distortions, "_CHUNK_VALUES", 4000)
    floats = Examples(Rows(examples().rows.values.astype(np.float32)), examples().targets)
    np.testing.assert_array_equal(epoch_of(replace(ALL, threads=3), data=floats), expected)


def test_targets_weights_and_scale_follow_their_pictures():
    flat = np.arange(50, dtype=np.uint8)
    data = Examples(Rows(flat[:, None].repeat(108, axis=1), 0.5, 0.01), flat, flat * 2.0)
    source = Distorted(
        InMemory(data, subset=np.arange(10, 50)), SHAPE, Settings(distortions="shear")
    )
    ((found, order),) = source.chunks(0)
    assert len(source) == len(order) == 40
    assert sorted(found.targets) == list(range(10, 50))
    assert (found.targets == found.rows.values.T).all()
    assert (found.weights == 2 * found.targets).all()
    assert (found.rows.scale, found.rows.offset) == (0.5, 0.01)


def test_a_resumed_run_ends_with_the_same_bits(monkeypatch):
    def new_run():
        source = Distorted(InMemory(examples()), SHAPE, ALL)
        return Run(new_network(108, 3, "softmax", ALL), source, ALL)

    monkeypatch.setattr(distortions, "_CHUNK_VALUES", 4000)
    whole, resumed = new_run(), new_run()
    states = []
    whole.finish(on_progress=lambda done: 0.4 < done < 0.6 and states.append(whole.state()))
    resumed.restore(states[0])
    resumed.finish()
    for found, expected in zip(resumed.network.parameters, whole.network.parameters, strict=True):
        np.testing.assert_array_equal(found, expected)


def test_amounts_are_read_in_any_order():
    assert list(read_amounts(["flip", " rotation = 30", "shear=0"]).items()) == [
        ("rotation", 30),
        ("flip", 1),
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("twirl", "no distortion called 'twirl'. Choose from rotation"),
        ("scale=1", "from 0 to 0.9, not '1'"),
        ("shift=lots", "not 'lots'"),
        ("shear=nan", "not 'nan'"),
        ("rotation=-5", "not '-5'"),
    ],
)
def test_bad_names_and_amounts_are_refused(name, message):
    with pytest.raises(InputError, match=message):
        read_amounts([name])


def test_pictures_of_another_shape_are_refused():
    with pytest.raises(InputError, match="Expected pictures of shape"):
        Warps(2, (5, 5)).apply(np.zeros((2, 24), np.float32))
