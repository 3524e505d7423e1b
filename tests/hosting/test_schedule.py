"""Every interface holds a competition's times to the same rules, and nothing opens or closes unasked."""

import html
import re
from datetime import UTC, datetime

import pytest

from competition.cloning import actions
from competition.hosting.models import Competition
from tests.support import data
from tests.support.cast import as_file, error_codes
from tests.support.pages import form_values

LAST_YEAR = "2030-01-17T12:00"


@pytest.fixture(autouse=True)
def in_january(time_machine):
    time_machine.move_to(datetime(2031, 1, 10, tzinfo=UTC))


def day(number):
    return f"2031-01-{number:02}T12:00:00Z"


def save_settings(contest, **typed):
    web, url = contest.cast.teacher.web, f"{contest.page}/manage/settings"
    return web.post(url, form_values(web.get(url)) | typed)


def agree(contest, question, **typed):
    agreed = html.unescape(re.search(r'name="agreed" value="([^"]*)"', question.text)[1])
    sent = form_values(question) | typed | {"agreed": agreed}
    return contest.cast.teacher.web.post(f"{contest.page}/manage/settings", sent)


def phase(contest):
    return contest.cast.teacher.get(contest.path).json()["phase"]


def set_team_rules(contest, **rules):
    return contest.cast.teacher.patch(f"{contest.path}/team-rules", **rules)


def from_file(cast, deadline, reveal_at):
    text = f'title = "W"\nmetric = "mse"\ndata = "w.csv"\ntarget = "wage"\ndeadline = {deadline}\n'
    definition = as_file(f"{text}reveal_at = {reveal_at}".encode(), "competition.toml")
    return cast.teacher.send("/competition-files", definition=definition, data=as_file(data.wages(), "w.csv"))


def test_a_past_reveal_time_is_refused_everywhere(cast, contest):
    answers = [
        cast.teacher.patch(contest.path, deadline=day(1), reveal_at=day(2)),
        cast.create(deadline=day(1), reveal_at=day(2)),
        from_file(cast, day(20), day(2)),
    ]
    assert phase(contest) == "open"
    contest.close()
    answers.append(cast.teacher.patch(contest.path, reveal_at=day(2)))
    for answer in answers:
        assert (answer.status_code, error_codes(answer)) == (422, ["reveal_at"])
        assert "has passed" in answer.text
    assert "To reveal now" in save_settings(contest, reveal_at=LAST_YEAR).text
    assert [each.reveal_at for each in Competition.objects.all()] == [None]


def test_a_finished_competitions_file_opens_without_its_reveal_time(cast):
    made = from_file(cast, day(1), day(2)).json()
    assert made["competition"]["reveal_at"] is None
    assert "was left out" in made["warnings"][0]["message"]


def test_a_reveal_time_that_has_passed_meanwhile_stops_no_edit(cast, time_machine):
    contest = cast.contest(deadline=day(11), reveal_at=day(12))
    time_machine.move_to(day(13))
    contest.change(title="Renamed", deadline=day(11), reveal_at=day(12))
    assert error_codes(cast.teacher.patch(contest.path, deadline=day(14))) == ["reveal_at"]


@pytest.mark.parametrize("today", [12, 14])
def test_a_draft_that_nobody_could_enter_is_not_published_towards_its_reveal(cast, time_machine, today):
    draft = cast.draft(deadline=day(11), reveal_at=day(13))
    time_machine.move_to(day(today))
    refused = cast.teacher.post(f"{draft.path}/publish")
    assert (refused.status_code, error_codes(refused)) == (422, ["reveal_at"])
    assert cast.teacher.web.post(f"{draft.page}/manage/publish").status_code == 422
    assert "would reveal it for good" in cast.teacher.web.get(f"{draft.page}/manage/").text
    draft.change(reveal_at=None)
    assert "nobody could submit in time" in cast.teacher.web.get(f"{draft.page}/manage/").text
    assert cast.teacher.post(f"{draft.path}/publish").json()["phase"] == "closed"


def test_a_deadline_before_merging_opens_is_refused_at_once(cast, contest):
    set_team_rules(contest, team_mode="invited", merge_opens_at=day(14))
    assert error_codes(cast.teacher.patch(contest.path, deadline=day(13))) == ["deadline"]
    assert "Teams can form only from" in save_settings(contest, deadline="2031-01-13T12:00").text
    contest.change(deadline=day(15))


def test_a_merging_window_counts_only_where_students_form_teams(contest):
    set_team_rules(contest, merge_opens_at=day(14))
    contest.change(deadline=day(13))
    assert error_codes(set_team_rules(contest, team_mode="invited")) == ["merge_opens_at"]


def test_closing_before_merging_opens_stops_no_later_edit(cast, contest):
    set_team_rules(contest, team_mode="invited", merge_opens_at=day(14))
    contest.close()
    assert set_team_rules(contest, max_team_size=4).status_code == 200
    contest.change(title="Renamed")
    clone = actions.clone_competition(contest.access(cast.teacher), contest.access(cast.teacher), 364)
    assert any("no team could form" in warning for warning in clone.warnings)


def test_times_that_were_stored_out_of_order_stop_no_other_edit(contest):
    Competition.objects.update(opens_at=day(25), reveal_at=day(11), merge_opens_at=day(25))
    contest.change(daily_limit=9)
    assert set_team_rules(contest, max_team_size=4).status_code == 200


@pytest.mark.parametrize(
    ("start", "typed", "told", "then"),
    [
        ({}, {"deadline": LAST_YEAR}, "Uploads end now", "closed"),
        ({"late_days": 2}, {"deadline": LAST_YEAR}, "Late uploads are taken until", "late"),
        ({"late_days": 2, "deadline": day(1)}, {"late_days": 0}, "count with no penalty", "closed"),
        ({"deadline": day(1)}, {"deadline": "2031-01-20T12:00"}, "Students can upload from now", "open"),
        ({"deadline": day(1)}, {"late_days": 1}, "Late uploads are taken until", "late"),
        ({"opens_at": day(12)}, {"opens_at": LAST_YEAR}, "get the data at once", "open"),
        ({"opens_at": day(12)}, {"opens_at": ""}, "get the data at once", "open"),
        ({"opens_at": day(12)}, {"deadline": LAST_YEAR}, "get the data at once", "closed"),
        ({}, {"opens_at": "2031-01-12T12:00"}, "neither get the data nor upload", "upcoming"),
    ],
)
def test_settings_ask_before_anything_opens_or_closes(contest, start, typed, told, then):
    before = contest.change(**start)
    question = save_settings(contest, description="Typed too", **typed)
    assert (question.status_code, told in question.text) == (200, True)
    assert contest.cast.teacher.get(contest.path).json() == before
    assert agree(contest, question).status_code == 302
    assert (phase(contest), contest.competition.description) == (then, "Typed too")


def test_a_drafts_past_deadline_is_asked_about_too(cast):
    assert "moves to this moment" in save_settings(cast.draft(), deadline=LAST_YEAR).text


def test_an_agreement_covers_only_what_was_asked(cast):
    contest = cast.contest(opens_at=day(12))
    question = save_settings(contest, opens_at="")
    assert "Uploads end now" in agree(contest, question, deadline=LAST_YEAR).text
    assert phase(contest) == "upcoming"
    assert agree(contest, question, opens_at="2031-01-13T12:00").status_code == 302
    assert phase(contest) == "upcoming"
