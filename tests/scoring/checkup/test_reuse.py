import re

import numpy as np
import pyarrow as pa
import pytest

from scoring.checkup import Earlier, fingerprint
from scoring.checkup.hashing import cell_hashes
from tests.scoring.checkup.found import codes, findings
from tests.scoring.preparing.tables import kaggle_files, people, prepare, prepare_own, with_classes

PEOPLE = people(1000)


def coarse(size=4000, seed=0):
    """A survey in which many people give the same answers."""
    generator = np.random.default_rng(seed)
    school, age = generator.binomial(8, 0.5, size), generator.integers(20, 60, size)
    region = generator.integers(4, size=size)
    wage = (school + age / 20 + generator.normal(0, 2, size)).round() * 50
    dummies = {f"region{number}": (region == number) * 1 for number in range(4)}
    return {"school": school, "age": age, "age2": age**2, **dummies, "wage": wage}


def repeated(columns, rows):
    return {name: np.concatenate([values, values[:rows]]) for name, values in columns.items()}


def exposed(new, old, metric="mse", released=False):
    earlier = [Earlier("Last year", fingerprint(old), released)]
    found = findings(new, "earlier_competition", metric, earlier=earlier)
    return int(re.search(r"About ([\d,]+)", found[0].message)[1].replace(",", "")) if found else 0


def test_copied_rows_are_found():
    assert "test_rows_in_train" not in codes(prepare(PEOPLE))
    assert "test_rows_in_train" in codes(prepare(repeated(PEOPLE, 30)))
    classes = with_classes(PEOPLE, (PEOPLE["wage"] > 12) * 1)
    assert "test_rows_in_train" in codes(prepare(repeated(classes, 30), "auc"), "auc")


def test_a_single_copy_is_found_in_fine_data():
    train, test, solution = kaggle_files()
    for name in ("key", "school", "region"):
        test[name][0] = train[name][0]
    solution["wage"][0] = train["wage"][0]
    assert findings(prepare_own(train, test, solution), "test_rows_in_train")[0].message.startswith(
        "1 test row"
    )


def test_repeats_in_coarse_data_are_put_down_to_chance():
    repeats = {"chance_repeats", "test_rows_in_train"}
    columns = coarse()
    assert codes(prepare(columns)) & repeats == {"chance_repeats"}
    classes = with_classes(columns, (columns["wage"] > 400) * 1)
    assert codes(prepare(classes, "auc"), "auc") & repeats == {"chance_repeats"}
    assert codes(prepare(repeated(columns, 4000), split="random")) & repeats == {"test_rows_in_train"}


@pytest.mark.parametrize(("copies", "code"), [(0, "chance_repeats"), (400, "test_rows_in_train")])
def test_an_overlap_of_coarse_files(copies, code):
    train, test = coarse(), coarse(1000, seed=1)
    for name in test:
        test[name][:copies] = train[name][:copies]
    ids = {"id": np.arange(1000)}
    solution = ids | {"wage": test.pop("wage")}
    assert code in codes(prepare_own(train, ids | test, solution))


CHANGES = {
    "nothing": PEOPLE,
    "a column removed": {name: PEOPLE[name] for name in ("school", "region", "wage")},
    "a column added": PEOPLE | {"extra": np.arange(1000) % 3},
    "columns renamed": {f"new_{name}" if name != "wage" else "y": values for name, values in PEOPLE.items()},
    "rows reversed, with ids": {"id": range(1000)} | {name: values[::-1] for name, values in PEOPLE.items()},
    "a column rescaled": PEOPLE | {"school": PEOPLE["school"] * 1000 + 0.01},
    "a column renumbered": PEOPLE | {"key": PEOPLE["key"][::-1]},
    "numbers respelled": PEOPLE | {"wage": [f"{wage:.6f}" for wage in PEOPLE["wage"]]},
}


@pytest.mark.parametrize("change", CHANGES)
def test_last_years_table_is_recognised(change):
    assert 140 <= exposed(prepare(CHANGES[change], seed=2), prepare(PEOPLE)) <= 180


def test_drops_and_disguises_hide_nothing():
    old = prepare(PEOPLE, drop=("key", "school"), disguise=True)
    assert exposed(prepare(PEOPLE, seed=2, drop=("region",), disguise=True), old) == 160


def test_the_same_split_is_safe_until_the_solution_is_released():
    assert exposed(prepare(PEOPLE), prepare(PEOPLE)) == 0
    assert exposed(prepare(PEOPLE), prepare(PEOPLE), released=True) == 200


def test_a_former_feature_was_handed_out_unless_it_was_dropped():
    new = prepare(PEOPLE, seed=2, target="school")
    assert exposed(new, prepare(PEOPLE)) == 200
    assert exposed(new, prepare(PEOPLE, drop=("school",))) == 0


def test_own_files_are_recognised_in_a_single_table():
    assert 60 <= exposed(prepare(people(600)), prepare_own(*kaggle_files())) <= 100


def test_a_large_table_is_estimated_from_a_small_fingerprint():
    columns = people(20_000)
    old = prepare(columns)
    assert len(fingerprint(old)) < 80_000
    assert 2700 <= exposed(prepare(columns, seed=2), old) <= 3700


@pytest.mark.parametrize("make", [people, coarse])
@pytest.mark.parametrize("sizes", [(4000, 4000), (100, 4000), (4000, 100)])
def test_another_sample_of_the_same_population_is_not_reuse(make, sizes):
    assert exposed(prepare(make(sizes[0], seed=1)), prepare(make(sizes[1], seed=2))) == 0


def test_redrawn_outcomes_are_not_reuse():
    old, new = (with_classes(PEOPLE, np.random.default_rng(seed).binomial(1, 0.2, 1000)) for seed in (1, 2))
    assert exposed(prepare(new, "auc", seed=2), prepare(old, "auc"), "auc") == 0


def test_hashes_do_not_change_between_releases():
    assert cell_hashes(pa.array(["1", "1.0", "-0", "0", None]), numeric=True).tolist() == [
        2410705974,
        2410705974,
        1452414493,
        1452414493,
        0,
    ]
    assert cell_hashes(pa.array(["123456789", None]), numeric=False).tolist() == [0xCBF43926, 0]
