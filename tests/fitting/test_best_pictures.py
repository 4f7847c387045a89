import numpy as np
import pytest

import brisknet
from brisknet.cli.app import run
from brisknet.data import open_dataset
from brisknet.fitting import best_pictures
from brisknet.fitting.best_pictures import CANDIDATES, mildest_good

BRIEF = {"recipe": "best", "epochs": 30, "hidden": 64, "validation": 0}


def lit_pixels(shape, count=200):
    """Noise, in which the label is whichever of four neighbouring pixels is bright."""
    rng = np.random.default_rng(0)
    images, labels = rng.integers(0, 60, (count, *shape)), np.arange(count) % 4
    images[np.arange(count), 2, 1 + labels] = 255
    return images, labels


def test_a_few_digits_get_warps_and_far_fewer_errors():
    digits = open_dataset("mnist-sample")
    few = digits.train.take(slice(500))
    best = brisknet.train(few.images, few.labels, recipe="best", hidden=96, epochs=80)
    default = brisknet.train(few.images, few.labels)
    errors = [1 - model.evaluate(digits.test).metrics["accuracy"] for model in (best, default)]
    assert "elastic" in "".join(best.settings["distortions"])
    assert errors[0] < 0.6 * errors[1]


@pytest.mark.parametrize("shape", [(8, 8), (9, 14, 3)])
def test_distortions_that_spoil_the_label_are_not_used(shape):
    images, labels = lit_pixels(shape)
    model = brisknet.train(images, labels, **BRIEF)
    assert not model.settings["distortions"]
    assert (model.predict(images) == labels).all()


def test_it_learns_numbers_from_pictures():
    images, labels = lit_pixels((8, 8))
    model = brisknet.train(images / 255, labels + 0.5, **BRIEF)
    assert np.abs(model.predict(images / 255) - labels - 0.5).mean() < 0.2


def test_the_advice_repeats_the_model_on_any_threads_and_test_data_plays_no_part(tmp_path, capsys):
    digits = open_dataset("mnist-sample").train.take(slice(300))
    models, options = [], ["--recipe", "best", "--hidden", "32", "--epochs", "40"]
    for threads, test in (1, slice(50)), (3, slice(50, 200)), (2, slice(9)):
        data, out = tmp_path / f"{threads}.npz", tmp_path / f"{threads}.safetensors"
        x, y = digits.images, digits.labels
        np.savez(data, x_train=x, y_train=y, x_test=x[test], y_test=y[test])
        assert run(["train", str(data), *options, f"--threads={threads}", f"--out={out}"]) == 0
        models.append(brisknet.load(out))
        advice = capsys.readouterr().err.partition("To skip these trials: ")[2]
        assert bool(advice) == (threads != 2)
        if threads == 3:
            options += advice.split()[:2]
    for model in models[1:]:
        np.testing.assert_array_equal(
            model.networks[0].weights[0], models[0].networks[0].weights[0]
        )


def test_a_handful_of_pictures_gets_no_trials():
    images, labels = lit_pixels((8, 8), 12)
    model = brisknet.train(images, labels, recipe="best")
    assert not model.settings["distortions"]
    assert (model.predict(images) == labels).all()


def test_larger_pictures_get_fewer_epochs_and_a_lower_rate(monkeypatch):
    monkeypatch.setattr(best_pictures, "_WORK", 5e8)
    small, large = (
        brisknet.train(*lit_pixels((side, side), 20), recipe="best").settings for side in (8, 50)
    )
    assert large["epochs"] < small["epochs"] / 5
    assert large["rate"] < small["rate"] / 2


def test_a_narrow_win_counts_only_if_the_trials_saw_most_rows_and_had_many_judges():
    losses = dict(zip(CANDIDATES, [0.43, 0.335, 0.34, 0.33, 0.36], strict=True))
    assert mildest_good(losses, 1000, 4 / 3) == "warps"
    assert mildest_good(losses, 1000, 10) == mildest_good(losses, 50, 4 / 3) == "nudges"
