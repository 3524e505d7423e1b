from dataclasses import replace

import numpy as np
import pytest

from scoring.faults import Refusal
from scoring.metrics import all_metrics, get_metric
from scoring.metrics.registry import installed_metrics
from scoring.ranks import rank_sets
from scoring.shapes import shape_for
from scoring.sides import side_choices, side_metrics
from scoring.task import Needs
from tests.scoring.samples import BINARY, MULTICLASS, REGRESSION, board, score

PLUGIN = """
import numpy as np
from scoring.metrics import Direction, Metric
from scoring.task import Kind, Needs

def made(name):
    return Metric(
        name=name, title="MAPE", direction=Direction.LOWER, needs={Kind.REGRESSION: Needs.NUMBER},
        formula="mean |p / y - 1|", meaning="The average miss, as a share of the outcome.",
        row_loss=lambda sample: np.abs(sample.p / sample.y - 1),
    )

MAPE, MSE = made("mape"), made("mse")
"""


def names(metrics):
    return [metric.name for metric in metrics]


def test_the_names_are_fixed():
    ranking = "mse rmse mae rmsle r2 poisson_deviance mape smape mase rmsse "
    ranking += "pinball wis interval_score msis "
    ranking += "gamma_deviance tweedie_deviance gini auc average_precision log_loss brier accuracy "
    ranking += "balanced_accuracy f1 macro_f1 mcc qwk ece ici mcb dsc formula"
    shown = "coverage width unc calibration_slope calibration_intercept balance"
    assert names(metric for metric in all_metrics() if metric.ranks) == ranking.split()
    assert names(metric for metric in all_metrics() if not metric.ranks) == shown.split()


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(Refusal, match=r"'auroc'.*auc, average_precision") as refused:
        get_metric("auroc")
    assert refused.value.faults[0].code == "unknown_metric"


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    (tmp_path / "own_metrics.py").write_text(PLUGIN)
    info = tmp_path / "own_metrics-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: own-metrics\nVersion: 1.0\n")
    entries = "mape = own_metrics:MAPE\nmse = own_metrics:MSE\ngone = absent:X\nodd = own_metrics:made\n"
    (info / "entry_points.txt").write_text(f"[podium.metrics]\n{entries}")
    monkeypatch.syspath_prepend(tmp_path)
    installed_metrics.cache_clear()
    yield
    installed_metrics.cache_clear()


def test_an_installed_metric_scores_and_ranks_and_broken_ones_are_logged(plugin, caplog):
    assert score("mape", [1, 2], [2, 2], REGRESSION) == 0.5
    assert list(installed_metrics()) == ["mape"]
    assert len(caplog.records) == 3
    assert get_metric("mse").title == "MSE"
    assert "mape" in names(side_choices(get_metric("mse"), REGRESSION))
    y = np.arange(1.0, 30)
    ranking = rank_sets(board(y), REGRESSION, get_metric("mape"), [y * 2, y + 0.1])
    assert [(team.best, team.worst) for team in ranking.teams] == [(2, 2), (1, 1)]


@pytest.mark.parametrize(
    ("name", "task", "y", "weights", "code"),
    [
        ("mse", REGRESSION, [], None, "no_rows"),
        ("mse", REGRESSION, [1, np.nan], None, "missing_target"),
        ("mse", REGRESSION, [1, 2], [0, 0], "zero_weights"),
        ("mse", REGRESSION, [1, 2], [1, -1], "bad_weights"),
        ("mse", BINARY, [0, 1], None, "unsuited_metric"),
        ("r2", REGRESSION, [0.1, 0.1, 0.1], None, "constant_target"),
        ("rmsle", REGRESSION, [1, -0.5], None, "negative_target"),
        ("poisson_deviance", REGRESSION, [1, -0.5], None, "negative_target"),
        ("auc", BINARY, [1, 1], None, "one_class"),
        ("auc", BINARY, [1, 0], [1, 0], "one_class"),
        ("f1", BINARY, [0, 0], None, "one_class"),
    ],
)
def test_labels_that_cannot_be_scored_are_named(name, task, y, weights, code):
    part = board(y, weights and np.array(weights, float))
    assert [fault.code for fault in get_metric(name).check_labels(part, task)] == [code]


@pytest.mark.parametrize(
    ("name", "task", "values", "given", "expected"),
    [
        ("brier", BINARY, [0, 0.3, 1], Needs.SCORE, True),
        ("brier", BINARY, [0, 1.01], Needs.SCORE, False),
        ("accuracy", BINARY, [-2, 3], Needs.SCORE, False),
        ("accuracy", MULTICLASS, [[0.7, 0.1, 0.1, 0.1]], Needs.PROBABILITY, True),
        ("auc", BINARY, [0, 1], Needs.LABEL, False),
        ("log_loss", MULTICLASS, [0, 1], Needs.LABEL, False),
        ("rmsle", REGRESSION, [0, 2], Needs.NUMBER, True),
        ("poisson_deviance", REGRESSION, [0, 2], Needs.NUMBER, False),
        ("mse", BINARY, [0, 1], Needs.PROBABILITY, False),
    ],
)
def test_what_can_be_computed_from_what(name, task, values, given, expected):
    assert shape_for(given, task).suits(get_metric(name), np.array(values, float)) is expected


@pytest.mark.parametrize("quantile", [0, 1, 90, float("nan")])
def test_a_quantile_lies_between_0_and_1(quantile):
    with pytest.raises(Refusal, match="between 0 and 1"):
        get_metric("pinball").bind({"quantile": quantile})


def test_a_metric_and_its_parameters_are_one_value():
    median, upper = get_metric("pinball"), get_metric("pinball").bind({"quantile": 0.9})
    assert median != upper
    assert len({median, upper, median.bind({"quantile": 0.5}), upper.bind({})}) == 2
    assert get_metric("mse").bind({"quantile": 0.9}) == get_metric("mse")


def test_the_default_quantile_is_the_median():
    assert score("pinball", [0, 0], [2, -4], REGRESSION) == 1.5


@pytest.mark.parametrize("name", ["auc", "brier", "ece", "log_loss", "average_precision"])
def test_a_probability_task_shows_auc_brier_and_calibration_together(name):
    sides = names(side_metrics(get_metric(name), BINARY))
    assert len(sides) == 3
    assert name not in sides
    assert {name, *sides} >= {"auc", "brier", "ece"}


def test_labels_get_only_label_metrics_beside_them():
    assert names(side_choices(get_metric("accuracy"), MULTICLASS)) == [
        "balanced_accuracy",
        "macro_f1",
        "mcc",
        "qwk",
    ]


def test_a_sure_and_wrong_probability_is_clipped():
    assert score("log_loss", [1, 0], [0, 1]) == pytest.approx(-np.log(1e-15))


def test_balance_is_a_difference_where_the_training_target_can_be_negative():
    assert score("balance", [1, 3], [3, 5], replace(REGRESSION, train_range=(-1, 5))) == 2
    assert score("balance", [1, 3], [3, 9], replace(REGRESSION, train_range=(0, 5))) == 3


def test_a_reversed_score_gets_a_note():
    auc = get_metric("auc")
    assert "claim is more likely to be yes" in auc.notes(0.4, BINARY)[0]
    assert auc.notes(0.5, BINARY) == auc.notes(0.4499999, BINARY) == auc.notes(None, BINARY) == []
