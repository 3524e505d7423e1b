"""Everything about one submission on one board. It shows single labels, so it waits for the reveal."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from scoring.arrays import Floats
from scoring.calibration import Bin, quantile_bins
from scoring.consistency import Calibration, calibration_report
from scoring.faults import Refusal
from scoring.histogram import Histogram, histogram
from scoring.language import ngettext
from scoring.metrics import Metric, Sample, get_metric
from scoring.metrics.classes import tally
from scoring.quantile_report import QuantileReport, RowNamer, quantile_report
from scoring.shapes import shape_of
from scoring.sides import side_choices
from scoring.solution import Part
from scoring.task import Kind, Task
from scoring.truth import TruthReport, against_truth

MAX_CLASSES = 8
_ROC_STEPS = 100


class Spread(NamedTuple):
    mean: float
    standard_deviation: float
    lowest: float
    tenth: float
    median: float
    ninetieth: float
    highest: float


@dataclass(frozen=True)
class Residuals:
    points: list[tuple[float, float]]  # (predicted, observed), for some of the rows
    histogram: Histogram  # of observed - predicted, for all of them


@dataclass(frozen=True)
class Confusion:
    """`weight[true][predicted]`. Past eight classes, the rarest are pooled as the last."""

    classes: list[str]
    weight: list[list[float]]
    pooled: bool


@dataclass(frozen=True)
class SubmissionReport:
    """A part that doesn't suit the predictions is None. The size doesn't grow with the rows."""

    kind: Kind
    rows: int
    figures: dict[str, float | None]  # by metric, the ranking one first
    histogram: Histogram
    spread: Spread | None
    calibration: Calibration | None
    roc: list[tuple[float, float]] | None  # (false positive rate, true positive rate)
    residuals: Residuals | None
    confusion: Confusion | None
    confidence: list[Bin] | None  # several classes: the top probability against how often it was right
    truth: TruthReport | None
    quantiles: QuantileReport | None = None
    # With several targets, each has its report here, and the figures above are the score and its parts.
    targets: dict[str, "SubmissionReport"] = field(default_factory=dict)


def report(
    part: Part,
    task: Task,
    metric: Metric,
    predictions: Floats,
    sides: Iterable[Metric] = (),
    name_rows: RowNamer | None = None,
) -> SubmissionReport:
    """A submission's report. `predictions` were read as `metric` needs; `sides` bring their parameters."""
    if faults := metric.check_labels(part, task):
        raise Refusal(*faults)
    sample = Sample(part, predictions, task)
    shape = shape_of(metric, task)
    # One such as the custom loss has only an example for its parameter, unless it is among `sides`.
    settled = (
        other
        for other in side_choices(metric, task)
        if not any(parameter.is_required for parameter in other.parameters)
    )
    others = {other.name: other for other in (*settled, *sides)}
    usable = [
        other
        for other in others.values()
        if shape.suits(other, predictions) and part.inputs.keys() >= set(other.inputs)
    ]
    figures = {each.name: each.score(sample) for each in (metric, *usable)}
    means = shape.suits(get_metric("mcb"), predictions)
    return SubmissionReport(
        kind=task.kind,
        rows=sample.size,
        figures=figures,
        histogram=shape.histogram(sample.p),
        spread=spread(sample) if shape.is_number else None,
        calibration=calibration_report(sample) if means else None,
        roc=roc(sample) if figures.get("auc") is not None else None,
        residuals=residuals(sample) if shape.is_number and task.is_numeric else None,
        confusion=confusion(sample) if "accuracy" in figures else None,
        confidence=confidence(sample) if shape.is_class_probabilities else None,
        truth=against_truth(sample) if means and part.truth is not None else None,
        quantiles=quantile_report(sample, metric, name_rows) if shape.levels else None,
        targets={
            each.target_column: report(part.of_target(index), each, term, own, name_rows=name_rows)
            for index, (each, term, own) in enumerate(
                zip(task.targets, metric.terms, shape.split(predictions), strict=False)
            )
        },
    )


def spread(sample: Sample) -> Spread:
    levels = sample.levels
    reached = levels.weight.cumsum()
    marks = levels.values[np.searchsorted(reached, reached[-1] * np.array([0, 0.1, 0.5, 0.9]))]
    mean = sample.mean(sample.p)
    deviation = sample.mean((sample.p - mean) ** 2) ** 0.5 if len(levels.values) > 1 else 0.0
    return Spread._make([mean, deviation, *marks.tolist(), float(levels.values[-1])])


def roc(sample: Sample) -> list[tuple[float, float]]:
    """The curve's corners; where there are very many, some that lie evenly along it."""
    levels = sample.levels
    false, true = (
        np.append(0, weight[::-1].cumsum()) for weight in (levels.weight - levels.total, levels.total)
    )
    false, true = false / false[-1], true / true[-1]
    kept = np.arange(len(false))
    if len(kept) > 2 * _ROC_STEPS:
        after = np.searchsorted(false + true, np.linspace(0, 2, _ROC_STEPS)[1:])
        kept = np.unique(np.concatenate(([0], after - 1, after)))
    return list(zip(false[kept].tolist(), true[kept].tolist(), strict=True))


def residuals(sample: Sample) -> Residuals:
    shown = sample.some_rows()
    points = list(zip(sample.p[shown].tolist(), sample.y[shown].tolist(), strict=True))
    return Residuals(points, histogram(sample.y - sample.p))


def confusion(sample: Sample) -> Confusion:
    classes = sample.task.classes
    kept = np.arange(len(classes))
    if len(classes) > MAX_CLASSES:
        kept = np.sort(np.argsort(-tally(sample).true, kind="stable")[: MAX_CLASSES - 1])
    names = [classes[index] for index in kept]
    if rest := len(classes) - len(kept):
        names.append(ngettext("{count:,} other", "{count:,} others", rest))
    place = np.full(len(classes), len(kept))
    place[kept] = np.arange(len(kept))
    size = len(names)
    cell = place[sample.true_class] * size + place[sample.predicted_class]
    weight = np.bincount(cell, sample.part.weights, size * size).astype(np.float64)
    return Confusion(names, weight.reshape(size, size).tolist(), pooled=rest > 0)


def confidence(sample: Sample) -> list[Bin]:
    right = np.equal(sample.predicted_class, sample.true_class).astype(np.float64)
    part = Part(np.arange(sample.size), right, sample.part.weights)
    return quantile_bins(Sample(part, sample.p.max(axis=1), sample.task)).bins()
