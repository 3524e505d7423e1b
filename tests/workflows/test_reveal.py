import pytest

from competition.core.arrivals import upload_in_hand
from competition.workflows.reveal import reveal_all_due
from tests.support.cast import drain, error_codes, in_days


def reveal(contest):
    return contest.cast.teacher.post(f"{contest.path}/reveal")


def is_revealed(contest):
    return contest.cast.ann.get(f"{contest.path}/leaderboard", board="private").status_code == 200


def test_it_waits_for_every_deadline_and_for_scoring(cast, contest, time_machine):
    contest.upload(cast.ann)
    assert error_codes(reveal(contest)) == ["still_open"]
    contest.competition.teams.update(extension=in_days(1))
    contest.close()
    assert (reveal(contest).status_code, error_codes(reveal(contest))) == (403, ["still_open"])
    time_machine.move_to(in_days(1.1))
    assert reveal(contest).status_code == 409
    drain(jobs=False)
    assert not is_revealed(contest)
    assert reveal(contest).status_code == 200
    assert len(contest.rows("private", cast.ann)) == 1


def test_it_waits_for_an_upload_that_came_in_time_and_has_no_row_yet(contest, settings):
    with upload_in_hand():
        contest.close()
        assert reveal(contest).status_code == 409
    (settings.DATA_DIR / "arriving" / "1-left_by_a_killed_process").touch()
    with upload_in_hand():  # too late to count, so it holds nothing up
        assert reveal(contest).status_code == 200


def test_with_several_machines_it_waits_a_minute_for_their_uploads(contest, settings, time_machine):
    settings.S3_BUCKET = "podium"
    contest.close()
    assert reveal(contest).status_code == 409
    time_machine.move_to(in_days(61 / 86400))
    assert reveal(contest).status_code == 200


def test_it_never_happens_unasked(contest, time_machine):
    time_machine.move_to(in_days(400))
    reveal_all_due()
    assert not is_revealed(contest)


def test_a_set_time_waits_like_the_button(cast, time_machine):
    contest = cast.contest(deadline=in_days(1), reveal_at=in_days(2))
    contest.upload(cast.ann)
    time_machine.move_to(in_days(1.5))
    reveal_all_due()
    time_machine.move_to(in_days(1))
    reveal_all_due()
    assert not is_revealed(contest)
    drain(jobs=False)
    reveal_all_due()
    assert is_revealed(contest)


@pytest.mark.parametrize("change", [{"deadline": in_days(30)}, {"late_days": 3}, {"final_picks": 5}])
def test_it_cannot_be_undone(cast, contest, change):
    contest.reveal()
    assert error_codes(cast.teacher.patch(contest.path, **change)) == ["revealed"]
    assert contest.change(title="Last year's")["phase"] == "revealed"
