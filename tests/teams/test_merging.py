"""Teams that students form themselves."""

from datetime import timedelta

import pytest
from django.utils import timezone

from competition.core.leases import claim_next
from competition.courses.models import Membership
from competition.handins.models import Mark
from competition.submissions import judging
from competition.submissions.models import Submission
from tests.support import data
from tests.support.cast import drain, error_codes, in_days
from tests.support.teams import (
    accept,
    allow_teams,
    grant,
    history,
    invite,
    join,
    leave,
    own_team,
    remaining,
    team_of,
    team_path,
)


@pytest.fixture
def contest(contest):
    allow_teams(contest)
    return contest


def test_a_merge_keeps_both_histories_in_one_row_with_one_quota(cast, contest):
    first, second = contest.submit_off_by(cast.ann, 3, 1), contest.submit_off_by(cast.bob, 2, 5)
    assert len(contest.rows()) == 2
    assert join(contest, cast.ann, cast.bob).json()["teammates"] == ["Ann"]
    for person in (cast.ann, cast.bob):
        assert [one["id"] for one in history(contest, person)] == [first["id"], second["id"]]
        assert remaining(contest, person) == 3
    (row,) = contest.rows(person=cast.bob)
    assert (row["team"], row["score"], row["entries"], row["mine"]) == (first["team"], 4, 2, True)
    assert contest.rows("private")[0]["score"] == pytest.approx(1)
    contest.submit(cast.bob)
    assert list(Submission.objects.order_by("pk").values_list("sent_alone", flat=True)) == [True, True, False]
    assert f"Merged the team “{second['team']}” into “{first['team']}”." in contest.log()


def test_a_merge_waits_until_the_count_fits_and_then_gains_nothing(cast, contest, time_machine):
    contest.change(daily_limit=2)
    for person in (cast.ann, cast.ann, cast.bob, cast.bob):
        contest.upload(person)
    invitation = invite(contest, cast.ann, cast.bob)
    assert error_codes(accept(contest, cast.bob, invitation)) == ["over_quota"]
    time_machine.shift(timedelta(days=1))
    assert accept(contest, cast.bob, invitation).status_code == 200
    assert contest.upload(cast.ann).status_code == 429  # four in two days is all that one team may make
    time_machine.shift(timedelta(days=1))
    assert remaining(contest, cast.ann) == 2


def test_a_merge_must_fit_the_total_limit(cast, contest, time_machine):
    contest.change(total_limit=1)
    contest.upload(cast.ann), contest.upload(cast.bob)
    time_machine.shift(timedelta(days=2))
    assert "can't merge" in join(contest, cast.ann, cast.bob).json()["errors"][0]["message"]


def test_a_leaver_takes_no_score_and_no_fresh_quota_and_rejoining_counts_nothing_twice(cast, contest):
    join(contest, cast.ann, cast.bob)
    model = data.noisy(contest.solution, 3)
    sent = contest.submit(cast.bob, model)
    contest.submit(cast.ann)
    leave(contest, cast.bob)
    assert (history(contest, cast.bob), remaining(contest, cast.bob)) == ([], 3)
    assert cast.bob.get(f"/submissions/{sent['id']}").status_code == 404
    assert [row["mine"] for row in contest.rows(person=cast.bob)] == [False]
    assert error_codes(contest.upload(cast.bob, model)) == ["former_team"]
    own = contest.submit(cast.bob, data.noisy(contest.solution, 4))
    assert not Submission.objects.get(pk=own["id"]).sent_alone
    assert error_codes(cast.bob.post(f"{contest.path}/team/leave")) == ["alone"]
    assert join(contest, cast.ann, cast.bob).status_code == 200
    assert remaining(contest, cast.bob) == 2


def test_the_window_and_the_mode_decide_who_may_change_teams(cast, contest, time_machine):
    def attempt():
        return error_codes(cast.cy.post(f"{contest.path}/team/invitations", to="bob@example.org"))

    for mode in ("solo", "assigned"):
        allow_teams(contest, team_mode=mode)
        assert attempt() == [mode]
    allow_teams(contest, merge_opens_at=in_days(1), merge_closes_at=in_days(3))
    assert attempt() == ["merging_not_open"]
    time_machine.shift(timedelta(days=2))
    join(contest, cast.ann, cast.bob)
    waiting = invite(contest, cast.ann, cast.cy)
    time_machine.shift(timedelta(days=2))
    for response in (accept(contest, cast.cy, waiting), cast.bob.post(f"{contest.path}/team/leave")):
        assert error_codes(response) == ["merging_closed"]
    assert cast.teacher.patch(f"{contest.path}/team-rules", merge_opens_at=in_days(30)).status_code == 422


def test_the_cap_is_checked_on_accepting_and_a_dropped_student_frees_a_place(cast, contest):
    allow_teams(contest, max_team_size=2)
    join(contest, cast.ann, cast.bob)
    to_cy = invite(contest, cast.cy, cast.ann)
    assert error_codes(accept(contest, cast.ann, to_cy)) == ["team_too_large"]
    page = cast.ann.web.get(f"{contest.page}/team").text
    assert "would have 3 people" in page
    assert "Accept…" not in page
    kept = contest.submit(cast.bob)
    Membership.objects.filter(user=cast.bob.user).update(dropped_at=timezone.now())
    assert accept(contest, cast.ann, to_cy).json()["teammates"] == ["Cy"]
    assert [one["id"] for one in history(contest, cast.cy)] == [kept["id"]]


def test_invitations_name_nobody_and_tell_nothing_about_an_address(cast, contest):
    route = f"{contest.path}/team/invitations"
    cast.ann.patch(f"{contest.path}/team", name="Otters")
    cast.cy.patch(f"{contest.path}/team", name="Wrens")
    addressees = ["bob@example.org", "outsider@example.org", "nobody@example.org", "wrens"]
    sent = [cast.ann.post(route, to=to).json() for to in addressees]
    assert [one["to"] for one in sent] == addressees
    assert cast.ann.get(f"{contest.path}/team").json()["sent"] == sent
    for person, invitation in ((cast.bob, sent[0]), (cast.cy, sent[3])):
        answer, page = person.get(f"{contest.path}/team"), person.web.get(f"{contest.page}/team")
        assert answer.json()["received"] == [
            {"id": invitation["id"], "team": "Otters", "size": 1, "obstacle": ""}
        ]
        for text in (answer.text, page.text):
            assert "Otters" in text
            assert "Ann" not in text
            assert "ann@" not in text
    assert "You have an invitation" in cast.bob.web.get(f"{contest.page}/data").text
    assert accept(contest, cast.cy, sent[0]["id"]).status_code == 404
    assert cast.cy.delete(f"{route}/{sent[0]['id']}").status_code == 404
    assert cast.bob.delete(f"{route}/{sent[0]['id']}").status_code == 204
    assert accept(contest, cast.bob, sent[0]["id"]).status_code == 404
    for bad in ("Otters", "ann@example.org", "No Such", "", "a\0@b", "x" * 300):
        assert cast.ann.post(route, to=bad).status_code == 422


def test_an_invitation_lapses_when_its_recipient_has_merged_with_others(cast, contest):
    stale = invite(contest, cast.ann, cast.bob)
    join(contest, cast.bob, cast.cy)
    assert accept(contest, cast.bob, stale).status_code == 404


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("sent_again", [False, True])
def test_an_invitation_waits_for_someone_who_joins_the_course_later(cast, contest, listed, sent_again):
    route, address = f"{contest.path}/team/invitations", "D.Dunn@uni.edu" if listed else "Di@Example.org"
    sent = cast.ann.post(route, to=address).json()
    di = cast.student("di")
    if listed:
        Membership.objects.filter(user=di.user).update(listed_email="d.dunn@uni.edu")
    if sent_again:
        assert cast.ann.post(route, to=address).json() == sent
    assert own_team(contest, cast.bob)["received"] == []
    assert "You have an invitation" in di.web.get(f"{contest.page}/data").text
    assert accept(contest, di, sent["id"]).json()["teammates"] == ["Ann"]


def test_a_waiting_invitation_goes_to_the_listed_student_and_lapses_like_any_other(cast, contest):
    waiting = cast.ann.post(f"{contest.path}/team/invitations", to="di@example.org").json()["id"]
    squatter = cast.student("di")
    Membership.objects.filter(user=cast.bob.user).update(listed_email="di@example.org")
    assert [len(own_team(contest, one)["received"]) for one in (squatter, cast.bob)] == [0, 1]
    join(contest, cast.bob, cast.cy)
    assert accept(contest, cast.bob, waiting).status_code == 404


def test_an_invitation_sent_again_reaches_the_team_that_has_the_name_now(cast, contest):
    for person in (cast.bob, cast.cy):
        person.patch(f"{contest.path}/team", name="Wrens")
        cast.ann.post(f"{contest.path}/team/invitations", to="Wrens")
        assert len(own_team(contest, person)["received"]) == 1
        person.patch(f"{contest.path}/team", name=f"Once {person.user.name}")


def test_a_full_teams_other_invitations_are_withdrawn_and_an_open_page_says_so(cast, contest):
    allow_teams(contest, max_team_size=2)
    to_cy = invite(contest, cast.ann, cast.cy)
    join(contest, cast.ann, cast.bob)
    assert own_team(contest, cast.cy)["received"] == own_team(contest, cast.ann)["sent"] == []
    for send in (cast.cy.web.get, cast.cy.web.post):
        page = send(f"{contest.page}/team/invitations/{to_cy}/accept", follow=True)
        assert page.status_code == 200
        assert "its team may be full" in page.text


def test_a_team_with_room_keeps_its_other_invitations(cast, contest):
    to_cy = invite(contest, cast.ann, cast.cy)
    join(contest, cast.ann, cast.bob)
    assert accept(contest, cast.cy, to_cy).status_code == 200


def test_picks_and_marks_survive_a_merge_and_the_best_of_too_many_count(cast, contest):
    contest.change(final_picks=1)
    for person, public, private in ((cast.ann, 3, 7), (cast.bob, 4, 1)):
        picked = contest.submit_off_by(person, public, private)
        person.put(f"{contest.path}/finals", submissions=[picked["id"]])
    contest.submit_off_by(cast.bob, 1, 2)
    report = contest.competition.hand_ins.create(title="Report")
    Mark.objects.create(folder=report.folders.create(team_id=team_of(contest, cast.bob)["id"]), share=0.5)
    join(contest, cast.ann, cast.bob)
    assert Mark.objects.get().folder.team_id == team_of(contest, cast.ann)["id"]
    assert [one["is_final"] for one in history(contest, cast.ann)] == [True, False, False]
    assert contest.rows("private")[0]["score"] == pytest.approx(49)
    assert "has ticked 2 final picks" in cast.bob.web.get(f"{contest.page}/submissions").text


def test_a_merge_spreads_no_exception_and_escapes_no_disqualification(cast, contest):
    grant(contest, cast.ann, extension=in_days(9), extra_quota=4)
    grant(contest, cast.bob, extension=in_days(8), extra_quota=1)
    lesser = team_of(contest, cast.bob)
    join(contest, cast.ann, cast.bob)
    merged = team_of(contest, cast.bob)
    assert (merged["extension"], merged["extra_quota"]) == (lesser["extension"], 1)
    waiting = invite(contest, cast.ann, cast.cy)
    cast.teacher.post(f"{team_path(contest, cast.ann)}/disqualify", reason="Copied")
    assert error_codes(accept(contest, cast.cy, waiting)) == ["cannot_merge"]
    assert error_codes(cast.bob.post(f"{contest.path}/team/leave")) == ["disqualified"]


def test_a_merge_while_a_file_is_being_scored_shows_it_in_the_merged_team(cast, contest, monkeypatch):
    contest.submit_off_by(cast.ann, 3, 3)
    contest.upload(cast.bob, data.off_by(contest.solution, 2, 2))
    lock = judging.locked

    def merge_first(competition):
        join(contest, cast.ann, cast.bob)
        assert [row["score"] for row in contest.rows()] == [9]
        return lock(competition)

    with monkeypatch.context() as racing:
        racing.setattr(judging, "locked", merge_first)
        judging.judge_claimed(claim_next(Submission))
    drain(jobs=False)
    assert [row["score"] for row in contest.rows()] == [4]
