"""The starter files under a horizon."""

import re

import pytest

from competition.baselines.table import baseline_rows
from tests.client import test_starters
from tests.client.test_starters import MONTHS, WEIGHTED, starter
from tests.support import data
from tests.support.cast import drain

run_both = test_starters.run_both

SHOPS = data.series([40, 30, 22]).assign(w=lambda t: 1 + t.t % 3)
DATED = SHOPS.assign(t=MONTHS[SHOPS.t].strftime("%b %Y"))
HORIZONS = {
    "mase": (SHOPS, {"metric": "mase"}),
    "msis": (DATED, {"metric": "msis", "interval": 0.9, "season_length": 4}),
    "rmsse": (SHOPS, {"metric": "rmsse", **WEIGHTED}),
    "quantiles": (SHOPS, {"metric": "wis", "quantiles": [0.1, 0.5, 0.9]}),
    "one series": (DATED[:40][["t", "sales"]], {"metric": "pinball", "quantile": 0.8}),
    "formula": (SHOPS, {"metric": "formula", "formula": "w * (p - y) ** 2"}),
}


@pytest.mark.parametrize("case", HORIZONS)
@pytest.mark.thorough
def test_under_a_horizon_starters_are_the_seasonal_naive_baseline(case, relay, cast, run_both):
    table, settings = HORIZONS[case]
    contest = cast.contest(data=table, target="sales", horizon=6, **settings)
    drain()
    rows = baseline_rows(contest.access(cast.teacher))
    baseline = next(row for row in rows if row.name == "seasonal_naive")
    for item in run_both(contest):
        assert item["public_score"] == pytest.approx(baseline.public_score, rel=1e-4)
        assert item["cv_score"] == pytest.approx(baseline.cv_score, rel=1e-4)

    do_file = starter(relay, cast.ann, contest, "starter.do")
    assert "seasonal_naive p is_known" in do_file
    assert not re.search(r"regress |\{[{%]|~", do_file)
