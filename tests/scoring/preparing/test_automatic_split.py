from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from scoring.checkup.split import summarise_split
from scoring.preparing import Split
from scoring.structure import Structure
from tests.scoring.preparing.tables import boards, panel, people, prepare, prepare_own, refusal


def series(start="2015-01-01", size=120, step="MS"):
    days = pd.date_range(start, periods=size, freq=step)
    walk = np.random.default_rng(0).normal(size=size).cumsum().round(3)
    return days, {"date": days.strftime("%Y-%m-%d"), "y": walk}


def spans(prepared, name):
    return [(min(part), max(part)) for part in boards(prepared, name)]


def are_disjoint(parts):
    return sum(len(set(part)) for part in parts) == len(set().union(*parts))


def test_a_long_panel_holds_out_its_last_periods():
    prepared = prepare(panel(40, 20))
    assert prepared.structure == Structure(("firm",), ("year",), split=Split.TIME)
    assert spans(prepared, "year") == [("2000", "2015"), ("2016", "2016"), ("2017", "2019")]
    assert summarise_split(prepared).sentence == (
        "The data is a panel of 40 units (“firm”) over 20 periods (“year”), and the split is by time, "
        "which asks how well students can predict future periods."
    )


def test_a_short_panel_holds_out_whole_units():
    prepared = prepare(panel(100, 4))
    assert prepared.structure.by_unit
    assert are_disjoint(boards(prepared, "firm"))
    assert [len(part) for part in boards(prepared, "firm")] == [320, 24, 56]
    assert set(summarise_split(prepared).grid) == {"tttt", "uuuu", "vvvv"}


def test_a_pooled_cross_section_is_split_as_before():
    columns = people(900) | {"year": np.repeat([1990, 1995, 2000], 300)}
    prepared = prepare(columns)
    assert (prepared.structure, prepared.notes) == (Structure(), ())
    assert prepared.test_csv() == prepare(columns, split=Split.RANDOM).test_csv()


@pytest.mark.parametrize("split", [Split.RANDOM, Split.GROUP])
def test_an_explicit_split_is_honoured_and_the_structure_still_known(split):
    prepared = prepare(panel(), split=split)
    assert prepared.structure == Structure(("firm",), ("year",), split=split)
    assert are_disjoint(boards(prepared, "firm")) == (split is Split.GROUP)
    assert not are_disjoint(boards(prepared, "year"))


def test_stated_columns_are_used_where_none_would_be_found():
    columns = people(600) | {"wave": np.tile(np.arange(20), 30)}
    assert prepare(columns).structure == Structure()
    assert prepare(columns, time_column="WAVE", season_length=4).structure.season_length == 4
    assert [set(part) for part in boards(prepare(columns, time_column="wave"), "wave")][1] == {"16"}
    assert are_disjoint(boards(prepare(columns, unit_column="wave"), "wave"))
    overruled = prepare(columns, time_column="wave", split=Split.GROUP, split_column="region")
    assert are_disjoint(boards(overruled, "region"))


def test_a_single_test_period_is_dealt_by_unit():
    prepared = prepare(panel(100, 2), split=Split.TIME)
    assert spans(prepared, "year") == [("2000", "2000"), ("2001", "2001"), ("2001", "2001")]
    assert [len(part) for part in boards(prepared, "year")] == [100, 30, 70]
    assert "by unit" in prepared.notes[0]


def test_boards_with_one_class_each_are_dealt_at_random_from_the_future():
    columns = series()[1] | {"y": np.arange(120) // 13 % 2}
    prepared = prepare(columns, "auc", time_column="date")
    train, public, private = spans(prepared, "date")
    assert train[1] < min(public[0], private[0])
    assert set(prepared.solution.public.y) == set(prepared.solution.private.y) == {0, 1}


def test_a_split_that_cannot_work_gives_way_unless_it_was_asked_for():
    columns = series()[1] | {"y": (np.arange(120) >= 100) * 1}
    prepared = prepare(columns, "auc", time_column="date")
    assert prepared.structure.split is Split.STRATIFIED
    assert "chose another" in prepared.notes[0]
    assert refusal(prepare, columns, "auc", time_column="date", split=Split.TIME)[0] == {"one_class"}


@pytest.mark.parametrize("start", ["2023-01-01", "2022-12-15", "2023-01", "2023"])
def test_a_cut_at_a_date(start):
    train, public, private = spans(prepare(series()[1], test_from=start), "date")
    assert (train[1], public[0], private[1]) == ("2022-12-01", "2023-01-01", "2024-12-01")


@pytest.mark.parametrize(
    "start", ["2021-04-01", "April 2021", "1 Apr 2021", "2021Q2", "31/03/2021", "202104"]
)
@pytest.mark.parametrize("spellings", [["%d/%m/%Y"], ["%b-%y"], ["%Y%m"], ["%Y", "%b"], ["%Y", "%m"]])
def test_a_cut_may_be_spelled_unlike_the_column(spellings, start):
    days, columns = series()
    times = {f"t{place}": days.strftime(spelling) for place, spelling in enumerate(spellings)}
    assert len(prepare(times | {"y": columns["y"]}, test_from=start).train) == 75


def test_a_cut_that_could_be_either_of_two_days_is_refused():
    assert refusal(prepare, series()[1], test_from="04/01/2021")[0] == {"test_from"}


def test_time_over_several_columns():
    days, columns = series()
    shuffled = np.random.default_rng(0).permutation(120)
    columns = {"month": days.strftime("%b"), "year": days.year, "y": columns["y"]}
    columns = {name: values[shuffled] for name, values in columns.items()}
    summary = summarise_split(prepare(columns))
    assert (summary.time_columns, summary.spans["train"]) == (["year", "month"], ["2015-Jan", "2022-Dec"])
    assert summarise_split(prepare(columns, test_from="2020-Mar")).spans["public"][0] == "2020-Mar"
    disguised = prepare(columns, disguise=True)
    assert disguised.structure.time_columns == ("time",)
    assert sorted(map(int, disguised.train["time"].to_pylist())) == list(range(1, 97))


@pytest.mark.parametrize("start", ["1999", "2030", "soon", "nan"])
def test_a_cut_outside_the_times_is_refused(start):
    assert refusal(prepare, panel(), test_from=start)[0] == {"test_from"}


def test_a_split_with_no_column_to_follow_is_refused():
    assert refusal(prepare, people(), split=Split.TIME)[0] == {"no_such_column"}


def test_a_unit_named_id_keeps_its_name():
    columns = panel()
    columns["id"] = columns.pop("firm")
    prepared = prepare(columns)
    assert (prepared.solution.task.id_column, prepared.structure.unit_columns) == ("row_id", ("id",))
    early = prepare(columns, split=Split.GROUP, split_column="id")
    assert (early.solution.task.id_column, early.structure.unit_columns) == ("id", ("source_id",))


def test_a_dropped_unit_still_splits_but_is_not_named_to_students():
    structure = prepare(panel(100, 4), drop=("firm",)).structure
    assert structure == Structure((), ("year",), split=Split.GROUP)


def test_what_was_made_is_not_looked_for_again():
    prepared = prepare(panel(), made=Structure(("firm",), split=Split.GROUP))
    assert are_disjoint(boards(prepared, "firm"))
    assert prepared.structure.time_columns == ()


def test_an_exposure_is_checked_and_outlasts_a_disguise():
    columns = people() | {"years": np.tile([0.5, 1], 250)}
    prepared = prepare(columns, exposure_column="years", disguise=True)
    assert prepared.structure.exposure_column == "exposure"
    assert set(prepared.test["exposure"].to_pylist()) == {"0.5", "1.0"}
    assert refusal(prepare, columns, exposure_column="years", drop=("years",))[0] == {"exposure_column"}
    columns["years"][7] = 0
    assert "line 9" in refusal(prepare, columns, exposure_column="years")[1]


def own_files(is_test):
    whole = pd.DataFrame(panel()).rename_axis("id").reset_index()
    train, test = whole[~is_test(whole)], whole[is_test(whole)]
    return dict(train), dict(test.drop(columns="y")), dict(test[["id", "y"]])


@pytest.mark.parametrize(
    ("is_test", "split", "whole"),
    [
        (lambda rows: rows.year >= 2015, Split.TIME, "year"),
        (lambda rows: rows.id >= 600, Split.GROUP, "firm"),
        (lambda rows: rows.x > 1, Split.RANDOM, None),
    ],
)
def test_own_files_have_their_structure_found_and_their_split_seen(is_test, split, whole):
    prepared = prepare_own(*own_files(is_test))
    assert replace(prepared.structure, season_length=1) == Structure(("firm",), ("year",), split=split)
    assert whole is None or are_disjoint(boards(prepared, whole))


@pytest.mark.parametrize("metric", ["mse", "brier"])
def test_a_label_that_never_changes_within_a_unit_is_split_by_unit(metric):
    levels = np.random.default_rng(0).normal(size=40).round(3).repeat(20)
    prepared = prepare(panel(40, 20) | {"y": levels if metric == "mse" else levels > 0}, metric)
    assert are_disjoint(boards(prepared, "firm"))


@pytest.mark.parametrize("spelling", ["%d/%m/%y", "%d.%m.%y", "%y-%m-%d", "%Y-%m-%d %H:%M:%S+01:00"])
@pytest.mark.parametrize(("step", "season"), [("D", 7), ("W", 52), ("MS", 12)])
def test_dates_with_short_years_or_an_offset_are_put_in_order(spelling, step, season):
    days, columns = series(step=step)
    prepared = prepare(columns | {"date": days.strftime(spelling)})
    assert set(prepared.train["date"].to_pylist()) == set(days[:96].strftime(spelling))
    assert prepared.structure.season_length == season


def test_a_few_rows_with_no_time_are_left_out_of_a_split_by_time_and_of_no_other():
    columns = series()[1]
    columns["date"] = np.where(np.arange(120) % 50 == 7, "", columns["date"])
    prepared = prepare(columns)
    assert prepared.structure.by_time
    assert prepared.notes[0].startswith("3 rows have no value for “date” and are left out")
    assert prepare(columns, split=Split.TIME, time_column="date").test_csv() == prepared.test_csv()
    at_random = prepare(columns, split=Split.RANDOM)
    assert len(at_random.train) + len(at_random.test) == 120


def test_a_few_rows_with_no_unit_do_not_hide_a_panel():
    columns = panel(60, 15)
    columns["firm"] = np.where(np.arange(900) % 29 == 0, "", (np.arange(900) // 15 * 37 % 101).astype(str))
    assert prepare(columns).structure == Structure(("firm",), ("year",), split=Split.TIME)


def test_own_files_keep_their_time_where_a_few_rows_lack_it():
    columns = series()[1] | {"id": np.random.default_rng(0).permutation(120)}
    columns["date"] = np.where(np.arange(120) % 50 == 7, "", columns["date"])
    train, test = ({name: columns[name][rows] for name in columns} for rows in (slice(90), slice(90, None)))
    prepared = prepare_own(train, test, {"id": test["id"], "y": test.pop("y")})
    assert (prepared.structure.by_time, len(prepared.train), len(prepared.test)) == (True, 90, 30)
    assert summarise_split(prepared).spans["train"] == ["2015-01-01", "2022-06-01"]


def test_the_months_of_one_year_are_no_units_but_units_with_31_periods_are():
    days, columns = series(size=250, step="D")
    dates = {"a": days.month, "b": days.day, "y": columns["y"]}
    assert prepare(dates).structure == Structure((), ("a", "b"), 7, Split.TIME)
    unit, period = np.divmod(np.arange(248), 31)
    assert prepare({"a": unit + 1, "b": period + 1, "y": columns["y"][:248]}).structure.unit_column == "a"
