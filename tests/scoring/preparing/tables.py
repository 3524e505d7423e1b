"""Small generated tables, passed through the real reader."""

import csv
import io

import numpy as np
import pytest

from scoring.faults import Refusal
from scoring.metrics import get_metric
from scoring.preparing import Recipe, prepare_files, prepare_table
from scoring.reading import read_table


def table(columns):
    file = io.StringIO()
    csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return read_table(file.getvalue().encode())


def people(size=500, seed=0):
    """`key` differs in every row, so that a test can follow a row through the shuffle."""
    generator = np.random.default_rng(seed)
    school = generator.normal(size=size).round(4)
    return {
        "key": (generator.permutation(size) * 7 + 0.5),
        "school": school,
        "region": generator.choice(["north", "south", "west"], size),
        "wage": np.exp(2 + 0.3 * school + generator.normal(0, 0.4, size)).round(3),
    }


def panel(units=40, periods=20, seed=0):
    """Firms that each keep their own level of `y` over the years."""
    generator = np.random.default_rng(seed)
    firm, year = np.divmod(np.arange(units * periods), periods)
    x = generator.normal(size=len(firm)).round(4)
    y = generator.normal(0, 3, units)[firm] + 0.1 * year + x + generator.normal(size=len(firm))
    return {"firm": np.char.add("f", firm.astype(str)), "year": 2000 + year, "x": x, "y": y.round(3)}


def with_classes(columns, labels):
    return {name: values for name, values in columns.items() if name != "wage"} | {"y": labels}


def prepare(columns, metric="mse", seed=1, **choices):
    choices.setdefault("target", "wage" if "wage" in columns else "y")
    return prepare_table(table(columns), Recipe(seed, **choices), get_metric(metric))


def kaggle_files(size=600, seed=0):
    """Columns of a train, a test and a solution file, with two thirds of the rows in train."""
    whole = {"Id": np.arange(1, size + 1)} | people(size, seed)
    cut = 2 * size // 3
    train = {name: values[:cut] for name, values in whole.items()}
    test = {name: values[cut:] for name, values in whole.items()}
    usage = np.random.default_rng(seed).choice(["Public", "Private"], size - cut)
    return train, test, {"Id": test["Id"].copy(), "wage": test.pop("wage"), "Usage": usage}


def prepare_own(train, test, solution, metric="mse", **choices):
    return prepare_files(table(train), table(test), table(solution), Recipe(1, **choices), get_metric(metric))


def boards(prepared, name):
    """A column's cells in the training, public and private rows."""
    test, solution = np.array(prepared.test[name].to_pylist()), prepared.solution
    return (
        prepared.train[name].to_pylist(),
        list(test[solution.public.rows]),
        list(test[solution.private.rows]),
    )


def refusal(action, *args, **kwargs):
    with pytest.raises(Refusal) as raised:
        action(*args, **kwargs)
    return {fault.code for fault in raised.value.faults}, str(raised.value)
