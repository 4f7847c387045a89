import json
import shlex
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import brisknet
from brisknet.cli.app import run
from brisknet.data import tables
from brisknet.fitting.watcher import Watcher
from brisknet.training.settings import Settings
from brisknet.tuning.api import study_and_fit
from brisknet.tuning.attempt import Material, Score
from brisknet.tuning.result import choose
from brisknet.tuning.space import Space
from brisknet.tuning.study import Trial
from brisknet.tuning.workers import Threads

SMALL = {"target": "y", "hidden": (16,), "members": 2, "epochs": 10}
COMMAND = shlex.split("tune waves.csv --target y --hidden 16 --members 2 --epochs 10")


def same_weights(one, other):
    pairs = zip(one.networks, other.networks, strict=True)
    return all(
        np.array_equal(*arrays)
        for a, b in pairs
        for arrays in zip(a.parameters, b.parameters, strict=True)
    )


def outline(tuning):
    return [(t.settings, t.state, t.heat, t.score and t.score.losses) for t in tuning.trials]


def test_a_search_starts_from_the_recipe_prunes_and_improves(waves):
    options = {"target": "y", "members": 2, "epochs": 15, "batch": 32}
    tuning = brisknet.tune(waves, trials=12, **options)
    first, recipe = tuning.trials[0], brisknet.train(waves, **options)
    assert (first.settings, first.score.summary) == ({}, recipe.summary)
    assert {trial.state for trial in tuning.trials} == {"finished", "pruned"}
    assert set(tuning.varied) == {"hidden", "rate", "decay", "dropout", "bins"}
    scores = [row["rmse"] for row in tuning.ranking if row["state"] == "finished"]
    assert scores == sorted(scores)
    assert tuning.model.summary == tuning.best.score.summary
    assert tuning.model.summary["rmse"] < recipe.summary["rmse"]
    assert same_weights(tuning.model, eval(tuning.command, {"brisknet": brisknet, "data": waves}))
    assert [path.name for path in Path().iterdir()] == ["waves.csv"]


def test_neither_test_data_nor_threads_change_a_search(bars):
    images, labels = bars
    options = {"trials": 18, "epochs": 3}
    one = brisknet.tune(images, labels, test=(images, labels), threads=1, **options)
    other = brisknet.tune(images, labels, test=(images, labels[::-1]), threads=3, **options)
    assert outline(one) == outline(other)
    assert same_weights(one.model, other.model)
    assert one.model.summary["accuracy"] > 0.8 > other.model.summary["accuracy"]


@pytest.mark.parametrize("more", ["--trials 4", "--sweep rate=0.001,0.05 --test waves.csv"])
def test_the_printed_command_trains_the_same_model(more, waves, capsys):
    assert run([*COMMAND, *more.split(), "--json", "--separator", "comma", "--seed", "3"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["model"], facts["report"]) == ("waves.safetensors", "waves-tuning.html")
    assert facts["command"] in Path(facts["report"]).read_text("utf-8")
    assert facts["best"] in [row["trial"] for row in facts["ranking"]]
    assert run([*shlex.split(facts["command"])[1:], "--out", "again.safetensors"]) == 0
    assert same_weights(brisknet.load("again.safetensors"), brisknet.load(facts["model"]))


def test_a_sweep_tries_every_combination_and_plots_it(bars):
    sweep = {"rate": [0.3, 0.0001, 0.3], "hidden": np.array([4, 20])}
    tuning = brisknet.tune(*bars, recipe="classic", sweep=sweep)
    rows = tuning.ranking
    assert {(row["rate"], row["hidden"]) for row in rows} == {
        (rate, (size,)) for rate in (0.3, 0.0001) for size in (4, 20)
    }
    assert [row["rate"] for row in rows] == [0.3, 0.3, 0.0001, 0.0001]
    assert tuning.model.settings["hidden"] == rows[0]["hidden"]
    ax = tuning.plot(ax=Figure().subplots())
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0.0001", "0.3"]
    drawn = sorted(y for line in ax.lines for y in line.get_ydata())
    assert drawn == sorted(row["accuracy"] for row in rows)


def test_a_sweep_on_the_command_line_shows_what_diverged(waves, capsys):
    Path("waves-tuning.html").write_text("mine")
    command = "tune waves.csv --target y --recipe curve --output identity --epochs 50"
    assert run([*command.split(), "--sweep", "rate=0.05,1000", "--sweep", "hidden=8x4,none"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[:5]]
    assert rows[0] == ["trial", "rate", "hidden", "RMSE", "seconds"]
    assert rows[3:] == [["3", "1000", "8,4", "diverged"], ["4", "1000", "none", "diverged"]]
    assert Path("waves-tuning.html").read_text() == "mine"
    assert Path("waves-tuning-2.html").exists()
    assert run([*command.split(), "--sweep", "rate=1000"]) == 1
    assert "Every trial diverged" in capsys.readouterr().err


@pytest.mark.parametrize("recipe", ["classic", "softmax"])
def test_the_textbooks_recipes_can_be_searched(recipe, bars):
    tuning = brisknet.tune(*bars, recipe=recipe, trials=7)
    assert len({str(trial.settings) for trial in tuning.trials}) == 7
    assert len(tuning.model.settings["hidden"]) == (recipe == "classic")


@pytest.mark.parametrize("options", [{"target": ("a", "y")}, {"group": "shop"}, {"time": "a"}])
def test_other_tasks_and_folds(options, waves):
    frame = waves.with_columns(shop=pl.int_range(400) % 20)
    tuning = brisknet.tune(frame, trials=3, **SMALL | options)
    assert tuning.best.score.summary == tuning.model.summary


def test_a_streamed_table_is_tuned_on_a_sample(waves, monkeypatch):
    monkeypatch.setattr(tables, "is_large", lambda *_: True)
    pl.concat([waves] * 5).sort("y").write_csv("sorted.csv")
    tuning = brisknet.tune("sorted.csv", trials=3, **SMALL)
    assert tuning.trials[0].score.summary["baseline"] == pytest.approx(waves["y"].std(), rel=0.05)
    assert "decay" not in tuning.varied


def test_a_time_budget_stops_trials_midway(waves):
    sweep = {"epochs": [2, 10**8]}
    began = time.monotonic()
    tuning = brisknet.tune(waves, target="y", members=1, sweep=sweep, seconds=0.5, threads=2)
    assert [trial.settings for trial in tuning.trials] == [{"epochs": 2}]
    assert brisknet.tune(waves, seconds=0.5, **SMALL).trials
    assert time.monotonic() - began < 60


class Interrupter(Watcher):
    def remark(self, sentence):
        if sentence.startswith("trial   5"):
            raise KeyboardInterrupt


def test_a_stopped_study_continues_as_if_unbroken(waves, monkeypatch):
    request = SMALL | {"trials": 9, "threads": 1}
    with pytest.raises(KeyboardInterrupt):
        study_and_fit(waves, None, Interrupter(), study="s.json", **request)
    kept = [t["settings"] for t in json.loads(Path("s.json").read_text())["trials"][1:5]]
    unbroken = brisknet.tune(waves, **request)

    tried, score = [], Material.score
    monkeypatch.setattr(Material, "score", lambda *a, **k: tried.append(a[1]) or score(*a, **k))
    assert outline(brisknet.tune(waves, study="s.json", **request)) == outline(unbroken)
    assert len(kept) == 4
    assert tried
    assert not [settings for settings in tried if settings in [{}, *kept]]
    assert len(brisknet.tune(waves, study="s.json", **request | {"trials": 10}).trials) == 10


def test_studies_never_mix(waves):
    request = SMALL | {"trials": 1}
    brisknet.tune(waves, study="s.json", **request)
    before = Path("s.json").read_bytes()
    edited = waves.with_columns(waves["y"].scatter(399, 0.5))
    for data, change in (edited, {}), (waves.rename({"a": "c"}), {}), (waves, {"seed": 1}):
        with pytest.raises(brisknet.InputError, match="other data or options"):
            brisknet.tune(data, study="s.json", **request | change)
    assert Path("s.json").read_bytes() == before

    studies = [
        brisknet.tune(x, out="m.safetensors", **request).study for x in (waves, edited, waves)
    ]
    assert studies[0] == studies[2] != studies[1]


@pytest.mark.parametrize("content", ["notes", "[1]", '{"trials": []}', "\xff"])
def test_another_file_is_not_taken_for_a_study(content, waves):
    Path("s.json").write_text(content, "latin-1")
    with pytest.raises(brisknet.InputError, match="not a study"):
        brisknet.tune(waves, study="s.json", **SMALL)
    assert Path("s.json").read_text("latin-1") == content


@pytest.mark.parametrize(
    ("more", "status", "message"),
    [
        ("--sweep rate", 2, "expected a setting"),
        ("--sweep rat=1,2", 2, "expected a setting"),
        ("--sweep rate=1,fast", 2, "'fast'"),
        ("--sweep rate=1,-1", 2, "above 0"),
        ("--sweep target=a,b", 1, "Only a network's settings"),
        ("--sweep epochs=1,2", 1, "both set and swept"),
        ("--sweep rate=0.1 --trials 3", 1, "leave out --trials"),
        ("--sweep activation=relu,cubic", 1, "no activation called"),
        ("--trials 0", 2, "--trials"),
        ("--seconds inf", 1, "seconds must be"),
        ("--study waves.csv", 1, "is an input"),
        ("--rate 0.1 --decay 0 --dropout 0 --bins 0", 1, "use train"),
    ],
)
def test_bad_requests(more, status, message, waves, capsys):
    assert run([*COMMAND, *more.split()]) == status
    assert message in " ".join(capsys.readouterr().err.replace("│", "").split())


@pytest.mark.parametrize(
    ("module", "more"), [("optuna", []), ("distributed", ["--scheduler", "x"])]
)
def test_a_missing_extra(module, more, waves, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    assert run([*COMMAND, *more]) == 1
    assert "[tune]" in capsys.readouterr().err


def test_a_lead_within_the_noise_does_not_unseat_the_recipe():
    def trial(number, losses):
        return Trial(number, {}, "finished", score=Score({"rmse": 1}, losses, {}, 1))

    recipe = trial(1, [1, 2, 3, 4])
    assert choose([recipe, trial(2, [2, 1, 3.5, 3.4])], is_sweep=False) is recipe
    assert choose([recipe, trial(2, [0.9, 1.8, 2.9, 3.9])], is_sweep=False).number == 2


@given(
    st.lists(st.integers(1, 2_000), max_size=4),
    st.sampled_from(["adamw", "sgd"]),
    st.floats(1, 8),
    st.data(),
)
def test_every_point_gives_valid_settings(hidden, optimizer, most_work, data):
    space = Space(vars(Settings(hidden=hidden, optimizer=optimizer)), {"rate"}, most_work)
    point = {name: data.draw(st.floats(x.low, x.high)) for name, x in space.distributions.items()}
    chosen = space.settings(point)
    assert "rate" not in chosen
    assert Settings(**chosen).epochs <= 40
    assert bool(chosen.get("hidden")) == bool(hidden)


def test_a_trial_that_keeps_losing_its_worker_is_given_up(waves, monkeypatch):
    collect = Threads.collect

    def losing_the_second(self):
        return {number: "lost" if number == 2 else x for number, x in collect(self).items()}

    monkeypatch.setattr(Threads, "collect", losing_the_second)
    tuning = brisknet.tune(waves, sweep={"rate": [0.01, 0.02, 0.03]}, **SMALL)
    assert [trial.state for trial in tuning.trials] == ["finished", "lost", "finished"]


def test_the_best_recipes_distortions_are_chosen_once(bars):
    tuning = brisknet.tune(*bars, recipe="best", epochs=3, hidden=16, trials=3)
    chosen = tuple(tuning.trials[0].score.settings["distortions"])
    assert [trial.settings["distortions"] for trial in tuning.trials[1:]] == [chosen] * 2
