import json
from datetime import date, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.metrics import get_metric
from scoring.preparing import Recipe, Split, chance, prepare_table
from scoring.preparing.chance import permutation
from scoring.structure import Structure
from tests.scoring.preparing.tables import boards, people, prepare, refusal, table, with_classes

PROPERTY = settings(derandomize=True, deadline=None, max_examples=40)


def test_the_default_shares_are_80_6_and_14_percent():
    assert [len(part) for part in boards(prepare(people(1000)), "key")] == [800, 60, 140]


@PROPERTY
@given(
    st.integers(5, 200),
    st.floats(0.01, 0.99),
    st.floats(0.01, 0.99),
    st.sampled_from([Split.RANDOM, Split.STRATIFIED]),
)
def test_every_row_lands_in_one_part_with_its_own_label(size, train_share, public_share, split):
    columns = people(size)
    prepared = prepare(columns, train_share=train_share, public_share=public_share, split=split)
    parts = boards(prepared, "key")
    assert all(parts)
    assert sorted(float(key) for part in parts for key in part) == sorted(columns["key"])
    assert abs(len(parts[0]) - size * train_share) <= 4
    wage = dict(zip(columns["key"], columns["wage"], strict=True))
    assert [wage[float(key)] for key in prepared.test["key"].to_pylist()] == list(prepared.solution.y)
    assert [wage[float(key)] for key in parts[0]] == list(prepared.train_y)


def test_the_seed_alone_decides_the_split():
    seed = 2**127 + 5
    first, again, other = (prepare(people(), seed=value) for value in (seed, seed, seed + 2**100))
    assert first.train_csv() == again.train_csv()
    assert boards(first, "key") == boards(again, "key")
    assert set(boards(first, "key")[1]) != set(boards(other, "key")[1])


def test_draws_do_not_change_between_releases():
    assert permutation(1, "split", 8).tolist() == [6, 2, 4, 7, 3, 5, 0, 1]


def test_dropping_a_column_keeps_the_split_and_the_ids():
    whole, narrow = prepare(people()), prepare(people(), drop=("REGION",))
    assert narrow.test.equals(whole.test.drop_columns("region"))
    assert np.array_equal(narrow.solution.usage, whole.solution.usage)


def test_classes_are_stratified_by_default():
    solution = prepare(with_classes(people(1000), [1] * 100 + [0] * 900), "auc").solution
    assert (solution.public.y.sum(), solution.private.y.sum()) == (6, 14)


def test_rare_classes_serve_train_then_private_then_public():
    labels = ["one"] + ["two"] * 2 + ["three"] * 3 + ["many"] * 194
    prepared = prepare(with_classes(people(200), labels), "accuracy")
    classes = np.array(prepared.solution.task.classes)
    assert set(prepared.train["y"].to_pylist()) == set(labels)
    assert set(classes[prepared.solution.private.y.astype(int)]) == {"two", "three", "many"}
    assert set(classes[prepared.solution.public.y.astype(int)]) == {"three", "many"}


def test_a_number_is_stratified_by_deciles():
    columns = people(1000)
    public = prepare(columns, split=Split.STRATIFIED).solution.public.y
    deciles = np.quantile(columns["wage"], np.linspace(0, 1, 11))
    assert np.histogram(public, deciles)[0].tolist() == [6] * 10


@PROPERTY
@given(st.lists(st.integers(1, 40), min_size=5, max_size=30), st.sampled_from([Split.GROUP, Split.TIME]))
def test_no_group_or_period_straddles_a_boundary(sizes, split):
    years = np.random.default_rng(0).permutation(np.repeat(995 + np.arange(len(sizes)), sizes))
    prepared = prepare(people(len(years)) | {"year": years}, split=split, split_column="year")
    train, public, private = (set(map(int, part)) for part in boards(prepared, "year"))
    assert min(len(train), len(public), len(private)) > 0
    assert len(train) + len(public) + len(private) == len(sizes)
    codes = prepared.solution.periods if split is Split.TIME else prepared.solution.units
    pairs = set(zip(codes, prepared.test["year"].to_pylist(), strict=True))
    assert len(pairs) == len(set(codes)) == len(public | private)
    if split is Split.TIME:
        assert max(train) < min(public) <= max(public) < min(private)


DAYS = [date(1998, 1, 20) + timedelta(41 * step) for step in range(40)]
HOURS = [datetime.fromisoformat("2024-03-13T00:30") + timedelta(hours=step) for step in range(40)]
SPELLINGS = {
    layout: [day.strftime(layout) for day in DAYS]
    for layout in (
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%d%b%Y"),
        *("%d-%b-%y", "%d %B %Y", "%B %d, %Y", "%Y-%m", "%b %Y", "%m/%Y", "%m.%Y", "%G-W%V"),
    )
} | {
    "clock": [hour.strftime("%m/%d/%Y %I:%M %p") for hour in HOURS],
    "offsets": [
        f"{hour + timedelta(hours=5 * (step % 2)):%Y-%m-%dT%H:%M:%S}+0{5 * (step % 2)}:00"
        for step, hour in enumerate(HOURS)
    ],
    "quarters": [f"Q{step % 4 + 1} {2000 + step // 4}" for step in range(40)],
    "stata months": [f"{2000 + step // 12}m{step % 12 + 1}" for step in range(40)],
    "year.month": [f"{2000 + step // 12}.{step % 12 + 1}" for step in range(40)],
    "decimal years": [2000 + step / 4 for step in range(40)],
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_dates_are_ordered_by_time_not_as_text(spelling):
    columns = people(40) | {"when": SPELLINGS[spelling][::-1], "step": np.arange(40)[::-1]}
    prepared = prepare(columns, split=Split.TIME, split_column="when", train_share=0.1)
    assert prepared.solution.periods.tolist() == [int(step) for step in prepared.test["step"].to_pylist()]


@pytest.mark.parametrize(
    ("times", "code", "shown"),
    [
        (["01/02/2020", "02/01/2020", "03/04/2020"], "ambiguous_times", "“01/02/2020” on line 2"),
        (["2020-01-01", "soon", "2020-01-03"], "unreadable_times", "“soon” on line 3"),
        (["01-Jan-20", "01-Jan-55", "01-Jan-90"], "unreadable_times", "century"),
        (["31012020", "15022020", "13032019"], "unreadable_times", "year-month-day"),
        (["2019", "", "2021"], "missing_times", "line 3"),
        (["2019", "2019", "2021"], "too_few_blocks", "only 2"),
    ],
)
def test_doubtful_times_are_refused(times, code, shown):
    codes, message = refusal(prepare, people(9) | {"when": times * 3}, split=Split.TIME, split_column="when")
    assert codes == {code}
    assert shown in message


def test_every_fault_of_a_recipe_comes_at_once():
    codes, message = refusal(
        prepare, people(), target="pay", drop=("age",), split=Split.GROUP, split_column="firm", train_share=80
    )
    assert codes == {"no_such_column", "train_share"}
    assert all(word in message for word in ("“pay”", "“age”", "to split by", "“wage”"))


@pytest.mark.parametrize(
    ("columns", "choices", "code"),
    [
        (people(4), {}, "too_few_rows"),
        ({"x": range(6), "y": list("aabbcc")}, {"metric": "accuracy"}, "too_few_rows"),
        (people(), {"drop": ("wage",)}, "target_reused"),
        (people(), {"weight_column": "wage"}, "target_reused"),
        (people(), {"weight_column": "school"}, "bad_values"),
        (people(), {"truth_column": "region"}, "bad_values"),
        (people(), {"target": "region"}, "unsuitable_target"),
        (
            {"t": range(50), "y": [0] * 45 + [1] * 5},
            {"metric": "auc", "split": Split.TIME, "split_column": "t"},
            "one_class",
        ),
    ],
)
def test_an_impossible_split_is_refused_with_its_code(columns, choices, code):
    assert refusal(prepare, columns, **choices)[0] == {code}


def test_a_recipe_survives_json():
    made = Structure(("state", "county"), ("t",), 12, Split.TIME, "w")
    recipe = Recipe(2**128 - 1, "y", "yes", ("a",), Split.TIME, "t", 0.7, 0.5, disguise=True, made=made)
    assert Recipe.from_json(json.loads(json.dumps(recipe.to_json()))) == recipe


def test_progress_rises_to_one():
    shares = []
    prepare_table(
        table(people()), Recipe(1, "wage"), get_metric("mse"), lambda done, step: shares.append(done)
    )
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)


def test_equal_draws_keep_their_order_on_every_processor(monkeypatch):
    monkeypatch.setattr(chance, "uniform", lambda *_: np.tile([0.7, 0.2], 500))
    assert chance.permutation(1, "order", 1000).tolist() == [*range(1, 1000, 2), *range(0, 1000, 2)]
