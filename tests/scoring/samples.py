"""Generated boards and predictions for the tests of statistics and charts."""

import numpy as np
from scipy.stats import gamma

from scoring.metrics import Sample, all_metrics, get_metric
from scoring.metrics.inputs import SCALE, SERIES, SQUARED_SCALE
from scoring.solution import Part
from scoring.task import Kind, Needs, Task

REGRESSION = Task(Kind.REGRESSION, "id", "wage")
BINARY = Task(Kind.BINARY, "id", "claim", ("no", "yes"))
MULTICLASS = Task(Kind.MULTICLASS, "id", "pain", ("none", "mild", "moderate", "severe"))
TASKS = {task.kind: task for task in (REGRESSION, BINARY, MULTICLASS)}

CASES = [(metric.name, kind) for metric in all_metrics() for kind in metric.needs]
RANKING_CASES = [(name, kind) for name, kind in CASES if get_metric(name).ranks]
INPUTS = {SCALE: 2.0, SQUARED_SCALE: 9.0, SERIES: 0.0}


def board(y, weights=None, **columns):
    columns.setdefault("inputs", {name: np.full(len(y), value) for name, value in INPUTS.items()})
    return Part(np.arange(len(y)), np.asarray(y, dtype=float), weights, **columns)


def score(name, y, predictions, task=BINARY, weights=None, **parameters):
    return (
        get_metric(name)
        .bind(parameters)
        .score(Sample(board(y, weights), np.asarray(predictions, float), task))
    )


def world(kind, rows, seed=0):
    """Outcomes, and the true means or probabilities that they were drawn from."""
    random = np.random.default_rng(seed)
    if kind is Kind.REGRESSION:
        truth = random.gamma(4, 2, rows) + 1
        return random.gamma(8, truth / 8), truth
    if kind is Kind.BINARY:
        truth = random.beta(1.5, 2.5, rows)
        return (random.random(rows) < truth).astype(float), truth
    truth = random.dirichlet([1, 2, 1, 0.5], rows)
    return (random.random((rows, 1)) > truth.cumsum(axis=1)[:, :-1]).sum(axis=1).astype(float), truth


def model(kind, truth, needs=None, noise=0.3, seed=1):
    """The truth, blurred, in the form that a metric needs."""
    blur = np.exp(noise * np.random.default_rng(seed).standard_normal(truth.shape))
    values = truth * blur
    if kind is Kind.BINARY:
        values = values / (values + 1 - truth)
    elif kind is Kind.MULTICLASS:
        values = values / values.sum(axis=1, keepdims=True)
    return as_needed(values, needs)


def as_needed(values, needs):
    if needs in (Needs.QUANTILES, Needs.INTERVAL):  # the true ones, if the values are the true means
        levels = get_metric("wis" if needs is Needs.QUANTILES else "interval_score").levels
        return np.outer(values, gamma.ppf(levels, 8) / 8)
    if needs is not Needs.LABEL:
        return values
    return (values.argmax(axis=1) if values.ndim == 2 else values > 0.5).astype(float)


def tied(values):
    """Few distinct values, none of them 0 or 1."""
    coarse = (np.floor(values * 5) + 0.5) / 5
    return coarse / coarse.sum(axis=1, keepdims=True) if values.ndim == 2 else coarse


def constant(values):
    return np.broadcast_to(values.mean(axis=0), values.shape).copy()
