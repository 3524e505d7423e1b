"""The one registry of metrics: `get_metric("auc").score(Sample(solution.public, predictions, task))`."""

from scoring.metrics.metric import (
    Code,
    Direction,
    Group,
    Method,
    Metric,
    Parameter,
    check_parameters,
    with_parameters,
)
from scoring.metrics.registry import all_metrics, all_parameters, get_metric, implied_metric
from scoring.sample import Sample

__all__ = [
    "Code",
    "Direction",
    "Group",
    "Method",
    "Metric",
    "Parameter",
    "Sample",
    "all_metrics",
    "all_parameters",
    "check_parameters",
    "get_metric",
    "implied_metric",
    "with_parameters",
]
