"""A horizon holds out the end of each series."""

import numpy as np
import pandas as pd
import pytest

from tests.scoring.preparing.tables import kaggle_files, prepare, prepare_own, refusal
from tests.support import data


def split(table, **choices):
    """The table's rows with the part that each is in, and what was prepared."""
    prepared = prepare(table.astype(object).fillna("").to_dict("list"), target="sales", **choices)
    test = data.from_csv(prepared.test_csv()).assign(part=prepared.solution.usage + 1)
    both = pd.concat([data.from_csv(prepared.train_csv()).assign(part=0), test])
    return both.sort_values([name for name in ("shop", "t") if name in both]), prepared


def parts(rows):
    return {shop: "".join(map(str, own.part)) for shop, own in rows.groupby("shop")}


def test_each_series_gives_its_own_last_periods_with_the_public_ones_first():
    rows, prepared = split(data.series().sample(frac=1, random_state=0), horizon=10)
    assert parts(rows) == {f"S{n}": "0" * known + "1112222222" for n, known in enumerate((50, 38, 65))}
    assert (prepared.structure.horizon, prepared.structure.by_time) == (10, True)


def test_one_series_needs_no_unit():
    rows, _prepared = split(data.series([40]).drop(columns="shop"), horizon=3)
    assert list(rows.part) == [0] * 37 + [1, 2, 2]


def test_one_step_is_dealt_by_series_and_one_row_is_refused():
    rows, _prepared = split(data.series([30] * 10), horizon=1)
    assert sorted(parts(rows).values()) == ["0" * 29 + "1"] * 3 + ["0" * 29 + "2"] * 7
    assert "one row" in refusal(split, data.series([40]), horizon=1)[1]


def test_a_series_that_is_too_short_is_left_out_by_name():
    rows, prepared = split(data.series([40, 6, 7]), horizon=6)
    assert {shop: len(own) for shop, own in parts(rows).items()} == {"S0": 40, "S2": 7}
    assert any("too short" in note and "“S1”" in note for note in prepared.notes)
    assert "only 40 periods" in refusal(split, data.series([40, 30]), horizon=40)[1]


def test_an_empty_target_is_a_period_unless_the_series_has_ended():
    table = data.series([30, 30])
    table.loc[[27, 58, 59], "sales"] = np.nan
    rows, _prepared = split(table, horizon=4)
    assert rows[rows.part > 0].groupby("shop").t.agg(list).to_dict() == {
        "S0": [27, 29, 30],
        "S1": [25, 26, 27, 28],
    }


def test_a_repeated_period_is_refused_with_its_lines():
    table = data.series()
    codes, message = refusal(
        split, table.iloc[[*range(len(table)), 4]], horizon=4, unit_column="shop", time_column="t"
    )
    assert codes == {"repeated_periods"}
    assert "“S0 5” on lines 6 and 185" in message


def test_a_table_with_no_time_is_refused():
    codes, message = refusal(split, data.wages().rename(columns={"wage": "sales"}), horizon=4)
    assert codes == {"time_column"}
    assert "horizon needs a time" in message


@pytest.mark.parametrize(
    ("other", "code"),
    [({"split": "group"}, "split"), ({"train_share": 0.5}, "train_share"), ({"test_from": "9"}, "test_from")],
)
def test_a_setting_that_contradicts_it_is_refused(cast, other, code):
    answer = cast.create(data=data.series(), target="sales", horizon=4, **other)
    assert answer.status_code == 422
    assert code in answer.text
    assert "horizon" in answer.text


def test_a_period_that_other_series_have_counts_and_one_that_none_has_does_not():
    table = data.series([30, 30]).query("t != 29 and not (shop == 'S0' and t == 27)")
    rows, prepared = split(table, horizon=4)
    held_out = rows[rows.part > 0].groupby("shop").t.agg(list).to_dict()
    assert held_out == {"S0": [26, 28, 30], "S1": [26, 27, 28, 30]}
    assert any("1 series lacks a value" in note for note in prepared.notes)


def test_series_on_different_weekdays_each_give_the_whole_horizon():
    table = data.series([30, 25]).rename(columns={"shop": "store"})
    days = 7 * table.t + 3 * (table.store == "S1")
    rows, _prepared = split(
        table.assign(t=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")), horizon=4
    )
    assert parts(rows.rename(columns={"store": "shop"})) == {"S0": "0" * 26 + "1222", "S1": "0" * 21 + "1222"}


@pytest.mark.parametrize("length", [6, 40])
def test_short_or_noisy_series_are_found_by_their_layout(length):
    table = data.series([length] * 3)
    table["sales"] = np.random.default_rng(0).normal(size=len(table))
    assert set(parts(split(table, horizon=3)[0]).values()) == {"0" * (length - 3) + "122"}


def test_a_counter_within_each_name_is_a_time_whatever_it_is_called():
    table = data.series([9, 12, 7]).rename(columns={"t": "n"})
    table["sales"] = np.random.default_rng(0).normal(size=len(table))
    assert split(table, horizon=2)[1].structure.columns == ("shop", "n")


def test_series_that_each_drift_their_own_way_have_no_season():
    table, random = data.series([25] * 600), np.random.default_rng(2)
    steps = random.normal(size=(600, 1)) + random.normal(size=(600, 26))[:, 1:]
    steps[:, 2:] -= 0.1 * (steps - steps.mean(axis=1, keepdims=True))[:, :-2]
    assert split(table.assign(sales=steps.cumsum(axis=1).ravel()), horizon=6)[1].structure.season_length == 1


def own_files(horizon):
    table = data.series().rename_axis("id").reset_index()
    is_test = table.groupby("shop").cumcount(ascending=False) < 10
    files = (table[~is_test], table[is_test].drop(columns="sales"), table[is_test][["id", "sales"]])
    return prepare_own(*(file.to_dict("list") for file in files), horizon=horizon)


def test_own_files_are_dealt_by_step_and_must_agree_with_the_horizon():
    assert list(own_files(10).solution.usage) == [0, 0, 0, 1, 1, 1, 1, 1, 1, 1] * 3
    assert "up to 10 periods" in refusal(own_files, 9)[1]
    assert refusal(prepare_own, *kaggle_files(), horizon=3)[0] == {"time_column"}
