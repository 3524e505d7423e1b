import pytest

from competition.core.arrivals import upload_in_hand
from competition.publishing.tasks import reveal_all_due
from tests.support.cast import drain, error_codes, in_days
from tests.support.clock import run_until
from tests.support.pages import form_values


def reveal(contest):
    return contest.cast.teacher.post(f"{contest.path}/reveal")


def is_revealed(contest):
    return contest.cast.ann.get(f"{contest.path}/leaderboard", board="private").status_code == 200


def test_the_reveal_waits_for_every_deadline_and_for_scoring(cast, contest, time_machine):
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


def test_the_reveal_waits_for_an_upload_that_came_in_time_and_has_no_row_yet(contest, settings):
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


def test_the_reveal_never_happens_unasked(contest, time_machine):
    time_machine.move_to(in_days(400))
    reveal_all_due()
    assert not is_revealed(contest)


def test_a_set_time_waits_like_the_button(cast, time_machine):
    contest = cast.contest(deadline=in_days(1), reveal_at=in_days(2))
    contest.upload(cast.ann)
    run_until(time_machine, in_days(1.5))
    reveal_all_due()
    run_until(time_machine, in_days(1))
    reveal_all_due()
    assert not is_revealed(contest)
    drain(jobs=False)
    reveal_all_due()
    assert is_revealed(contest)


@pytest.mark.parametrize("change", [{"deadline": in_days(30)}, {"late_days": 3}, {"final_picks": 5}])
def test_the_reveal_cannot_be_undone(cast, contest, change):
    contest.reveal()
    assert error_codes(cast.teacher.patch(contest.path, **change)) == ["revealed"]
    assert contest.change(title="Last year's")["phase"] == "revealed"


def preview_a_correction(contest):
    answer = contest.cast.teacher.send(f"{contest.path}/corrections", metric="mae")
    return f"{contest.path}/corrections/{answer.json()['in_hand']['id']}"


@pytest.mark.parametrize("page", ["manage/", "manage/reveal", "ceremony", "ceremony?board=private"])
def test_each_page_on_the_way_tells_of_a_previewed_correction(cast, contest, page):
    contest.submit(cast.ann)
    contest.close()
    assert "not switched" not in cast.teacher.web.get(f"{contest.page}/{page}").text
    preview_a_correction(contest)
    assert "previewed but not switched" in cast.teacher.web.get(f"{contest.page}/{page}").text


@pytest.mark.parametrize("page", ["manage/reveal", "ceremony"])
def test_a_page_from_before_the_correction_asks_again(cast, contest, page):
    contest.close()
    web, url = cast.teacher.web, f"{contest.page}/{page}"
    opened_earlier = form_values(web.get(url))
    preview_a_correction(contest)
    assert "Reveal without the correction" in web.post(url, opened_earlier, follow=True).text
    assert not is_revealed(contest)
    web.post(url, form_values(web.get(url)))
    assert is_revealed(contest)
    assert "not switched" in contest.log()[0]


def test_the_api_tells_of_a_previewed_correction_before_and_after(cast, contest):
    contest.close()
    preview_a_correction(contest)
    (warning,) = cast.teacher.get(f"{contest.path}/status").json()["reveal_warnings"]
    assert "not switched" in warning
    assert reveal(contest).json()["warnings"] == [warning]


def test_the_reveal_lands_on_a_board_without_real_names(cast, contest):
    contest.submit(cast.student("wilhelmina"))
    contest.close()
    landed = cast.teacher.web.post(f"{contest.page}/manage/reveal", follow=True)
    assert "Private leaderboard" in landed.text
    assert contest.competition.teams.get().name in landed.text
    assert "wilhelmina" not in landed.text.lower()
    assert "Wilhelmina" in cast.teacher.web.get(f"{contest.page}/leaderboard").text


def test_a_late_period_is_called_so_and_status_shows_the_way_on(cast, time_machine):
    contest = cast.contest(late_days=2)
    status = cast.teacher.web.post(f"{contest.page}/manage/close", follow=True).text
    assert "You can reveal then, or sooner if you shorten the late period" in status
    assert f'href="{contest.page}/manage/settings#id_late_days"' in status
    assert "late uploads are taken until" in reveal(contest).json()["errors"][0]["message"]
    time_machine.move_to(in_days(3))
    assert contest.upload(cast.ann).json()["errors"][0]["message"].startswith("The late period ended on")
