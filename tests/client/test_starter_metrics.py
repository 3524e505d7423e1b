"""The starters aim at each point metric, and validate by it."""

import numpy as np
import pytest

from competition.baselines.table import baseline_rows
from tests.client.test_starters import NUMBER, OF_FIRMS, WEIGHTED, panel, policies, skewed
from tests.client.test_starters import run_both as run_both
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
