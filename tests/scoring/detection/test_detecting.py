"""Made-up tables of each kind. Unless a test is about names, they mean nothing, and the rows are shuffled."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from scoring.detection import Detected, detect_structure, period_codes, sample
from scoring.matching import encode_target, infer_task
from scoring.metrics import get_metric
from scoring.reading import read_table
from scoring.simulation import generate
from scoring.simulation.catalogue import GENERATORS, TRUTH_COLUMN
from tests.scoring.preparing.tables import table

INDEPENDENT = Detected()


@pytest.fixture
def chance():
    return np.random.default_rng(0)


def detect(effect, *, shuffle=True, metric="mse", given=None, **columns):
    """The target is two features, a little noise and `effect`."""
    size, chance = len(effect), np.random.default_rng(1)
    x, k = chance.normal(size=size).round(3), chance.integers(8, 19, size)
    y = (x + k / 5 + effect + chance.normal(0, 0.2, size)).round(3)
    y = y if metric == "mse" else np.where(y > np.median(y), "yes", "no")
    order = chance.permutation(size) if shuffle else np.arange(size)
    columns = {"x": x, "k": k, "y": y} | columns
    read = table({name: np.asarray(values)[order] for name, values in columns.items()})
    y = encode_target(read, "y", infer_task(read, "y", "id", get_metric(metric), None))
    return detect_structure(read, "y", y, **(given or {}))


def autocorrelated(chance, *shape):
    errors = chance.normal(size=shape)
    for step in range(1, shape[-1]):
        errors[..., step] += 0.8 * errors[..., step - 1]
    return errors.ravel()


def panel(chance, units, periods):
    unit, period = np.divmod(np.arange(units * periods), periods)
    return 2 * chance.normal(size=units)[unit] + autocorrelated(chance, units, periods), unit, period


@pytest.mark.parametrize(
    ("frequency", "spelling", "season"),
    [
        ("YS", "%Y", 1),
        ("QS", "%Y-%m-%d", 4),
        ("MS", "%d/%m/%Y", 12),
        ("MS", "%b %Y", 12),
        ("MS", "%b-%y", 12),
        ("MS", "%Y%m", 12),
        ("MS", "%Y.%m", 12),
        ("W", "%Y%m%d", 52),
        ("W", "%G W%V", 52),
        ("D", "%m/%d/%Y", 7),
        ("B", "%d%b%Y", 5),
        ("h", "%Y-%m-%d %H:%M", 24),
        ("30min", "%Y-%m-%dT%H:%M:%SZ", 48),
    ],
)
def test_a_calendar_makes_a_series_even_of_noise(chance, frequency, spelling, season):
    times = pd.date_range("1950", periods=1400 if "W" in spelling else 120, freq=frequency).strftime(spelling)
    assert detect(chance.normal(size=len(times)), a=times) == Detected((), ("a",), season, by_time=True)


@pytest.mark.parametrize(
    ("frequency", "spellings", "season"),
    [
        ("MS", ["%Y", "%m"], 12),
        ("MS", ["%Y", "%B"], 12),
        ("D", ["%Y", "%m", "%d"], 7),
        ("B", ["%Y", "%m", "%d"], 5),
        ("h", ["%Y-%m-%d", "%H"], 24),
        ("h", ["%Y-%m-%d", "%H:%M"], 24),
    ],
)
def test_time_may_be_spread_over_columns(chance, frequency, spellings, season):
    times = pd.date_range("1950", periods=800, freq=frequency)
    columns = {f"a{place}": times.strftime(spelling) for place, spelling in enumerate(spellings)}
    found = detect(chance.normal(size=800), **dict(reversed(columns.items())))
    assert found == Detected((), tuple(columns), season, by_time=True)
    assert list(period_codes(table(columns), found.time_columns, np.arange(800))) == list(range(800))


@pytest.mark.parametrize(
    ("times", "season"),
    [
        ([f"{year}-{year + 1}" for year in range(1960, 2010)], 1),
        ([f"{year}/{(year + 1) % 100:02}" for year in range(1960, 2010)], 1),
        (pd.date_range("1950", "2015", freq="MS").strftime("%b-%y"), 12),
        (pd.date_range("2001", "2024", freq="MS").strftime("%b %y"), 12),
        (pd.period_range("1990", "2010", freq="Q").strftime("Q%q-%y"), 4),
    ],
)
def test_seasons_and_short_years_are_put_in_order(chance, times, season):
    steps = np.arange(len(times))
    assert detect(chance.normal(size=len(times)), a=times) == Detected((), ("a",), season, by_time=True)
    assert list(period_codes(table({"a": times, "b": steps}), ["a"], steps)) == list(steps)


def test_days_of_a_month_are_not_taken_for_years(chance):
    days = pd.date_range("2001", periods=365).strftime("%b-%d")
    assert detect(chance.normal(size=365), a=days) == INDEPENDENT


def test_a_counter_is_time_only_if_neighbours_are_alike_or_its_name_says_so(chance):
    steps, noise, series = np.arange(300), chance.normal(size=300), Detected((), ("a",), by_time=True)
    assert detect(noise, a=steps) == INDEPENDENT
    assert detect(noise, period=steps).time_columns == ("period",)
    assert detect(autocorrelated(chance, 300), a=steps) == series
    assert detect(noise, a=steps, b=noise.round(2), c=np.roll(noise, 1).round(2)) == series


def test_uneven_times_need_neighbours_that_are_alike(chance):
    seconds = 1_600_000_000 + np.cumsum(chance.integers(1, 10**6, 300))
    for times in (seconds, seconds.astype("datetime64[s]")):
        assert detect(chance.normal(size=300), a=times) == INDEPENDENT
        assert detect(autocorrelated(chance, 300), a=times) == Detected((), ("a",), by_time=True)


@pytest.mark.parametrize("season", [4, 7, 12, 24])
def test_a_counters_season_comes_from_the_target(chance, season):
    steps = np.arange(600)
    effect = 3 * chance.normal(size=season)[steps % season] + autocorrelated(chance, 600)
    assert detect(effect, a=steps) == Detected((), ("a",), season, by_time=True)


@pytest.mark.parametrize("first", [1, 1980])
@pytest.mark.parametrize(
    ("units", "periods", "by_time"), [(200, 6, False), (10, 20, True), (60, 30, True), (5, 200, True)]
)
def test_a_panel_is_split_by_time_if_it_has_many_periods(chance, units, periods, by_time, first):
    effect, unit, period = panel(chance, units, periods)
    assert detect(effect, a=unit + 1, b=period + first) == Detected(("a",), ("b",), 1, by_time)


def test_a_panel_may_have_gaps_and_classes_as_its_target(chance):
    kept = chance.random(1200) < 0.7
    effect, unit, period = (values[kept] for values in panel(chance, 200, 6))
    assert detect(effect, metric="accuracy", a=unit * 37, b=period + 2001) == Detected(("a",), ("b",))


def test_a_unit_may_take_two_columns(chance):
    effect, unit, period = panel(chance, 15, 60)
    found = detect(effect, a=unit // 5, b=unit % 5, c=np.datetime64("2020-01-01") + period)
    assert (set(found.unit_columns), found.time_columns, found.season_length) == ({"a", "b"}, ("c",), 7)


@pytest.mark.parametrize(("units", "time"), [(24, np.datetime64("2020-01-01")), (52, 1980)])
def test_numbered_units_are_not_hours_or_weeks(chance, units, time):
    effect, unit, period = panel(chance, units, 20)
    assert detect(effect, a=unit + 1, b=time + period).unit_columns == ("a",)


@pytest.mark.parametrize("spelling", ["{}", "s{}"])
def test_pupils_in_schools(chance, spelling):
    school = chance.integers(0, 60, 1500)
    effect = chance.normal(size=60)[school] + chance.normal(size=1500)
    assert detect(effect, a=[spelling.format(code) for code in school]) == Detected(("a",))


def test_rows_of_a_day_that_share_a_shock_are_split_by_time(chance):
    day = chance.integers(0, 100, 1500)
    dates, noise = np.datetime64("2020-01-01") + day, chance.normal(size=1500)
    assert detect(noise, a=dates) == INDEPENDENT
    assert detect(noise + chance.normal(size=100)[day], a=dates) == Detected((), ("a",), 7, by_time=True)


def test_identical_rows_are_a_person_in_the_rand_data():
    read = read_table((Path(__file__).parents[3] / "fixtures" / "randhie.csv").read_bytes())
    found = detect_structure(read, "mdvis", read.numbers("mdvis"))
    assert set(found.unit_columns) == set(read.names) - {"mdvis"}
    assert not found.time_columns


def test_a_households_income_stands_for_it(chance):
    home = chance.integers(0, 700, 2000)
    income, rooms = chance.lognormal(size=700).round(4)[home], chance.integers(1, 9, 700)[home]
    effect = chance.normal(0, 0.6, 700)[home] + chance.normal(size=2000)
    assert detect(effect, a=income, b=rooms) == Detected(("a",))


def test_features_with_strong_effects_are_not_units(chance):
    age, job = chance.integers(18, 70, 3000), chance.integers(0, 12, 3000)
    effect = np.sin(age / 8) + chance.normal(size=12)[job] + chance.normal(0, 0.5, 3000)
    assert detect(effect, a=age, b=job) == INDEPENDENT


def test_cells_of_coarse_features_are_not_units(chance):
    a, b, c = chance.integers(0, 4, (3, 3000))
    read = table({"a": a, "b": b, "c": c, "y": (a + b + c) % 2 + chance.normal(0, 0.3, 3000)})
    assert detect_structure(read, "y", read.numbers("y")) == INDEPENDENT


def test_pooled_cross_sections_stay_independent(chance):
    wave, number = np.divmod(np.arange(2400), 200)
    effect = wave / 3 + chance.normal(size=12)[wave] + chance.normal(size=2400)
    assert detect(effect, shuffle=False, year=1990 + wave, a=number, b=np.arange(2400)) == INDEPENDENT


@pytest.mark.parametrize("groups", [1, 5])
def test_a_sorted_cross_section_with_row_numbers_is_no_series(chance, groups):
    size = np.sort(chance.normal(size=(groups, 500 // groups))).ravel().round(3)
    assert detect(size, shuffle=False, a=np.arange(500), b=size) == INDEPENDENT


def test_a_table_in_order_of_its_categories_is_no_series(chance):
    kinds = np.repeat(list("abcdef"), 30)
    effect = autocorrelated(chance, 180)
    assert detect(effect, a=np.arange(180), b=kinds) == INDEPENDENT
    assert detect(effect, a=np.arange(180), b=chance.permutation(kinds)).time_columns == ("a",)


def test_the_files_order_stands_in_for_a_missing_time(chance):
    in_order = {"shuffle": False, "given": {"in_order": True}}
    assert detect(autocorrelated(chance, 300), **in_order) == Detected((), ("row_number",), by_time=True)
    assert detect(chance.normal(size=300), **in_order) == INDEPENDENT
    assert detect(autocorrelated(chance, 300), shuffle=False) == INDEPENDENT


def test_the_blocks_of_a_balanced_panel_stand_in_for_a_missing_unit(chance):
    effect, unit, period = panel(chance, 80, 5)
    traits = {name: chance.normal(size=80).round(2)[unit] for name in "abc"}
    traits = {name: (values + chance.normal(0, 0.1, 400)).round(3) for name, values in traits.items()}
    found = detect(3 * effect, shuffle=False, given={"in_order": True}, year=2000 + period, **traits)
    assert found == Detected(("block_of_5",), ("year",))


def test_a_few_subjects_are_units_if_their_column_says_so(chance):
    subject, noise = np.repeat(np.arange(8), chance.integers(4, 9, 8)), chance.normal(size=100)
    assert detect(noise[: len(subject)], shuffle=False, subject=subject) == Detected(("subject",))
    assert detect(noise[: len(subject)], shuffle=False, a=subject) == INDEPENDENT


def test_a_few_series_with_dates_of_their_own_are_a_panel(chance):
    unit, years = np.arange(120) // 40, np.sort(chance.integers(1700, 2000, (3, 40))).ravel()
    effect = 200 * unit + chance.normal(0, 3, (3, 40)).cumsum(axis=1).ravel() - years
    assert detect(effect, a=unit, b=years) == Detected(("a",), ("b",), by_time=True)
    assert not detect(years, a=unit, b=years).unit_columns


def test_years_with_a_count_of_periods_are_one_series(chance):
    year, period = np.divmod(np.arange(104), 26)
    found = detect(4 * chance.normal(size=4)[year], year=2000 + year, period=period + 1)
    assert (found.unit_columns, found.time_columns) == ((), ("year", "period"))


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_clock_that_starts_again_each_day_comes_after_the_day(chance, shuffle):
    day, step = np.divmod(np.arange(240), 80)
    found = detect(autocorrelated(chance, 240), shuffle=shuffle, day=day + 1, time=5 * step)
    assert (found.unit_columns, found.time_columns) == ((), ("day", "time"))


def test_a_duration_beside_a_year_is_no_clock(chance):
    year, time = chance.integers(2000, 2005, 300), chance.integers(1, 900, 300)
    assert detect(chance.normal(size=300), year=year, time=time) == INDEPENDENT


def test_dates_may_repeat_a_little_or_be_missing(chance):
    days = np.datetime64("2020-01-01") + np.r_[np.arange(300), chance.integers(0, 300, 25)]
    assert detect(chance.normal(size=325), a=days).time_columns == ("a",)
    gappy = np.where(np.arange(300) % 50, days[:300].astype(str), "")
    assert detect(autocorrelated(chance, 300), a=np.arange(300), b=gappy).time_columns == ("b",)


def test_weekdays_that_follow_each_other_show_that_row_numbers_are_time(chance):
    weekdays, noise, steps = np.tile(list("MTWRFSU"), 12), chance.normal(size=84), np.arange(84)
    assert detect(noise, a=steps, day=weekdays).time_columns == ("a",)
    assert detect(noise, a=steps, day=chance.permutation(weekdays)) == INDEPENDENT


def test_one_smooth_feature_among_many_makes_no_series(chance):
    noise = {f"b{place}": chance.normal(size=300).round(2) for place in range(6)}
    found = detect(chance.normal(size=300), a=np.arange(300), c=autocorrelated(chance, 300).round(2), **noise)
    assert found == INDEPENDENT


def test_a_panel_may_have_several_rows_for_each_unit_and_period(chance):
    effect, unit, period = (values.repeat(4) for values in panel(chance, 12, 15))
    assert detect(effect, a=unit, b=2000 + period) == Detected(("a",), ("b",), by_time=True)


def test_periods_in_no_known_order_still_show_the_units(chance):
    effect, unit, period = panel(chance, 10, 20)
    assert detect(effect, a=unit, period=[f"P{each}" for each in period]) == Detected(("a",))


def test_a_subjects_several_series_stay_together(chance):
    effect, unit, period = panel(chance, 24, 6)
    assert detect(effect, a=unit // 2, b=unit % 2, week=period) == Detected(("a",))


def test_numbers_that_start_again_in_each_survey_are_no_units(chance):
    year, number = np.divmod(np.arange(12_000), 2000)
    assert detect(chance.normal(size=12_000), id=number, year=2000 + year) == INDEPENDENT


def test_many_schools_are_units_though_their_pupils_are_only_a_little_alike(chance):
    school = chance.integers(0, 120, 4000)
    effect = chance.normal(0, 0.25, 120)[school] + chance.normal(size=4000)
    assert detect(effect, a=school) == Detected(("a",))


def test_a_few_schools_are_units_by_name_but_years_of_school_are_not(chance):
    school = chance.integers(8, 18, 500)
    effect = chance.normal(size=18)[school] + chance.normal(size=500)
    assert detect(effect, school_id=school) == Detected(("school_id",))
    assert detect(effect, school=school) == INDEPENDENT


def test_of_nested_units_the_outer_is_kept_whole(chance):
    home = np.arange(1800) // 3
    village = chance.integers(0, 60, 600)[home]
    effect = chance.normal(0, 0.5, 60)[village] + chance.normal(size=600)[home]
    kept = chance.random(1800) < 0.8
    assert detect(effect[kept], a=home[kept], b=village[kept]) == Detected(("b",))


def test_returns_are_a_series_by_their_calm_and_wild_spells(chance):
    returns = chance.normal(size=1500) * np.exp(chance.normal(0, 0.6, 60)).repeat(25)
    for y, time_columns in ((returns, ("a",)), (chance.permutation(returns), ())):
        read = table({"a": np.arange(1500), "y": y.round(3)})
        assert detect_structure(read, "y", read.numbers("y")).time_columns == time_columns


def test_an_experiment_in_order_of_its_doses_is_no_series(chance):
    dose = np.tile(np.arange(8).repeat(5), 4)
    read = table(
        {"a": np.arange(160), "dose": dose, "y": (np.sin(dose) + chance.normal(0, 0.1, 160)).round(3)}
    )
    assert detect_structure(read, "y", read.numbers("y")) == INDEPENDENT


@pytest.mark.parametrize("name", GENERATORS)
def test_simulated_tables_are_independent(name):
    read = read_table(generate(name, rows=2000, seed=0).csv)
    target = GENERATORS[name].target
    assert detect_structure(read, target, read.numbers(target), skip={TRUTH_COLUMN}) == INDEPENDENT


def test_a_draw_of_a_large_table_shows_its_structure(chance, monkeypatch):
    monkeypatch.setattr(sample, "_MAX_ROWS", 2500)
    effect, unit, period = panel(chance, 4000, 6)
    assert detect(effect, a=unit, b=period + 2000) == Detected(("a",), ("b",))
    assert detect(effect, a=unit) == Detected(("a",))
    assert detect(autocorrelated(chance, 24_000), a=np.arange(24_000)).by_time


def test_given_columns_are_kept_and_skipped_ones_ignored(chance):
    effect, unit, period = panel(chance, 100, 6)
    both, columns = Detected(("a",), ("b",)), {"a": unit, "b": period + 2000}
    assert detect(effect, given={"unit_columns": ["a"]}, **columns) == both
    assert detect(effect, given={"time_columns": ["b"]}, **columns) == both
    assert detect(effect, given={"unit_columns": ["k"]}, **columns) == Detected(("k",))
    assert detect(effect, given={"skip": {"a"}}, **columns) == INDEPENDENT


def test_a_time_that_cannot_order_every_row_is_not_offered(chance):
    days = pd.date_range("2001", periods=300).strftime("%d/%m/%Y")
    doubtful = [day for day in days if int(day[:2]) <= 12]
    assert detect(chance.normal(size=len(doubtful)), a=doubtful) == INDEPENDENT


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_odd_tables_raise_nothing(seed):
    chance = np.random.default_rng(seed)
    size = int(chance.choice([2, 20, 21, 48, 200]))
    steps = np.arange(size)
    kinds = [
        *(steps, steps // 2, steps % 2, steps % 12 + 1, steps // 12 + 2000, steps * 0, steps * 1e305),
        *(steps * 1e-320, (-1) ** steps * 1.7e308, [""] * size, np.where(steps % 3, "inf", "")),
        *(["Jan"] * size, [f"{step % 24}:00" for step in steps], np.datetime64("9999-01-01") - steps // 3),
    ]
    columns = {f"a{place}": kinds[place] for place in chance.choice(len(kinds), 3, replace=False)}
    read = table({"y": steps} | columns)
    y = [steps * 1.0, steps * 0.0, np.where(steps % 5, chance.normal(size=size), np.nan)][seed % 3]
    for given in (
        {},
        {"in_order": True},
        {"unit_columns": read.names[1:2]},
        {"time_columns": read.names[1:3]},
    ):
        found = detect_structure(read, "y", y, **given)
        assert {*found.unit_columns, *found.time_columns} <= {*columns, "row_number"}
