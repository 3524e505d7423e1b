"""The same splits and pseudonyms on every run. Import the fixture in a conftest.py to use it."""

import random
from types import SimpleNamespace

import pytest

from competition.hosting import plan
from competition.teams import names


@pytest.fixture(autouse=True)
def fixed_secrets(monkeypatch):
    seeds, words = random.Random(0), random.Random(0)
    monkeypatch.setattr(plan, "secrets", SimpleNamespace(randbits=seeds.getrandbits))
    monkeypatch.setattr(names, "secrets", SimpleNamespace(choice=words.choice, randbelow=words.randrange))
