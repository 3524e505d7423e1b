"""The starters aim at each point metric, and validate by it."""

import numpy as np
import pytest
from sklearn import metrics

from competition.baselines.table import baseline_rows
from scoring.metrics import Sample, actuarial, agreement, forecasting, formula
from scoring.task import Kind, Task
from tests.client.test_starters import NUMBER, OF_FIRMS, WEIGHTED, panel, policies, rscript, skewed
from tests.client.test_starters import run_both as run_both
from tests.scoring.samples import REGRESSION, board
from tests.support.cast import drain

SIZED = panel().eval("y = y * (1 + firm % 7)")
GRADED = skewed().assign(y=lambda t: np.array(["low", "medium", "high"])[np.digitize(t.y, [6, 12])])
CASES = {
    "mape": (skewed(), {"metric": "mape"}),
    "mase": (SIZED, {"metric": "mase", **OF_FIRMS}),
    "rmsse": (SIZED, {"metric": "rmsse", **OF_FIRMS, "weight_column": ""}),
    "gamma": (skewed(), {"metric": "gamma_deviance", **WEIGHTED}),
    "tweedie": (policies(), {"metric": "tweedie_deviance", "power": 1.7, "exposure_column": "years"}),
    "gini": (policies(), {"metric": "gini", **WEIGHTED}),
    "linear formula": (skewed(), {"metric": "formula", "formula": "where(p < y, 3, 1) * abs(p - y)"}),
    "formula": (policies(), {"metric": "formula", "formula": f"exp(`{NUMBER}`) * (sqrt(p) - sqrt(y))^2"}),
    "hidden": (skewed(), {"metric": "formula", "formula": "w * (p - y)^2", "drop": ["w"]}),
    "qwk": (GRADED, {"metric": "qwk"}),
}


@pytest.mark.thorough
@pytest.mark.parametrize("case", CASES)
def test_starters_score_like_the_linear_baseline(case, cast, run_both):
    table, settings = CASES[case]
    contest = cast.contest(data=table, target="y", seed=1, **settings)
    drain()
    linear = next(row for row in baseline_rows(contest.access(cast.teacher)) if row.name == "linear")
    is_tuned = case in ("formula", "qwk")  # the baseline goes on to adjust its predictions
    for item in run_both(contest):
        assert item["public_score"] == pytest.approx(linear.public_score, rel=0.5 if is_tuned else 0.01)
        if case == "hidden":
            assert item["cv_score"] is None
        else:
            assert item["cv_score"] == pytest.approx(linear.cv_score, rel=0.5 if is_tuned else 0.3)


@pytest.mark.thorough
@pytest.mark.parametrize("is_weighted", [False, True])
def test_each_metrics_code_gives_the_sites_score(is_weighted, tmp_path):
    rng = np.random.default_rng(0)
    y, p, series = rng.integers(1, 4, (3, 60)).astype(float)
    w = rng.uniform(0.1, 3, 60) if is_weighted else np.ones(60)
    inputs = {"scale": series / 2, "squared_scale": series, "series": series, "column:c": series}
    given = {"power": 1.2, "formula": "where(p < y | !(c > 1), 3, c) * max(p - y, -1)^2 - (p == y)"}
    names = {"y": y, "p": p, "w": w, "column1": series} | {k: v for k, v in inputs.items() if ":" not in k}
    lines = [f"{name} <- c({', '.join(map(str, values))})" for name, values in names.items()]
    expected, classes = [], Task(Kind.MULTICLASS, "id", "y", ("0", "1", "2", "3"))
    for family in (forecasting, actuarial, agreement, formula):
        for metric in (each.bind(given) for each in family.METRICS):
            task = classes if family is agreement else REGRESSION
            expected.append(metric.score(Sample(board(y, w, inputs=inputs), p, task)))
            code = metric.code_for(task.kind, is_weighted=is_weighted)
            scope = {"np": np, "metrics": metrics, "CLASSES": classes.classes, **names}
            assert eval(code.python, scope) == pytest.approx(expected[-1]), metric.name
            lines.append(f"cat({code.r}, '')")
    (script := tmp_path / "scores.R").write_text("\n".join(lines))
    assert [float(word) for word in rscript(script).stdout.split()] == pytest.approx(expected, rel=1e-5)
