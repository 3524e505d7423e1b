import json
import re
from datetime import datetime, timedelta
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from competition import charts
from competition.charts import scales
from competition.charts.chart import number
from scoring import debrief
from scoring.histogram import histogram
from scoring.metrics import get_metric
from scoring.report import report
from tests.charts.gallery import (
    SHAPES,
    STYLESHEET,
    class_charts,
    data_charts,
    split_charts,
    submission_charts,
)
from tests.scoring.samples import REGRESSION, TASKS, board

MARKUP = '<script>"&\x00{}'
STYLED = set(re.findall(r"\.(chart-\w+)", STYLESHEET.read_text()))


def check(chart):
    root = ElementTree.fromstring(chart.svg)
    assert (root.get("role"), root.get("aria-label")) == ("img", chart.title)
    for node in root.iter():
        assert node.tag in {"svg", "path", "rect", "text", "title"}
        assert "style" not in node.attrib
        assert set(node.get("class", "").split()) <= STYLED
    assert not re.search(r"\b(nan|inf|None)\b", f"{chart.svg} {chart.sentence} {chart.rows}")
    assert chart.sentence.endswith(".")
    assert all(len(row) == len(chart.columns) for row in chart.rows)
    assert len(chart.svg) < 60_000
    assert len(chart.rows) <= 201


def marks(chart, kind):
    return [node for node in ElementTree.fromstring(chart.svg).iter() if kind in node.get("class", "")]


@pytest.mark.parametrize("kind", TASKS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rows", [1, 43, 3_000])
def test_a_submissions_charts_are_sound(kind, shape, rows):
    found = submission_charts(kind, rows, shape)
    assert len(found) >= 3
    for chart in found:
        check(chart)


@pytest.mark.parametrize(("teams", "shape"), [(0, "smooth"), (1, "smooth"), (6, "constant"), (220, "tied")])
def test_a_classs_charts_are_sound_whatever_the_teams_are_called(teams, shape):
    for chart in class_charts(teams, 43, shape, name=MARKUP):
        check(chart)


@pytest.mark.parametrize("values", [[0, 0], [1e50, -1e50], [1e-300, 2e-300], [5, 5 + 1e-14], [1e50, 3]])
def test_extreme_predictions_can_be_drawn(values):
    found = report(board(np.arange(40)), REGRESSION, get_metric("mse"), np.tile(np.array(values, float), 20))
    for chart in charts.report_charts(found):
        check(chart)


@pytest.mark.parametrize(("units", "periods"), [(1, 1), (1, 2), (1, 50_000), (2, 3), (3_000, 8), (40, 999)])
def test_a_series_of_any_size_makes_a_small_chart(units, periods):
    check(*data_charts(units, periods, name=MARKUP))


def test_a_series_stops_where_the_shaded_test_period_starts():
    (chart,) = data_charts(9, 10)
    (band, _key), (mean, _key) = marks(chart, "chart-band"), marks(chart, "chart-line")
    shaded, drawn = ([float(x) for x in re.findall(r"[ML](\S+)", each.get("d"))] for each in (band, mean))
    assert len(drawn) == 8
    assert min(shaded) - drawn[-1] == pytest.approx((drawn[1] - drawn[0]) / 2, abs=0.2)
    assert chart.columns == ("year", "Mean", "Firm 7", "Firm 5", "Firm 3", "Firm 1")
    assert chart.rows[0] == ("1990", "4", "7", "5", "3", "1")


def test_pictures_of_the_split_are_sound():
    found = split_charts()
    for chart in found:
        check(chart)
    picture, sketch = found[-2:]
    assert picture.rows == (
        ("Training", "480", "2000", "2015"),
        ("Public", "30", "2016", "2016"),
        ("Private", "90", "2017", "2019"),
    )
    # Twelve firms' cells in each part's colour, and one in the legend.
    assert [len(marks(picture, f"chart-s{series}")) for series in (0, 2, 1)] == [
        12 * 16 + 1,
        12 + 1,
        12 * 3 + 1,
    ]
    assert sketch.rows == (("Training", "480"), ("Test", "120"))


def test_a_stored_histogram_is_drawn_to_scale():
    stored = json.loads(json.dumps(histogram(np.array([0.0, 0, 0, 1]))))
    chart = charts.histogram(stored)
    tall, short = (float(bar.get("height")) for bar in marks(chart, "chart-bar"))
    assert tall == pytest.approx(3 * short, rel=0.01)
    assert chart.rows[0] == ("0", "0.05", "3")


def test_an_outcome_above_the_prediction_is_drawn_above_the_diagonal():
    chart = charts.reliability([[0.2, 0.2, 50], [0.2, 0.7, 50], [0.7, 0.7, 50]], probabilities=True)
    low, under, high = (
        [float(value) for value in re.match(r"M(\S+) ([\d.]+)", dot.get("d")).groups()]
        for dot in marks(chart, "chart-dot")[:3]
    )
    assert under == [low[0], high[1]]
    assert high[0] > low[0]
    assert high[1] < low[1]


def test_many_bars_are_pooled_and_the_table_says_what_it_leaves_out():
    chart = charts.bars("Classes", "Rows in each.", [f"{MARKUP} {index}" for index in range(500)], range(500))
    check(chart)
    assert len(marks(chart, "chart-bar")) == 25
    assert "476 others" in chart.svg
    assert chart.rows[-1] == ("and 300 more", "")


def test_one_wild_team_is_left_off_the_axes_and_mentioned():
    mse = get_metric("mse")
    teams = [debrief.TeamResult(f"T{index}", 1, 1 + index / 100, index) for index in range(2_000)]
    chart = charts.gap_against_submissions(
        debrief.overfitting([*teams, debrief.TeamResult("W", 1, 1e9)], mse), mse
    )
    check(chart)
    assert "One team lies far off the chart." in chart.sentence


@pytest.mark.parametrize(
    ("low", "high", "labels"),
    [
        (0, 1, "0 0.2 0.4 0.6 0.8 1.0"),
        (-3, 7, "−2 0 2 4 6"),
        (0, 250_000, "0 50k 100k 150k 200k 250k"),
        (140_001, 140_004, "140,001.0 140,001.5 140,002.0 140,002.5 140,003.0 140,003.5 140,004.0"),
        (0, 1e-6, "0 2e−7 4e−7 6e−7 8e−7 1.0e−6"),
    ],
)
def test_ticks_are_round_and_distinct(low, high, labels):
    assert [tick.label for tick in scales.linear("", [low, high]).ticks] == labels.split()


def test_days_are_marked_at_local_midnight_across_a_clock_change():
    paris = ZoneInfo("Europe/Paris")
    start = datetime(2026, 3, 27, 9, tzinfo=paris)
    ticks = scales.clock("", start, start + timedelta(days=4)).ticks
    assert [tick.label for tick in ticks] == ["28 Mar", "29 Mar", "30 Mar", "31 Mar"]
    assert {datetime.fromtimestamp(tick.value, paris).hour for tick in ticks} == {0}


def test_numbers_in_tables():
    values = [None, 12, 140_321.7, -0.123456, 0.0000511, -0.0]
    assert [number(value) for value in values] == ["–", "12", "140,322", "−0.1235", "0.0000511", "0"]
