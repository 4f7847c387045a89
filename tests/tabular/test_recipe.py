import numpy as np
import polars as pl
import pytest

import brisknet
from brisknet.data.tables import as_table
from brisknet.fitting.tables.folds import random_folds, time_folds
from brisknet.model.importance import column_importance


@pytest.mark.parametrize("rows", [5, 100])
def test_a_line_goes_on_beyond_the_training_range(train, rows):
    x = np.arange(1, rows + 1)
    model = train({"size": x, "y": 2 * x + 1}, full=True)
    asked = np.array([-50, 2.5, 200, 10_000])
    assert model.predict(asked) == pytest.approx(2 * asked + 1, rel=0.01, abs=0.01 * rows)


def test_outliers_wreck_neither_training_nor_a_prediction(train, heard, rng):
    x, z = rng.normal(size=(2, 400))
    y = x + np.sin(2 * z) + rng.normal(0, 0.2, 400)
    x[3], y[7] = 1e12, -1e9
    model = train({"x": x, "z": z, "y": y})
    assert heard.said("row 8, column 'y': -1e+09 is far")
    usual, far = model.predict({"x": [1.0, 1e15], "z": [0.0, 0.0]})
    assert usual == pytest.approx(1, abs=0.3)
    assert 2 < far < 20


def test_a_skewed_target_keeps_its_mean_and_its_small_values(train, rng):
    x = rng.normal(size=2000)
    y = np.exp(1.5 * x) * rng.exponential(size=2000)
    model = train({"x": x, "y": y})
    assert model.predict([-1.5, 0, 1.5]) == pytest.approx(np.exp([-2.25, 0, 2.25]), rel=0.3)


def test_probabilities_are_calibrated_and_a_rare_class_does_no_harm(train, heard, rng):
    x = rng.random(3000) < 0.5
    y = np.where(rng.random(3000) < np.where(x, 0.3, 0.01), "yes", "no")
    y[:2] = "odd"
    model = train({"x": x, "y": y}, epochs=10)
    assert heard.said("under 5 rows")
    shares = model.predict_proba({"x": [False, True]})
    assert shares[:, 1].max() < 0.01
    assert shares[0, 2] < 0.025
    assert shares[1, 2] == pytest.approx(0.3, abs=0.05)


def test_useless_columns_are_tuned_out_and_ranked_last(train, rng):
    columns = {f"v{i}": rng.uniform(-1, 1, 800) for i in range(60)}
    columns["y"] = 2 * np.abs(columns["v55"]) + columns["v9"] * 0.5
    model = train(columns)
    assert model.summary["r2"] > 0.97
    first, second, third, *_ = column_importance(model, as_table(columns)).items()
    assert (first[0], second[0]) == ("v55", "v9")
    assert third[1] < second[1] / 20


def test_a_few_columns_are_found_among_more_than_there_are_rows(train, rng):
    columns = {f"v{i}": rng.normal(size=200) for i in range(400)}
    assert train(columns | {"y": columns["v1"] + columns["v2"] > 0}).summary["accuracy"] > 0.85


def test_a_truth_table_keeps_every_row(train):
    xor = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]}
    assert train(xor, full=True).summary["accuracy"] == 1


def test_the_score_of_a_wide_table_of_noise_is_no_better_than_guessing(train, rng):
    columns = {f"v{i}": rng.normal(size=120) for i in range(400)} | {"y": ["a", "b"] * 60}
    summary = train(columns, members=5).summary
    assert (summary["scored_on"], summary["rows"], summary["baseline"]) == ("5 folds", 120, 0.5)
    assert summary["accuracy"] < 0.62


def test_words_and_many_categories_are_learned(train, rng):
    shop, effects = rng.integers(0, 1000, 5000), rng.normal(size=1000)
    mood = rng.integers(0, 2, 5000)
    said = [f"order {i} was {['bad', 'good'][m]}" for i, m in enumerate(mood)]
    model = train({"shop_id": shop, "said": said, "y": effects[shop] + 2 * mood}, epochs=10)
    assert model.summary["r2"] > 0.85


def test_group_folds_do_not_flatter_repeated_customers(train, rng):
    who = np.repeat(np.arange(60), 8)
    columns = {"who": [f"c{i}" for i in who], "y": rng.normal(size=60)[who]}
    columns |= {name: rng.normal(size=60)[who] for name in "abc"}
    assert train(columns).summary["r2"] > 0.9
    summary = train(columns, group="who").summary
    assert summary["r2"] < 0.2
    assert summary["scored_on"].endswith("by 'who'")


def test_time_folds_foretell_and_the_model_knows_the_latest_rows(train, heard, rng):
    t, y = np.arange(400), rng.normal(size=400).cumsum()
    mixed = rng.permutation(400)
    columns = {"when": t[mixed], "y": y[mixed]}
    between = train(columns).summary["rmse"]
    model = train(columns, time="when")
    assert model.summary["rmse"] > 2 * between
    assert sorted(columns["when"][heard.evaluation.rows]) == list(range(200, 400))
    assert model.predict([395]) == pytest.approx(y[-10:].mean(), abs=3)


def test_folds_share_out_classes_and_split_no_group_or_moment(rng):
    classes, groups = np.repeat([0, 1], [90, 10]), rng.integers(0, 20, 100)
    assert [classes[held].sum() for _, held in random_folds(classes, None, 5, 0)] == [2] * 5
    folds = random_folds(classes, groups, 5, 0)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(100))
    assert all(set(groups[kept]).isdisjoint(groups[held]) for kept, held in folds)
    folds = time_folds(as_table({"t": groups}), "t")
    assert all(groups[past].max() < groups[future].min() for past, future in folds)


def test_several_targets(train, rng):
    a, b = rng.normal(size=(2, 300))
    model = train({"a": a, "b": b, "y": a + b, "z": 100 * a}, target=("y", "z"))
    assert model.predict({"a": 1, "b": -1})[0] == pytest.approx([0, 100], rel=0.1, abs=0.2)
    model = train({"a": a, "b": b, "y": a > 0, "z": b > 0}, target=("y", "z"))
    assert model.predict({"a": 1, "b": -1}).tolist() == [[1, 0]]


def test_the_model_is_the_same_on_any_number_of_threads(train, rng):
    columns = {"a": rng.normal(size=200), "c": rng.choice(["p", "q"], 200)}
    columns["y"] = np.sin(columns["a"]) + rng.normal(0, 0.1, 200)
    one, three = (train(columns, threads=threads).predict(columns) for threads in (1, 3))
    assert np.array_equal(one, three)


def test_training_continues_without_a_jolt_and_follows_the_new_data(train, rng):
    x = rng.normal(size=300)
    first = train({"x": x, "y": x + rng.normal(0, 0.3, 300)})
    assert first.networks[-1].sizes == (first.encoder.width, 1)
    later = {"x": x, "y": x + 1}
    still = train(later, continue_from=first, rate=1e-9, epochs=1)
    assert still.predict([0.0, 1]) == pytest.approx(first.predict([0.0, 1]), abs=1e-4)
    moved = train(later, continue_from=first, epochs=200)
    assert moved.predict([0.0, 1]) == pytest.approx([1, 2], abs=0.3)


@pytest.mark.parametrize(
    ("scaling", "numbers"),
    [("none", [2, 4, 12]), ("unit", [0, 0.2, 1]), ("standard", np.array([-4, -2, 6]) / 4.320494)],
)
def test_a_plain_network_has_plain_inputs(train, scaling, numbers):
    frame = pl.DataFrame({"x": [2, 4, 12], "c": ["p", "q", "r"], "y": ["no", "yes", "no"]})
    model = train(frame, full=True, scaling=scaling, hidden=3, epochs=2)
    assert [network.sizes for network in model.networks] == [(4, 3, 1)]
    assert np.allclose(model.encoder.encode(as_table(frame)).rows.values, np.c_[numbers, np.eye(3)])
    assert model.summary["scored_on"] == "training"


def test_a_bounded_output_reaches_the_whole_target_and_stops_in_its_units(train):
    x = np.linspace(0, 1, 100)
    options = {"output": "sigmoid", "loss": "squared_error", "stop_error": 30, "epochs": 2000}
    model = train({"x": x, "y": 500 + 1000 * x}, full=True, scaling="unit", **options)
    assert model.histories[0].stopped_by == "error"
    assert 10 < model.summary["rmse"] < 30


def test_concrete_beats_boosted_trees(real_data):
    from sklearn.ensemble import HistGradientBoostingRegressor

    frame = pl.read_csv(real_data / "tables" / "concrete.csv").unique(maintain_order=True)
    frame = frame.sample(fraction=1, shuffle=True, seed=0)
    X, y = frame.drop("strength").to_numpy(), frame["strength"].to_numpy()
    trees = HistGradientBoostingRegressor().fit(X[250:], y[250:]).predict(X[:250])
    ours = brisknet.train(frame[250:], target="strength").evaluate(frame[:250])
    assert ours.rmse < np.sqrt(np.mean((trees - y[:250]) ** 2))
