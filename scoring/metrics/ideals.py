"""The best value of a figure for which neither higher nor lower is better."""

from scoring.metrics.metric import Metric
from scoring.task import Kind, Task


def ideal_value(metric: Metric, task: Task) -> float | None:
    if metric.name == "balance":
        can_be_negative = task.kind is Kind.REGRESSION and task.train_range and task.train_range[0] < 0
        return 0 if can_be_negative else 1
    return {"calibration_slope": 1, "calibration_intercept": 0}.get(metric.name)
