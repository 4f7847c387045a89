import datetime

import numpy as np
import polars as pl
import pytest

from brisknet import InputError
from brisknet.data.tables import as_table
from brisknet.features.columns.kinds import guess_kinds
from brisknet.fitting.job import ColumnOptions
from brisknet.fitting.tables.goal import Goal

N = 120
RANDOM = np.random.default_rng(1)
DAYS = [datetime.date(2020, 1, 1) + datetime.timedelta(9 * day) for day in range(N)]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("price", RANDOM.choice(10**6, N, replace=False), "number"),
        ("paid", RANDOM.integers(0, 9, N), "number"),
        ("no_of_staff", RANDOM.choice(10**4, N, replace=False), "number"),
        ("year", np.arange(1900, 1900 + N), "number"),
        ("Dose (mg)", np.arange(N), "number"),
        ("size", ["1.5", "?", "NA", " ", "2"] * 24, "number"),
        ("instant", np.arange(1, N + 1), "identifier"),
        ("shuffled", RANDOM.permutation(160)[:N], "identifier"),
        ("Unnamed: 0", RANDOM.choice(10**6, N, replace=False), "identifier"),
        ("PassengerId", RANDOM.choice(10**6, N, replace=False), "identifier"),
        ("ref", [f"A-{i}" for i in range(N)], "identifier"),
        ("store_id", RANDOM.integers(0, 9, N), "category"),
        ("area", ["00123", "04567", "90210"] * 40, "category"),
        ("city", ["New York City", "Oslo", None] * 40, "category"),
        ("member", [True, False] * 60, "category"),
        ("day", DAYS, "date"),
        ("day", [f"{day:%d/%m/%Y}" for day in DAYS], "date"),
        ("review", [f"it was fine on day {i}" for i in range(N)], "text"),
        ("blank", [None] * N, "ignored"),
    ],
)
def test_kind(name, cells, kind):
    assert guess_kinds(as_table({name: cells}), [name])[name].kind == kind


@pytest.mark.parametrize(
    ("columns", "task"),
    [
        ({"y": ["a", "b"] * 30}, "classify"),
        ({"y": [0.5, 1.5] * 30}, "classify"),
        ({"y": [3, 4, 5, 6] * 15}, "classify"),
        ({"y": [3, 5, 7, 9, 11]}, "regress"),
        ({"y": [0.1, 0.2, 0.3] * 20}, "regress"),
        ({"y": list(range(28)) * 9}, "regress"),
        ({"label": list(range(28)) * 9}, "classify"),
        ({"a": [0, 1, 1], "b": [True, True, False]}, "multilabel"),
        ({"a": [0, 1, 1], "b": [1, 2, 3]}, "regress"),
    ],
)
def test_task(columns, task):
    assert Goal.find(as_table(columns), ColumnOptions(target=tuple(columns))).task == task


def test_a_count_in_an_array_is_a_number():
    table = as_table(np.c_[np.arange(50.0), np.ones(50)])
    assert guess_kinds(table, ["column_1"])["column_1"].kind == "number"


def test_labels_that_may_be_slips_are_pointed_out(train, heard, rng):
    train({"x": rng.normal(size=40), "y": ["Yes", "yes", "no", "NA"] * 10}, epochs=1)
    assert heard.said("Taken for a class: 'NA'") and heard.said("differs: 'Yes', 'yes'")


def test_an_evident_target_is_taken_or_else_the_columns_are_listed():
    assert Goal.find(as_table({"a": [1], "Class": ["x"]}), ColumnOptions()).names == ("Class",)
    with pytest.raises(InputError, match=r"--target.*'a', 'b'"):
        Goal.find(as_table({"a": [1], "b": [2]}), ColumnOptions())


def test_every_guess_is_shown_and_can_be_overruled(train, heard, rng):
    columns = {name: rng.integers(0, 9, N) for name in ("a", "b", "c", "y")}
    columns |= {"id": np.arange(N), "same": np.ones(N), "note": ["red fish", "blue fish"] * 60}
    train(columns, epochs=1)
    assert (
        " ".join(heard.kinds.values()) == "target number number number identifier ignored category"
    )
    assert heard.notes["y"].startswith("classify, 9 classes")

    options = {"category": "a", "ignore": "b", "identifier": "c", "number": "id", "text": "note"}
    model = train(columns, epochs=1, task="regress", **options)
    assert (
        " ".join(heard.kinds.values()) == "target category ignored identifier number ignored text"
    )
    assert model.classes is None
    assert list(model.encoder.identifiers(as_table(columns))) == ["c"]


def test_a_wide_table_gets_a_short_list(train, heard, rng):
    train({f"v{i}": rng.normal(size=40) for i in range(200)} | {"y": rng.normal(size=40)}, epochs=1)
    assert heard.kinds == {"y": "target", "200 more": "number"}


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"x": [1.5, 2, 3], "y": ["a"] * 3}, {}, "only one class"),
        ({"x": [1.5, 2, 3], "y": [2.5] * 3}, {"task": "regress"}, "same 'y'"),
        ({"x": [1.5, 2.0], "y": [1.5, None]}, {}, "at least two rows"),
        ({"x": [1, 1], "y": ["a", "b"]}, {}, "no column to learn from.*'x'.*does not vary"),
        ({"x": [1.5] * 300, "y": [f"n{i}" for i in range(300)]}, {}, "too many to learn"),
        ({"x": [1.5, 2], "y": ["a", "b"]}, {"task": "regress"}, "row 1, column 'y'.*classify"),
        (
            {"x": [1.5, 2], "y": [0, 2]},
            {"task": "multilabel"},
            "row 2, column 'y': expected 0 or 1",
        ),
        ({"x": [1.5, 2], "y": [0, 25]}, {"recipe": "curve"}, "tanh output only gives -1 to 1"),
        ({"x": [1.5, 2], "y": [0, 1]}, {"ignore": "y"}, "is the target"),
        ({"x": [1.5, 2], "y": [0, 1]}, {"ignore": "x", "text": "x"}, "both"),
        ({"x": [1.5, 2], "y": [0, 1]}, {"category": "z"}, "no column 'z'"),
        ({"x": [1.5, 2], "g": [1, 1], "y": [0, 1]}, {"group": "g"}, "two groups"),
        ({"x": [1.5, 2], "t": [1, None], "y": [0, 1]}, {"time": "t"}, "row 2, column 't'"),
    ],
)
def test_refusal(train, columns, options, message):
    with pytest.raises(InputError, match=message):
        train(columns, **options)


def test_a_give_away_is_pointed_out(train, heard, rng):
    x, y = rng.normal(size=(2, 3000))
    train({"x": x, "near": y + x, "logged": np.exp(y), "y": y}, epochs=1)
    assert [s.split()[0] for s in heard.remarks if "away" in s] == ["'logged'"]

    heard.remarks.clear()
    left = np.sort(rng.random(3000) < 0.02)
    refund = pl.Series(np.where(left, x, np.nan))
    train(
        {"x": x + left, "why": np.where(left, "moved", ""), "refund": refund, "y": left}, epochs=1
    )
    assert [s.split()[0] for s in heard.remarks if "away" in s] == ["'why'", "'refund'"]
