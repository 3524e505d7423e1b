"""The starters and the client, for several targets."""

import numpy as np
import pandas as pd
import pytest

from competition.client import PodiumError
from competition.client.frames import predictions_csv
from tests.client.test_starters import run_both, starter  # noqa: F401
from tests.support import data
from tests.support.targets import patients


def test_the_client_takes_named_columns_and_guesses_no_order():
    test = pd.DataFrame({"id": ["a", "b"]}, index=[7, 3])
    layout = ("id", "pulse", (), ["pulse", "oxygen"])
    sent = predictions_csv({"oxygen": np.array([1, 2]), "pulse": [3, 4]}, test, None, *layout)
    assert sent.split() == [b"id,oxygen,pulse", b"a,1,3", b"b,2,4"]
    with pytest.raises(PodiumError, match="Name the columns"):
        predictions_csv(np.ones((2, 2)), test, None, *layout)


@pytest.mark.thorough
def test_starters_fit_targets_of_every_kind(relay, cast, run_both):  # noqa: F811
    table = patients(1500).assign(**{'odd "name"': lambda rows: rows.ward})
    names = ["sepsis", "pulse", "oxygen", "ward", 'odd "name"']
    metrics = ["auc", "r2", "r2", "log_loss", "accuracy"]
    contest = cast.contest(data=table, target=names, metric="automatic", target_metrics=metrics)
    parts = [f"{metric}:{name}" for metric, name in zip(metrics, names, strict=True)]
    in_r, in_python = ([item["public_side"][part] for part in parts] for item in run_both(contest))
    assert in_r == pytest.approx(in_python, abs=0.02)
    assert np.greater(np.multiply(in_r, [1, 1, 1, -1, 1]), [0.75, 0.4, 0.2, -1, 0.45]).all()
    assert starter(relay, cast.ann, contest, "starter.R").count("for (TARGET in") == 4
    assert "row_id t1_out t2_out t3_out t4_out0 t4_out1 t4_out2 t5_out using" in starter(
        relay, cast.ann, contest, "starter.do"
    )


@pytest.mark.parametrize("horizon", [{}, {"horizon": 3}])
@pytest.mark.thorough
def test_starters_give_an_interval_for_each_target(cast, run_both, horizon):  # noqa: F811
    table = data.panel(firms=20, years=24).assign(
        costs=lambda rows: rows.sales.sample(frac=1, random_state=0).to_numpy()
    )
    contest = cast.contest(data=table, target=["sales", "costs"], metric="msis", interval=0.8, **horizon)
    in_r, in_python = (item["public_side"] for item in run_both(contest))
    assert in_r == pytest.approx(in_python, rel=0.1)
    assert set(in_r) == {"msis:sales", "msis:costs"}
