import csv
import io

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.matching import SubmissionSpec, read_solution
from scoring.metrics import Sample, all_metrics, get_metric
from scoring.predictions import read_predictions
from scoring.preparing import handout, solution_csv
from scoring.preparing.writing import table_csv
from scoring.shapes import shape_of
from scoring.task import Kind
from tests.scoring.preparing.tables import people, prepare, with_classes

COLUMNS = {
    Kind.REGRESSION: people(),
    Kind.BINARY: with_classes(people(), ["no", "yes", "no", "no"] * 125),
    Kind.MULTICLASS: with_classes(people(), ["1: bus", "2: car, shared", "1: bus", "3: tram"] * 125),
}
CELLS = st.one_of(st.none(), st.text('a1 ,"\n\r;é', min_size=1, max_size=5))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1), st.integers(0, 3))
def test_any_text_reads_back(rows, skipped):
    table = pa.table([pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)], ["a,b", "c"])
    found = list(csv.reader(io.StringIO(table_csv(table.slice(skipped)).decode(), newline="")))
    assert found == [["a,b", "c"], *([cell or "" for cell in row] for row in rows[skipped:])]


def test_quotes_appear_only_where_needed():
    table = pa.table({"code": ["007", None], "name": ["NA", 'Côte "d", x']})
    assert table_csv(table) == 'code,name\n007,NA\n,"Côte ""d"", x"\n'.encode()


def test_a_file_written_in_batches_is_the_whole_table(monkeypatch):
    prepared = prepare(people())
    monkeypatch.setattr(handout, "_BYTES_AT_ONCE", 50)
    assert prepared.train_csv() == table_csv(prepared.train)


@pytest.mark.parametrize(
    ("metric", "kind"),
    [(m.name, kind) for m in all_metrics() if m.ranks and not m.inputs for kind in m.needs],
)
def test_the_sample_is_a_valid_submission(metric, kind):
    prepared, metric = prepare(COLUMNS[kind], metric), get_metric(metric)
    solution, shape = prepared.solution, shape_of(metric, prepared.solution.task)
    read = read_predictions(prepared.sample_csv(metric), SubmissionSpec(solution.task, solution.ids), shape)
    assert metric.score(Sample(solution.private, read.values, solution.task)) is not None


@pytest.mark.parametrize(
    ("kind", "metric", "line"),
    [(Kind.BINARY, "auc", "0.25"), (Kind.BINARY, "f1", "no"), (Kind.MULTICLASS, "log_loss", "0.5,0.25,0.25")],
)
def test_the_sample_is_the_training_constant(kind, metric, line):
    sample = prepare(COLUMNS[kind], metric).sample_csv(get_metric(metric))
    assert {row.split(",", 1)[1] for row in sample.decode().splitlines()[1:]} == {line}


@pytest.mark.parametrize(
    ("columns", "metric", "choices"),
    [
        (people() | {"w": np.arange(500) / 7}, "mse", {"weight_column": "w", "truth_column": "school"}),
        (people() | {"Weight": np.arange(500)}, "mse", {"target": "Weight", "weight_column": "wage"}),
        (people() | {"usage": np.arange(500)}, "mse", {"target": "usage"}),
        (people() | {"weight": np.arange(500)}, "mse", {"target": "weight"}),
        (people() | {"id": np.arange(500)}, "mse", {"target": "id"}),
        (COLUMNS[Kind.BINARY], "auc", {}),
        (COLUMNS[Kind.MULTICLASS], "accuracy", {}),
    ],
)
def test_the_solution_file_reads_back(columns, metric, choices):
    solution = prepare(columns, metric, **choices).solution
    read = read_solution(solution_csv(solution), get_metric(metric))
    assert (read.ids, read.task.classes) == (solution.ids, solution.task.classes)
    for name in ("y", "usage", "weights", "truth"):
        assert np.array_equal(getattr(read, name), getattr(solution, name))


def test_the_preview_describes_the_training_rows():
    columns = {"age": [20, 40, "", 30] * 25, "sex": ["f", "f", "f", "m"] * 25, "y": [0, 1, 1, 1] * 25}
    prepared = prepare(columns | {"t": range(100)}, "auc", split="time", split_column="t", drop=("t",))
    preview = prepared.columns()
    assert [
        [column[key] for key in ("name", "role", "type", "missing", "summary")] for column in preview
    ] == [
        ["id", "id", "number", 0, "Identifies the row"],
        ["age", "feature", "number", 20, "20 to 40, mean 30"],
        ["sex", "feature", "text", 0, "“f” 75.0%, “m” 25.0%"],
        ["y", "target", "number", 0, "“1” 75.0%, “0” 25.0%"],
    ]
    assert preview[2]["examples"] == prepared.train["sex"].to_pylist()[:5]
