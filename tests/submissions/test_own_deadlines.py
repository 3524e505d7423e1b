"""Extensions and the late period, where they meet the other rules."""

from datetime import timedelta

from competition.hosting.timeline import Phase, phase_at
from tests.support.cast import error_codes, in_days
from tests.support.teams import grant


def test_the_late_period_starts_at_the_deadline_itself(contest):
    contest.change(late_days=1)
    competition = contest.competition
    moments = (competition.deadline - timedelta(microseconds=1), competition.deadline)
    assert [phase_at(competition, moment) for moment in moments] == [Phase.OPEN, Phase.LATE]


def test_an_extension_that_the_deadline_has_overtaken_takes_no_time_away(cast, contest, time_machine):
    assert grant(contest, cast.ann, extension=in_days(8)).status_code == 200
    contest.change(deadline=in_days(10))
    time_machine.move_to(contest.competition.deadline - timedelta(days=1))
    assert contest.upload(cast.ann).status_code == 202


def test_final_picks_can_change_until_the_teams_own_deadline(cast, contest):
    picks = {person: [contest.submit(person)["id"]] for person in (cast.ann, cast.bob)}
    grant(contest, cast.ann, extension=in_days(8))
    contest.close()
    answers = [person.put(f"{contest.path}/finals", submissions=own) for person, own in picks.items()]
    assert [answer.status_code for answer in answers] == [200, 403]


def test_the_reveal_waits_for_the_last_extension_and_its_late_period(cast, contest, time_machine):
    contest.change(late_days=2)
    deadline = contest.competition.deadline
    for person, days in [(cast.ann, 1), (cast.bob, 5)]:
        grant(contest, person, extension=(deadline + timedelta(days=days)).isoformat())
    for days in (4, 6):
        time_machine.move_to(deadline + timedelta(days=days))
        assert error_codes(cast.teacher.post(f"{contest.path}/reveal")) == ["still_open"]
    time_machine.move_to(deadline + timedelta(days=7))
    assert cast.teacher.post(f"{contest.path}/reveal").status_code == 200
