"""What a starter needs to know to aim its linear model at the metric, beyond a quantile or a link."""

from dataclasses import replace
from typing import Any

import numpy as np

from scoring.class_order import in_order
from scoring.formula import parse_formula
from scoring.metrics import Metric
from scoring.metrics.agreement import CLASS_ORDER
from scoring.metrics.formula import FORMULA, outside_domain
from scoring.metrics.inputs import SERIES_INPUTS
from scoring.task import Task

# `Metric.row_importance`, in code that is both Python and R.
_IMPORTANCE = {"mape": "1 / abs(y)", "mase": "1 / scale", "rmsse": "1 / squared_scale"}


def aim_facts(metric: Metric, task: Task) -> dict[str, Any]:
    power, order = metric.variance_power, metric.values.get(CLASS_ORDER.name, ())
    if CLASS_ORDER in metric.parameters and task.is_multiclass:  # so that their numbers follow their order
        task = replace(task, classes=tuple(in_order(task.classes, order)))
    return {
        "task": task,
        "is_scaled": bool(set(metric.inputs) & set(SERIES_INPUTS)),
        "importance": _IMPORTANCE.get(metric.name, ""),
        "power": repr(power) if power != 1 else "",
        "needs_positive_target": power >= 2,
        "domain": _domain(metric, task),
    }


def _domain(metric: Metric, task: Task) -> list[str]:
    """Bounds within which predictions are safe, if a formula can't take some that a model may well give."""
    if not (task.train_range and (formula := metric.values.get(FORMULA.name))):
        return []
    low, high = task.train_range
    likely = np.array([2 * low - high, low, high, 2 * high - low])
    if not outside_domain(parse_formula(formula), likely, task).any():
        return []
    return [f"{end:.9g}" for end in (low + (high - low) / 1e4, high - (high - low) / 1e4)]
