import numpy as np
import pyarrow as pa
from pyarrow import csv

from scoring.baselines import BASELINES
from scoring.matching import encode_target, infer_task
from scoring.metrics import Sample, get_metric
from scoring.reading import Table, read_table
from scoring.solution import Part

REGRESSIONS = [name for name, baseline in BASELINES.items() if not baseline.is_forecast]


def table_of(**columns):
    sink = pa.BufferOutputStream()
    csv.write_csv(pa.table({name: pa.array(v, from_pandas=True) for name, v in columns.items()}), sink)
    return read_table(bytes(sink.getvalue()))


def rows_of(table, start, stop=None):
    return Table(table.cells[start:stop], table.numeric)


def messy(rows, kind, seed=0):
    """Gaps, a constant, a category, free text and a mostly zero column, with a strong signal in x."""
    rng = np.random.default_rng(seed)
    x, group = rng.normal(size=rows), rng.choice(["a", "b", "c"], rows)
    index = 2 * x + (group == "b") + rng.normal(size=rows) / 2
    y = {
        "regression": np.maximum(index + 4, 0.01),
        "binary": np.where(index > 1, "yes", "no"),
        "multiclass": np.array(["low", "mid", "high"])[np.digitize(index, [-0.5, 1.5])],
    }[kind]
    return table_of(
        id=np.arange(rows),
        x=x,
        gaps=np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows)),
        zeros=np.where(rng.random(rows) < 0.8, 0, rng.random(rows)),
        same=np.ones(rows),
        group=group,
        name=[f"person {row}" for row in range(rows)],
        y=y,
    )


def problem(table, train_rows, metric_name, target="y"):
    """The arguments of fit_baseline after the name."""
    metric = get_metric(metric_name)
    task = infer_task(table, target, "id", metric, None)
    return rows_of(table, 0, train_rows), rows_of(table, train_rows), task, metric


def score_on(test, task, metric, predictions):
    y = encode_target(test, task.target_column, task)
    return metric.score(Sample(Part(np.arange(len(y)), y), predictions, task))
