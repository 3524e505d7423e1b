import numpy as np
import pytest

from scoring.checkup.missing_codes import missing_code_findings
from scoring.checkup.repeats import repeat_findings
from scoring.checkup.subsample import take_subsample
from scoring.structure import Split
from tests.scoring.checkup.found import findings
from tests.scoring.preparing.tables import people, prepare

DRAW = np.random.default_rng(0)
COLUMNS = {
    "positive": DRAW.gamma(4, 20, 400).round(),
    "age": DRAW.integers(18, 81, 400),
    "temperature": DRAW.normal(10, 8, 400).round(1),
    "scale": DRAW.integers(1, 6, 400),
    "days": DRAW.integers(0, 400, 400),
    "opinion": DRAW.integers(-1, 4, 400),
    "percent": DRAW.integers(0, 100, 400),
    "spending": DRAW.lognormal(5, 1, 400).round() * DRAW.binomial(1, 0.6, 400),
    "growth": DRAW.normal(3, 2, 400).round(),
}


def with_codes(kind, codes, rows=20):
    values = COLUMNS[kind].astype(float)
    values[:rows] = np.resize(codes, rows)
    return values


@pytest.mark.parametrize(
    ("kind", "codes", "rows", "said"),
    [
        ("positive", [-200], 40, "-200"),
        ("positive", [9999], 1, "9999"),
        ("positive", [-9, -8], 20, "-9 and -8"),
        ("age", [99], 20, "99"),
        ("age", [998, 999], 20, "999 and 998"),
        ("temperature", [-99.9], 20, "-99.9"),
        ("temperature", [-200], 20, "-200"),
        ("scale", [-9], 20, "-9"),
        ("days", [-1], 100, "-1"),
    ],
)
def test_a_code_for_a_missing_value_is_named(kind, codes, rows, said):
    prepared = prepare(people(400) | {"x": with_codes(kind, codes, rows)}, split=Split.RANDOM)
    (found,) = missing_code_findings(take_subsample(prepared), prepared.source)
    assert "“x”" in found.message
    assert f"{rows / 400:.1%} of its rows, which hold exactly {said}." in found.message


def test_the_check_up_names_a_code_in_the_target_and_none_in_ordinary_columns():
    (found,) = findings(prepare(COLUMNS | {"y": with_codes("temperature", [-999])}), "missing_value_code")
    assert "“y”" in found.message


def repeats(columns, metric="mse"):
    return {found.code for found in repeat_findings(prepare(columns, metric, split=Split.RANDOM), ())}


DERIVED = {
    "a look-up each": lambda a, b: {
        "km": 150 * a,
        "kg": 2.5 * b,
        "name": np.char.add("zone ", a.astype(str)),
    },
    "dummies": lambda a, b: {f"a{n}": (a == n) * 1 for n in range(6)} | {"heavy": (b > 5) * 1, "b2": b**2},
    "two columns together": lambda a, b: {"product": (a + 1) * (b + 1), "sum": a + b},
    "bands": lambda a, b: {"near": a // 2, "far": a // 3, "class": b // 2, "big": b // 4},
}


@pytest.mark.parametrize("derived", DERIVED)
@pytest.mark.parametrize("size", [300, 900])
def test_columns_that_follow_from_others_make_no_copies(derived, size):
    generator = np.random.default_rng(size)
    a, b, c, d = (generator.integers(levels, size=size) for levels in (6, 12, 2, 7))
    columns = DERIVED[derived](a, b) | {"a": a, "b": b, "c": c, "d": d, "y": 1.3 * a + 0.7 * b + 3 * c}
    assert "test_rows_in_train" not in repeats(columns)
    fine = columns | {"length": generator.integers(300, size=size)}
    assert repeats({name: np.r_[values, values[:60]] for name, values in fine.items()}) == {
        "test_rows_in_train"
    }


@pytest.mark.parametrize(
    ("words", "gap"), [("the cat sat on a mat by my door", " "), ("天 地 人 山 川 日 月 火", "")]
)
@pytest.mark.parametrize("with_channel", [False, True])
def test_free_text_does_not_repeat_by_chance(words, gap, with_channel):
    generator = np.random.default_rng(0)
    texts = np.array([gap.join(generator.choice(words.split(), 9)) for _ in range(300)])
    columns = {"text": texts, "y": generator.choice(["ham", "ham", "spam"], 300)}
    columns |= {"channel": generator.choice(["sms", "mail"], 300)} if with_channel else {}
    assert not repeats(columns, "auc")
    assert repeats({name: np.r_[v, v[:40]] for name, v in columns.items()}, "auc") == {"test_rows_in_train"}
