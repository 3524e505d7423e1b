"""A file that leaves a formula undefined on a private row is answered like any other."""

import pytest

from tests.support import data
from tests.support.cast import drain

OWN = ("id", "team", "team_id", "author", "created_at", "received_at", "scored_at", "sha256", "size")


@pytest.mark.parametrize(
    ("formula", "miss"),
    [("log(abs(p - y))", 0), ("1 / abs(p - y) + abs(p - y)", 0), ("sqrt(p - y)", -1), ("exp(y - p)", -710)],
)
def test_probing_a_private_label_tells_nothing_and_gains_nothing(cast, formula, miss):
    contest = cast.contest(metric="formula", formula=formula, seed=1)
    solution, plain = contest.solution, data.off_by(contest.solution, 5, 5)
    row = solution.query("Usage == 'Private' and wage > 800").index[0]
    probe = plain.copy()
    probe.loc[row, "wage"] = solution.wage[row] + miss
    honest, probing = contest.submit(cast.ann, plain), contest.submit(cast.bob, probe)
    assert probing["status"] == "scored"
    assert {name for name in honest if probing[name] != honest[name]} <= set(OWN)

    drain()
    contest.reveal()
    drain()
    last = [row for row in contest.rows("private") if not row["baseline"]][-1]
    assert (last["team"], last["score"] > 1e90) == (probing["team"], True)
    for page in ("leaderboard?board=private", f"submissions/{probing['id']}?board=private", "debrief"):
        assert cast.bob.web.get(f"{contest.page}/{page}", follow=True).status_code == 200
