"""Release 0.1.0's reports and marks. `made-by.txt` beside the store has the steps."""

import json

import pytest

from tests.stores.reading import HERE, assert_kept
from tests.support.services import wait_for
from tests.support.sites import Remote

STORE = HERE / "0.1.0-reports"
FACTS = json.loads((STORE / "facts.json").read_text())
PATH = "/competitions/wages"


@pytest.mark.thorough
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_backup_s_reports_become_a_hand_in_with_the_same_grades(database, new_site, request):
    url = request.getfixturevalue("postgres").new_database() if database == "postgresql" else None
    site = new_site(**{"DATABASE_URL": url} if url else {})
    site.run("restore", STORE / "backup.zip")
    site.serve()
    users = {name: Remote(site, "", token, "") for name, token in FACTS["tokens"].items()}
    teacher = users["Teacher"]

    assert_kept(FACTS["reports"], teacher.get(f"{PATH}/grades/reports"), "reports")
    wait_for(lambda: not teacher.get(f"{PATH}/grades")["problems"], "the near misses")
    rows = teacher.get(f"{PATH}/grades")["rows"]
    assert {row["name"]: row["grade"]["points"] for row in rows} == FACTS["points"]
    assert FACTS["points"] == {"Ann": 40 + 51, "Bob": 64.8, "Cy": 20 + 30}  # Bob's 30 + 42 came a day late
    teacher.call("GET", f"{PATH}/grades.csv?layout=canvas", 200)  # refused if the release were out of date
    for name, then in FACTS["own"].items():
        kept = {key: then[key] for key in ("grade", "report", "released_at")}
        assert_kept(kept, users[name].get(f"{PATH}/grade"), name)
    for name in ("Ann", "Bob"):
        (paper,) = users[name].get(f"{PATH}/hand-ins")["items"]
        assert (paper["title"], len(paper["own"]["versions"])) == ("Paper", 2)
        for route in ("grade/report", f"hand-ins/{paper['id']}/file"):
            assert users[name].call("GET", f"{PATH}/{route}", 200).text == name
