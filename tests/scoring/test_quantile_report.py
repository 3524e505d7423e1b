"""Quantiles' metrics against scoringrules, their uncertainty, and what their report says."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scoringrules
from scipy import stats
from scipy.signal import lfilter

from competition.charts import report_charts
from scoring.command import main
from scoring.comparison import compare
from scoring.metrics import Sample, get_metric
from scoring.quantile_calibration import level_bins
from scoring.quantile_report import quantile_report
from scoring.report import report
from tests.scoring.samples import REGRESSION, board, score

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
WIS = get_metric("wis").bind({"quantiles": LEVELS})
RANDOM = np.random.default_rng(0)
Y, WEIGHTS, QUANTILES = RANDOM.normal(size=200), RANDOM.random(200), np.sort(RANDOM.normal(size=(200, 5)))


def reported(y, quantiles, metric=WIS, **columns):
    return quantile_report(Sample(board(y, **columns), quantiles, REGRESSION), metric)


def test_the_scores_are_those_of_the_literature():
    def ours(name, **more):
        return score(name, Y, QUANTILES, REGRESSION, WEIGHTS, quantiles=LEVELS[::-1], **more)

    losses = [scoringrules.quantile_score(Y, QUANTILES[:, at], level) for at, level in enumerate(LEVELS)]
    assert ours("pinball") == pytest.approx(np.average(np.mean(losses, axis=0), weights=WEIGHTS))
    outer = scoringrules.interval_score(Y, QUANTILES[:, 0], QUANTILES[:, 4], 0.1)
    inner = scoringrules.interval_score(Y, QUANTILES[:, 1], QUANTILES[:, 3], 0.5)
    assert ours("interval_score") == pytest.approx(np.average(outer, weights=WEIGHTS))
    assert ours("interval_score", interval=0.5) == pytest.approx(np.average(inner, weights=WEIGHTS))
    # As Bracher, Ray, Gneiting and Reich define it, from the median and the central intervals.
    wis = (np.abs(Y - QUANTILES[:, 2]) / 2 + 0.05 * outer + 0.25 * inner) / 2.5
    assert ours("wis") == pytest.approx(np.average(wis, weights=WEIGHTS))


@pytest.mark.parametrize(
    ("flags", "columns", "metric"),
    [
        (["--quantiles", "0.95,0.05"], ["q0.05", "q0.95"], "pinball"),
        (["--interval", "0.9"], ["lower", "upper"], "interval_score"),
    ],
)
def test_the_command_takes_levels(tmp_path, capsys, flags, columns, metric):
    pd.DataFrame({"y": Y}).to_csv(solution := tmp_path / "y.csv", index_label="id")
    pd.DataFrame(QUANTILES[:, ::4], columns=columns).to_csv(file := tmp_path / "p.csv", index_label="id")
    interval = scoringrules.interval_score(Y, *QUANTILES[:, ::4].T, 0.1).mean()
    assert main([str(solution), str(file), *flags, "--metric", metric, "--metric", "width", "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)["public"]
    assert scores[metric] == pytest.approx(interval if metric == "interval_score" else interval * 0.025)
    assert main([str(solution), str(file), *flags, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["public"] == {metric: scores[metric]}
    assert scores["width"] == pytest.approx(np.ptp(QUANTILES, axis=1).mean())


@pytest.mark.parametrize("structure", ["rows", "units", "periods"])
def test_intervals_for_the_score_and_the_coverage_allow_for_the_structure(structure):
    truth, random, held = np.tile(stats.norm.ppf(LEVELS), (400, 1)), np.random.default_rng(1), []
    expected = 2 * stats.norm.pdf(truth[0]).mean()
    for _ in range(80):
        y, columns = random.normal(size=400), {}
        if structure == "units":
            columns["units"] = np.arange(400) // 8
            y = 0.9 * random.normal(size=50).repeat(8) + 0.19**0.5 * y
        elif structure == "periods":
            columns["periods"], y = np.arange(400), lfilter([0.6], [1, -0.8], y)
        found = compare(board(y, **columns), REGRESSION, WIS, truth, truth + 1).first
        low, high = reported(y, truth, **columns).intervals[0].coverage_range
        held.append((found.low < expected < found.high, low < 0.9 < high))
    assert np.mean(held, axis=0).min() > 0.86


def test_the_true_quantiles_of_a_count_are_calibrated():
    means = np.random.default_rng(0).gamma(2, 0.5, 5000)
    y, truth = np.random.default_rng(1).poisson(means), stats.poisson.ppf(LEVELS, means[:, None])
    assert reported(y, truth).shares_below == pytest.approx(LEVELS, abs=0.01)
    assert reported(y, truth + 1).shares_below[2] > 0.65


@pytest.mark.parametrize(("rows", "shown"), [(99, []), (100, [0.05, 0.95]), (200, [0.05, 0.25, 0.75, 0.95])])
def test_few_public_rows_show_few_levels(rows, shown):
    bins = level_bins(Sample(board(Y[:rows]), QUANTILES, REGRESSION), LEVELS, 50)
    assert [each.predicted for each in bins] == shown


@pytest.mark.parametrize("levels", [(0.9,), (0.5, 0.9), LEVELS, tuple(np.arange(1, 100) / 100)])
@pytest.mark.parametrize("rows", [1, 2, 200])
def test_every_report_can_be_drawn(levels, rows):
    metric, part = get_metric("pinball").bind({"quantiles": levels}), board(Y[:rows])
    values = np.tile(stats.norm.ppf(levels), (rows, 1))
    values = values if len(levels) > 1 else values[:, 0]
    in_time = replace(part, periods=np.arange(rows))
    for each in (
        part,
        in_time,
        replace(in_time, units=np.arange(rows) % 3),
        replace(part, periods=part.rows // 9),
    ):
        for chart in report_charts(report(each, REGRESSION, metric, values)):
            assert chart.rows
            assert "nan" not in chart.svg
