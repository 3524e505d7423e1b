import numpy as np
import pandas as pd
import pytest

from scoring.checkup import check_up
from scoring.metrics import get_metric
from scoring.preparing import Split
from tests.scoring.checkup.found import codes
from tests.scoring.preparing.tables import prepare, prepare_own

SIZE = 240
RANDOM = np.random.default_rng(5)
X, NOISE, OTHER = RANDOM.normal(size=(3, SIZE)).round(3)
WALK = pd.Series(50 + np.cumsum(X + RANDOM.normal(size=SIZE))).abs().add(20).round(2)
SERIES = {"t": np.arange(SIZE) + 1700, "x": X, "y": WALK}
UNITS = np.arange(SIZE) // 12
PANEL = SERIES | {"firm": [f"f{unit}" for unit in UNITS], "t": np.arange(SIZE) % 12 + 2000}
BY_TIME = {"split": Split.TIME, "split_column": "t"}

# Each takes the target of one unit, in order of time.
FROM_OTHER_ROWS = {
    "lag": lambda y: y.shift(),
    "second lag, rescaled": lambda y: 3 - y.shift(2) / 7,
    "logged lag": lambda y: np.log(y.shift()).round(4),
    "rounded lag": lambda y: y.shift().round(),
    "lead": lambda y: y.shift(-1),
    "difference": lambda y: y.diff().round(2),
    "lagged difference": lambda y: y.diff().shift().round(2),
    "growth": lambda y: (100 * y.pct_change()).round(1),
    "growth over four periods": lambda y: np.log(y).diff(4).round(4),
    "rolling mean": lambda y: y.rolling(3).mean().round(2),
    "lagged rolling mean": lambda y: y.shift().rolling(4).mean().round(3),
    "exponential mean": lambda y: y.ewm(alpha=0.3, adjust=False).mean().round(4),
    "second difference": lambda y: y.diff().diff().round(2),
    "rolling maximum": lambda y: y.rolling(4).max(),
    "lagged rolling minimum, rescaled": lambda y: y.shift().rolling(3).min() / 10,
    "noisy lag": lambda y: (y.shift() + 0.3 * NOISE[y.index]).round(2),
    "running total": lambda y: y.cumsum().round(2),
    "compounded": lambda y: (1 + y / 5000).cumprod().mul(100).round(5),
}


def blocked(columns, metric="mse", **choices):
    checkup = check_up(prepare(cells(columns), metric, **choices), get_metric(metric))
    return [finding.column for finding in checkup.blockers]


def cells(columns):
    return {name: pd.Series(values).astype(object).fillna("") for name, values in columns.items()}


def shuffled(columns):
    order = np.random.default_rng(0).permutation(SIZE)
    return {name: np.asarray(values)[order] for name, values in columns.items()}


@pytest.mark.parametrize("kind", FROM_OTHER_ROWS)
def test_a_column_made_from_the_targets_of_other_rows_blocks(kind):
    make = FROM_OTHER_ROWS[kind]
    series, panel = SERIES | {"made": make(WALK)}, PANEL | {"made": WALK.groupby(UNITS).transform(make)}
    assert blocked(shuffled(series), **BY_TIME) == ["made"]
    assert blocked(shuffled(panel), split=Split.RANDOM) == ["made"]
    assert blocked({name: series[name] for name in ("x", "made", "y")}, disguise=True) == ["made"]


@pytest.mark.parametrize("kind", ["lag", "lead", "running total"])
def test_some_show_in_a_shuffled_file_with_no_time(kind):
    assert blocked(shuffled({"x": X, "y": WALK, "made": FROM_OTHER_ROWS[kind](WALK)})) == ["made"]


@pytest.mark.parametrize("shift", [0, 1])
def test_a_units_mean_so_far_blocks(shift):
    made = WALK.groupby(UNITS).transform(lambda y: y.shift(shift).expanding().mean().round(3))
    assert blocked(shuffled(PANEL | {"made": made})) == ["made"]


def test_a_baseline_blocks_if_first_periods_are_tested():
    units = np.arange(SIZE) // 4
    panel = {"firm": units, "t": 2000 + np.arange(SIZE) % 4, "y": (X[units] + NOISE).round(3)}
    panel["baseline"] = panel["y"][4 * units]
    assert blocked(panel) == ["baseline"]
    assert blocked(panel, **BY_TIME) == []


def test_a_lag_is_an_honest_feature_when_only_the_last_period_is_tested():
    panel = PANEL | {"made": WALK.groupby(UNITS).shift()}
    train, test = (
        {name: np.asarray(values)[rows] for name, values in cells({"id": range(SIZE)} | panel).items()}
        for rows in (panel["t"] < 2011, panel["t"] == 2011)
    )
    solution = {"id": test["id"], "y": test.pop("y")}
    assert not check_up(prepare_own(train, test, solution), get_metric("mse")).blockers


def test_what_gives_a_dropped_column_back_goes_with_it():
    columns = SERIES | {"y": (100 * WALK.pct_change()).round(4), "price": WALK, "gain": WALK.diff().round(2)}
    assert blocked(columns, **BY_TIME) == ["price", "gain"]
    assert blocked(columns, drop=("price", "gain"), **BY_TIME) == []


def test_the_next_rows_lag_gives_a_class_away():
    direction = pd.Series(np.where(NOISE > 0, "up", "down"))
    columns = SERIES | {"y": direction, "last": direction.shift(), "return_1": pd.Series(NOISE).shift()}
    assert blocked(columns, "brier", **BY_TIME) == ["last", "return_1"]


A, B, C = np.exp(np.array([X, NOISE, OTHER]) / 2).round(3)


@pytest.mark.parametrize("y", [A / B, A - B, 2 * A - 3 * B + C, A * B**2 / C, np.log(A) + 2 * B, A > B])
def test_one_column_of_an_exact_formula_is_enough_to_drop(y):
    columns = {"a": A, "b": B, "c": C, "y": (y * 1.0).round(4)}
    [column] = blocked(columns)
    assert blocked(columns, drop=(column,)) == []


@pytest.mark.parametrize("bent", [X**2, np.abs(X), -((X - 0.5) ** 2), np.exp(-(X**2))])
def test_a_transform_that_does_not_keep_the_order_blocks(bent):
    assert blocked({"x": NOISE, "made": bent.round(4), "y": X}) == ["made"]
    assert blocked({"x": NOISE, "made": X, "y": bent.round(4)}) == ["made"]


def test_a_rule_with_a_few_exceptions_blocks():
    card = X > -0.7
    columns = {"x": NOISE, "spent": np.where(card & (np.arange(SIZE) % 50 > 0), A, 0), "y": card}
    assert blocked(columns, "brier") == ["spent"]


def test_a_class_that_two_categories_decide_blocks():
    first, second = np.digitize(X, [-0.5, 0.5]), np.digitize(NOISE, [-0.5, 0.5])
    columns = {"a": first, "b": second, "y": np.array(list("pqr"))[(first + second) % 3]}
    assert blocked(columns, "brier") in (["a"], ["b"])


def test_a_censored_outcome_is_given_away_by_its_limit():
    columns = {"limit": B, "censored": (A > B) * 1, "y": np.minimum(A, B)}
    assert blocked(columns) in (["limit"], ["censored"])


def test_a_column_that_marks_the_zeros_blocks():
    assert blocked({"x": NOISE, "works": (X > -0.5) * 1, "y": np.where(X > -0.5, B, 0)}) == ["works"]


def test_a_transform_is_found_in_a_file_that_is_sorted_by_the_target():
    assert blocked({"x": X, "y": np.sort(A), "log": np.log(np.sort(A)).round(2)}) == ["log"]


def test_a_transform_is_found_where_the_target_moves_less_than_its_rounding():
    people = np.exp(10 + X[UNITS] + PANEL["t"] % 2000 / 100 + NOISE / 2000).round()
    assert blocked(PANEL | {"y": people, "log": np.log(people).round(2)}) == ["log"]


TREND = np.exp(np.arange(SIZE) / 60)
HONEST = {
    "very strong": {"x": X, "y": 3 * X + 0.1 * NOISE},
    "strong and whole": {"x": (3 * X).round(), "y": (3 * X).round() + 0.5 * NOISE},
    "several": {"x": X, "z": OTHER, "y": 2 * X - OTHER + 0.1 * NOISE},
    "heavy tails": {"x": np.exp(3 * X), "y": np.exp(3 * X + 0.2 * NOISE)},
    "a leading indicator": SERIES | {"y": np.roll(X, 1) + 0.2 * NOISE},
    "a common trend": SERIES | {"x": TREND * (1 + X / 500), "y": TREND * (1 + NOISE / 500)},
    "a common trend with no time": {"x": TREND * (1 + X / 100), "y": TREND * (1 + NOISE / 100)},
    "a season in whole numbers": {"x": UNITS, "y": (5 * X[np.arange(SIZE) % 12] + 0.2 * NOISE).round()},
    "a strong curve": {"x": X, "y": X**2 + 0.1 * NOISE},
    "a measure of volatility": {"x": np.abs(X) + 0.1 * NOISE, "y": X},
    "a close companion": SERIES | {"x": WALK + 0.3 * NOISE},
    "a rough echo": SERIES | {"x": np.roll(X, 1) + 0.7 * NOISE, "y": X},
    "a strong classifier": {"x": X, "y": (X + 0.3 * NOISE > 0) * 1},
    "two rankings": {"x": np.argsort(X), "y": np.argsort(NOISE)},
    "a panel's unit": PANEL | {"y": 10 * X[UNITS] + 0.1 * NOISE},
}


@pytest.mark.parametrize("kind", HONEST)
def test_a_strong_predictor_does_not_block(kind):
    assert blocked(HONEST[kind]) == []


def test_a_large_table_is_searched_in_stretches():
    y = pd.Series(np.random.default_rng(0).normal(size=30_000).round(3))
    assert blocked({"made": y.rolling(7).sum().round(3), "y": y}, split=Split.RANDOM) == ["made"]


def test_a_random_split_is_told_the_better_one():
    look_ups = {"neighbours_in_time", "unit_look_up"}
    pupils = {"school": PANEL["firm"], "x": X, "y": X + 3 * OTHER[UNITS] + NOISE}
    assert codes(prepare(SERIES, split=Split.RANDOM)) & look_ups == {"neighbours_in_time"}
    assert codes(prepare(pupils, split=Split.RANDOM)) & (look_ups | {"leak"}) == {"unit_look_up"}
    assert not codes(prepare(SERIES, **BY_TIME)) & look_ups
    assert not codes(prepare(PANEL, **BY_TIME)) & look_ups
    assert not codes(prepare(pupils, split=Split.GROUP, split_column="school")) & look_ups


@pytest.mark.parametrize("made", [WALK.cumsum().round(1), WALK.shift(36), WALK.rolling(40).mean().round(5)])
def test_a_rounded_total_and_a_long_lag_or_window_block(made):
    assert blocked(shuffled(SERIES | {"made": made}), **BY_TIME) == ["made"]


def test_a_lag_blocks_in_a_panel_that_has_since_lost_rows():
    panel = pd.DataFrame(PANEL | {"made": WALK.groupby(UNITS).shift()}).sample(frac=0.65, random_state=0)
    assert blocked(panel.to_dict("list"), **BY_TIME) == ["made"]


def test_the_days_between_two_dates_are_a_formula():
    stay, came = (10 * A).round(), pd.Timestamp("2020-01-01") + pd.to_timedelta((300 * B).round(), "D")
    dates = {"came": came, "left": came + pd.to_timedelta(stay, "D")}
    columns = {name: days.strftime("%d %b %Y") for name, days in dates.items()}
    assert blocked(columns | {"y": stay}) in (["came"], ["left"])


@pytest.mark.parametrize(("y", "metric"), [(X[UNITS], "mse"), (X[UNITS] > 0, "brier")])
def test_a_unit_whose_label_never_changes_can_be_looked_up_under_a_split_by_time(y, metric):
    assert "unit_look_up" in codes(prepare(PANEL | {"y": y}, metric, **BY_TIME), metric)
    assert "unit_look_up" not in codes(prepare(PANEL | {"y": y}, metric), metric)
