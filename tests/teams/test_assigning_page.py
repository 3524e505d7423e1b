"""Assigning teams on the site: a preview that changes nothing, and then the real thing."""

import pytest

from competition.courses.models import LogEntry
from competition.teams.models import Team
from tests.support.cast import as_file
from tests.support.pages import form_values
from tests.support.teams import allow_teams, team_of


@pytest.fixture
def page(cast, contest):
    allow_teams(contest)
    contest.submit_off_by(cast.ann, 1, 1)
    contest.submit_off_by(cast.bob, 2, 2)
    return f"{contest.page}/manage/teams/assign"


def state():
    return list(Team.objects.values_list("name", "members__user").order_by("pk")), LogEntry.objects.count()


def sheet(cast):
    return as_file(f"team,email\nPair,{cast.ann.user.email}\nPair,{cast.bob.user.email}\n".encode())


@pytest.mark.parametrize("way", ["by_hand", "from_file", "at_random"])
def test_nothing_merges_until_the_preview_is_confirmed(cast, contest, page, way):
    typed = {
        "by_hand": {"students": f"{cast.ann.user.email}\r\n{cast.bob.user.email}"},
        "from_file": {"file": sheet(cast)},
        "at_random": {"size": 3},
    }[way]
    before, preview = state(), cast.assistant.web.post(f"{page}?{way}", typed)
    assert ("Draw 1 team?" if way == "at_random" else "<td>Ann, Bob</td>") in preview.text
    assert "can't be undone" in preview.text
    assert state() == before
    done = cast.assistant.web.post(f"{page}?{way}", form_values(preview) | {"confirmed": ""})
    assert done.status_code == 302
    assert team_of(contest, cast.ann) == team_of(contest, cast.bob)


def test_the_preview_names_the_teams_and_the_rows_that_assign_nobody(cast, page):
    file = as_file(b"team,email\n<b>Pair,ann@example.org\n<b>Pair,bob@example.org\n,cy@example.org\n")
    preview = cast.teacher.web.post(f"{page}?from_file", {"file": file}).text
    assert '<th scope="row">&lt;b&gt;Pair</th><td>Ann, Bob</td>' in preview
    assert "No team is named on line 4" in preview
    assert "A made-up name" in cast.teacher.web.post(page, {"students": "cy@example.org"}).text


def test_going_back_from_the_preview_keeps_what_was_typed(cast, page):
    typed = {"name": "Pair", "students": f"{cast.ann.user.email}\n{cast.cy.user.email}"}
    before, preview = state(), cast.teacher.web.post(page, typed)
    again = form_values(cast.teacher.web.post(page, form_values(preview) | {"amend": ""}))
    assert again.items() >= typed.items()
    assert "beyond_quota" not in again
    assert state() == before


def test_a_preview_that_has_gone_stale_says_why(cast, contest, page):
    preview = cast.teacher.web.post(f"{page}?from_file", {"file": sheet(cast)})
    allow_teams(contest, team_mode="solo")
    refused = cast.teacher.web.post(f"{page}?from_file", form_values(preview) | {"confirmed": ""})
    assert refused.status_code == 403
    assert "Everyone works alone" in refused.text


@pytest.mark.parametrize(
    ("sent", "message"),
    [
        ({"file": b"team,email\nA,nobody@example.org\n"}, "Line 2: No student"),
        ({"file": b"x" * 1_000_001}, "at most 1 MB"),
        ({"file": "not base 64 é", "confirmed": ""}, "Choose the file again"),
    ],
    ids=["stranger", "large", "garbled"],
)
def test_a_bad_file_is_refused(cast, page, sent, message):
    sent = {name: as_file(value) if isinstance(value, bytes) else value for name, value in sent.items()}
    refused = cast.teacher.web.post(f"{page}?from_file", sent)
    assert refused.status_code == 422
    assert message in refused.text
