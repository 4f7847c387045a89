"""Numbers, dates and labels, however they are spelt."""

import io
import json
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from brisknet.data.tables import TableOptions, as_table, match_text, read_table, write_csv
from brisknet.errors import InputError


def column(*cells, **options):
    return as_table({"x": list(cells)}, TableOptions(**options))


def seconds(*moment):
    return datetime(*moment, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1e3", "+2", ".5", "5.", " 7 "], [1000, 2, 0.5, 5, 7]),
        (["1", "", " ", "NA", "?", "n/a", "-", "#DIV/0!", "inf", "2"], [1, *[np.nan] * 8, 2]),
        (["1,234", "1,234,567.5", "12,34,567"], [1234, 1234567.5, 1234567]),
        (["1.234", "2,5", "1.234.567,5", "1,5e2"], [1234, 2.5, 1234567.5, 150]),
        (["1 234,5", "1\u202f234", "2\xa0000"], [1234.5, 1234, 2000]),
        (["1'234.5", "1\u2019000"], [1234.5, 1000]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["$1,200", "-$5", "$-5", "($7.50)", "$(2)", "3"], [1200, -5, -5, -7.5, -2, 3]),
        (["1.200,50 €", "5€"], [1200.5, 5]),
        (["(12)", "12-", "\u221212"], [-12, -12, -12]),
        (["12%", "7.1 %", "0"], [0.12, 0.071, 0]),
        (["12 kg", "7.5kg"], [12, 7.5]),
        (["\uff11\uff12", '="007"', "'5"], [12, 7, 5]),
    ],
)
def test_numbers(cells, values):
    table = column(*cells)
    assert table.holds("x") == "number"
    assert_array_equal(table.numbers("x").values, values)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "about 3"], "row 3, column 'x': 'about 3' is not a number"),
        (["1", "2", "1,2,3"], "is not a number"),
        (["1", "2", "(3"], "is not a number"),
        (["1.5", "2.5", "1,234", "2,5"], "'2,5' does not fit"),
        (["$1", "$2", "€3"], "'€3' has a unit"),
        (["1", "2", "3 million"], "'3 million' has a unit"),
        (["5 kg", "6 kg", "700"], "lacks the unit"),
        (["5%", "6%", "7"], "percentages"),
    ],
)
def test_numbers_that_would_be_misread_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        column(*cells).numbers("x")


def test_a_doubtful_mark_is_settled_by_the_file_or_the_user(tmp_path):
    def x(text, spelling=None, **options):
        (tmp_path / "a.csv").write_text(text)
        table = read_table(tmp_path / "a.csv", TableOptions(**options))
        return table.numbers("x", spelling).values[0]

    assert x("x;y\n1.234;2,5") == x("x;y\n1,234;2.5") == x('x,y\n"1,234",2') == 1234
    assert x("x;y\n1,234;2,5") == x("x;y\n1.234;2.5") == x("x,y\n1.234,2") == 1.234
    for cell in ("1.234", "1,234"):
        with pytest.raises(InputError, match=r"line 2, column 'x'.*--decimal"):
            x(f"x;y\n{cell};2")
    assert x("x;y\n1.234;2", decimal=",") == 1234
    assert x("x;y\n1.234;2", column("2,5").numbers("x").spelling) == 1234
    assert x("x;y\n1.234;2", column("2.5").numbers("x").spelling) == 1.234


def test_later_rows_mean_what_they_did_in_training():
    mixed = as_table({"x": ["1,234,567", "2,000"], "y": ["1,5", "2"]})
    spelling = json.loads(json.dumps(mixed.numbers("x").spelling))
    assert mixed.take([1]).numbers("x", spelling).values == [2000]
    assert as_table({"x": "2,000", "y": "1,5"}).numbers("x", spelling).values == [2000]
    percent = column("5%", "50%").numbers("x").spelling
    assert column("0.2").numbers("x", percent).values == [0.2]
    with pytest.raises(InputError, match="percentages"):
        column("20").numbers("x", percent)
    with pytest.raises(InputError, match="has a unit"):
        column("20%").numbers("x", column("5", "50").numbers("x").spelling)
    day_first = column("31/01/2024").dates("x").spelling
    assert column("01/02/2024").dates("x", day_first).values == [seconds(2024, 2, 1)]
    assert column("45323").dates("x", day_first).values == [seconds(2024, 2, 1)]


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.sampled_from([",.", ".,", " ,"]))
def test_any_amount_in_any_locale(cents, marks):
    cells = [f"{n / 100:,.2f}".translate(str.maketrans(",.", marks)) for n in cents]
    assert_array_equal(column(*cells).numbers("x").values, np.array(cents) / 100)


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.1.2024", "31-01-2024"],
        *["31-Jan-24", "31JAN2024", "Jan 31, 2024", "Wednesday, 31st of January 2024"],
        *["31. Januar 2024", "31 de enero de 2024", "2024年1月31日", "20240131T000000"],
        *["2024-01-31T01:00:00+01:00", "2024-01-30 19:00:00.000 -0500", "1/31/2024 12:00 AM"],
        *["Wed, 31 Jan 2024 00:00:00 GMT", "Wed Jan 31 00:00:00 2024", "2024-01-31 00:00:00"],
    ],
)
def test_dates(cell):
    table = column(cell, "NA", None)
    assert table.holds("x") == "date"
    assert_array_equal(table.dates("x").values, [seconds(2024, 1, 31), np.nan, np.nan])


def test_parts_of_dates():
    cells = ["2024-04", "Apr 2024", "04/2024", "2024Q2", "2:30 pm", "00:01:30"]
    assert column(*cells).dates("x").values.tolist() == [*[seconds(2024, 4, 1)] * 4, 52200, 90]


@given(
    st.lists(st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)), min_size=1),
    st.sampled_from(["%Y-%m-%d %H:%M:%S", "%d/%m/%y %I:%M:%S %p", "%b %d, %Y %H:%M:%S"]),
)
def test_any_moment(moments, form):
    table = column(*(moment.strftime(form) for moment in moments), day_first=True)
    assert table.dates("x").values.tolist() == [seconds(*m.timetuple()[:6]) for m in moments]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "03/04/2024"], "--day-first or --month-first"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], "row 3.*day first"),
        (["13/01/2024", "01/15/2024"], "day.*first"),
        (["2024-01-31", "2024-02-30"], "'2024-02-30' is not a date"),
    ],
)
def test_doubtful_dates_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        column(*cells).dates("x")


@pytest.mark.parametrize(
    ("cells", "holds"),
    [
        ([None, " ", "NA"], "empty"),
        (["0", "1", "2", "3+"] * 5, "text"),
        (["1st", "2nd", "3rd"], "text"),
        (["10-19", "20-29"], "text"),
        (["1.2.3", "1.10.2"], "text"),
        (["12 High", "5 Mill", "7 Park"], "text"),
        (["May", "June"], "text"),
        ([True, False], "text"),
        ([*map(str, range(40)), *["not measured"] * 10], "number"),
        ([20240127 + day for day in range(5)], "date"),
        ([20240127 + 50 * step for step in range(5)], "number"),
    ],
)
def test_what_a_column_holds(cells, holds):
    assert column(*cells).holds("x") == holds


def test_labels_come_back_as_written():
    for cells in (
        ["007", "1.0", "1", "NA", "None"],
        ["NA", "EU", "None"],
        ["None", "1"],
        ["?", "!"],
    ):
        assert column(*cells).labels("x").to_list() == cells
    assert column("0", "1", "?", " ", "NA").labels("x").to_list() == ["0", "1", None, None, None]
    assert column("yes", "?", "NA").labels("x").to_list() == ["yes", None, "NA"]


def test_matching_prefers_exact_text_then_equal_values():
    known = ["007", "1", "1.0", "true", "12345678901234567890", "10"]
    cells = pl.Series(["7", "1.0", "1.00", "TRUE", "12345678901234567891", "10.0", "100", None])
    assert match_text(cells, known).tolist() == [0, 2, -1, 3, -1, 5, -1, -2]


def test_truth_values_match_ones_and_zeros():
    assert match_text(pl.Series(["1", "0.0", "2"]), ["False", "True"]).tolist() == [1, 0, -1]


@pytest.mark.parametrize("unit", ["lbs", "min", "m²", "km/h", "GB", "ml", "k"])
def test_a_common_unit_needs_no_space(unit):
    table = column(f"1.5{unit}", f"20{unit}", f"3 {unit}")
    assert table.holds("x") == "number"
    assert table.numbers("x").values.tolist() == [1.5, 20, 3]


def test_a_column_that_is_itself_needed_is_not_offered_for_a_missing_one():
    with pytest.raises(InputError, match=r"no column 'x1'\. Its columns"):
        column(1).require(["x", "x1"])


def test_written_text_cannot_run_as_a_formula():
    frame = pl.DataFrame({"=a": ["=1+1", "@x", "-1", "-a", "+", "<b>", None], "n": range(-7, 0)})
    file = io.BytesIO()
    write_csv([frame[:3], frame[3:]], file)
    written = pl.read_csv(file.getvalue())
    assert written["'=a"].to_list() == ["'=1+1", "'@x", "-1", "'-a", "+", "<b>", None]
    assert written["n"].equals(frame["n"])
