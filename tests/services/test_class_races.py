"""Merges, uploads and a correction at the same moment, on a real server."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import data
from tests.support.services import wait_for


@pytest.mark.thorough
def test_racing_merges_uploads_and_a_correction_end_right(two_process_site):
    site = two_process_site
    (teacher,) = site.add_users("teacher", instructor=True)
    ann, *others = students = site.add_users("ann", "bob", "cy", "di")
    path = site.open_contest(teacher, students, ladder="true", daily_limit=100)
    solution = teacher.table(f"{path}/files/solution.csv")
    teacher.call("PATCH", f"{path}/team-rules", 200, json={"team_mode": "invited", "max_team_size": 2})
    invitations = [
        ann.call("POST", f"{path}/team/invitations", 201, json={"to": other.email}).json() for other in others
    ]
    errors = {student: [9 + index, 20, 5 + index, 30] for index, student in enumerate(students)}

    def work(student, invitation):
        first, *rest = (data.off_by(solution, error, error) for error in errors[student])
        student.upload(path, first, expect=202)
        accepted = (
            invitation and student.call("POST", f"{path}/team/invitations/{invitation['id']}/accept").ok
        )
        for file in rest:
            student.upload(path, file, expect=202)
        return accepted

    with ThreadPoolExecutor(5) as pool:
        accepted = pool.map(work, students, [None, *invitations])
        teacher.call("PATCH", path, 200, json={"metric": "mae"})
        (winner,) = (student for student, has in zip(students, accepted, strict=True) if has)

    def entries():
        return [one for one in teacher.get(f"{path}/all-submissions")["items"] if one["team"]]

    wait_for(lambda: all(one["status"] == "scored" for one in entries()), "every score")
    assert sorted(round(one["private_score"]) for one in entries()) == sorted(
        error for own in errors.values() for error in own
    )
    assert all(one["held"] for one in entries() if one["private_score"] > 19)
    rows = [row for row in teacher.get(f"{path}/leaderboard")["rows"] if not row["baseline"]]
    alone = [(min(errors[other]), 4) for other in others if other is not winner]
    assert [(row["score"], row["entries"]) for row in rows] == [(5, 8), *alone]
