"""Two worlds that differ only in private labels look the same, byte for byte, until the reveal."""

from unittest.mock import patch

import pytest
from django.core import mail

from competition.hosting.access import Access
from tests.leaks.labels import (
    Claims,
    ClaimsAndThefts,
    Horizon,
    LabelledClaims,
    Losses,
    Sales,
    SalesQuantiles,
    Wages,
)
from tests.leaks.routes import Caller, table
from tests.leaks.world import fresh_world
from tests.support.cast import drain

# These show private scores to those who may see them.
TELLING = {
    "GET /api/v1/competitions/<slug>/leaderboard?board=private",
    "GET /api/v1/submissions/<submission_id>",
    "GET /api/v1/submissions/<submission_id>/report?board=private",
    "GET /c/<slug>/leaderboard?board=private",
    "GET /c/<slug>/submissions/<submission_id>?board=private",
}
STANDINGS = {"GET /l/<slug>/", "GET /l/<slug>/standing.csv", "GET /api/v1/leagues/<slug>/standing"}
EVIDENCE = "GET /c/<slug>/manage/integrity?private"


def everything_seen(task, phase_in_full):
    """By scene, and then by call. In other phases, only what a student may use is called."""
    with fresh_world(task) as world:
        send, seen = Caller(world), {}

        def look(scene, role, calls):
            seen[scene, role] = {str(call): send(call, role).seen for call in calls}

        def look_around(phase):
            for role in ("student", "stranger"):
                look(
                    phase,
                    role,
                    [call for call in table() if phase == phase_in_full or is_read_by(role, call)],
                )

        telling = [call for call in table() if str(call) in TELLING]
        look("open", "instructor", [*telling, *(call for call in table() if str(call) == EVIDENCE)])
        seen["mail", "everyone"] = {
            f"{letter.to} {letter.subject}": (letter.body, letter.extra_headers) for letter in mail.outbox
        }
        look_around("open")
        with patch.object(Access, "can_see_private", True):
            look("planted leak", "student", telling)
        world.contest.close()
        drain()
        look_around("closed")
        world.contest.reveal()
        look("revealed", "student", telling)
        look("revealed round", "student", [call for call in table() if str(call) in STANDINGS])
    return seen


def is_read_by(role, call):
    return role in call.admitted and (call.method == "GET" or "Service/" in call.route)


@pytest.mark.long
@pytest.mark.parametrize(
    ("task", "phase_in_full"),
    [
        (Wages, "open"),
        pytest.param(Sales, None, marks=pytest.mark.thorough),
        pytest.param(ClaimsAndThefts, None, marks=pytest.mark.thorough),
        pytest.param(Losses, None, marks=pytest.mark.thorough),
        pytest.param(Claims, "closed", marks=pytest.mark.thorough),
        pytest.param(LabelledClaims, None, marks=pytest.mark.thorough),
        pytest.param(Horizon, None, marks=pytest.mark.thorough),
        pytest.param(SalesQuantiles, None, marks=pytest.mark.thorough),
    ],
)
def test_private_labels_change_nothing_that_a_student_or_a_stranger_gets(db, task, phase_in_full):
    one, other = (everything_seen(task(is_other), phase_in_full) for is_other in (False, True))

    def differing(*scene):
        assert one[scene].keys() == other[scene].keys()
        return {call for call, seen in one[scene].items() if seen != other[scene][call]}

    for phase in ("open", "closed"):
        assert differing(phase, "student") == set()
        assert differing(phase, "stranger") == set()
    assert differing("mail", "everyone") == set()
    # An announcement, and reminders of the predictions and of the report.
    about_hand_in = ["not handed in" in letter for letter in one["mail", "everyone"] if "eve@" in letter]
    assert sorted(about_hand_in) == [False, False, True]

    # The comparison can fail.
    assert differing("open", "instructor") == TELLING | {EVIDENCE}
    assert differing("planted leak", "student") == TELLING
    assert differing("revealed", "student") == TELLING
    assert differing("revealed round", "student") == STANDINGS
