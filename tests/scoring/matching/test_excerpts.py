"""The lines that a refusal shows are the file's own, with the right cells marked."""

import pyarrow as pa
import pytest

from scoring.faults import EXCERPT_LINES, Refusal
from scoring.matching import SubmissionSpec
from scoring.matching.bounds import MAX_CELL_LENGTH, MAX_COLUMNS
from scoring.predictions import read_predictions
from scoring.shapes import shape_for
from scoring.task import Kind, Needs, Task

WAGE = Task(Kind.REGRESSION, "id", "y")
MODE = Task(Kind.MULTICLASS, "id", "y", ("bus", "car"))


def excerpts(text, task=WAGE, needs=Needs.NUMBER, ids=("71", "72", "73")):
    with pytest.raises(Refusal) as caught:
        read_predictions(text.encode(), SubmissionSpec(task, pa.array(ids)), shape_for(needs, task))
    assert {excerpt.fault for excerpt in caught.value.excerpts} <= set(caught.value.faults)
    return {excerpt.fault.code: excerpt for excerpt in caught.value.excerpts}


def drawn(excerpt):
    return {
        line.number: " ".join(f"[{cell.text}]" if cell.is_culprit else cell.text for cell in line.cells)
        for line in excerpt.lines
    }


@pytest.mark.parametrize(
    ("text", "code", "lines"),
    [
        ("id,y\n71,1\n72,\n73,high\n", "missing_values", {3: "72 []"}),
        ("id,y\n71,1\n72,\n73,high\n", "not_numbers", {4: "73 [high]"}),
        ("# made in R\n\ny;id\n1;71\n\ninf;72\n3;73\n", "infinite_values", {6: "[inf] 72"}),
        ("71,1\n72,NA\n73,3\n", "missing_values", {2: "72 [NA]"}),
        ("id,y\n71,1\n99,2\n73,3\n", "unknown_ids", {3: "[99] 2"}),
        ("id,y\n71,1\n72,2\n73,3\n71,4\n", "repeated_ids", {2: "[71] 1", 5: "[71] 4"}),
        ("id,y\n71,1\nid,y\n72,2\n73,x\n", "repeated_header", {3: "[id] [y]"}),
        ("id,y\n71,1\nid,y\n72,2\n73,x\n", "not_numbers", {5: "73 [x]"}),
        ("id,y\n71,1.5\n72,2,5\n73,3.5\n", "ragged_rows", {3: "[72,2,5]"}),
        ("a,b\n5,6\n7,8\n", "no_id_column", {2: "5 6", 3: "7 8"}),
    ],
)
def test_lines_and_culprits(text, code, lines):
    assert drawn(excerpts(text)[code]) == lines


def test_class_columns_are_marked_alone_or_together():
    found = excerpts("car,id,bus\n.5,71,.5\n7,72,.5\n.2,73,.2\n", MODE, Needs.PROBABILITY)
    assert drawn(found["out_of_range"]) == {3: "[7] 72 .5"}
    assert drawn(found["bad_sum"]) == {4: "[.2] 73 [.2]"}


def test_an_excerpt_of_a_huge_file_is_small():
    ids, names = [str(5000 + row) for row in range(200)], ["n" * 500 + str(column) for column in range(30)]
    rows = [",".join(["id", *names, "y"]), *(",".join([one, *"1" * 30, "é" * 3000]) for one in ids)]
    excerpt = excerpts("\n".join(rows), ids=ids)["not_numbers"]
    assert (len(excerpt.lines), excerpt.lines_left_out) == (EXCERPT_LINES, 200 - EXCERPT_LINES)
    assert (len(excerpt.header), excerpt.header[0], excerpt.header[-1]) == (MAX_COLUMNS, "id", "y")
    assert excerpt.header[1] == "n" * MAX_CELL_LENGTH + "…"
    assert excerpt.lines[0].cells[-1] == ("é" * MAX_CELL_LENGTH + "…", True)
