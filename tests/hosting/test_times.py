"""Times are entered and shown on the course's clocks, and no edit shifts one."""

from datetime import UTC, datetime

import pytest

from tests.support.pages import form_values


@pytest.fixture(autouse=True)
def in_january(time_machine):
    time_machine.move_to(datetime(2031, 1, 10, tzinfo=UTC))


def save_settings(cast, contest, shown=None, **typed):
    url = f"{contest.page}/manage/settings"
    return cast.teacher.web.post(url, (shown or form_values(cast.teacher.web.get(url))) | typed)


@pytest.mark.parametrize(
    ("typed", "stored", "shown"),
    [
        ("2031-03-29T17:00", "2031-03-29T16:00Z", "Sat 29 Mar 2031, 17:00 CET (Europe/Paris)"),
        ("2031-03-30T17:00", "2031-03-30T15:00Z", "Sun 30 Mar 2031, 17:00 CEST (Europe/Paris)"),
        ("2031-10-26T17:00", "2031-10-26T16:00Z", "Sun 26 Oct 2031, 17:00 CET (Europe/Paris)"),
    ],
)
def test_typed_and_shown_in_the_course_zone(cast, contest, typed, stored, shown):
    assert save_settings(cast, contest, deadline=typed).status_code == 302
    assert contest.competition.deadline == datetime.fromisoformat(stored)
    assert shown in cast.ann.web.get(f"{contest.page}/").text


@pytest.mark.parametrize("typed", ["2031-03-30T02:30", "2031-10-26T02:30"])
def test_a_time_that_is_skipped_or_repeated_is_refused(cast, contest, typed):
    response = save_settings(cast, contest, deadline=typed)
    assert response.status_code == 422
    assert "comes twice or not at all" in response.text


@pytest.mark.parametrize(
    "deadline", ["2031-07-01T23:59:59-08:00", "2031-10-26T02:30:00+02:00", "2031-10-26T02:30:00+01:00"]
)
def test_an_edit_never_shifts_a_time(cast, contest, deadline):
    contest.change(deadline=deadline)
    for number in range(2):
        assert save_settings(cast, contest, title=f"Edit {number}").status_code == 302
    cast.teacher.patch(f"/courses/{cast.course.slug}", timezone="Asia/Tokyo")
    save_settings(cast, contest, title="In Tokyo")
    assert contest.competition.title == "In Tokyo"
    assert contest.competition.deadline == datetime.fromisoformat(deadline)
    assert sum("deadline" in line for line in contest.log()) == 1


def test_a_stale_settings_page_does_not_reopen_a_closed_competition(cast, contest):
    shown = form_values(cast.teacher.web.get(f"{contest.page}/manage/settings"))
    contest.close()
    assert save_settings(cast, contest, shown, title="Renamed").status_code == 302
    assert cast.ann.get(contest.path).json()["phase"] == "closed"


@pytest.mark.parametrize(
    "change",
    [
        {"opens_at": "2032-01-01T00:00Z"},
        {"reveal_at": "2031-01-11T00:00Z"},
        {"deadline": "9999-12-31T23:59:59-12:00"},
        {"deadline": None},
        {"dedline": "2031-05-01T00:00Z"},
    ],
)
def test_impossible_times_are_refused_and_change_nothing(cast, contest, change):
    before = cast.teacher.get(contest.path).json()
    assert cast.teacher.patch(contest.path, title="Changed", **change).status_code == 422
    assert cast.teacher.get(contest.path).json() == before
