"""A run ends by saying what it left out."""

import os
import subprocess
import sys

import pytest

from tests.support.sites import ROOT

TESTS = """
import pytest

def test_runs(): pass

@pytest.mark.parametrize("number", [1, 2])
def test_needs_a_program(number): pytest.skip("R is not on the PATH")

def test_needs_an_index(): pytest.skip("pip reaches no package index")

@pytest.mark.thorough
def test_slow(): pass
"""


def run_pytest(folder, *options, **variables):
    (folder / "test_some.py").write_text(TESTS)
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("PODIUM", "PYTEST"))
    }
    environment = inherited | {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | variables
    command = [sys.executable, "-m", "pytest", "-p", "tests.support.skips", "-m", "not thorough", *options]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True).stdout


@pytest.mark.parametrize("options", [(), ("-p", "xdist.plugin", "-n", "2")], ids=["alone", "with workers"])
def test_the_last_lines_give_each_reason_with_its_files(tmp_path, options):
    assert run_pytest(tmp_path, *options).splitlines()[-8:-2] == [
        "Skipped: R is not on the PATH",
        "    2 in test_some.py",
        "Skipped: pip reaches no package index",
        "    1 in test_some.py",
        "Left to `make thorough`, as they are slow:",
        "    1 in test_some.py",
    ]


def test_where_skips_are_forbidden_a_missing_program_fails_but_being_offline_does_not(tmp_path):
    assert "2 failed, 1 passed, 1 skipped" in run_pytest(tmp_path, PODIUM_FORBID_SKIPS="1")
