"""What is done to save time or memory gives the same table as the plain way."""

import re
import unicodedata

import pyarrow as pa
import pytest

from scoring.reading import delimited, grid, numbers, read_table
from scoring.reading.spelling import CODE


@pytest.mark.parametrize(
    "cell",
    ["007", "-01.5", "+09", "00", "0", "0.5", "-0", "0e5", "1e20", "9" * 15, "1" + "0" * 15, "0." + "1" * 17],
)
def test_a_column_is_text_exactly_if_it_holds_a_code(cell):
    table = read_table(f"x,y\n1,2\n,3\n{cell},4\n".encode())
    assert ("x" not in table.numeric) == bool(re.fullmatch(CODE, cell))


def test_text_that_is_taken_as_composed_is_so():
    letters = [chr(code) for code in range(0x300)]
    assert unicodedata.is_normalized("NFC", "".join(a + b for a in letters for b in letters))
    assert chr(0x2FF).encode()[0] < 0xCC == chr(0x300).encode()[0]


def test_a_large_column_is_tidied_like_a_small_one_and_keeps_its_clean_chunks(monkeypatch):
    cells = pa.chunked_array([["é", None], [" a", ""], ["e\u0300", "b"]])
    monkeypatch.setattr(grid, "LARGE_COLUMN", 1)
    tidied = grid.tidy(cells)
    assert tidied.to_pylist() == ["é", None, "a", None, "è", "b"]
    assert tidied.chunk(0).buffers()[2].address == cells.chunk(0).buffers()[2].address


def test_the_decimal_marks_of_a_table_are_looked_for_once(monkeypatch):
    looks, matches = [], grid.matches
    monkeypatch.setattr(grid, "matches", lambda *arguments: looks.append(1) or matches(*arguments))
    table = read_table(
        ("\n".join([";".join(f"x{n}" for n in range(30)), *[";".join(["1,234"] * 30)] * 5])).encode()
    )
    assert table.numbers("x29")[0] == 1.234
    assert len(looks) <= 3 * 30


@pytest.mark.parametrize("odd_row", ["7,0.5,a", '7,0.5,"a\nb"', "7,0.5", "7,oops,a"])
def test_a_file_is_read_on_all_cores_as_on_one(monkeypatch, odd_row):
    rows = [f"{row},{row / 7},a" for row in range(100_000)]
    content = "\n".join(["n,x,note", *rows[:90_000], odd_row, *rows[90_000:]]).encode()
    on_one = read_table(content)
    assert on_one.cells["x"].num_chunks > 1 or odd_row == "7,0.5"
    monkeypatch.setattr(delimited, "_LARGE_BODY", 0)
    monkeypatch.setattr(numbers, "_MANY_CELLS", 0)
    on_all = read_table(content)
    assert on_all.cells.equals(on_one.cells)
    assert (on_all.numeric, on_all.notes, on_all.line(99_000)) == (
        on_one.numeric,
        on_one.notes,
        on_one.line(99_000),
    )
