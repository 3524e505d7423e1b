"""One submission's report, and the known truth."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from pydantic import TypeAdapter
from scipy.stats import entropy
from sklearn.metrics import confusion_matrix

from scoring.faults import Refusal
from scoring.metrics import Sample, get_metric
from scoring.report import SubmissionReport, report
from scoring.task import Kind
from scoring.truth import against_truth, oracle_score
from tests.scoring.samples import BINARY, MULTICLASS, REGRESSION, TASKS, board, model, score, tied, world

PARTS = ("spread", "calibration", "roc", "residuals", "confusion", "confidence")


@pytest.mark.parametrize(
    ("name", "kind", "scale", "parts"),
    [
        ("mse", Kind.REGRESSION, 1, "spread calibration residuals"),
        ("auc", Kind.BINARY, 1, "spread calibration roc confusion"),
        ("auc", Kind.BINARY, 9, "spread roc"),
        ("f1", Kind.BINARY, 1, "confusion"),
        ("log_loss", Kind.MULTICLASS, 1, "confusion confidence"),
        ("accuracy", Kind.MULTICLASS, 1, "confusion"),
    ],
)
def test_a_report_has_the_parts_that_suit_and_is_small_enough_to_store(name, kind, scale, parts):
    metric, (y, truth) = get_metric(name), world(kind, 20_000)
    part = board(y, truth=truth if truth.ndim == 1 else None)
    found = report(part, TASKS[kind], metric, model(kind, truth, metric.needs[kind]) * scale)
    assert [part for part in PARTS if getattr(found, part)] == parts.split()
    assert next(iter(found.figures)) == name
    stored = json.dumps(asdict(found), allow_nan=False)
    assert len(stored) < 100_000
    assert TypeAdapter(SubmissionReport).validate_json(stored) == found


@pytest.mark.parametrize("shape", [tied, np.asarray])
def test_the_area_under_the_drawn_roc_curve_is_the_auc(shape):
    y, truth = world(Kind.BINARY, 5_000)
    found = report(board(y, truth + 1), BINARY, get_metric("auc"), shape(truth))
    false, true = np.transpose(found.roc)
    assert (found.roc[0], found.roc[-1]) == ((0, 0), (1, 1))
    assert np.trapezoid(true, false) == pytest.approx(found.figures["auc"], abs=5e-4)


def test_confusion_and_confidence():
    y, p = world(Kind.MULTICLASS, 20_000)
    found = report(board(y), MULTICLASS, get_metric("brier"), p)
    assert found.confusion.weight == confusion_matrix(y, p.argmax(axis=1)).tolist()
    assert all(abs(row.predicted - row.observed) < 0.04 for row in found.confidence)


def test_rare_classes_are_pooled():
    task = replace(MULTICLASS, classes=tuple("abcdefghijkl"))
    y = np.arange(12).repeat(np.arange(1, 13)).astype(float)
    found = report(board(y), task, get_metric("accuracy"), y).confusion
    assert found.classes == [*"fghijkl", "5 others"]
    assert np.diag(found.weight).tolist() == [6, 7, 8, 9, 10, 11, 12, 15]


def test_the_spread_of_predictions_gives_their_moments_and_quantiles():
    p = np.arange(1.0, 102)
    found = report(board(p), REGRESSION, get_metric("mse"), p).spread
    assert found == pytest.approx((51, p.std(), 1, 11, 51, 91, 101))


def test_reducible_error_noise_and_luck_add_up():
    random = np.random.default_rng(0)
    truth = random.normal(size=50_000)
    part = board(truth + random.normal(0, 2, 50_000), random.random(50_000), truth=truth)
    found = against_truth(Sample(part, truth + 0.5, REGRESSION))
    assert found.mse == pytest.approx(found.reducible + found.noise + found.luck)
    assert (found.reducible, found.distance) == pytest.approx((0.25, 0.5))
    assert found.noise == pytest.approx(4, rel=0.02)
    assert oracle_score(part, REGRESSION, get_metric("mse")) == pytest.approx(found.noise)
    assert oracle_score(part, REGRESSION, get_metric("rmsle")) is None


def test_the_divergence_ignores_which_row_has_which_value():
    y, truth = world(Kind.BINARY, 2_000)
    part = board(y, truth=truth)
    shuffled = against_truth(Sample(part, truth[::-1], BINARY))
    assert shuffled.histograms.divergence == 0
    assert shuffled.reducible > 0.05
    expected = entropy(*(np.histogram(values, 20, (0, 1))[0] + 0.5 for values in (truth**2, truth)))
    assert against_truth(Sample(part, truth**2, BINARY)).histograms.divergence == pytest.approx(expected)
    assert oracle_score(part, BINARY, get_metric("accuracy")) == score("accuracy", y, truth > 0.5)


def test_without_a_truth_or_probabilities_there_is_a_refusal():
    with pytest.raises(Refusal, match="no known truth"):
        against_truth(Sample(board([0, 1]), np.zeros(2), BINARY))
    with pytest.raises(Refusal, match="between 0 and 1"):
        against_truth(Sample(board([0, 1], truth=np.zeros(2)), np.array([-1.0, 3]), BINARY))


def test_the_custom_loss_is_reported_only_where_a_formula_was_given():
    part, mse = board(np.arange(20.0)), get_metric("mse")
    assert "formula" not in report(part, REGRESSION, mse, part.y + 2).figures
    own = get_metric("formula").bind({"formula": "3 * abs(p - y)"})
    assert report(part, REGRESSION, mse, part.y + 2, [own]).figures["formula"] == pytest.approx(6)
