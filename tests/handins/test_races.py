"""Uploads at the same moment, to a running site."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.support.cast import in_days


@pytest.mark.thorough
def test_retries_during_a_merge_make_one_version_each_in_the_merged_team(scaled_site):
    (teacher,), (ann, bob) = (
        scaled_site.add_users("teacher", instructor=True),
        scaled_site.add_users("ann", "bob"),
    )
    path = scaled_site.open_contest(teacher, [ann, bob])
    teacher.call("PATCH", f"{path}/team-rules", 200, json={"team_mode": "invited"})
    made = teacher.call("POST", f"{path}/hand-ins", 201, json={"title": "Report", "deadline": in_days(1)})
    hand_in = f"{path}/hand-ins/{made.json()['id']}"
    invitation = ann.call("POST", f"{path}/team/invitations", 201, json={"to": bob.email}).json()["id"]
    calls = [
        partial(
            one.call,
            "POST",
            f"{hand_in}/file",
            201,
            {"Idempotency-Key": key},
            files={"file": ("a.pdf", b"%PDF")},
        )
        for key in "abc" * 2
        for one in (ann, bob)
    ]
    calls.insert(5, partial(bob.call, "POST", f"{path}/team/invitations/{invitation}/accept", 200))
    with ThreadPoolExecutor(len(calls)) as pool:
        list(pool.map(lambda call: call(), calls))
    versions = ann.get(hand_in)["own"]["versions"]
    assert [version["counts"] for version in versions] == [True] + [False] * 5
    assert bob.get(hand_in)["own"]["versions"] == versions
