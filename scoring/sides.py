"""The metrics that are shown beside the one that ranks."""

from contextlib import suppress

from scoring.faults import Refusal
from scoring.metrics import Metric, all_metrics
from scoring.shapes import shape_of
from scoring.task import Kind, Task

# Each figure tells a little about the public labels.
MAX_SIDE_METRICS = 3

_PREFERRED = {
    Kind.REGRESSION: ("coverage", "width", "rmse", "mae", "r2", "calibration_slope"),
    Kind.BINARY: ("auc", "brier", "ece", "log_loss", "accuracy", "balanced_accuracy", "f1"),
    Kind.MULTICLASS: ("accuracy", "log_loss", "brier", "balanced_accuracy", "macro_f1"),
}


def side_choices(metric: Metric, task: Task) -> tuple[Metric, ...]:
    """All that can be computed from a file made for `metric`, at least where its values allow."""
    shape = shape_of(metric, task)
    met, others = {shape.needs, *shape.also_meets}, []
    for each in all_metrics():
        with suppress(Refusal):  # such as an interval's metric beside one quantile
            others.append(each.beside(metric, {}))
    return tuple(each for each in others if each.name != metric.name and each.needs.get(task.kind) in met)


def side_metrics(metric: Metric, task: Task) -> tuple[Metric, ...]:
    choices = {other.name: other for other in side_choices(metric, task)}
    names = dict.fromkeys((*metric.sides, *_PREFERRED.get(task.kind, ())))
    preferred = (choices[name] for name in names if name in choices)
    return tuple(preferred)[:MAX_SIDE_METRICS]
