"""Release 0.1.0, stopped with work of every kind queued. `made-by.txt` beside the store has the steps."""

import json
import sqlite3
import zipfile
from contextlib import closing

import psycopg
import pytest
import requests

from competition.core.jobs import handlers
from competition.leaderboards import analyses
from tests.stores.reading import HERE, answer, assert_kept
from tests.support.cast import Contest, as_file, body_of
from tests.support.lms import Lms, member
from tests.support.services import wait_for
from tests.support.sites import Remote

STORE = HERE / "0.1.0-queued"
FACTS = json.loads((STORE / "facts.json").read_text())


def query(site, sql, *values):
    with closing(sqlite3.connect(site.folder / "data/podium.sqlite3", timeout=30)) as database, database:
        return database.execute(sql, values).fetchall()


@pytest.fixture
def lms():
    platform = Lms()
    platform.tool_keys = FACTS["lms"]["keys"]
    platform.members = [member(name) for name in ("ann", "bob", "cy", "eve")]
    yield platform
    platform.stop()


@pytest.fixture(params=["data folder", pytest.param("backup", marks=pytest.mark.thorough)])
def upgraded(request, new_site, inbox, lms):
    """Migrated and not yet served, with the LMS at its new address and the letters not yet old news."""
    site = new_site(**inbox.environment)
    if request.param == "backup":
        site.run("restore", STORE / "backup.zip")
    else:
        zipfile.ZipFile(STORE / "data-folder.zip").extractall(site.folder / "data")
        site.add_users("newcomer")
    for table, column in [
        ("lms_platform", "token_url"),
        ("lms_courselink", "members_url"),
        ("lms_courselink", "line_items_url"),
    ]:
        query(site, f"UPDATE {table} SET {column} = replace({column}, ?, ?)", FACTS["lms"]["url"], lms.url)
    query(site, "UPDATE notices_outgoingmail SET queued_at = datetime('now')")
    return site


@pytest.mark.long
@pytest.mark.thorough
def test_the_store_opens_whole_and_its_work_is_done(upgraded, inbox, lms, monkeypatch):
    assert {name for (name,) in query(upgraded, "SELECT handler FROM core_job")} <= set(handlers())
    monkeypatch.setattr(analyses, "_RESULT_VERSION", 2)
    stored = query(upgraded, "SELECT function, inputs, key FROM leaderboards_analysis WHERE result != ''")
    assert {name for name, _inputs, _key in stored} == {"class_analysis", "report"}
    for name, inputs, key in stored:
        assert analyses.AnalysisRequest(analyses._functions[name], json.loads(inputs)).key == key

    upgraded.serve()
    users = {name: Remote(upgraded, "", token, "") for name, token in FACTS["tokens"].items()}
    teacher = users["Teacher"]
    states = " UNION ".join(
        f"SELECT status FROM {table}"
        for table in ("core_job", "notices_outgoingmail", "submissions_submission")
    )
    wait_for(lambda: ("pending",) not in query(upgraded, states), "the queued work", seconds=240)
    assert query(upgraded, states) == [("done",)]
    assert "Traceback" not in upgraded.output

    mailed = sorted((message["To"].partition("@")[0], message["Subject"]) for message in inbox.messages)
    assert mailed == [
        ("ann", "Running: Hint"),
        ("bob", "Running: Hint"),
        ("bob", "Set your Podium password"),
        ("cy", "Running: Hint"),
        ("dee", "Your place in Econometrics"),
        ("outsider", "Verify your address for Podium"),
    ]
    assert users["Ann"].get(f"/submissions/{FACTS['upload']}")["public_score"] == 0
    assert teacher.get("/competitions/running")["metric"] == "rmse"
    fitted = teacher.get("/competitions/running/baselines")["items"]
    assert "ridge" in [each["name"] for each in fitted if each["submission"]]
    for draft in ("large", "simulated"):
        assert len(teacher.table(f"/competitions/{draft}/files/test.csv"))
    assert teacher.get("/competitions/revealed/integrity")["result"]
    assert "Eve" in teacher.call("GET", "/courses/econometrics/people", 200).text
    for route, then in FACTS["analysed"].items():
        now = wait_for(lambda route=route: answer(teacher, route), route)
        if "comparison" not in route:  # its method has changed, so it is computed afresh
            assert_kept(then, now, route)

    for name, then in FACTS["released"].items():
        now = users[name].get("/competitions/graded/grade")
        assert_kept({key: then[key] for key in ("grade", "released_at")}, now, name)
        assert lms.gradebook[f"id-{name.lower()}"] == (then["grade"]["points"], then["out_of"])

    # A session holds the dotted path of the authentication backend.
    page = requests.get(f"{upgraded.url}/account", cookies={"podium_session": FACTS["session"]}, timeout=30)
    assert "cy@example.org" in page.text


def test_the_stores_export_gives_the_original_rows(cast):
    export, backup = zipfile.ZipFile(STORE / "export.zip"), zipfile.ZipFile(STORE / "backup.zip")
    created = cast.teacher.send(
        "/competition-files",
        definition=as_file(export.read("competition.toml"), "competition.toml"),
        data=as_file(export.read("data.csv"), "data.csv"),
    )
    assert created.status_code == 201, created.content
    contest = Contest(cast, created.json()["competition"]["slug"])
    original = json.loads(backup.read("tables/hosting.dataset.jsonl").splitlines()[0])
    for name in ("train.csv", "test.csv"):
        now = body_of(cast.teacher.get(f"{contest.path}/files/{name}"))
        assert now == backup.read(f"files/{original['files'][name]['key']}")


@pytest.mark.thorough
def test_the_stores_queued_work_is_migrated_on_postgresql_too(new_site, postgres):
    site = new_site(DATABASE_URL=(url := postgres.new_database()))
    site.run("restore", STORE / "backup.zip")
    with psycopg.connect(url) as database:
        queued = database.execute("SELECT DISTINCT handler FROM core_job WHERE status = 'pending'").fetchall()
        letters = database.execute("SELECT status, state FROM notices_outgoingmail").fetchall()
    assert (
        len({name for (name,) in queued} & set(handlers())) == len(FACTS["queued"]) - 1
    )  # letters need none
    assert letters == [("pending", "waiting")] * 3
