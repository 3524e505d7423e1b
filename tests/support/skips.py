"""Ends a run by saying which tests it did not run, and why."""

import os
from collections import Counter, defaultdict

import pytest

NO_PACKAGE_INDEX = "pip reaches no package index"
# What no installation of programs can supply.
MAY_BE_MISSING = ("PODIUM_REFERENCE_DATA", NO_PACKAGE_INDEX)

thorough_left_out = Counter()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    """With PODIUM_FORBID_SKIPS set, a test that lacks a program fails."""
    report = yield
    forbidden = report.skipped and os.environ.get("PODIUM_FORBID_SKIPS")
    if forbidden and not any(words in str(call.excinfo.value) for words in MAY_BE_MISSING):
        report.outcome, report.longrepr = "failed", f"Skipping is forbidden: {call.excinfo.value}"
    return report


def pytest_deselected(items):
    for item in items:
        if item.get_closest_marker("thorough") and item.config.option.markexpr == "not thorough":
            thorough_left_out[file_of(item)] += 1


def pytest_sessionfinish(session):
    """Under xdist only the workers collect tests, so they pass on what they left out."""
    getattr(session.config, "workeroutput", {})["thorough_left_out"] = dict(thorough_left_out)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    for file, count in getattr(node, "workeroutput", {}).get("thorough_left_out", {}).items():
        thorough_left_out[file] = count  # the same in every worker


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter, config):
    yield  # so that it comes after the warnings and failures
    skipped = defaultdict(Counter)
    for report in terminalreporter.stats.get("skipped", []):
        skipped[report.longrepr[2].removeprefix("Skipped: ")][file_of(report)] += 1
    lines = [f"Skipped: {reason}{listed(files)}" for reason, files in sorted(skipped.items())]
    if config.option.markexpr == "not thorough":
        lines = lines or ["Nothing was skipped for want of a program or data."]
        if thorough_left_out:
            lines.append(f"Left to `make thorough`, as they are slow:{listed(thorough_left_out)}")
        lines.append("Left to `make screens`, as it is slow: every page in a browser, with axe-core.")
    if lines:
        terminalreporter.section("not run")
        terminalreporter.write_line("\n".join(lines))


def file_of(test):
    return test.nodeid.partition("::")[0]


def listed(files):
    return "".join(f"\n{count:5} in {file}" for file, count in sorted(files.items()))
