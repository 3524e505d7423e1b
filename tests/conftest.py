import os
from pathlib import Path

import pytest

pytest_plugins = [
    "tests.support.cast",
    "tests.support.services",
    "tests.support.sites",
    "tests.support.browser",
]


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("PODIUM_REFERENCE_DATA")
    if not folder:
        pytest.skip("PODIUM_REFERENCE_DATA does not name a folder of reference data sets")
    return Path(folder)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    """With PODIUM_FORBID_SKIPS set, a test that can't run fails, unless it only lacks reference data."""
    report = yield
    forbidden = report.skipped and os.environ.get("PODIUM_FORBID_SKIPS")
    if forbidden and "PODIUM_REFERENCE_DATA" not in str(call.excinfo.value):
        report.outcome, report.longrepr = "failed", f"Skipping is forbidden: {call.excinfo.value}"
    return report
