import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.matching import SubmissionSpec, read_solution
from scoring.matching.ids import ABSENT, Index
from scoring.metrics import get_metric
from scoring.predictions import read_predictions
from scoring.preparing import solution_csv
from scoring.reading import read_table
from scoring.shapes import shape_for
from scoring.task import Kind, Needs, Task
from tests.scoring.reading.files import refusal_of, workbook

WAGE = Task(Kind.REGRESSION, "id", "y", train_range=(200, 20_000))
MODE = Task(Kind.MULTICLASS, "id", "y", ("bus", "car", "rail"))
TITLES = "".join(f"remark {number}\n" for number in range(30))


def read(text, task=WAGE, ids=("a", "b", "c")):
    needs = Needs.LABEL if task.classes else Needs.NUMBER
    return read_predictions(text.encode(), SubmissionSpec(task, pa.array(ids)), shape_for(needs, task))


@pytest.mark.parametrize(
    "text",
    [
        "Team;Alpha\nid;y\nb;rail\na;car\nc;bus\n",
        "Team 4,\nCreated today,\n,\nid,y\nb,rail\na,car\nc,bus\n",
        "Team,Alpha\nkey,guess\nb,rail\na,car\nc,bus\n",
        TITLES + "id,y\nb,rail\na,car\nc,bus\n",
        TITLES + "key\tguess\nb\trail\na\tcar\nc\tbus\n",
        "b rail\na car\nc bus\n",
        "My predictions\n\nid y\nb rail\na car\nc bus\n",
    ],
)
def test_a_table_of_words_is_found_below_any_title(text):
    assert read(text, MODE).values.tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    "text",
    [
        "Team,Alpha\nkey,guess\nb,2.5\na,1.5\nc,3.5\n",
        "id\ty\nb\t2,5\t\na\t1,5\t\nc\t3,5\t\n",
        '"" y ID\n"1" 2,5 b\n"2" 1,5 a\n"3" 3,5 c\n',
        '"id,y"\n"b,2.5"\n"a,1.5"\n"c,3.5"\n',
        "id,y;\nb,2.5;\na,1.5;\nc,3.5;\n",
        "'id','y'\n'b',2.5\n'a',1.5\n'c',3.5\n",
    ],
)
def test_neither_titles_nor_decimal_commas_hide_the_columns(text):
    assert read(text).values.tolist() == [1.5, 2.5, 3.5]


@pytest.mark.parametrize("first", ["z,rail", "z,NA", "z,1"])
def test_a_first_row_with_an_unknown_id_is_no_title(first):
    assert "unknown_ids" in refusal_of(read, f"key,guess\n{first}\nb,rail\na,car\nc,bus\n", MODE)[0]


def test_a_workbook_with_whole_lines_in_one_column_keeps_its_row_numbers():
    file = workbook(data=[["id,y"], ["b,2.5"], [], ["a,NA"], ["c,3.5"]])
    form = SubmissionSpec(WAGE, pa.array(["a", "b", "c"]))
    assert "“NA” on line 4" in refusal_of(read_predictions, file, form, shape_for(Needs.NUMBER, form.task))[1]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("id,y,\na,100,5\nb,200,\nc,300,75\n", "ragged_rows"),
        ("id,y,\na,0,5,\nb,0,25,\nc,0,75,\n", "ragged_rows"),
        ("id,y,age,\na,1,200.5,30\nb,2,100.5,40\nc,3,000.5,50\n", "ragged_rows"),
        ("id,mine,age\na,NA,30\nb,NA,40\nc,NA,50\n", "several_predictions"),
        ("id,mine,age\na,,30\nb,,40\nc,,50\n", "several_predictions"),
    ],
)
def test_neither_half_a_number_nor_another_column_is_scored(text, code):
    assert refusal_of(read, text)[0] == [code]


def test_a_name_that_starts_with_id_does_not_make_spaces_the_separator():
    assert read_table(b"ID number,wage\nA 12,3.5\nA 13,4.5\nB 14,5.5\n").names == ["ID number", "wage"]


def test_points_that_may_group_thousands_are_refused_or_remarked_on():
    assert refusal_of(read, "id,y\na,850\nb,7.269\nc,640\n")[0] == ["ambiguous_numbers"]
    predictions = read("id,y\na,1.850\nb,7.269\nc,12.640\n")
    assert predictions.values.tolist() == [1.85, 7.269, 12.64]
    assert "If 1.850 is meant as 1850" in predictions.notes[0]
    assert read("id,y\na,850.125\nb,726.901\nc,640.5\n").notes == ()


@pytest.mark.parametrize(
    "spelling", ["%A, %B %d, %Y", "%Y. %m. %d.", "%d%b%Y", "%m/%d/%y", "%Y%m%d", "%d.%m.%Y 00:00"]
)
def test_dates_are_spelled_alike_for_ids(spelling):
    days = pd.to_datetime(["2021-01-31", "2021-02-01", "2021-02-13"])
    text = pd.DataFrame({"id": days.strftime(spelling), "y": [500, 600, 700]})[::-1].to_csv(index=False)
    assert read(text, ids=list(days.strftime("%Y-%m-%d"))).values.tolist() == [500, 600, 700]


SHORT = st.text("01aé", max_size=3)
# Ids that differ only in their middle all have the same hash.
IDS = SHORT | SHORT.map("the same {} at both ends".format) | st.integers(0, 99).map("p{}".format)


@settings(derandomize=True, deadline=None)
@given(st.lists(IDS | st.none(), max_size=40), st.lists(IDS | st.none(), max_size=40))
def test_an_index_finds_what_a_search_does(keys, others):
    keys = ["text", *keys]
    cells = [*others, *keys[::-1]]
    chunks = pa.chunked_array([["cut off", *others], keys[::-1]], pa.string())[1:]
    found = Index(pa.chunked_array([keys], pa.string())).find(chunks)
    assert found.tolist() == [
        keys.index(cell) if cell is not None and keys.count(cell) == 1 else ABSENT for cell in cells
    ]


@pytest.mark.parametrize("stray", ["4", "10", "-7", str(-(2**63)), str(2**63 - 1), "9" * 30, "x", None])
def test_integers_outside_the_keys_are_absent(stray):
    found = Index(pa.chunked_array([["9", "5", "7"]])).find(pa.chunked_array([["5", stray, "9", "6"]]))
    assert found.tolist() == [1, ABSENT, 0, ABSENT]


@pytest.mark.parametrize("classes", [("no", "yes"), ("churn", "stay"), ("9", "10"), ("0", "1")])
@pytest.mark.parametrize("chosen", [0, 1])
def test_a_downloaded_solution_keeps_its_positive_class(classes, chosen):
    auc = get_metric("auc")
    solution = read_solution("id,y\na,{}\nb,{}\n".format(*classes).encode(), auc, positive=classes[chosen])
    written = solution_csv(solution)
    assert (b"Positive" in written) == (chosen == 0)
    assert np.array_equal(read_solution(written, auc).y, [1 - chosen, chosen])


@pytest.mark.parametrize(
    ("encoding", "towns"),
    [
        ("cp1252", "España Cádiz Genève Besançon"),
        ("cp1250", "Plzeň Třebíč České Děčín"),
        ("mac_roman", "Besançon Orléans Nîmes Sète"),
    ],
)
def test_accents_survive_older_encodings_and_a_note_shows_one(encoding, towns):
    towns = towns.split() * 10
    table = read_table(("town,wage\n" + "".join(f"{town},1.5\n" for town in towns)).encode(encoding))
    assert table.cells["town"].to_pylist() == towns
    assert f"“{towns[0]}”" in table.notes[0]


def test_a_large_file_keeps_its_order_and_names_a_ragged_line():
    ids = [f"row_{row}" for row in range(300_000)]
    text = "id,y\n" + "".join(f"{id_},{row}.5\n" for row, id_ in enumerate(ids))
    assert np.array_equal(read(text, ids=ids[::-1]).values, np.arange(len(ids))[::-1] + 0.5)
    assert "on line 250002" in refusal_of(read, text.replace(",250000.5", ",250000,5"), ids=ids)[1]
