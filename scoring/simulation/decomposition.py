"""Splits a method's expected squared error into squared bias, variance and noise."""

from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.simulation.lab import Lab

_CHART_POINTS = 100


@dataclass(frozen=True)
class LabChart:
    """Each list runs along `x`: the one feature if there is only one, and otherwise the truth."""

    x_title: str
    x: list[float]
    truth: list[float]
    mean: list[float]
    fits: list[list[float]]  # one list for each training set


@dataclass(frozen=True)
class BiasVariance:
    """expected_mse = squared_bias + variance + noise."""

    squared_bias: float  # an unbiased estimate, so it can fall just below zero
    variance: float
    noise: float
    expected_mse: float
    chart: LabChart
    notes: tuple[str, ...]


def decompose(lab: Lab, predictions: Floats) -> BiasVariance:
    """`predictions` has a row for each test row and a column for each training set."""
    if predictions.ndim != 2 or len(predictions) != len(lab.truth) or predictions.shape[1] < 2:
        message = _(
            "The predictions need {rows} rows, and a column for each training set.", rows=len(lab.truth)
        )
        raise Refusal(Fault("wrong_shape", message))
    variance = float(predictions.var(axis=1, ddof=1).mean())
    # The mean of the fits still carries a part of their variance, which would pass for bias.
    squared_bias = (
        float(np.mean((predictions.mean(axis=1) - lab.truth) ** 2)) - variance / predictions.shape[1]
    )
    notes = {
        _("Every column is the same, so the variance is zero. Fit each training set on its own."): (
            not np.ptp(predictions, axis=1).any()
        ),
        _("The squared bias is an estimate. Below zero means too small to tell from zero."): squared_bias < 0,
    }
    return BiasVariance(
        squared_bias,
        variance,
        lab.noise_variance,
        squared_bias + variance + lab.noise_variance,
        _chart(lab, predictions),
        tuple(note for note, applies in notes.items() if applies),
    )


def _chart(lab: Lab, predictions: Floats) -> LabChart:
    title, x = next(iter(lab.x.items())) if len(lab.x) == 1 else (_("True value"), lab.truth)
    rows = np.argsort(x, kind="stable")[np.linspace(0, len(x) - 1, _CHART_POINTS).round().astype(int)]
    shown = predictions[rows]
    return LabChart(
        title, x[rows].tolist(), lab.truth[rows].tolist(), shown.mean(axis=1).tolist(), shown.T.tolist()
    )
