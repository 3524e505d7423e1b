"""Backups of a live site, restored on either database and into S3."""

import threading
import zipfile

import pytest

from tests.support import data
from tests.support.services import wait_for
from tests.support.sites import Remote


def everything_seen_by(remote, path):
    routes = ("", "/leaderboard", "/leaderboard?board=private", "/all-submissions", "/checkup")
    seen = {route: remote.get(path + route) for route in routes}
    for item in seen["/all-submissions"]["items"]:
        seen[item["id"]] = remote.call("GET", f"/submissions/{item['id']}/file", 200).content
    return seen | {"solution": remote.call("GET", f"{path}/files/solution.csv", 200).content}


def at(site, remote):
    return Remote(site, remote.email, remote.token, remote.password_link)


def settle(teacher, path):
    """Until the default baselines are on the board too, and nothing more will change."""

    def is_settled():
        items = teacher.get(f"{path}/all-submissions")["items"]
        return sum(item["purpose"] == "baseline" for item in items) == 2 and {
            item["status"] for item in items
        } == {"scored"}

    wait_for(is_settled, "everything to be scored")


@pytest.mark.thorough
def test_from_sqlite_to_several_machines_and_back(
    embedded_site, new_site, postgres, redis_server, bucket, tmp_path
):
    first = embedded_site
    (teacher,), (ann,) = first.add_users("teacher", instructor=True), first.add_users("ann")
    path = first.open_contest(teacher, [ann], baselines=True, title="Löhne ✓")
    solution = teacher.table(f"{path}/files/solution.csv")
    for error in (3, 1):
        ann.upload(path, data.noisy(solution, error), expect=202)
    settle(teacher, path)
    first.run("backup", tmp_path / "first.zip")

    # Two machines, each with a data folder of its own.
    shared = bucket | {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis_server.url}
    web, worker = new_site(**shared), new_site(**shared)
    web.run("restore", tmp_path / "first.zip")
    worker.start_worker()
    web.serve()
    assert everything_seen_by(at(web, teacher), path) == everything_seen_by(teacher, path)
    newer = at(web, ann).upload(path, data.off_by(solution, 2, 2), expect=202).json()["id"]
    assert at(web, ann).judged(newer)["public_score"] == 4
    assert not list(web.folder.glob("data/files/*"))
    assert "never overwrites" in web.run("restore", tmp_path / "first.zip", check=False).stderr
    web.run("backup", tmp_path / "second.zip")

    last = new_site()
    last.run("restore", tmp_path / "second.zip")
    last.serve()
    assert everything_seen_by(at(last, teacher), path) == everything_seen_by(at(web, teacher), path)


@pytest.mark.thorough
def test_a_backup_taken_during_uploads_is_whole(site, new_site, tmp_path):
    (teacher,), (ann,) = site.add_users("teacher", instructor=True), site.add_users("ann")
    path = site.open_contest(teacher, [ann], daily_limit=10_000)
    solution = teacher.table(f"{path}/files/solution.csv")
    sent, stop = {}, threading.Event()

    def keep_uploading():
        for number in range(1, 900):
            sent[ann.upload(path, data.off_by(solution, number, 0), expect=202).json()["id"]] = number
            if stop.wait(0.01):
                return

    uploader = threading.Thread(target=keep_uploading)
    uploader.start()
    before = wait_for(lambda: set(sent), "an upload")
    site.run("backup", tmp_path / "live.zip")
    stop.set()
    uploader.join()
    site.stop()

    copy = new_site()
    copy.run("restore", tmp_path / "live.zip")
    ann = at(copy.serve(), ann)
    restored = [item["id"] for item in ann.get(f"{path}/submissions")["items"]]
    assert before <= set(restored) <= set(sent)
    for submission_id in restored:
        assert ann.judged(submission_id)["public_score"] == float(f"{sent[submission_id] ** 2:.5g}")
        ann.call("GET", f"/submissions/{submission_id}/file", 200)


@pytest.mark.thorough
def test_what_is_refused(new_site, tmp_path):
    site, empty, backup = new_site(), new_site(), tmp_path / "backup.zip"
    assert "no installation" in site.run("backup", backup, check=False).stderr
    site.add_users("ann")
    site.run("backup", backup)
    assert "never overwrites" in site.run("backup", backup, check=False).stderr

    with zipfile.ZipFile(backup) as source, zipfile.ZipFile(tmp_path / "edited.zip", "w") as edited:
        for name in source.namelist():
            edited.writestr(name, source.read(name).replace(b"ann@", b"eve@"))
    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-100])
    for name, cause in [("edited.zip", "does not match its hash"), ("cut.zip", "damaged")]:
        assert cause in empty.run("restore", tmp_path / name, check=False).stderr
    assert not list(empty.folder.glob("data/*.sqlite3"))
