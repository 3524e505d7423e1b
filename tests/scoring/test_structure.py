import numpy as np
import pandas as pd
import pytest

from scoring.checkup import check_up
from scoring.checkup.checking import recheck
from scoring.metrics import get_metric
from scoring.preparing import Recipe, Split, prepare_table
from scoring.reading import read_table
from scoring.structure import Structure

MSE = get_metric("mse")


@pytest.mark.parametrize(
    ("split", "structure"),
    [
        ("group", Structure(("c",), split=Split.GROUP, weight_column="w")),
        ("time", Structure((), ("c",), split=Split.TIME, weight_column="w")),
        ("random", Structure(weight_column="w")),
    ],
)
def test_a_stored_recipe_gives_its_structure(split, structure):
    recipe = Recipe.from_json({"seed": "1", "split": split, "split_column": "c", "weight_column": "w"})
    assert recipe.made == structure


@pytest.mark.parametrize(("split", "after"), [(Split.TIME, Split.AUTOMATIC), (Split.RANDOM, Split.RANDOM)])
def test_only_a_split_that_loses_its_column_becomes_automatic(split, after):
    recipe = Recipe(1, split=split, split_column="Year", weight_column="W")
    assert recipe.within({"w"}) == Recipe(1, split=after, weight_column="W")


@pytest.mark.parametrize("disguise", [False, True])
def test_a_trend_is_no_leak_after_a_correction_either(disguise):
    year, noise = np.arange(600) // 2, np.random.default_rng(0).normal(size=(2, 600))
    frame = pd.DataFrame({"year": year, "x": noise[0], "sales": year + noise[1]})
    recipe = Recipe(1, "sales", split=Split.TIME, split_column="year", disguise=disguise)
    prepared = prepare_table(read_table(frame.to_csv(index=False).encode()), recipe, MSE)
    first = check_up(prepared, MSE)
    files = read_table(prepared.train_csv()), read_table(prepared.test_csv())
    again = recheck(first, files, prepared.structure, prepared.solution, MSE)
    assert again.standard_errors.public == pytest.approx(first.standard_errors.public, rel=0.1)
