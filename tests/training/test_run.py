import json
from dataclasses import asdict

import numpy as np
import pytest

from brisknet import DivergenceError, InputError
from brisknet.engine import Examples, Rows, pacing
from brisknet.training.monitors import usual_error
from brisknet.training.run import Run
from brisknet.training.schedules import named_schedule
from brisknet.training.settings import Settings, choose_settings
from brisknet.training.sources import Chunk, InMemory
from brisknet.training.starts import new_network


def blobs(seed=0, count=600):
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=count)
    return Examples(Rows(rng.normal(size=(count, 5)) + 2 * np.eye(3, 5)[labels]), labels)


class InThreeChunks:
    def __len__(self):
        return 600

    def chunks(self, epoch):
        examples, order = next(InMemory(blobs()).chunks(epoch))
        return (Chunk(examples, part) for part in np.split(order, [70, 400]))


def new_run(source=None, validation=None, **options):
    settings = Settings(**{"hidden": (16,), "batch": 32, "epochs": 5, **options})
    network = new_network(5, 3, "softmax", settings)
    return Run(network, source or InMemory(blobs()), settings, validation)


def error_of(run, examples):
    return usual_error(run.network.predict(examples.rows), examples)


def test_it_learns_and_reports_steady_progress():
    run, progress = new_run(), []
    history = run.finish(on_progress=progress.append)
    assert error_of(run, blobs(1)) < 0.18
    assert (history.epochs, history.steps, history.stopped_by) == (5, 95, "epochs")
    assert progress == sorted(progress)
    assert progress[-1] == 1


def test_the_best_epoch_is_kept_and_patience_runs_out():
    validation = blobs(1, 100)
    run = new_run(validation=validation, epochs=500, patience=4, rate=0.1, schedule="constant")
    history = run.finish()
    errors = history.curves["validation_error"]
    assert history.stopped_by == "patience"
    assert history.epochs == np.argmin(errors) + 1 + 4
    assert error_of(run, validation) == min(errors) == errors[history.best_epoch - 1]


@pytest.mark.parametrize(
    ("options", "validation", "rule", "curve", "threshold"),
    [
        ({"stop_error": 0.16}, None, "error", "training_error", 0.16),
        ({"stop_error": 0.2}, blobs(1), "error", "validation_error", 0.2),
        ({"stop_change": 0.004, "stop_error": 0.0}, None, "change", "change", 0.004),
    ],
)
def test_a_stopping_rule_fires_at_the_first_epoch_that_meets_it(
    options, validation, rule, curve, threshold
):
    plain = {"optimizer": "sgd", "rate": 0.002, "schedule": "constant", "epochs": 500}
    history = new_run(validation=validation, **plain, **options).finish()
    assert history.stopped_by == rule
    assert history.curves[curve][-1] < threshold <= min(history.curves[curve][:-1])


@pytest.mark.parametrize(
    ("source", "rows"),
    [(InThreeChunks(), slice(None)), (InMemory(blobs(), subset=np.arange(99)), slice(99))],
)
def test_the_training_error_counts_every_training_row_and_no_other(source, rows):
    run = new_run(source, stop_error=0.0)
    assert run.finish().curves["training_error"][-1] == error_of(run, blobs()[rows])


@pytest.mark.parametrize("batch", [32, 300])
@pytest.mark.parametrize("calls", [1, 4, 5, 13, 19])
def test_a_resumed_run_ends_with_the_same_bits(calls, batch, monkeypatch):
    monkeypatch.setattr(pacing, "_CALL_SECONDS", 0)  # A call for each slice of each batch.
    options = {"dropout": 0.2, "stop_change": 0.0, "batch": batch}
    unbroken, broken, resumed = (new_run(InThreeChunks(), blobs(1), **options) for _ in range(3))
    unbroken.finish()
    countdown = iter(range(calls - 1))

    def interrupt(_):
        if next(countdown, None) is None:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        broken.finish(on_progress=interrupt)
    assert broken.history.stopped_by == "interrupt"
    resumed.restore(broken.state())
    for run in (resumed, broken):
        assert run.finish() == unbroken.history
        np.testing.assert_equal(run.network.parameters, unbroken.network.parameters)


def test_ctrl_c_between_epochs_does_not_look_like_weights_at_rest():
    def interrupt(epoch):
        if epoch.number == 2:
            raise KeyboardInterrupt

    broken, resumed = new_run(stop_change=0.0), new_run(stop_change=0.0)
    with pytest.raises(KeyboardInterrupt):
        broken.finish([interrupt])
    resumed.restore(broken.state())
    assert resumed.finish() == new_run(stop_change=0.0).finish()


@pytest.mark.parametrize(
    "options",
    [
        {"optimizer": "sgd", "rate": 1e30},
        {"optimizer": "sgd", "rate": 100, "loss": "squared_error", "output": "identity"},
        {"rate": 1e6, "hidden": (16, 16), "smoothing": 0.1},
    ],
)
def test_divergence_stops_the_run_with_advice(options):
    run = new_run(epochs=1000, schedule="constant", **options)
    with pytest.raises(DivergenceError, match="learning rate ten times smaller"):
        run.finish()
    assert run.history.epochs < 3


@pytest.mark.parametrize("name", ["linear", "cosine"])
def test_a_schedule_rises_for_a_tenth_then_falls_to_zero(name):
    rates = named_schedule(name, 2.0)(np.array([0, 0.05, 0.1, 0.55, 1]))
    np.testing.assert_allclose(rates, [0, 1, 2, 1, 0], atol=1e-12)


@pytest.mark.parametrize(
    ("start", "deviation"),
    [("fan-in", 0.05), ("fan-out", 0.1), ("normal", 1), ("uniform", 3**-0.5), ("zeros", 0)],
)
def test_starts(start, deviation):
    network = new_network(400, 100, "softmax", Settings(hidden=(), start=start))
    assert network.weights[0].std() == pytest.approx(deviation, rel=0.02)
    assert network.biases[0].any() == (start == "uniform")


def test_the_user_overrides_the_recipe_which_overrides_the_data():
    settings = choose_settings("softmax", {"epochs": 3}, {"epochs": 9, "batch": 9, "decay": 0.5})
    assert (settings.epochs, settings.batch, settings.decay) == (3, 50, 0.5)


def test_settings_take_numpy_values_and_survive_json():
    settings = Settings(hidden=np.array([3, 4]), rate=np.float32(0.5), seed=np.int64(7))
    assert Settings(**json.loads(json.dumps(asdict(settings)))) == settings
    assert Settings(hidden=5).hidden == (5,)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 0}, "rate must be a number above 0, not 0"),
        ({"rate": float("nan")}, "rate must be"),
        ({"hidden": (8, 0)}, "hidden must be"),
        ({"epochs": 2.5}, "epochs must be a whole number"),
        ({"dropout": 1}, "dropout must be"),
        ({"activation": "rulu"}, "no activation called 'rulu'. Choose from identity, relu"),
        ({"optimizer": "observe"}, "no optimizer called"),
        ({"loss": "hinge"}, "no loss called"),
        ({"hidden": (10**5, 10**5)}, "the limit is"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(InputError, match=message):
        new_run(**options)
