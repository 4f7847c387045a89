import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import brisknet
from brisknet.data.tables import as_table
from brisknet.features.columns.inputs import Inputs
from brisknet.features.columns.outliers import usual_range
from brisknet.features.columns.signals import Category, Date, Number, Text

NUMBERS = st.lists(st.none() | st.floats(), min_size=2, max_size=60)


@pytest.fixture(scope="module")
def houses():
    rng = np.random.default_rng(0)
    area, city = rng.uniform(30, 200, 300).round(1), rng.choice(["Oslo", "Bern", "007"], 300)
    frame = pl.DataFrame({"id": range(300), "area": area, "city": city})
    return frame.with_columns(
        sold=pl.date(2020, 1, 1) + pl.duration(days=pl.col("id") * 7919 % 1000),
        blurb=pl.format("a {} home, number {}", pl.Series(rng.choice(["big", "wee"], 300)), "id"),
        y=pl.Series(area + 50 * (city == "Oslo") + rng.normal(size=300)),
    )


@pytest.fixture(scope="module")
def model(houses):
    return brisknet.train(houses, target="y", members=2, epochs=30, hidden=16)


@given(NUMBERS, NUMBERS, st.integers(0, 20))
def test_any_numbers_give_bounded_inputs_that_match_the_formula(training, later, bins):
    def table(cells):
        return as_table(pl.DataFrame({"x": cells}, {"x": pl.Float64}))

    column, signals, _ = Number.fit(table(training), "x", "auto")
    inputs = Inputs.fit([column], signals, bins, robust=True)
    signals = column.read(table(later)).values
    low, high, centre = inputs.ramps
    values = inputs.spread(signals).values
    assert np.array_equal(
        values, (signals[:, inputs.sources].clip(low, high) - centre) * inputs.heights
    )
    assert np.abs(values).max() < 17


@pytest.mark.parametrize("distinct", [30, 1000])
def test_codes_are_one_hot_whether_dense_or_sparse(distinct):
    table = as_table({"c": [f"v{i:04}" for i in range(distinct)] * 2 + ["rare"]})
    column, signals, _ = Category.fit(table, "c", "auto")
    later, unseen = column.read(as_table({"c": ["v0007", "rare", "new", None]}))
    rows = Inputs.fit([column], signals, 0, robust=True).spread(later)
    assert (rows.is_sparse, unseen) == (distinct == 1000, 1)
    values = rows.values.toarray() if rows.is_sparse else rows.values
    assert np.array_equal(values, np.eye(distinct + 1)[[7, distinct, distinct, distinct]])


def test_a_date_carries_its_cycles():
    hours = pd.date_range("2021-01-07", periods=24 * 21, freq="h")
    _, signals, note = Date.fit(as_table(pd.DataFrame({"t": hours})), "t", "auto")
    assert note == "time, time of day, weekday"
    assert np.allclose(signals[:, 1:], np.c_[hours.hour / 24, (hours.day_of_week - 3) % 7 / 7])


def test_text_is_its_common_words():
    table = as_table({"t": ["Good, GOOD day", "好天", "a good day", None] * 3 + ["once"]})
    column, *_ = Text.fit(table, "t", "auto")
    assert column.words == ["day", "good", "a", "天", "好"]
    codes = column.read(as_table({"t": ["", "odd good 好"]})).values
    assert codes.tolist() == [[-1, -1, -1], [1, 4, -1]]


def test_a_slip_is_an_outlier_but_a_long_tail_is_not(rng):
    tail = rng.lognormal(0, 2, 5000)
    assert usual_range(tail) == (tail.min(), tail.max())
    assert usual_range(np.r_[-1e9, tail, 1e9, 1e12]) == (tail.min(), tail.max())
    assert usual_range(np.r_[np.zeros(999), 5]) == (0, 5)


def test_prediction_takes_any_form_of_the_same_rows(model, houses, tmp_path):
    assert [feature.kind for feature in model.encoder.features] == [
        "number",
        "category",
        "date",
        "text",
    ]
    expected = model.predict(houses)
    changed = houses.drop("y", "id").with_columns(extra=1)[::-1]
    assert np.array_equal(model.predict(changed[changed.columns[::-1]]), expected[::-1])
    row = houses.row(5, named=True)
    houses[5].write_csv(tmp_path / "one.csv")
    for form in (row, list(row.values()), houses.to_pandas().iloc[5], tmp_path / "one.csv"):
        assert model.predict(form) == pytest.approx(expected[5:6], rel=1e-5)
    assert model.predict(houses[:0]).shape == (0,)
    model.save(tmp_path / "m.safetensors")
    assert np.array_equal(brisknet.load(tmp_path / "m.safetensors").predict(houses), expected)


def test_a_missing_column_is_named(model, houses):
    with pytest.raises(brisknet.InputError, match="no column 'city'"):
        model.predict(houses.drop("city"))


def test_unseen_categories_are_counted_and_blanks_are_filled(model, houses):
    rows = houses[:2].with_columns(city=pl.lit("Rome"), area=None, sold=None, blurb=None)
    with pytest.warns(UserWarning, match="'city' has 2 cells"):
        assert np.isfinite(model.predict(rows)).all()


@pytest.mark.parametrize(
    "labels", [["007", "7"], ["=1+1", "<b>"], [True, False], [-1, 10], [0.5, 1.0], ["NA", "EU"]]
)
def test_labels_come_back_as_written(train, heard, labels):
    model = train({"x": [0.5, 1.5] * 20 + [9.0], "y": labels * 20 + [None]})
    assert repr(model.predict({"x": [0.5, 1.5]}).tolist()) == repr(labels)
    assert heard.said("Left out 1 row with no 'y'")
