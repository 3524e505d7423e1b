"""What can be said of a submission when the true means or probabilities are known."""

from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats
from scoring.faults import Fault, Refusal
from scoring.histogram import BARS
from scoring.language import _
from scoring.metrics import Metric, Sample
from scoring.shapes.number import Number
from scoring.solution import Part
from scoring.task import Task


@dataclass(frozen=True)
class TruthHistograms:
    """The share of rows in each twentieth of 0 to 1."""

    predicted: list[float]
    true: list[float]
    divergence: float  # Kullback-Leibler, of the predictions from the truth


@dataclass(frozen=True)
class TruthReport:
    """mse = reducible + noise + luck."""

    mse: float
    reducible: float
    noise: float
    luck: float
    distance: float  # mean |p - truth|
    points: list[tuple[float, float]]  # (truth, prediction), for some of the rows
    histograms: TruthHistograms | None  # for probabilities


def against_truth(sample: Sample) -> TruthReport:
    """Splits the error by the truth. The predictions must be numbers, or probabilities from 0 to 1."""
    truth = _truth(sample.part, sample.task)
    if sample.task.is_binary and not 0 <= sample.predictions.min() <= sample.predictions.max() <= 1:
        message = _(
            "These predictions are not all between 0 and 1, so they can't be set against probabilities."
        )
        raise Refusal(Fault("not_probabilities", message))
    miss, noise = sample.p - truth, sample.y - truth
    shown = sample.some_rows()
    return TruthReport(
        mse=sample.mean((sample.p - sample.y) ** 2),
        reducible=sample.mean(miss**2),
        noise=sample.mean(noise**2),
        luck=-2 * sample.mean(miss * noise) + 0.0,
        distance=sample.mean(np.abs(miss)),
        points=list(zip(truth[shown].tolist(), sample.p[shown].tolist(), strict=True)),
        histograms=_histograms(sample, truth) if sample.task.is_binary else None,
    )


def oracle_score(part: Part, task: Task, metric: Metric) -> float | None:
    """The score of predicting the truth itself; None if the metric can't take those values."""
    truth = _truth(part, task)
    if not Number(task).suits(metric, truth):
        return None
    own_rows = Part(np.arange(len(truth)), part.y, part.weights, inputs=part.inputs)
    return metric.score(Sample(own_rows, truth, task))


def _truth(part: Part, task: Task) -> Floats:
    if part.truth is None or not len(part.rows) or task.is_multiclass:
        message = _("These rows have no known truth. It needs a truth column, and a number or two classes.")
        raise Refusal(Fault("no_truth", message))
    return part.truth


def _histograms(sample: Sample, truth: Floats) -> TruthHistograms:
    predicted, true = (
        np.bincount(np.clip(values * BARS, 0, BARS - 1).astype(int), sample.part.weights, BARS)
        / sample.weight
        for values in (sample.p, truth)
    )
    # Half a row in every bar keeps the divergence finite where the truth leaves one empty.
    p, q = ((shares * sample.size + 0.5) / (sample.size + BARS / 2) for shares in (predicted, true))
    return TruthHistograms(predicted.tolist(), true.tolist(), float(p @ np.log(p / q)))
