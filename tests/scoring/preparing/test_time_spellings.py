"""Weeks, months and quarters are put in order however they are spelled, or refused."""

import numpy as np
import pytest

from scoring.preparing.times import periods
from scoring.structure import Split
from tests.scoring.preparing.tables import boards, people, prepare, refusal, table

NAMES = {
    "b": "Jan Feb Mar Apr May Jun Jul Aug Sept Oct Nov Dec",
    "de": "Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez",
    "fr": "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
    "es": "ene feb mar abr may jun jul ago sep oct nov dic",
    "roman": "I II III IV",
    "nth": "1st 2nd 3rd 4th",
}
MONTHS = (
    *(
        "{b}-{y}",
        "{y}-{b}",
        "{b} '{y}",
        "{b}{y}",
        "{de} {y}",
        "{fr}-{y}",
        "{es}-{Y}",
        "{Y}:{n}",
        "{Y}_{n:02}",
    ),
    *("{n:02}/{y}", "{y}-{n:02}", "M{n:02} {Y}", "{y}M{n:02}", "{Y}.{n}", "{Y}{n}", "{n}.{Y}"),
)
QUARTERS = (
    *("{n}Q{y}", "{n}Q {Y}", "Q{n}'{y}", "Qtr {n} {Y}", "{Y} Quarter {n}", "{nth} quarter {Y}", "{Y}-T{n}"),
    *("{Y}:{roman}", "{roman}/{Y}", "FY{y} Q{n}", "Q{n} FY{Y}", "{Y}:{n}", "{y}Q{n}"),
)
WEEKS = ("{Y}.{n}", "{Y}-{n}", "{Y}/{n:02}", "{Y}{n}", "{n}.{Y}", "{n}/{Y}", "Week {n} {Y}", "{Y} KW{n}")
SPELLINGS = [
    *((12, layout) for layout in MONTHS),
    *((4, layout) for layout in QUARTERS),
    *((52, layout) for layout in WEEKS),
    (365, "{Y}.{n}"),
    (12, "{y}.{n}"),
    (2, "H{n} {Y}"),
]


def spelled(per_year, layout, years=range(2017, 2021)):
    names = {key: words.split() * 100 for key, words in NAMES.items()}
    return [
        layout.format(Y=year, y=f"{year % 100:02}", n=n + 1, **{key: each[n] for key, each in names.items()})
        for year in years
        for n in range(per_year)
    ]


def order_of(times):
    shuffled = np.random.default_rng(0).permutation(len(times))
    read = table({"when": np.array(times)[shuffled], "x": shuffled + 0.5})
    return periods(read, "when", np.argsort(shuffled)).tolist()


@pytest.mark.parametrize(("per_year", "layout"), SPELLINGS)
def test_periods_are_put_in_order(per_year, layout):
    times = spelled(per_year, layout)
    assert order_of(times) == list(range(len(times)))


@pytest.mark.parametrize("years", [range(1996, 2004), range(2021, 2030)])
def test_two_digit_years_may_cross_a_century_or_look_like_late_days(years):
    assert order_of(spelled(12, "{b}-{y}", years)) == list(range(12 * len(years)))


@pytest.mark.parametrize("per_year", [4, 12, 52])
@pytest.mark.parametrize("decimals", [2, 3])
def test_decimal_years_stay_numbers(per_year, decimals):
    times = [round(2017 + step / per_year, decimals) for step in range(3 * per_year)]
    assert order_of(times) == list(range(len(times)))


@pytest.mark.parametrize("per_year", [12, 52])
def test_counts_that_a_spreadsheet_took_for_decimals_are_refused(per_year):
    codes, message = refusal(order_of, [float(time) for time in spelled(per_year, "{Y}.{n}")])
    assert codes == {"ambiguous_times"}
    assert "the first or the tenth" in message
    padded = [float(time) for time in spelled(per_year, "{Y}.{n:02}")]
    assert order_of(padded) == list(range(len(padded)))


def test_students_never_train_on_later_weeks():
    weeks = spelled(52, "{Y}.{n}", [2022, 2023])
    prepared = prepare(people(104) | {"week": weeks}, split=Split.TIME, split_column="week")
    train = boards(prepared, "week")[0]
    assert set(train) == set(weeks[: len(train)])


@pytest.mark.parametrize(("per_year", "layout"), [(12, "{b}-{y}"), (52, "{Y}-{n}"), (12, "15/{n}/{Y}")])
@pytest.mark.parametrize("has_names", [True, False])
def test_dates_that_shops_share_are_found_and_split_by(per_year, layout, has_names):
    times, generator = spelled(per_year, layout), np.random.default_rng(0)
    shop, step = np.divmod(generator.permutation(5 * len(times)), len(times))
    y = generator.normal(0, 2, len(times))[step] + shop + generator.normal(size=len(shop))
    columns = {"a": np.array(times)[step], "x": generator.normal(size=len(shop)).round(2), "y": y.round(2)}
    structure = prepare(columns | ({"b": np.array([*"ABCDE"])[shop]} if has_names else {})).source.structure
    assert (structure.split, structure.time_columns) == (Split.TIME, ("a",))
