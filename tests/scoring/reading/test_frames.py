"""What stands around a table's rows: further header lines, codes and notes. And rows that end early."""

import csv
import io

import pandas as pd
import pytest

from scoring.reading import read_table
from tests.scoring.reading.files import workbook

HEADER = ["day", "output", "rate"]
ROWS = [[f"2020-{month:02}-01", str(1000 + 7 * month), f"{month}.5"] for month in range(1, 13)]
FORMS = [",", ";", "\t", "workbook"]


def file(rows, form=","):
    if form == "workbook":
        return workbook(data=rows)
    text = io.StringIO()
    csv.writer(text, delimiter=form).writerows(rows)
    return text.getvalue().encode()


def rows_of(table):
    return [table.names, *(list(row.values()) for row in table.cells.to_pylist())]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_loses_its_frame(form):
    above, below = [["Ticker", "ZQ", "ZQ"], ["Transform:", "5", "2"]], [[], ["Revised, in part", "", ""]]
    table = read_table(file([HEADER, *above, *ROWS, *below], form))
    assert rows_of(table) == [HEADER, *ROWS]
    assert [line in " ".join(table.notes) for line in ("Line 2", "Line 3", "line 17")] == [True] * 3


@pytest.mark.parametrize(
    "above",
    [
        [["factors", "0", "1"], ["transform", "5", "2"]],
        [["tcode", "5", ""]],
        [["Series", "600519", "600520"]],
        [["", "5", "2"]],
        [["Unit", "m2", "2010=100"], ["Source", "Census", "Bank"]],
        [["Ticker", "7203.T", "7203.T"]],
    ],
)
@pytest.mark.parametrize("order", [[0, 1, 2], [1, 2, 0]])
def test_rows_that_describe_the_columns_are_skipped(above, order):
    if not above[0][0] and order[0]:
        above = [["code", "5", "2"]]
    header, *rest = ([row[index] for index in order] for row in [HEADER, *above, *ROWS])
    assert rows_of(read_table(file([header, *rest]))) == [header, *rest[len(above) :]]


@pytest.mark.parametrize("first", [["unknown", "1003", "0.5"], ["", "1003", "0.5"], ["2019-12-01", "5", "2"]])
def test_an_odd_first_observation_stays(first):
    assert len(read_table(file([HEADER, first, *ROWS])).cells) == 13


@pytest.mark.parametrize("form", [",", ";"])
@pytest.mark.parametrize(
    ("levels", "names"),
    [
        ([["Close", "Open"], ["ZQ", "ZQ"]], ["Close", "Open"]),
        ([["ZQ", "ZQ"], ["Close", "Open"]], ["Close", "Open"]),
        ([["Close"], ["ZQ"]], ["Close"]),
        ([["Close", "Close", "Open", "Open"], [*"ABAB"]], ["Close_A", "Close_B", "Open_A", "Open_B"]),
        ([["Close"] * 3 + ["Open"] * 3, [*"ABCABC"]], [f"{a}_{b}" for a in ("Close", "Open") for b in "ABC"]),
    ],
)
@pytest.mark.parametrize("level_names", [["Price", "Ticker"], None])
def test_a_header_on_several_lines_gives_one_name_for_each_column(levels, names, level_names, form):
    columns = pd.MultiIndex.from_arrays(levels, names=level_names)
    days = pd.date_range("2024-01-01", periods=20, name="Date")
    frame = pd.DataFrame([[day + 0.5] * len(names) for day in range(20)], days, columns)
    table = read_table(frame.to_csv(sep=form).encode())
    assert (table.names, len(table.cells), table.numeric) == (["Date", *names], 20, set(names))


def test_merged_header_cells_are_joined_to_the_years_below():
    header = [["region", "income", "", "rent", ""], ["", "2019", "2020", "2019", "2020"]]
    table = read_table(file([*header, *([f"r{n}", n, n, n, n] for n in range(9))]))
    assert table.names == ["region", "income_2019", "income_2020", "rent_2019", "rent_2020"]
    assert len(table.cells) == 9


FOOTERS = [
    "\nSource: Bureau of Figures, Survey, table 4, revised\nFigures are rounded.\nRetrieved 3 March 2024\n",
    "\nCompiled by the Bureau, Housing Unit, Room 4, Leeds\nRetrieved March 3, 2024",
    "Source:,Bureau of Figures,\nLast updated:,2024-03-03,\n",
    ",,\n,,\nData from database: Development Indicators,,\nLast Updated: 12/16/2024,,\n",
    "__________\n© Bureau of Figures, 2024\n",
    "Figures are rounded.\nEND\n",
    "All figures are seasonally adjusted and may yet be revised\n",
    '\nNotes\n1 Provisional, for the "north only\n2 Estimated\n\n© Bureau of Figures, 2024\n\n',
    "\n" + "(a) A long remark on the method\n" * 25,
]


@pytest.mark.parametrize("footer", FOOTERS)
@pytest.mark.parametrize("columns", [[0, 1, 2], [1, 2, 0], [0, 1]])
def test_notes_below_the_table_are_skipped(footer, columns):
    rows = [[row[index] for index in columns] for row in [HEADER, *ROWS * 6]]
    table = read_table(file(rows) + footer.encode())
    assert rows_of(table) == rows
    assert "below the table" in table.notes[0]


@pytest.mark.parametrize(
    "last",
    [
        "Bosnia and Herzegovina,,\n",
        "\nCosta Rica,4,\n",
        "Note: call me,4,5\n",
        "\n,,not known\n",
        '"Chad\n\nSource: a long story about a lake",,\n',
    ],
)
def test_an_odd_last_observation_stays(last):
    assert len(read_table(("land,a,b\n" + "Peru,1,2\n" * 9 + last).encode()).cells) == 10


@pytest.mark.parametrize("separator", "\t;|")
@pytest.mark.parametrize("every", [2, 7, 100])
@pytest.mark.parametrize("place", ["Elmton, Vale County, PA", "Elmton, 12, PA"])
@pytest.mark.parametrize("value", ["6.5", "high"])
def test_the_separator_is_the_one_that_splits_the_header(separator, every, place, value):
    rows = [[place, value, "recount"][: 2 + (number % every == 0)] for number in range(1, 101)]
    text = "\n".join(map(separator.join, [["place", "turnout", "remark"], *rows]))
    table = read_table(text.encode())
    assert rows_of(table) == [["place", "turnout", "remark"], *([*row, None][:3] for row in rows)]


def test_notes_may_outnumber_the_rows():
    assert rows_of(read_table(file([HEADER, *ROWS]) + FOOTERS[-1].encode())) == [HEADER, *ROWS]


@pytest.mark.parametrize(("first", "last"), [(",100,50", ""), ("Base,100,50", ""), ("", "Legend,5.5,")])
def test_round_or_sparse_rows_at_the_ends_are_data(first, last):
    rows = [f"{1990 + row},{100 + row}.25,{50 + row}.75" for row in range(30)]
    assert len(read_table("\n".join(filter(None, ["year,gdp,cpi", first, *rows, last])).encode()).cells) == 31
