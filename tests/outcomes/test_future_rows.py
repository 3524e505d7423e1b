import numpy as np
import pandas as pd
import pytest

from scoring.preparing.future_times import continuation
from tests.support import data
from tests.support.cast import drain, error_codes
from tests.support.outcomes import private_scores, supply


def dates(start, freq, form="%Y-%m-%d"):
    return list(pd.date_range(start, periods=60, freq=freq).strftime(form))


def periods(start, freq, form):
    return list(pd.period_range(start, periods=60, freq=freq).strftime(form))


@pytest.mark.parametrize(
    "times",
    [
        [str(year) for year in range(1960, 2020)],
        [str(step) for step in range(5, 305, 5)],
        [f"{2000 + quarter / 4:g}" for quarter in range(60)],
        [f"{2000 + month / 12:.15g}" for month in range(60)],
        dates("1987-01-01", "B", "%y%m%d"),
        dates("2024-01-01", "D"),
        dates("2024-01-01", "B"),
        dates("2024-01-01", "D", "%Y%m%d"),
        dates("2024-01-01", "W"),
        dates("2020-01-01", "MS"),
        dates("2020-01-01", "MS", "%d/%m/%Y"),
        dates("2020-01-01", "MS", "%m/%d/%Y"),
        dates("2020-06-01", "MS", "%Y%m"),
        dates("2020-06-01", "MS", "%b %Y"),
        dates("2020-01-01", "ME"),
        dates("2010-01-01", "QE"),
        dates("2024-01-01", "h", "%Y-%m-%d %H:%M:%S"),
        dates("2020-01-06", "W-MON", "%G-W%V"),
        dates("2020-01-13", "2W-MON", "%G-W%V"),
        periods("2010Q1", "Q", "%YQ%q"),
        periods("2010Q1", "Q", "%Y%q"),
        [(str(2000 + month // 12), str(month % 12 + 1)) for month in range(60)],
    ],
    ids=lambda times: str(times[1]),
)
def test_times_go_on_as_pandas_has_them(times):
    times = [time if isinstance(time, tuple) else (time,) for time in times]

    assert continuation(times[:45], np.arange(44), np.arange(1, 45))(44, 15) == times[45:]


def test_history_alone_makes_a_forecast_that_the_longer_history_scores(cast):
    whole = data.panel(4, 20).drop(columns=["staff", "price"])
    whole = whole[(whole.firm != "F0") | (whole.year < 2018)]
    future = whole.groupby("firm").tail(3)
    history = whole.drop(future.index)
    contest = cast.contest(data=history, target="sales", horizon=3, outcomes="later", metric="mase")

    test = contest.file("test.csv")
    assert test[["firm", "year"]].to_numpy().tolist() == future[["firm", "year"]].to_numpy().tolist()
    assert len(contest.file("train.csv")) == len(history)
    contest.submit(cast.ann, future.assign(sales=future.sales + 1))
    drain()
    assert supply(contest, whole).json()["known_rows"] == 12

    scales = history.groupby("firm").sales.apply(lambda sales: sales.diff().abs().mean())
    last = history.groupby("firm").sales.last()
    naive = ((future.sales - future.firm.map(last)).abs() / future.firm.map(scales)).mean()
    scores = {row["team"]: row["score"] for row in contest.rows("private")}
    assert private_scores(contest)["Ann"] == pytest.approx((1 / scales).mean())
    assert pytest.approx(naive) in list(scores.values())


def test_a_column_for_each_series_will_do_for_the_history_and_the_outcomes(cast):
    wide = data.panel(3, 20).pivot(index="year", columns="firm", values="sales").reset_index()
    contest = cast.contest(
        data=wide[:-2], target="", horizon=2, outcomes="later", metric="pinball", quantiles=[0.1, 0.9]
    )
    contest.submit(cast.ann, contest.file("sample_submission.csv"))

    assert supply(contest, wide).json()["known_rows"] == 6
    assert sorted(contest.solution.iloc[:, 1]) == sorted(wide[-2:].drop(columns="year").to_numpy().ravel())


def test_rows_with_no_target_are_the_test_rows(cast):
    table = data.wages(200)
    assert error_codes(cast.create(data=table, outcomes="later")) == ["horizon"]

    contest = cast.contest(data=table.assign(wage=table.wage.where(table.index >= 30)), outcomes="later")

    assert contest.file("test.csv").experience.tolist() == table.experience[:30].tolist()
