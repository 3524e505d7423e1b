"""Stated options overrule the reader's guesses."""

import pytest

from scoring.reading import Reading, ReadOptions, peek_table, read_table
from scoring.reading.options import ENCODINGS, listed_encoding
from tests.scoring.reading.files import refusal_of, workbook, zipped


def read(data, **options):
    return read_table(data, reading=Reading(ReadOptions(**options)))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_keep_their_numbers(end):
    lines = ['A "title', "a,b", "1,2", "10,20", "3,4", "too,many,cells", "5,6", "7,8", ""]
    table = read(end.join(lines).encode(), header_row=4, skip_rows=(6, -1))
    assert table.cells.to_pydict() == {"10": ["3", "5"], "20": ["4", "6"]}
    assert [table.line(row) for row in range(2)] == [5, 7]


def test_a_sheets_lines_are_its_rows():
    cells = {"B3": "Two\nlines", "B4": "x", "C4": "y", "B5": 0, "C5": 0, "B6": 1, "C6": 2, "B7": 3, "C7": 4}
    table = read(workbook(Long=[["a", "b"]] * 50, Short=cells), sheet="short", header_row=4, skip_rows=(5,))
    assert table.cells.to_pydict() == {"x": ["1", "3"], "y": ["2", "4"]}
    assert table.line(0) == 6


def test_no_header():
    assert read(b"1,2\n3,4\n", header_row=0).cells.to_pydict() == {
        "column_1": ["1", "3"],
        "column_2": ["2", "4"],
    }


def test_below_a_stated_header_nothing_is_taken_for_units():
    text = b"a,b\nlow,high\n" + b"1,2\n" * 20
    assert [len(read(text, header_row=row).cells) for row in (None, 1)] == [20, 21]


def test_the_last_line_of_a_preview_is_not_the_files():
    text = b"a,b\n" + b"1000,2000\n" * 500_000
    reading = Reading(ReadOptions(skip_rows=(-1,)))
    peek_table(text, reading=reading)
    assert not reading.used


def test_an_archives_file_is_chosen_like_a_sheet():
    data = zipped({"a.csv": "x,y\n1,2\n", "b.csv": "v,w\n1,2\n"})
    assert read(data, sheet="b.csv").names == ["v", "w"]


@pytest.mark.parametrize(("name", "word"), [("cp1251", "Москва"), ("Shift_JIS", "東京"), ("latin2", "Łódź")])
def test_encodings_by_any_name(name, word):
    assert read(f"town,y\n{word},1\n".encode(name), encoding=name).cells["town"].to_pylist() == [word]


def test_every_offered_encoding_works_and_a_wrong_one_names_the_line():
    assert all(listed_encoding(name) == name and "a".encode(name) for name in ENCODINGS)
    assert "Line 3" in refusal_of(read, b"a,b\nx,1\n\xe9,2\n", encoding="utf-8")[1]


def test_missing_codes_in_any_spelling():
    text = b"id;pay;age;town\n9;-999,00;9;?!\n2;-9990,5;9,0;Bonn\n3;9,5;refused;-999\n"
    table = read(text, missing_values=("-999", "AGE=9", "refused", "?!", "9"))
    assert table.cells.to_pydict() == {
        "id": ["9", "2", "3"],
        "pay": [None, "-9990.5", "9.5"],
        "age": [None, None, None],
        "town": [None, "Bonn", None],
    }


def test_types():
    table = read(b"zip,size,y\n01,1.50,1\n20,NA,2\n", number_columns=("ZIP",), text_columns=("size",))
    assert table.numeric == {"zip", "y"}
    assert table.cells["size"].to_pylist() == ["1.50", "NA"]


@pytest.mark.parametrize(
    ("cells", "order", "dates"),
    [
        ("01/02/2024 03/02/2024 NA", "dmy", ["2024-02-01", "2024-02-03", None]),
        ("01/02/24 03/02/24", "mdy", ["2024-01-02", "2024-03-02"]),
        ("01.02.2024 25.02.2024", "", ["2024-02-01", "2024-02-25"]),
        ("31012024 01022024", "", ["2024-01-31", "2024-02-01"]),
        ("45352 45353", "", ["2024-03-01", "2024-03-02"]),
        ("25mar2024 1apr2024", "mdy", ["2024-03-25", "2024-04-01"]),
        ("2024-03-01T09:30 2024-03-02", "dmy", ["2024-03-01 09:30:00", "2024-03-02 00:00:00"]),
    ],
)
def test_stated_dates_are_written_year_first(cells, order, dates):
    text = "day,y\n" + "".join(f"{cell},1\n" for cell in cells.split())
    assert read(text.encode(), date_columns=("day",), date_order=order).cells["day"].to_pylist() == dates


@pytest.mark.parametrize(
    ("cell", "code"), [("01/02/2024", "date_order"), ("31/02/2024", "date_columns"), ("7", "date_columns")]
)
def test_stated_dates_are_not_guessed(cell, code):
    assert refusal_of(read, f"day,y\n{cell},1\n".encode(), date_columns=("day",))[0] == [code]
