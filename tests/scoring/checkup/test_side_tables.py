"""Side tables that give labels away, however they are joined, and honest ones that look alike."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from scoring.checkup.joins import StudentTables
from scoring.checkup.side_tables import HiddenLabels
from scoring.limits import DEFAULT_LIMITS
from scoring.metrics import get_metric
from scoring.preparing import prepare_table
from scoring.preparing.recipe import Recipe
from scoring.reading import read_table
from scoring.reading.contents import items_in
from tests.support import data

rng = np.random.default_rng(0)
PANEL = data.panel().assign(won=lambda table: rng.integers(0, 2, len(table)))
COARSE = pd.DataFrame({name: rng.integers(0, 3, 600) for name in "ab"}).assign(won=rng.integers(0, 2, 600))
TREND = pd.DataFrame(
    {"year": range(1800, 2000), "level": (np.arange(200) + rng.normal(0, 0.2, 200)).round(3)}
)
WORLDS = {
    "wages": (data.wages(), "wage", "mse"),
    "claims": (data.claims(800), "claim", "auc"),
    "panel": (PANEL.drop(columns="sales"), "won", "auc"),
    "sales": (PANEL.drop(columns="won"), "sales", "mse"),
    "coarse": (COARSE, "won", "auc"),
    "trend": (TREND, "level", "mse"),
}


@cache
def world(name):
    table, target, metric = WORLDS[name]
    prepared = prepare_table(read_table(data.to_csv(table)), Recipe(1, target=target), get_metric(metric))
    train, test = prepared.train_csv(), prepared.test_csv()
    given = StudentTables(read_table(train), read_table(test), "id", prepared.structure)
    labelled = data.from_csv(test).assign(y=prepared.solution.y)
    return HiddenLabels(given, prepared.solution), table, data.from_csv(train), labelled


def verdict(name, make):
    labels, *tables = world(name)
    items = items_in(data.to_csv(make(*tables)), DEFAULT_LIMITS)
    return " ".join(labels.given_away_by(item) for item in items).strip()


def renamed(table):
    return table.sample(frac=1, random_state=0).set_axis([f"v{n}" for n in range(table.shape[1])], axis=1)


def noise(table):
    return np.random.default_rng(1).normal(size=len(table))


LEAKS = {
    "by id, recoded": (
        "claims",
        lambda all, train, test: renamed(test[["id", "y"]].replace({"y": {0: "n", 1: "j"}})),
    ),
    "a part, by id": ("claims", lambda all, train, test: test[["id", "y"]][:45]),
    "the positive ids": ("claims", lambda all, train, test: test.loc[test.y == 1, ["id"]]),
    "by the features": ("claims", lambda all, train, test: renamed(all)),
    "by row order": ("claims", lambda all, train, test: test[["y"]]),
    "below the training rows": (
        "claims",
        lambda all, train, test: pd.concat([train.claim, test.y]).to_frame("z"),
    ),
    "a payout": ("claims", lambda all, train, test: test[["id"]].assign(paid=test.y * np.exp(noise(test)))),
    "by unit and time": ("panel", lambda all, train, test: renamed(all[["firm", "year", "won"]])),
    "coarse features": ("coarse", lambda all, train, test: all),
    "in logs": ("wages", lambda all, train, test: test[["id"]].assign(z=np.log(test.y).round(3))),
    "with a little noise": (
        "wages",
        lambda all, train, test: test[["id"]].assign(z=test.y + 3 * noise(test)),
    ),
    "in parts": (
        "wages",
        lambda all, train, test: pd.concat(
            [test[["id"]].assign(z=test.y / 2 + sign * 99 * noise(test)) for sign in (1, -1)]
        ),
    ),
    "wide": (
        "sales",
        lambda all, train, test: all.pivot(index="firm", columns="year", values="sales").reset_index(),
    ),
    "lagged": ("sales", lambda all, train, test: all[["firm", "sales"]].assign(year=all.year + 1)),
    "a trend, rescaled": ("trend", lambda all, train, test: all.assign(level=all.level * 7 + 0.12345)),
}
HONEST = {
    "the training rows": ("coarse", lambda all, train, test: train),
    "the test rows": ("wages", lambda all, train, test: test.drop(columns="y")),
    "other people": ("wages", lambda all, train, test: data.wages(20_000, seed=9)),
    "other claims": ("claims", lambda all, train, test: data.claims(5000, seed=9)),
    "many codes": ("wages", lambda all, train, test: pd.DataFrame({"code": np.arange(len(test)) // 3})),
    "a good predictor": ("wages", lambda all, train, test: test[["id"]].assign(z=test.y + 50 * noise(test))),
    "firms' past means": ("sales", lambda all, train, test: train.groupby("firm").sales.mean().reset_index()),
    "another trend": ("trend", lambda all, train, test: all[["year"]].assign(z=all.year + 0.2 * noise(all))),
    "every number": ("wages", lambda all, train, test: pd.DataFrame({"n": np.arange(130_000) / 100})),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_found(kind):
    assert verdict(*LEAKS[kind])


@pytest.mark.parametrize("kind", HONEST)
def test_an_honest_table_passes(kind):
    assert not verdict(*HONEST[kind])
