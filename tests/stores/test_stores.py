"""What a release stored opens, whole, in every later one. Each folder here is such a store."""

import json
import sqlite3
import zipfile
from contextlib import closing
from functools import partial

import pytest

from tests.stores.reading import HERE, answer, assert_kept
from tests.support import data
from tests.support.services import wait_for
from tests.support.sites import Remote

STORES = sorted(path.parent for path in HERE.glob("*/expected.json"))


def pending_ranks(teacher, expected):
    boards = [route for route in expected["answers"]["teacher"] if route.endswith("board=private")]
    return [route for route in boards if answer(teacher, route)["honest_ranks"] == "pending"]


def test_there_is_a_store():
    assert STORES


@pytest.mark.parametrize("store", STORES, ids=lambda store: store.name)
@pytest.mark.parametrize("form", ["data folder", "backup"])
def test_the_store_opens_whole_and_can_be_used(store, form, new_site):
    site, expected = new_site(), json.loads((store / "expected.json").read_text())
    if form == "backup":
        site.run("restore", store / "backup.zip")
    else:
        zipfile.ZipFile(store / "data-folder.zip").extractall(site.folder / "data")
    site.serve()
    remotes = {name: Remote(site, "", token, "") for name, token in expected["tokens"].items()}
    if store.name == "0.1.0":  # whose plausible ranks one wild row could fool
        assert pending_ranks(remotes["teacher"], expected)
    wait_for(lambda: not pending_ranks(remotes["teacher"], expected), "plausible ranks")
    for route, then in expected["answers"]["teacher"].items():
        if then and route.endswith("/debrief"):
            wait_for(partial(answer, remotes["teacher"], route), "the debrief")
    for name, answers in expected["answers"].items():
        for route, then in answers.items():
            assert_kept(then, answer(remotes[name], route), f"{name} {route}")
    perfect = data.noisy(remotes["teacher"].table("/competitions/claims/files/solution.csv"), 0)
    sent = remotes["ann"].upload("/competitions/claims", perfect, expect=202).json()
    assert remotes["ann"].judged(sent["id"])["public_score"] == 1


@pytest.mark.thorough
def test_an_sqlite_file_is_copied_before_it_is_migrated_and_a_newer_one_is_refused(new_site):
    site = new_site()
    site.add_users("ann")
    folder = site.folder / "data"
    assert not list(folder.glob("podium-before-*"))
    site.run("migrate", "sessions", "zero")
    site.add_users("bob")
    (copy,) = folder.glob("podium-before-*.sqlite3")
    with closing(sqlite3.connect(copy)) as before:
        assert before.execute("SELECT email FROM accounts_user").fetchall() == [("ann@example.org",)]
        assert not before.execute("SELECT name FROM sqlite_master WHERE name = 'django_session'").fetchall()
    with closing(sqlite3.connect(folder / "podium.sqlite3")) as database, database:
        database.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('core', '9999_future', '')"
        )
    assert "newer Podium" in site.run("serve", "--port", str(site.port), check=False).stderr


@pytest.mark.thorough
def test_a_stored_quantile_becomes_a_parameter(new_site):
    site, store = new_site(), HERE / "0.1.0"
    zipfile.ZipFile(store / "data-folder.zip").extractall(site.folder / "data")
    database = site.folder / "data" / "podium.sqlite3"
    with closing(sqlite3.connect(database)) as before, before:
        before.execute("UPDATE hosting_scoring SET metric_name = 'pinball', quantile = 0.9 WHERE id = 1")
    site.run("migrate")
    with closing(sqlite3.connect(database)) as after:
        first, *others = after.execute("SELECT parameters FROM hosting_scoring ORDER BY id")
    assert (first, set(others)) == (('{"quantile": 0.9}',), {("{}",)})
