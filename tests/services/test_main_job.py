"""From a table to the private board, with the scoring done by a Celery worker behind real Redis."""

import pytest
import redis
from sklearn.metrics import mean_squared_error

from tests.support import data
from tests.support.cast import in_days
from tests.support.services import wait_for


@pytest.mark.parametrize("database", ["SQLite", "PostgreSQL"])
def test_a_table_is_published_scored_by_a_worker_and_revealed(database, redis_server, new_site, request):
    services = {"REDIS_URL": redis_server.url}
    if database == "PostgreSQL":
        services["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
    site = (new_site if database == "PostgreSQL" else request.getfixturevalue("ready_site"))(
        **services
    ).serve()
    (teacher,), (ann, bob) = site.add_users("teacher", instructor=True), site.add_users("ann", "bob")
    path = site.open_contest(teacher, [ann, bob])
    solution = teacher.table(f"{path}/files/solution.csv")
    files = {ann: data.off_by(solution, 2, 5), bob: data.off_by(solution, 3, 4)}

    with redis.from_url(redis_server.url) as broker:

        def messages():
            return sum(map(broker.llen, broker.scan_iter(_type="list")))

        before = messages()
        sent = {
            student: student.upload(path, file, expect=202).json()["id"] for student, file in files.items()
        }
        wait_for(lambda: messages() > before, "a message for the worker")
        assert ann.get(f"/submissions/{sent[ann]}")["status"] == "pending"
        site.start_worker()
        assert [student.judged(sent[student])["public_score"] for student in (ann, bob)] == [4, 9]
        wait_for(lambda: not messages(), "the worker to take every message")

    assert ann.call("GET", f"{path}/leaderboard?board=private").status_code == 403
    teacher.call("PATCH", path, 200, json={"deadline": in_days(-1)})
    wait_for(lambda: teacher.call("POST", f"{path}/reveal").ok, "the reveal")
    for student, rank in (bob, 1), (ann, 2):
        (own,) = (row for row in student.get(f"{path}/leaderboard", board="private")["rows"] if row["mine"])
        expected = data.oracle(mean_squared_error, solution, files[student], "Private")
        assert (own["rank"], own["score"]) == (rank, pytest.approx(expected, rel=1e-12))
    assert "Traceback" not in site.output
