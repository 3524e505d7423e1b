"""What a row of a submission holds. Ask `shape_of(metric, task)`, and don't branch on the answer's type."""

from scoring.metrics import Metric
from scoring.shapes.base import Pooling, Rule, Shape
from scoring.shapes.class_probabilities import ClassProbabilities
from scoring.shapes.label import Label
from scoring.shapes.number import NonNegative, Number, Positive
from scoring.shapes.probability import Probability, Score
from scoring.shapes.quantiles import Interval, Quantiles
from scoring.shapes.several import Several
from scoring.task import Needs, Task

__all__ = ["SHAPES", "Pooling", "Rule", "Shape", "shape_for", "shape_of"]

# Of two that meet the same needs, the first that fits the task is taken.
SHAPES: list[type[Shape]] = [
    Number,
    NonNegative,
    Positive,
    Score,
    ClassProbabilities,
    Probability,
    Label,
    Quantiles,
    Interval,
]


def shape_for(needs: Needs, task: Task, **parameters: object) -> Shape:
    return next(shape(task, parameters) for shape in SHAPES if shape.needs is needs and shape.fits(task))


def shape_of(metric: Metric, task: Task) -> Shape:
    """The shape of the predictions that a metric takes. The metric must suit the task."""
    if task.targets:
        pairs = zip(metric.terms, task.targets, strict=True)
        return Several(task, shapes=tuple(shape_of(term, target) for term, target in pairs))
    parameters = {"levels": metric.levels} if metric.levels else metric.values
    return shape_for(metric.needs[task.kind], task, **parameters)
