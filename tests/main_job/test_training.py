"""`brisknet.train`, and stopping, resuming and continuing."""

import signal
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import brisknet
from brisknet import InputError
from brisknet.fitting import Interrupted, session
from brisknet.fitting.api import fit
from brisknet.fitting.watcher import PrintingWatcher, Watcher

QUICK = {"hidden": 8, "epochs": 6}


def weights(model):
    return b"".join(array.tobytes() for net in model.networks for array in net.parameters)


def press_ctrl_c():
    """From any thread, and return only once the main thread has heard it."""
    signal.raise_signal(signal.SIGINT)
    while signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        time.sleep(0.001)


class Stopper(Watcher):
    def __init__(self, at, action=press_ctrl_c):
        self.at, self.action = at, action

    def advance(self, fraction):
        if fraction >= self.at:
            self.at = np.inf
            self.action()


@pytest.fixture(params=["pictures", "textbook", "bag"])
def case(request, digits):
    rows = np.random.default_rng(0).normal(size=(200, 3))
    return {
        "pictures": (digits, None, QUICK | {"dropout": 0.2}),
        "textbook": (digits, None, QUICK | {"recipe": "classic"}),
        "bag": (rows, rows[:, 0] * rows[:, 1], QUICK),
    }[request.param]


def test_the_sample_reaches_95_percent():
    summary = brisknet.train("mnist-sample").summary
    assert (summary["scored_on"], summary["rows"]) == ("test", 2_000)
    assert summary["accuracy"] > 0.95
    assert summary["calibration_error"] < 0.02


def test_mnist_reaches_its_target(real_data):
    assert brisknet.train(real_data / "mnist").summary["accuracy"] > 0.982


def test_test_data_chooses_nothing(digits):
    tests = (digits.pixels, digits.labels), (digits.pixels, digits.labels[::-1])
    first, second = (brisknet.train(digits, test=t, watch_test=True, **QUICK) for t in tests)
    assert weights(first) == weights(second)
    assert first.histories[0].curves["test_error"][-1] == pytest.approx(
        1 - first.summary["accuracy"]
    )


def test_with_no_test_set_rows_are_held_out(digits):
    labels = np.r_[99, digits.labels[1:]]
    outcome = fit(digits.images, labels, Watcher(), **QUICK)
    assert outcome.evaluation.scored_on == "validation"
    assert 25 <= len(outcome.evaluation.rows) <= 30
    assert 99 not in outcome.evaluation.truth
    np.testing.assert_array_equal(labels[outcome.evaluation.rows], outcome.evaluation.truth)


def test_pictures_with_no_label_are_left_out(digits):
    labels = pd.Series([None, *digits.labels[1:]], dtype="Int64").astype("string")
    model = brisknet.train(digits.images, labels, validation=0, **QUICK)
    assert (model.summary["rows"], len(model.classes)) == (299, 10)


def test_other_tasks_on_pictures(digits):
    ink, labels = digits.pixels.mean(axis=1), digits.labels
    assert brisknet.train(digits.images, ink, epochs=20, hidden=8).summary["r2"] > 0.6
    two = brisknet.train(digits.images, np.where(labels == 1, "one", "other"), hidden=16, epochs=20)
    assert two.networks[0].sizes[-1] == 1
    assert two.predict(digits.images[2:4]).tolist() == ["other", "one"]
    several = brisknet.train(digits.images, np.c_[labels == 1, labels < 2], hidden=16, epochs=20)
    assert several.predict(digits.images[1:4]).tolist() == [[0, 1], [0, 0], [1, 1]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epoch": 3}, "Did you mean epochs"),
        ({"rate": -1}, "rate must be a number above 0"),
        ({"task": "cluster"}, "task must be one of"),
        ({"members": 3}, "only for tables"),
        ({"group": "x"}, "only for tables"),
        ({"target": "price"}, "no column 'price'"),
        ({"rate": 1e30, "optimizer": "sgd"}, "diverged"),
    ],
)
def test_bad_options(digits, options, message):
    with pytest.raises(InputError, match=message):
        brisknet.train(digits, **QUICK, **options)


def test_a_resumed_run_ends_with_the_same_bits(case):
    data, answers, options = case
    unbroken = brisknet.train(data, answers, **options)
    with pytest.raises(Interrupted) as first:
        fit(data, answers, Stopper(0.3), out="model", threads=1, **options)
    assert len(brisknet.load("model").predict(data)) == len(data)
    assert weights(first.value.model) != weights(unbroken)
    with pytest.raises(Interrupted):
        fit(data, answers, Stopper(0.7), resume="model", out="model")
    brisknet.train(data, answers, resume="model", out="model")
    unbroken.save("unbroken")
    assert Path("model").read_bytes() == Path("unbroken").read_bytes()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_killed_run_resumes_from_its_checkpoint(case, monkeypatch):
    data, answers, options = case
    monkeypatch.setattr(session, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(ZeroDivisionError):
        fit(data, answers, Stopper(0.6, lambda: 1 / 0), out="a.safetensors", **options)
    resumed = brisknet.train(data, answers, resume="a-checkpoint.safetensors")
    assert weights(resumed) == weights(brisknet.train(data, answers, out="b", **options))
    assert {path.name for path in Path().iterdir()} == {"a-checkpoint.safetensors", "b"}


def test_ctrl_c_prints_a_command_that_finishes_the_run(cli, monkeypatch):
    Path("model").write_text("a finished model")
    cli("convert mnist-sample a.npz --first 200")
    with monkeypatch.context() as patch:
        patch.setattr(PrintingWatcher, "step", lambda *_: press_ctrl_c())
        stopped = cli("train a.npz --hidden 8 --epochs 3 --out model", 130)
    assert Path("model").read_text() == "a finished model"
    cli(stopped.err.splitlines()[-1].replace("brisknet", ""))
    cli("train a.npz --hidden 8 --epochs 3 --out unbroken")
    assert Path("model").read_bytes() == Path("unbroken").read_bytes()


def test_ctrl_c_in_the_trials_says_that_nothing_is_saved(digits):
    watcher, heard = Stopper(0), []
    watcher.remark = heard.append
    with pytest.raises(KeyboardInterrupt):
        fit(digits, None, watcher, recipe="best", out="model", threads=1)
    assert "nothing is saved" in heard[-1]
    assert not any(Path().iterdir())


def test_resuming_needs_the_same_data_and_options(digits, model):
    with pytest.raises(Interrupted) as stop:
        fit(digits, None, Stopper(0.5), **QUICK)
    with pytest.raises(InputError, match="not the data"):
        brisknet.train(digits.take(slice(None, None, -1)), resume=stop.value.model)
    with pytest.raises(InputError, match="fixes epochs"):
        brisknet.train(digits, resume=stop.value.model, epochs=7)
    with pytest.raises(InputError, match="nothing to resume"):
        brisknet.train(digits, resume=model)


def test_continuing_on_new_data(model, digits):
    before = weights(model)
    better = brisknet.train("mnist-sample", continue_from=model, epochs=1)
    assert weights(model) == before
    assert better.summary["accuracy"] > model.evaluate("mnist-sample").accuracy + 0.05
    ones = digits.take(digits.labels == 1)
    assert len(brisknet.train(ones, continue_from=model, epochs=1).classes) == 10
    with pytest.raises(InputError, match="no class 10"):
        brisknet.train(digits.images, digits.labels + 1, continue_from=model)
    with pytest.raises(InputError, match="fixes hidden"):
        brisknet.train(digits, continue_from=model, hidden=99)


def test_a_tables_model_does_not_continue_on_pictures():
    table = pd.DataFrame({"x": np.arange(40) % 7, "y": np.arange(40) % 5 / 3})
    start = brisknet.train(table, target="y", members=1, **QUICK)
    with pytest.raises(InputError, match="trained on a table, but mnist-sample is pictures"):
        brisknet.train("mnist-sample", continue_from=start)


def test_a_continued_run_can_be_resumed(case):
    data, answers, options = case
    start = brisknet.train(data, answers, **options)
    with pytest.raises(Interrupted) as stop:
        fit(data, answers, Stopper(0.3), continue_from=start, threads=1, out="stopped")
    resumed = brisknet.train(data, answers, resume=stop.value.path)
    assert weights(resumed) == weights(brisknet.train(data, answers, continue_from=start))
