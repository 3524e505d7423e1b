"""Makes the store that later releases must open: `python -m tests.stores.make NAME`.

Run it once for each release that changes what is stored. Never make a released store again.
"""

import json
import os
import sqlite3
import sys
import tempfile
import zipfile
from contextlib import closing
from functools import partial
from pathlib import Path

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"

import django

django.setup()

from tests.stores.reading import HERE, read_everything  # noqa: E402
from tests.support import data  # noqa: E402
from tests.support.cast import in_days  # noqa: E402
from tests.support.services import wait_for  # noqa: E402
from tests.support.sites import Remote, Site  # noqa: E402

FAR_OFF = "2999-01-01T12:00:00Z"


def settle(teacher):
    wait_for(lambda: not any(queue["pending"] for queue in teacher.get("/status")["backlogs"]), "the worker")


def fill(site):
    teacher = Remote(site, *site.run("adduser", "--admin", "teacher@example.org").stdout.split())
    ann, bob, cy = students = site.add_users("ann", "bob", "cy")
    open_contest = partial(site.open_contest, teacher, students, baselines=True, deadline=FAR_OFF)
    over = open_contest(data.wages(300), title="Löhne", description="**Wages**")
    running = open_contest(data.claims(400), title="Claims", target="claim", metric="auc")

    def do(remote, method, route, **options):
        response = remote.call(method, route, **options)
        assert response.ok, response.text
        return response.json() if response.content else None

    for path in (running, over):
        solution = teacher.table(f"{path}/files/solution.csv")
        sent = [
            student.upload(
                path, data.noisy(solution, solution.iloc[:, 1].std() * (1 + number), number), expect=202
            ).json()["id"]
            for number, student in enumerate([ann, ann, bob, cy, cy])
        ]
    settle(teacher)
    do(ann, "PUT", f"{over}/finals", json={"submissions": [sent[1]]})
    do(teacher, "POST", f"/submissions/{sent[3]}/invalidate", json={"reason": "Used the test labels"})
    do(teacher, "PATCH", f"{running}/team-rules", json={"team_mode": "assigned"})
    do(
        teacher,
        "POST",
        f"{running}/teams",
        json={"teams": [{"name": "Pair", "students": [ann.email, bob.email]}]},
    )
    do(teacher, "POST", f"{over}/announcements", json={"title": "Hint", "text": "Try logs."})
    do(bob, "POST", f"{over}/questions", json={"title": "Units?", "text": "Dollars a week?"})
    do(teacher, "POST", f"{over}/corrections", data={"metric": "rmse", "switch": True})
    do(
        teacher,
        "POST",
        "/courses/econometrics/roster",
        files={"file": b"Name,Email\nDee Dale,dee@example.org\n"},
    )
    do(teacher, "POST", "/courses/econometrics/labs", json={"title": "Lab", "generator": "curve", "rows": 30})
    scheme = {"parts": [{"kind": "line", "title": "Score", "points": 10, "baseline": {"title": "Constant"}}]}
    do(teacher, "PUT", f"{over}/grades/scheme", json=scheme)
    settle(teacher)
    do(teacher, "PATCH", over, json={"deadline": in_days(-1)})
    do(teacher, "POST", f"{over}/reveal")
    do(teacher, "POST", f"{over}/integrity")
    settle(teacher)
    do(teacher, "POST", f"{over}/grades/release")
    return {"teacher": teacher.token, "ann": ann.token}


def pack_data_folder(folder, path):
    with closing(sqlite3.connect(folder / "podium.sqlite3", isolation_level=None)) as database:
        database.executescript("DELETE FROM core_heartbeat; VACUUM")  # they name the machine
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in [folder / "podium.sqlite3", folder / "secret-key", *sorted(folder.glob("files/*/*"))]:
            archive.write(file, file.relative_to(folder))


def main(name):
    store = HERE / name
    store.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder))
        try:
            tokens = fill(site.serve())
            read_everything(site, tokens)  # asking starts some analyses, which must end first
            settle(Remote(site, "", tokens["teacher"], ""))
            answers = read_everything(site, tokens)
            site.run("backup", store / "backup.zip")
        finally:
            site.stop()
        pack_data_folder(site.folder / "data", store / "data-folder.zip")
    (store / "expected.json").write_text(
        json.dumps({"tokens": tokens, "answers": answers}, separators=(",", ":")) + "\n"
    )


if __name__ == "__main__":
    main(sys.argv[1])
