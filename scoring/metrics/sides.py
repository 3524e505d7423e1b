"""The metrics that are shown beside the one that ranks."""

from scoring.metrics.metric import Metric
from scoring.metrics.registry import all_metrics, get_metric
from scoring.task import Kind, Needs, Task

# Each figure tells a little about the public labels.
MAX_SIDE_METRICS = 3

_PREFERRED = {
    Kind.REGRESSION: ("rmse", "mae", "r2", "calibration_slope"),
    Kind.BINARY: ("auc", "brier", "ece", "log_loss", "accuracy", "balanced_accuracy", "f1"),
    Kind.MULTICLASS: ("accuracy", "log_loss", "brier", "balanced_accuracy", "macro_f1"),
}


def side_choices(metric: Metric, task: Task) -> tuple[Metric, ...]:
    """All that can be computed from a file made for `metric`, at least where its values allow."""
    labels_only = metric.needs.get(task.kind) is Needs.LABEL
    return tuple(
        other
        for other in all_metrics()
        if other.name != metric.name
        and task.kind in other.needs
        and (other.needs[task.kind] is Needs.LABEL or not labels_only)
    )


def side_metrics(metric: Metric, task: Task) -> tuple[Metric, ...]:
    choices = {other.name for other in side_choices(metric, task)}
    return tuple(get_metric(name) for name in _PREFERRED[task.kind] if name in choices)[:MAX_SIDE_METRICS]
