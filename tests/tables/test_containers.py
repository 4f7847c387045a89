"""Compressed files, workbooks, Parquet, shards, wide files and data in memory."""

import bz2
import gzip
import lzma
import zipfile
from datetime import UTC, date, datetime, time
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from numpy.testing import assert_array_equal

from brisknet.data.tables import TableOptions, as_table, is_large, read_table, reading, unpacking
from brisknet.errors import InputError

CSV = b"x,y\n1,a\n2,b\n"
NEW_YEAR = datetime(2024, 1, 1, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compressed_files_are_known_by_content(tmp_path, pack):
    path = tmp_path / "a.dat"
    path.write_bytes(pack(CSV))
    assert read_table(path).frame.rows() == [("1", "a"), ("2", "b")]
    path.write_bytes(pack(CSV)[:-6])
    with pytest.raises(InputError, match="damaged or cut short"):
        read_table(path)


def test_a_zip_of_one_file(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", CSV)
        archive.writestr("__MACOSX/._a.csv", b"\0")
    assert len(read_table(path)) == 2
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.csv", CSV)
    with pytest.raises(InputError, match="holds 2 files"):
        read_table(path)


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "FREE_UNPACKED", 1000)
    monkeypatch.setattr(unpacking, "MAX_LINE", 1000)
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(b"0,0\n" * 200_000))
    for look in (read_table, is_large):
        with pytest.raises(InputError, match="500 times its size"):
            look(path)
    path.write_bytes(b"x" * 100_000)
    with pytest.raises(InputError, match="has a line of over"):
        read_table(path, rows=1)


def test_workbook(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        book.add_worksheet("About").write(0, 0, "Made for a test")
        sheet = book.add_worksheet("Data")
        sheet.write(1, 1, "Readings")
        rows = [("code", "x", "day", "at", "y"), ("007", 1.25e-12), ("None", "?"), (12, 3)]
        for row, cells in enumerate(rows, 3):
            sheet.write_row(row, 1, cells)
        for row, label in enumerate((0, 1, "abc"), 4):
            sheet.write(row, 3, date(2024, 1, 1), book.add_format({"num_format": "dd/mm/yy"}))
            sheet.write(row, 4, time(1, 30), book.add_format({"num_format": "hh:mm"}))
            sheet.write(row, 5, label)
        sheet.write(8, 1, "Source: a test")
    table = read_table(path)
    assert (table.columns, table.guesses["sheet"]) == (list(rows[0]), "Data")
    assert table.text("code").to_list() == ["007", "None", "12"]
    assert table.text("y").to_list() == ["0", "1", "abc"]
    assert_array_equal(table.numbers("x").values, [1.25e-12, np.nan, 3])
    assert (table.dates("day").values[0], table.dates("at").values[0]) == (NEW_YEAR, 5400)
    with pytest.raises(InputError, match=r"a.xlsx, row 7, column 'y'"):
        table.numbers("y")
    with pytest.raises(InputError, match="no sheet 'Other', only 'About', 'Data'"):
        read_table(path, TableOptions(sheet="Other"))


def test_a_stored_number_ignores_the_decimal_comma_of_training(tmp_path):
    pl.DataFrame({"x": [1.234]}).write_excel(path := tmp_path / "a.xlsx")
    assert read_table(path).numbers("x", {"decimal": ","}).values == [1.234]


def test_a_stray_cell_far_away_is_refused(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, 1)
        sheet.write(1_000_000, 16_000, 1)
    with pytest.raises(InputError, match="reaches to cell"):
        read_table(path)


def test_parquet(tmp_path):
    frame = pd.DataFrame({"x": [Decimal("1.5"), None], "day": [date(2024, 1, 1)] * 2}, index=[7, 3])
    frame.rename(index=str).to_parquet(path := tmp_path / "a[1].parquet")
    table = read_table(path)
    assert table.columns == ["x", "day"]
    assert_array_equal(table.numbers("x").values, [1.5, np.nan])
    assert (table.dates("day").values[1], table.where(1)) == (NEW_YEAR, "a[1].parquet, row 2")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="damaged or cut-off"):
        read_table(path)


def test_shards_join_in_order_whatever_their_form(tmp_path):
    (tmp_path / "part-1.csv").write_bytes(CSV)
    (tmp_path / "part-2.csv.gz").write_bytes(gzip.compress(b"3,c\n"))
    (tmp_path / "part-3.csv").write_text("x,y\n")
    pl.DataFrame({"y": ["d"], "x": [4]}).write_parquet(tmp_path / "part-10.parquet")
    (tmp_path / "_SUCCESS").touch()
    table = read_table(tmp_path)
    assert table.numbers("x").values.tolist() == [1, 2, 3, 4]
    assert table.where(2) == "part-2.csv.gz, line 1"
    (tmp_path / "other.csv").write_text("x,z\n1,a\n")
    with pytest.raises(InputError, match=r"differs from the first in the column.s. 'y', 'z'"):
        read_table(tmp_path)


def test_folder_names_become_columns(tmp_path):
    pl.DataFrame({"x": [1, 2], "y": ["a b", "c"]}).write_parquet(tmp_path, partition_by="y")
    assert read_table(tmp_path).frame.rows() == [(1, "a b"), (2, "c")]


def test_size_alone_decides_what_is_large(tmp_path, monkeypatch):
    frame = pl.DataFrame({"x": range(500), "y": range(500)})
    frame.write_parquet(tmp_path / "a.parquet")
    frame.write_csv(tmp_path / "a.csv")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(frame.write_csv().encode()))
    for limit, expected in ((990, True), (1010, False)):
        monkeypatch.setattr(reading, "LARGE_CELLS", limit)
        assert [is_large(path) for path in tmp_path.iterdir()] == [expected] * 3
    assert is_large(tmp_path)


@pytest.mark.parametrize(("late", "value"), [("7", 7), ("300", 300), ("0.5", 0.5), ("?", np.nan)])
def test_wide_files_keep_labels_as_written_and_numbers_right(tmp_path, late, value):
    rows = [["007", *["1"] * 63, "1.0"] for _ in range(300)]
    rows[-1][30] = late
    (path := tmp_path / "a.csv").write_text("\n".join(map(",".join, rows)))
    table = read_table(path)
    assert (table.text("column_1")[0], table.text("column_65")[0]) == ("007", "1.0")
    pixels = table.matrix(table.columns[1:-1])
    assert pixels.dtype == (np.uint8 if late == "7" else np.float32)
    assert_array_equal(pixels[-1, 28:31], [1, value, 1])


def test_pandas_types():
    frame = pd.DataFrame(
        {
            "int": pd.array([1, None], "Int64"),
            "mixed": [1, "2.5"],
            "kind": pd.Categorical(["a", None]),
            "text": ["NA", np.nan],
            "flag": [True, None],
            "zoned": pd.to_datetime(["2024-01-01 01:00+01:00", None]),
            "day": [date(2024, 1, 1), pd.NaT],
            "wait": pd.to_timedelta([90, None], "s"),
            3: [0.5, np.nan],
        }
    )
    table = as_table(frame)
    numbers = [table.numbers(name).values for name in ("int", "mixed", "wait", "3")]
    assert_array_equal(numbers, [[1, np.nan], [1, 2.5], [90, np.nan], [0.5, np.nan]])
    assert [table.text(name).to_list() for name in ("kind", "text", "flag")] == [
        ["a", None],
        ["NA", None],
        ["true", None],
    ]
    assert_array_equal([table.dates(n).values for n in ("zoned", "day")], [[NEW_YEAR, np.nan]] * 2)


@pytest.mark.parametrize(
    "row",
    [
        {"x": 1, "kind": "a"},
        [{"kind": "a", "x": 1}],
        [[1, "a"]],
        [1, "a"],
        np.array([[1, "a"]], object),
        pd.DataFrame({"x": [1], "kind": ["a"]}).iloc[0],
        pl.LazyFrame({"X": [1], "kind": ["a"]}),
    ],
)
def test_one_row_in_memory(row):
    table = as_table(row, TableOptions(expected=("x", "kind", "y"), targets=("y",)))
    assert (table.numbers("x").values.tolist(), table.text("kind").to_list()) == ([1], ["a"])


@pytest.mark.parametrize("data", [[[1, 2], [3]], np.zeros((2, 2, 2)), 5, {"a": [1], "b": [1, 2]}])
def test_what_is_no_table_is_refused(data):
    with pytest.raises(InputError):
        as_table(data)
