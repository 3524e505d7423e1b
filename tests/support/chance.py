"""Every test in this process gets the same splits and pseudonyms on every run."""

from random import Random
from types import SimpleNamespace

import pytest


@pytest.fixture(autouse=True)
def fixed_seeds(monkeypatch):
    """Secret seeds and pseudonyms differ from one another, but are the same in every run."""
    monkeypatch.setattr("competition.hosting.plan.secrets", SimpleNamespace(randbits=Random(0).getrandbits))
    words = Random(0)
    monkeypatch.setattr(
        "competition.teams.actions.secrets",
        SimpleNamespace(choice=words.choice, randbelow=words.randrange),
    )
