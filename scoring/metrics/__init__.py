"""The one registry of metrics: `get_metric("auc").score(Sample(solution.public, predictions, task))`."""

from scoring.metrics.metric import Direction, Metric
from scoring.metrics.notes import public_notes
from scoring.metrics.registry import all_metrics, get_metric
from scoring.metrics.sides import MAX_SIDE_METRICS, side_choices, side_metrics
from scoring.sample import DEFAULT_QUANTILE, Sample

__all__ = [
    "DEFAULT_QUANTILE",
    "MAX_SIDE_METRICS",
    "Direction",
    "Metric",
    "Sample",
    "all_metrics",
    "get_metric",
    "public_notes",
    "side_choices",
    "side_metrics",
]
