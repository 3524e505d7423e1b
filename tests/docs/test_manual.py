"""The manual's examples that need no site, and its lists of what the code offers."""

import re
import sys
import tomllib
from importlib.metadata import EntryPoint
from types import ModuleType

import numpy as np
import pytest

from competition.core.environment import VARIABLES
from scoring.metrics import Sample
from scoring.solution import Part
from scoring.task import Kind, Task
from tests.support.manual import DOCS, block

EVERYTHING = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))


def test_the_library_example(capsys):
    exec(block("api.md", "The library", "python"), {})
    assert 0 < float(capsys.readouterr().out.split()[-1]) < 1


def test_the_added_metric(monkeypatch):
    project = tomllib.loads(block("metrics.md", "Adding a metric", "toml"))["project"]
    ((name, value),) = project["entry-points"]["podium.metrics"].items()
    entry = EntryPoint(name, value, "podium.metrics")
    monkeypatch.setitem(sys.modules, entry.module, ModuleType(entry.module))
    exec(block("metrics.md", "Adding a metric", "python"), vars(sys.modules[entry.module]))
    sample = Sample(Part(np.arange(2), np.zeros(2)), np.array([0.5, 3]), Task(Kind.REGRESSION, "id", "y"))
    assert entry.load().name == name
    assert entry.load().score(sample) == pytest.approx((0.125 + 2.5) / 2)


def test_every_setting_is_described():
    assert set(VARIABLES) - set(re.findall(r"[A-Z][A-Z0-9_]+", EVERYTHING)) == set()


def test_the_files_that_it_names_exist():
    named = re.findall(r"[` ](\w+/[\w/]+\.(?:py|txt))[` ]", EVERYTHING)
    folders = [DOCS.parent / folder for folder in ("", "competition", "tests")]
    assert named
    assert [name for name in named if not any((folder / name).exists() for folder in folders)] == []
