"""A file gives the same table however it was saved, or a message that says what is wrong."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brisknet.data.tables import TableOptions, join_tables, read_batches, read_table
from brisknet.errors import InputError

CLEAN = "city,size,price\nKöln,1.5,10\nParis,2.25,20\nKöln,3,45\nOslo,4.5,50\n"
HEADER, BODY = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
ROWS = [("Köln", 1.5, 10), ("Paris", 2.25, 20), ("Köln", 3, 45), ("Oslo", 4.5, 50)]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "a.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, TableOptions(**options))

    return read


def rows_of(table):
    columns = [
        table.numbers(name).values if table.holds(name) == "number" else table.text(name)
        for name in table.columns
    ]
    return list(zip(*columns, strict=True))


SAME = {
    "clean": CLEAN,
    "no last newline": CLEAN.strip(),
    "semicolons and decimal commas": GERMAN,
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "quoted decimal commas": '"' + GERMAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": "  " + CLEAN.replace(",", "    ").replace("\n", " \n "),
    "sep line": "sep=;\n" + GERMAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 with no bom": CLEAN.encode("utf-16-le"),
    "cp1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "spaces round cells": CLEAN.replace(",", " , "),
    "spaces round quotes": CLEAN.replace("Paris,2.25", ' "Paris" , "2.25" '),
    "blank rows": "\n\n" + CLEAN.replace("20\n", "20\n\n,,\n  \n") + ",,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing in rows": HEADER + "\n" + BODY.replace("\n", ",,\n"),
    "trailing in header": HEADER + ",\n" + BODY,
    "trailing in one row": CLEAN.replace("20\n", "20,\n"),
    "title": "House prices\n" + CLEAN,
    "title with a comma": "House prices, 2024\n\n" + CLEAN,
    "title with a comma, over semicolons": "Preise, 2024\n" + GERMAN,
    "padded title": "Prices,,\n,,\n" + CLEAN,
    "preamble": "Report\nDate:,2024-01-31,\nRows:,4,\n\n" + CLEAN,
    "comments": "# made by a script\n# a, b, c\n" + CLEAN.replace("20\n", "20\n# checked\n"),
    "header as a comment": "# " + CLEAN,
    "units": HEADER + "\n,m2,EUR\n" + BODY,
    "ruled": HEADER + "\n---,---,---\n" + BODY,
    "fenced": "```csv\n" + CLEAN + "```\n",
    "total": CLEAN + "Total,11.25,125\n",
    "total and mean": CLEAN + "Total,11.25,125\nAverage,2.8125,31.25\n",
    "total and count": CLEAN + "Total,11.25,125\nCount,4,4\n",
    "statistics": CLEAN + "Min,1.5,10\nMax,4.5,50\nMean,2.81,31.25\nStd. dev.,1.28,19.3\n",
    "subtotals": CLEAN.replace("20\n", "20\nWest Total,,30\n") + "East Total,,95\nTotal,,125\n",
    "unlabelled total": CLEAN + ",11.25,125\n",
    "partial total": CLEAN + "Grand total,,125\n",
    "total with decimal commas": GERMAN + "Summe;11,25;125\n",
    "notes": CLEAN + "\nFigures are provisional\nSource: the land registry\n",
    "padded note": CLEAN + "Source: the land registry,,\n",
    "total then note": CLEAN + "Total,11.25,125\n\n* before tax, roughly\n",
    "row count": CLEAN + "(4 rows)\n",
    "end-of-file mark": CLEAN + "\x1a",
    "files joined": CLEAN.replace("20\n", "20\n\ufeff" + HEADER + "\n"),
}


@pytest.mark.parametrize("name", SAME)
@pytest.mark.parametrize("targets", [(), ("price",)])
def test_forms_give_the_clean_table(read, name, targets):
    table = read(SAME[name], targets=targets)
    assert (table.columns, rows_of(table)) == (["city", "size", "price"], ROWS)


def test_chinese_windows_file(read):
    table = read("城市,面积,价格\r\n北京,90,500\r\n上海,80,450\r\n合计,170,950\r\n".encode("gbk"))
    assert table.columns == ["城市", "面积", "价格"]
    assert rows_of(table) == [("北京", 90, 500), ("上海", 80, 450)]
    assert "--encoding" in table.remarks[0]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_a_quick_look_decodes_as_a_whole_reading_does(tmp_path, encoding):
    path = tmp_path / "a.csv"
    for padding in ("", "x"):  # The look ends in the middle of a character, one time or the other.
        path.write_bytes((f"城市{padding}\n" + "北京上海广州深圳\n" * 70_000).encode(encoding))
        assert read_table(path, rows=1).frame.item() == "北京上海广州深圳"
    path.write_bytes(("city\n" + "Oslo\n" * 15_000 + "Köln\n").encode("cp1252"))
    assert read_table(path, rows=1).frame.item() == "Oslo"


def test_one_row_is_decoded_as_the_training_file_was(read):
    assert read("sex,n\n男,1\n".encode("gbk"), code_page="GB18030").text("sex")[0] == "男"


@pytest.mark.parametrize(
    ("text", "header", "rows"),
    [
        (BODY, False, 4),
        ("Prices\n" + BODY, False, 4),
        ("0,1\n1,3\n2,5\n", False, 3),
        ("1,2,3,4\n5,6,7,9\n", False, 2),
        ("?,2\n3,4\n5,6\n", False, 3),
        ("5,,\n3,4,1\n5,6,2\n", False, 3),
        ("5.1,3.5,setosa\n", False, 1),
        ("2024-01-31,a\n2024-02-01,b\n", False, 2),
        ("p,x,s\ne,x,y\ne,b,s\n", False, 3),
        ("1\n2\n3\n", False, 3),
        ("0,1,2,3\n1,2,3,4\n2,3,4,5\n", False, 3),
        ("x,y\n1,2\n2,3\n3,4\n,9\n", True, 4),
        ("name,1 day,7 days\nA,1,2\nB,3,4\n", True, 2),
        ("land,1/22/20,1/23/20\nA,1,2\nB,3,4\n", True, 2),
        (",Sales,Sales\nregion,2023,2024\nN,1,2\nS,3,4\n", True, 2),
        ("who,from,to\nA,2023,2024\nB,2019,2021\nC,2001,2004\n", True, 3),
        ("1 2\n3 4\n", False, 2),
        ("0,1,2,3\n5,1,7,1\n2,2,9,0\n", True, 2),
        ("0,1\n0.5,1.5\n0.25,2.5\n", True, 2),
        (",0,1\n0,5,7\n1,6,8\n", True, 2),
        ("country,2019,2020\nChad,5,6\nPeru,7,8\n", True, 2),
        ("text,mood\nvery good,glad\nso bad,sad\n", True, 2),
        ("1x1,1x2,label\n0,0,5\n", True, 1),
        ("#,name,hp\n1,Ann,45\n2,Bo,60\n", True, 2),
        (",x\n0,5\n1,6\n", True, 2),
        ("x\n1,5\n2,5\n", True, 2),
        ("full name\nAnn Lee\nBo Chen\n", True, 2),
        ("when\n2024-01-31 10:00\n2024-02-01 11:00\n", True, 2),
        ("tags,n\na|b,1\nc|d,2\ne|f,3\n", True, 3),
    ],
)
def test_no_header_is_read_as_data_and_no_row_is_lost(read, text, header, rows):
    table = read(text)
    assert (table.has_header, len(table)) == (header, rows)


@pytest.mark.parametrize(
    "last",
    [
        "Total,2,30",
        "Max,4.5,50",
        "Min,2,30\nMax,3,40",
        "Total Recall,2,30\nTotal Eclipse,2,30",
        "Total Recall,,30",
        "Average,2,30",
        "New York,,",
        ",2,30",
        "Source Hill,,",
        "Mean,,30",
        "#1,2,30",
    ],
)
def test_a_last_row_that_may_be_data_stays(read, last):
    assert len(read(CLEAN + last)) == 5 + last.count("\n")


def test_what_is_left_out_is_said_and_can_be_overruled(read):
    text = "Prices,,\n" + CLEAN + "Total,11.25,125\n"
    title, total = read(text).remarks
    assert "'Prices'" in title and "--skip-lines" in title
    assert "line 7 ('Total')" in total and "--skip-footer" in total
    assert len(read(text, skip_footer=0)) == 5
    assert len(read(text, skip_footer=2)) == 3
    assert len(read(text, skip_lines=3, header=False)) == 3
    assert read("1,2\n3,4\n", header=True).columns == ["1", "2"]
    assert read("a:b\n1:2\n", separator=":").columns == ["a", "b"]
    assert read("город\nШищ\n".encode("cp1251"), encoding="cp1251").columns == ["город"]


def test_names_are_made_distinct(read):
    table = read(',x,x,x_2," two\nlines "\n0,1,2,3,4\n')
    assert table.columns == ["column_1", "x", "x_3", "x_2", "two lines"]


def test_row_names_from_r(read):
    table = read('"mpg" "cyl"\n"Mazda" 21.5 6\n"Fiat" 32.4 4\n"Volvo" 21.4 4\n')
    assert table.columns == ["column_1", "mpg", "cyl"]


@pytest.mark.parametrize(
    ("row", "cell"),
    [
        ('5" disk,1', '5" disk'),
        ('"Best" film,1', '"Best" film'),
        ('"unclosed,1', '"unclosed'),
        (r'"a \"b\", c",1', 'a "b", c'),
        ('"a ""b"" ,\n\nc",1', 'a "b" ,\n\nc'),
    ],
)
def test_quotes_swallow_no_rows(read, row, cell):
    table = read(f'name,n\n{row}\nb,2\nc, "3"\n')
    assert rows_of(table) == [(cell, 1), ("b", 2), ("c", 3)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("Paris,2.25,20", "Paris,2.25"), "a.csv, line 3, column 'price'"),
        (CLEAN.replace("2.25", "2,25"), "a.csv, line 3, column 4: the row has 4 cells, not 3"),
        (CLEAN + "Rome,1", "a.csv, line 6, column 'price'"),
        (CLEAN + "Rom", "a.csv, line 6, column 'size'"),
        ('T\n\nx,y,z\n"a\nb",1,2\n\nc,1\nd,1,2\n', "line 7, column 'z'"),
        ("id,price\n1,2,5\n2,3,5\n3,4,25\n", "line 2, column 3"),
        ("1,2\n3,4,5\n6,7,8\n", "line 1, column 'column_3'"),
        ("1,x,3\n4,5,6\n7,8,9\n", "line 1 could be a header or data"),
        ("", "a.csv is empty"),
        (" \n,,\n", "a.csv is empty"),
        (HEADER, "no rows"),
        ("<!DOCTYPE html><html>", "HTML"),
        (bytes(range(256)) * 4, "not a table"),
        ("," * 200_000 + "1", "limit is 100,000"),
    ],
    ids=lambda value: str(value)[-24:].encode("ascii", "ignore").decode(),
)
def test_faults_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


HINTS = {"expected": ("city", "size", "price"), "targets": ("price",)}


@pytest.mark.parametrize(
    "text",
    [
        "city,size\nOslo,1.5",
        "Oslo,1.5",
        "Oslo,1.5,10",
        "Oslo;1,5",
        "Oslo 1.5",
        "SIZE,note,City\n1.5,new,Oslo",
    ],
)
def test_one_row_at_prediction(read, text):
    table = read(text, **HINTS)
    assert (table.text("city").to_list(), table.numbers("size").values) == (["Oslo"], [1.5])


def test_hints_settle_what_one_row_cannot(read):
    assert len(read("red,round", expected=("colour", "shape", "y"), targets=("y",))) == 1
    assert read("1,5", expected=("x", "y", "z"), targets=("z",)).columns == ["x", "y"]
    assert read("Oslo,", **HINTS).columns == ["city", "size"]
    years = ("2019", "2021", "2022")
    assert len(read("2019,2021\n5,6", expected=years, targets=years[2:])) == 1
    with pytest.raises(InputError, match=r"4 columns and no header.*2 or 3"):
        read("1,2,3,4", **HINTS)
    with pytest.raises(InputError, match=r"no column 'size'. Did you mean 'sizes'"):
        read("city,sizes\nOslo,1", **HINTS).numbers("size")


CELLS = st.text("ab1 ,;\t\"\n'é", max_size=6)


@given(
    rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=12),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, rows, separator, quoting):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerows([("n", "p", "q"), *((n, *row) for n, row in enumerate(rows))])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode())
    table = read_table(path)
    found = zip(table.text("p").fill_null(""), table.text("q").fill_null(""), strict=True)
    assert list(found) == [(p.strip(), q.strip()) for p, q in rows]


@given(st.text('ab1.,;" \n\n#', max_size=40))
def test_any_text_gives_a_table_or_a_sentence(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text)
    try:
        table = read_table(path)
    except InputError as error:
        assert "any.csv" in str(error)
    else:
        assert 0 < len(table) <= text.count("\n") + 1


def test_batches_are_cut_between_rows_and_keep_their_lines(tmp_path):
    path = tmp_path / "a.csv"
    body = "".join(f'{n},"first\nsecond"\n' for n in range(20_000))
    path.write_text("n,note\n" + body + "\nSource: a script\n")
    batches = list(read_batches(path, share=1 / 1000))
    whole = join_tables(batches)
    assert len(batches) > 3
    assert whole.numbers("n").values.tolist() == list(range(20_000))
    assert whole.where(19_999) == "a.csv, line 40000"
