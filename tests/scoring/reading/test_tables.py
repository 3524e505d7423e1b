import bz2
import csv
import datetime
import gzip
import io
import lzma

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.reading import peek_table, read_table
from tests.scoring.reading.files import as_bytes, refusal_of, workbook, written, zipped

CLEAN = "code,name,wage\n007,José,1234.5\n012,NA,\n345,Köln,7.25\n"
CELLS = {"code": ["007", "012", "345"], "name": ["José", "NA", "Köln"], "wage": ["1234.5", None, "7.25"]}
FRAME = pd.DataFrame(CELLS).astype({"wage": float})
ROWS = [list(CELLS), ["007", "José", 1234.5], ["012", "NA", "#DIV/0!"], ["345", "Köln", 7.25]]
SPELLINGS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces before quotes": 'code, name, wage\n007, "José", 1234.5\n012, "NA", \n345, "Köln", 7.25\n',
    "German": "sep=;\ncode;name;wage\n007;José;1.234,5\n012;NA;#NV\n345;Köln;7,25\n",
    "French": "code;name;wage\n007;José;1\u202f234,5\n012;NA;\n345;Köln;7,25\n",
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "Stata's gap": CLEAN.replace("NA,", "NA,."),
    "title": "Wages, by town\n\n" + CLEAN,
    "padded details": "Wages,,\nExported:,2024-01-05,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n012", "\n\n  \n,,\n012") + ",,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "last cell left off": CLEAN.replace("NA,", "NA"),
    "total and footnote": CLEAN + "Total,,1241.75\nSource: a survey\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "pandas index": FRAME.to_csv(),
    "R": '"code" "name" "wage"\n"1" "007" "José" 1234.5\n"2" "012" "NA" NA\n"3" "345" "Köln" 7.25\n',
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"a/b/t.csv": CLEAN, "__MACOSX/a/._t.csv": "x", "fit.R": "x <- 1"}),
    "nested": zipped({"t.zip": zipped({"t.gz": gzip.compress(CLEAN.encode())})}),
    "tar": written(FRAME.to_csv, compression={"method": "tar", "archive_name": "t.csv"}),
    "workbook": workbook(notes=[["Read me"]], data=[["Wages"], [], *ROWS]),
    "Parquet": written(FRAME.to_parquet),
    "Stata": written(FRAME.to_stata, version=118, write_index=False),
    "old Stata": written(FRAME.to_stata, write_index=False),
}


@pytest.mark.parametrize("read", [read_table, peek_table])
@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_clean_table(name, read):
    table = read(as_bytes(SPELLINGS[name]))
    assert table.cells.to_pydict() == CELLS
    assert table.numeric == {"wage"}


@pytest.mark.parametrize(
    ("text", "cells", "is_numeric"),
    [
        ("k,x\na,1.234\nb,5\n", ["1.234", "5"], True),
        ("k;x\na;1,234\nb;5,678\n", ["1.234", "5.678"], True),
        ("k;x\na;1.234\nb;5,5\n", ["1234", "5.5"], True),
        ("k;x\na;1.234\nb;0.5\n", ["1.234", "0.5"], True),
        ("k;x\n0,5;1.234\n2,25;950\n", ["1234", "950"], True),
        ('k,x\na,"1,234,567"\nb,"1,234"\n', ["1234567", "1234"], True),
        ("k,x\na,−1.5\nb,NaN\n", ["-1.5", None], True),
        ("k,x\na,1234567890123456789\nb,1\n", ["1234567890123456789", "1"], False),
        ("k,x\na,0013_01\nb,0014_01\n", ["0013_01", "0014_01"], False),
        ("k,x\n1,TRUE\n2,NA\n3,FALSE\n", ["TRUE", None, "FALSE"], False),
        ('"k","x"\n1,"DE"\n2,NA\n3,"NA"\n', ["DE", None, "NA"], False),
        ("k,x\n1,NO\n2,NA\n", ["NO", "NA"], False),
        ("k,x\n,kg\n1,5\n2,6\n3,7\n", ["5", "6", "7"], True),
        ("k,x\n,-\n1,5\n2,6\n3,7\n", ["5", "6", "7"], True),
        ("state,x\nAL,a\nID,b\n", ["a", "b"], False),
        ("x\nJane Doe\nJohn Roe\n", ["Jane Doe", "John Roe"], False),
        ("x,2019,2020\nPeru,1,2\nChad,3,4\n", ["Peru", "Chad"], False),
    ],
)
def test_no_value_changes_its_meaning(text, cells, is_numeric):
    table = read_table(text.encode())
    assert (table.cells["x"].to_pylist(), "x" in table.numeric) == (cells, is_numeric)


def test_a_word_among_numbers_keeps_the_column_as_text_and_is_pointed_out():
    table = read_table(b"k,x\na,1\nb,about 2\nc,3\n")
    assert not table.numeric
    assert "“about 2” on line 3" in table.notes[0]


def test_row_names_that_are_words_are_kept():
    assert read_table(b",x\nPeru,1\nChad,2\n").cells.to_pydict() == {
        "column_1": ["Peru", "Chad"],
        "x": ["1", "2"],
    }


def test_rows_know_their_lines():
    table = read_table(b'Title\r\n\r\nk,x\r\n"a\r\nb",1\r\n\r\n \r\nc,2\r\n')
    assert table.cells["k"].to_pylist() == ["a\nb", "c"]
    assert [table.line(0), table.line(1)] == [4, 8]
    assert table.find(" X ") == "x"


def test_a_workbook_keeps_whole_numbers_dates_and_row_numbers():
    rows = [
        [],
        ["n", "day", "ok"],
        [3.0, datetime.date(2024, 2, 1), True],
        [1.234, datetime.date(2024, 2, 2), False],
    ]
    table = read_table(workbook(data=rows))
    assert table.cells.to_pydict() == {
        "n": ["3", "1.234"],
        "day": ["2024-02-01", "2024-02-02"],
        "ok": ["TRUE", "FALSE"],
    }
    assert table.line(0) == 3


def test_parquet_keeps_a_named_index_whole_numbers_and_dates():
    frame = pd.DataFrame(
        {"n": [1e11, None], "day": pd.to_datetime(["2024-02-01", "2024-02-02"])}
    ).rename_axis("id")
    cells = read_table(written(frame.to_parquet)).cells.to_pydict()
    assert cells == {"id": ["0", "1"], "n": ["100000000000", None], "day": ["2024-02-01", "2024-02-02"]}


def test_a_peek_at_a_long_file_never_cuts_a_cell():
    text = "k,x\n" + f'"{"line " * 1000}\nmore",1\n' * 1500
    assert set(peek_table(text.encode(), rows=2000).cells["x"].to_pylist()) == {"1"}
    assert peek_table(text.encode(), rows=7).cells.num_rows == 7


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        ("", "empty_file", "empty"),
        ("a,b\n", "empty_file", "no rows"),
        ("1.5,7\n2.5,8\n", "no_header", "line 1"),
        ("a,a\n1,2\n", "repeated_columns", "“a”"),
        ("a,b\n1,2\na,b\n3,4\n", "repeated_header", "line 3"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", "ragged_rows", "line 3"),
        ("a,b\n1,2,5\n3,4,25\n", "ragged_rows", "one number or two cells"),
        ('a,b\n1,x\n2,"y\n3,z\n4,w\n', "open_quote", "line 3"),
        ('a,b\nx,"1,234"\ny,950\n', "ambiguous_numbers", "1.234 or 1234"),
        ("a;b\nx;1.234\ny;950\n", "ambiguous_numbers", "line 2"),
        ("%PDF-1.7", "not_a_table", "PDF"),
        ('{\n "cells": []}', "not_a_table", "notebook"),
        ("# Fit\nlibrary(glmnet)\n", "not_a_table", "script"),
        ("import pandas as pd\n", "not_a_table", "script"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "several_tables", "“a.csv” and “b.csv”"),
        (workbook(one=ROWS, two=ROWS), "several_tables", "“one” and “two”"),
        (SPELLINGS["gzip"][:-12], "damaged_file", "gzip"),
        (SPELLINGS["Parquet"][:-12], "damaged_file", "Parquet"),
        (zipped({"xl/workbook.xml": "?"}), "damaged_file", "workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_refusals_name_their_cause(content, code, words):
    codes, message = refusal_of(read_table, as_bytes(content))
    assert codes == [code]
    assert words in message


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    rows=st.lists(
        st.tuples(
            st.text('abé ,;"\n', max_size=8).map(lambda text: f"x{text}z"), st.integers(-(10**7), 10**7)
        ),
        min_size=1,
        max_size=8,
    ),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Survey of wages\n\n"]),
)
def test_any_dialect_keeps_text_and_numbers(rows, separator, mark, ending, encoding, title):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending)
    writer.writerows(
        [("remark", "wage"), *((word, f"{cents / 100:.2f}".replace(".", mark)) for word, cents in rows)]
    )
    table = read_table((title + text.getvalue()).encode(encoding))
    assert table.cells["remark"].to_pylist() == [word for word, _ in rows]
    assert table.numbers("wage").tolist() == [cents / 100 for _, cents in rows]
