import numpy as np
import pytest

from scoring.faults import Refusal
from scoring.metrics import get_metric
from scoring.preparing import Recipe, prepare_table
from scoring.reading import read_table
from scoring.simulation import GENERATORS, generate

SEED = 2**127 + 12345


def columns(simulated):
    table = read_table(simulated.csv)
    return {
        name: table.numbers(name) if name in table.numeric else np.array(table.cells[name].to_pylist())
        for name in table.names
    }


@pytest.mark.parametrize("name", GENERATORS)
def test_the_revealed_formula_is_the_truth(name):
    simulated = generate(name, rows=500, seed=SEED)
    data = columns(simulated)
    right = simulated.formula.splitlines()[0].rsplit(" = ", 1)[1].removesuffix(" + e")
    index = eval(right.replace("^", "**"), {"log": np.log}, data)
    assert data["truth"] == pytest.approx(1 / (1 + np.exp(-index)) if name == "claims" else index)


@pytest.mark.parametrize("name", GENERATORS)
def test_every_bit_of_the_seed_changes_the_truth_and_the_size_does_not(name):
    first = generate(name, rows=500, seed=SEED)
    assert generate(name, rows=500, seed=SEED) == first
    assert generate(name, rows=600, seed=SEED).formula == first.formula
    others = [generate(name, rows=500, seed=SEED ^ (1 << bit)) for bit in (0, 64, 127)]
    assert len({simulated.formula for simulated in [first, *others]}) == 4
    assert {simulated.description for simulated in others} == {first.description}


@pytest.mark.parametrize(
    ("name", "noise", "spread"), [("wages", 1, 0.4), ("wages", 2, 0.8), ("curve", 0.5, 0.5)]
)
def test_the_noise_has_the_stated_size_and_is_apart_from_the_truth(name, noise, spread):
    simulated = generate(name, rows=20_000, noise=noise, seed=1)
    data = columns(simulated)
    errors = data[simulated.target] - data["truth"]
    assert errors.std() == pytest.approx(spread, rel=0.02)
    assert abs(errors.mean()) < 0.03 * spread
    assert abs(np.corrcoef(errors, data["truth"])[0, 1]) < 0.03


def test_claims_stay_near_nine_percent_while_noise_weakens_the_signal():
    drawn = [columns(generate("claims", rows=20_000, noise=noise, seed=3)) for noise in (0.25, 1, 4)]
    assert [data["claim"].mean() for data in drawn] == pytest.approx([0.09] * 3, abs=0.01)
    assert drawn[0]["truth"].std() > drawn[1]["truth"].std() > drawn[2]["truth"].std()
    risky = drawn[1]["truth"] > 0.15
    assert drawn[1]["claim"][risky].mean() == pytest.approx(drawn[1]["truth"][risky].mean(), abs=0.025)


@pytest.mark.parametrize("name", GENERATORS)
def test_students_get_the_described_columns_and_never_the_truth(name):
    simulated = generate(name, rows=500, seed=2)
    recipe = Recipe(1, simulated.target, simulated.positive, truth_column=simulated.truth_column)
    prepared = prepare_table(read_table(simulated.csv), recipe, get_metric(simulated.metric))
    assert set(prepared.train.column_names) == {"id", *GENERATORS[name].columns}
    assert len(prepared.solution.truth) == 100


@pytest.mark.parametrize(
    ("name", "rows", "noise", "words"),
    [
        ("houses", 500, 1, "no generator"),
        ("wages", 5, 1, "from 30 to 1,000,000"),
        ("wages", 10**9, 1, "from 30 to 1,000,000"),
        ("curve", 500, 0, "noise level"),
        ("curve", 500, float("nan"), "noise level"),
    ],
)
def test_bad_settings_are_refused(name, rows, noise, words):
    with pytest.raises(Refusal, match=words):
        generate(name, rows=rows, noise=noise, seed=0)
