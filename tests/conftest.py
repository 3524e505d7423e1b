import gc
import os
from pathlib import Path

import dj_database_url
import pytest
from django.conf import settings
from django.db import connections

pytest_plugins = [
    "tests.support.cast",
    "tests.support.chance",
    "tests.support.services",
    "tests.support.mail",
    "tests.support.sites",
    "tests.support.browser",
    "tests.support.skips",
]
STARTS_PROCESSES = {"new_site", "site", "new_page"}


def pytest_addoption(parser):
    parser.addoption(
        "--postgres", action="store_true", help="run only the in-process database tests, on PostgreSQL"
    )


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, as tests of real processes spend much of their time waiting."""
    return (os.cpu_count() or 1) + 1


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """The long tests go first, so that the short ones keep every core busy to the end."""
    items.sort(
        key=lambda item: not (item.get_closest_marker("long") or STARTS_PROCESSES & {*item.fixturenames})
    )
    if config.getoption("--postgres"):
        items[:] = [item for item in items if {"db", "transactional_db"} & set(item.fixturenames)]


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk all that was imported


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request, django_db_modify_db_settings_parallel_suffix):
    if request.config.getoption("--postgres"):
        url = request.getfixturevalue("postgres").url("postgres")
        settings.DATABASES["default"].update(
            dj_database_url.parse(url, conn_max_age=None), OPTIONS=settings.POSTGRES_OPTIONS
        )
        del connections["default"]  # made for SQLite when the models were imported


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    """In this process alone. The sites that the fault tests kill flush their files as ever."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("PODIUM_REFERENCE_DATA")
    if not folder:
        pytest.skip("PODIUM_REFERENCE_DATA does not name a folder of reference data sets")
    return Path(folder)
