"""Every test in this process gets the same splits, pseudonyms and fitted baselines on every run."""

from itertools import count
from random import Random
from types import SimpleNamespace

import pytest


@pytest.fixture(autouse=True)
def fixed_seeds(monkeypatch):
    """Secret seeds and pseudonyms differ from one another, but are the same in every run."""
    monkeypatch.setattr("competition.hosting.plan.secrets", SimpleNamespace(randbits=Random(0).getrandbits))
    words = Random(0)
    monkeypatch.setattr(
        "competition.teams.names.secrets", SimpleNamespace(choice=words.choice, randbelow=words.randrange)
    )


@pytest.fixture(autouse=True)
def steady_budgets(monkeypatch):
    """A baseline's time runs by how often it looks at the clock, so a busy machine fits the same model."""
    seconds = count(0, 0.02)
    for module in ("fitting", "tuning"):
        monkeypatch.setattr(f"scoring.baselines.{module}.monotonic", lambda: next(seconds))
