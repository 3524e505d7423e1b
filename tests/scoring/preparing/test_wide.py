"""A table with a column for each series."""

import numpy as np
import pandas as pd
import pytest

from scoring.limits import Limits
from scoring.metrics import get_metric
from scoring.preparing import Recipe, prepare_table
from scoring.preparing.wide import stacked
from scoring.reading import read_table
from tests.scoring.preparing.tables import refusal
from tests.support import data

WIDE = data.series([36, 24, 30]).pivot(index="t", columns="shop", values="sales").reset_index(drop=True)
WIDE.loc[:4, "S2"] = np.nan
MONTHS = pd.date_range("2001-01", periods=36, freq="MS")
TIMES = {
    "none": {},
    "dates": {"when": MONTHS.strftime("%d/%m/%Y")},
    "counter": {"n": range(1, 37)},
    "years": {"x": range(1980, 2016)},
    "two columns": {"Year": MONTHS.year, "Month": MONTHS.month},
}


def prepare(table, limits=None, **choices):
    long, recipe = stacked(
        read_table(data.to_csv(table)), Recipe(1, horizon=4, **choices), limits or Limits()
    )
    return prepare_table(long, recipe, get_metric("mae"))


def held_out(prepared):
    rows = data.from_csv(prepared.test_csv()).assign(y=prepared.solution.y)
    return rows.groupby("series").y.agg(sorted).to_dict()


LAST = {name: sorted(WIDE[name].dropna()[-4:]) for name in WIDE}


@pytest.mark.parametrize("time", TIMES)
def test_each_column_gives_its_own_last_values(time):
    table = pd.DataFrame(TIMES[time], index=WIDE.index).join(WIDE)
    prepared = prepare(table[::-1] if TIMES[time] else table)
    assert held_out(prepared) == LAST
    assert prepared.train.column_names == ["id", "series", *(TIMES[time] or ["period"]), "value"]
    assert (len(prepared.train), prepared.source.unlabelled) == (36 + 24 + 25 - 12, 0)


def test_a_rising_first_series_is_not_taken_for_the_time():
    table = WIDE.assign(S0=np.random.default_rng(0).integers(1, 9, 36).cumsum() + 1900)
    assert set(held_out(prepare(table))) == {"S0", "S1", "S2"}


def test_listed_targets_that_end_apart_are_series_too():
    table = WIDE.assign(date=MONTHS)
    assert held_out(prepare(table, target="S0", more_targets=("S1",))) == {"S0": LAST["S0"], "S1": LAST["S1"]}


def test_what_is_no_series_is_refused_by_name_or_dropped():
    table = WIDE.astype(object).assign(date=MONTHS)
    table.loc[3, "S1"] = "closed"
    assert "“S1” holds text: “closed” on line 5" in refusal(prepare, table)[1]
    assert set(held_out(prepare(table, drop=("s1",)))) == {"S0", "S2"}
    assert refusal(prepare, WIDE, time_column="day")[1].endswith("are “S0”, “S1” and “S2”.")
    assert "no such column" in refusal(prepare, WIDE, drop=tuple(WIDE))[1]
    assert "Name the target" in refusal(prepare, data.series())[1]
    assert refusal(prepare, WIDE, limits=Limits(rows=50))[0] == {"too_large"}


def test_a_repeated_date_is_refused_with_the_files_own_lines():
    assert "lines 3 and 4" in refusal(prepare, WIDE.assign(date=MONTHS[[0, 1, 1, *range(3, 36)]]))[1]
