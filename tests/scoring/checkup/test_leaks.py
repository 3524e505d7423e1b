import numpy as np
import pytest

from scoring.preparing import Split
from tests.scoring.checkup.found import codes, findings, leaks
from tests.scoring.preparing.tables import kaggle_files, people, prepare_own, with_classes

SIZE = 2000
PEOPLE = people(SIZE)
WAGE = PEOPLE["wage"]
NOISE, LUCK = np.random.default_rng(1).normal(size=SIZE), np.random.default_rng(2).random(SIZE)
CLAIM = (PEOPLE["school"] + NOISE > 2).astype(int)
MODE = np.digitize(PEOPLE["school"] + NOISE, [-1, 0, 1])
WORDS = [
    f"note {number} about case {number * 7}" for number in np.random.default_rng(3).integers(9000, size=SIZE)
]

OF_A_NUMBER = {
    "log": np.log(WAGE).round(2),
    "negative": -WAGE,
    "noisy": WAGE + 0.1 * NOISE,
    "as money": [f"${wage * 1000:,.0f}" for wage in WAGE],
    "above the median": np.median(WAGE) < WAGE,
    "bracket": np.array(["low", "middle", "high"])[np.digitize(WAGE, [6, 10])],
    "half empty": np.where(LUCK < 0.5, "", WAGE.astype(str)),
    "partly wrong": np.where(LUCK < 0.2, NOISE, WAGE),
}
OF_TWO_CLASSES = {
    "count": CLAIM * (1 + (LUCK < 0.1)),
    "amount": CLAIM * LUCK * 900,
    "signed amount": CLAIM * NOISE,
    "recoded": np.where(CLAIM, "settled", "none"),
    "filled only for claims": np.where(CLAIM, WORDS, ""),
    "filled for most claims": np.where(CLAIM & (LUCK < 0.8), WORDS, ""),
    "empty for claims": np.where(CLAIM, "", NOISE.astype(str)),
}
HONEST = {
    "free text": WORDS,
    "many categories": [f"town{number}" for number in (LUCK * 600).astype(int)],
    "codes": [f"P{number}" for number in range(SIZE)],
    "mostly empty": np.where(LUCK < 0.99, "", NOISE.astype(str)),
    "one of a kind": [1] + [0] * (SIZE - 1),
    "strong": np.log(WAGE) + 0.15 * NOISE,
    "strong for classes": PEOPLE["school"] + 0.3 * NOISE,
}


@pytest.mark.parametrize("kind", OF_A_NUMBER)
def test_leaks_of_a_number(kind):
    assert leaks(PEOPLE | {"extra": OF_A_NUMBER[kind]}) == ["extra"]


@pytest.mark.parametrize("kind", OF_TWO_CLASSES)
def test_leaks_of_two_classes(kind):
    assert leaks(with_classes(PEOPLE, CLAIM) | {"extra": OF_TWO_CLASSES[kind]}, "auc") == ["extra"]


@pytest.mark.parametrize("extra", [np.array(list("qzak"))[MODE], MODE * 7 % 4 + LUCK / 2])
def test_leaks_of_several_classes(extra):
    assert leaks(with_classes(PEOPLE, MODE) | {"extra": extra}, "accuracy") == ["extra"]


@pytest.mark.parametrize("kind", HONEST)
def test_honest_columns_raise_no_alarm(kind):
    extra = {"extra": HONEST[kind]}
    assert leaks(PEOPLE | extra) == []
    assert leaks(with_classes(PEOPLE, CLAIM) | extra, "auc") == []
    assert leaks(with_classes(PEOPLE, MODE) | extra, "accuracy") == []


def test_parts_that_add_up_to_the_target():
    columns = PEOPLE | {"bonus": (3 * LUCK).round(3)}
    assert leaks(columns | {"wage": (WAGE + columns["bonus"]).round(3), "base": WAGE}) == ["base"]


def test_a_unit_is_no_leak_under_any_split():
    firm = np.arange(SIZE) // 10
    columns = PEOPLE | {"firm": [f"f{number}" for number in firm], "wage": WAGE[firm]}
    assert leaks(columns, split=Split.RANDOM) == []
    assert leaks(columns, split=Split.GROUP, split_column="firm") == []


def test_a_disguised_leak_is_named_so_that_it_can_be_dropped():
    columns = PEOPLE | {"logwage": np.log(WAGE)}
    assert leaks(columns, disguise=True) == ["logwage"]
    assert leaks(columns, disguise=True, drop=("logwage",)) == []


@pytest.mark.parametrize("name", ["wage", "answer"])
def test_the_target_left_in_test_blocks_until_it_is_dropped(name):
    train, test, solution = kaggle_files()
    test[name] = solution["wage"]
    [found] = findings(prepare_own(train, test, solution), "target_in_test")
    assert (found.blocks, found.column) == (True, name)
    cleaned = prepare_own(train, test, solution, drop=(name,))
    assert "target_in_test" not in codes(cleaned)
    assert name not in cleaned.test.column_names
    assert "wage" in cleaned.train.column_names


def test_an_empty_target_column_in_test_is_harmless():
    train, test, solution = kaggle_files()
    assert "target_in_test" not in codes(prepare_own(train, test | {"wage": [""] * 200}, solution))


def test_usage_left_in_test_blocks():
    train, test, solution = kaggle_files()
    assert findings(prepare_own(train, test | {"Usage": solution["Usage"]}, solution), "usage_in_test")[
        0
    ].blocks


def test_row_order_and_ids_that_predict_the_target():
    train, test, solution = kaggle_files()
    order, telling = np.argsort(solution["wage"]), {"order_leak", "ids_leak", "public_rows_visible"}
    assert not codes(prepare_own(train, test, solution)) & telling
    in_order = {name: values[order] for name, values in test.items()}
    assert codes(prepare_own(train, in_order, solution)) & telling == {"order_leak"}
    ids = {"Id": [f"P{rank}" for rank in np.argsort(order)]}
    assert codes(prepare_own(train, test | ids, solution | ids)) & telling == {"ids_leak"}
    first_rows = solution | {"Usage": ["Public"] * 60 + ["Private"] * 140}
    assert codes(prepare_own(train, test, first_rows)) & telling == {"public_rows_visible"}


@pytest.mark.parametrize("labels", [[0, 1] * 100, [0] * 70 + [1] * 60 + [0] * 70, [0] * 192 + [1] * 8])
def test_classes_in_a_pattern(labels):
    train, test, solution = kaggle_files()
    prepared = prepare_own(train | {"wage": CLAIM[:400]}, test, solution | {"wage": labels}, "brier")
    assert "order_leak" in codes(prepared, "brier")
