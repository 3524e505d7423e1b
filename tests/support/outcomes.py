"""Competitions whose outcomes come later."""

from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from tests.support.cast import as_file


def later_files(table, target, test_rows):
    """A training file, a test file, and the outcomes that nobody knows yet."""
    table = table.copy()
    table.insert(0, "id", range(1001, 1001 + len(table)))
    test = table[-test_rows:].reset_index(drop=True)
    return table[:-test_rows], test.drop(columns=target), test[["id", target]]


def supply(contest, outcomes, person=None):
    body = encode_multipart(BOUNDARY, {"file": as_file(outcomes, "outcomes.csv")})
    return (person or contest.cast.teacher).api.put(
        f"/api/v1{contest.path}/solution", body, MULTIPART_CONTENT
    )


def private_scores(contest):
    """By the name of each team's member."""
    members = dict(contest.competition.submissions.entries().values_list("team__name", "author__name"))
    return {members[row["team"]]: row["score"] for row in contest.rows("private") if not row["baseline"]}
