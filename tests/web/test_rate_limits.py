"""Every client here comes from one address, as in a lecture hall."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from competition.core.throttling import RateLimit
from competition.courses import admission
from competition.submissions import intake
from tests.support import data
from tests.support.browser import PASSWORD
from tests.support.cast import as_file, error_codes


@pytest.fixture(autouse=True)
def clock(time_machine):
    time_machine.move_to(timezone.now())


def sign_in(browser, name, password):
    return browser.post("/sign-in", {"username": f"{name}@example.org", "password": password}).status_code


def test_wrong_passwords_stop_a_guesser_and_nobody_else(cast, time_machine):
    for person in (cast.ann, cast.bob):
        person.user.set_password(PASSWORD)
        person.user.save()
    anns_laptop = Client()
    sign_in(anns_laptop, "ann", PASSWORD)
    for name in ("ANN", "nobody"):
        assert [sign_in(Client(), name, "guess") for _ in range(11)] == [200] * 10 + [429]
    assert sign_in(Client(), "ann", PASSWORD) == 429
    assert sign_in(anns_laptop, "ann", PASSWORD) == sign_in(Client(), "bob", PASSWORD) == 302
    time_machine.shift(timedelta(minutes=5, seconds=1))
    assert sign_in(Client(), "ann", PASSWORD) == 302


def test_wrong_join_codes_stop_a_guesser_and_nobody_else(cast):
    answers = [cast.outsider.post("/courses/join", code=f"GUESS{number}") for number in range(21)]
    assert [answer.status_code for answer in answers] == [404] * 20 + [429]
    assert 0 < int(answers[-1]["Retry-After"]) <= 600
    assert cast.outsider.web.get(f"/join/{cast.course.join_code}").status_code == 429
    stranger = Client()
    stranger.get("/join")
    assert [stranger.post("/join", {"code": "GUESS"}).status_code for _ in range(21)] == [404] * 20 + [429]
    assert {Client().get(f"/join/{cast.course.join_code}").status_code for _ in range(30)} == {200}


def test_a_script_with_no_cookie_is_limited_by_its_address(cast, monkeypatch, settings):
    monkeypatch.setattr(admission, "BY_ADDRESS", RateLimit("codes", 2, timedelta(minutes=1)))
    settings.BEHIND_HTTPS_PROXY = True

    def guess(forwarded):
        return Client().get("/join/GUESS", headers={"X-Forwarded-For": forwarded}).status_code

    assert [guess(f"forged-{number}, 192.0.2.1") for number in range(3)] == [404, 404, 429]
    assert guess("192.0.2.2") == 404


def test_checks_and_refused_files_are_limited_for_each_student(cast, contest, monkeypatch, time_machine):
    monkeypatch.setattr(intake, "FILES", RateLimit("files", 4, timedelta(minutes=1)))
    good = data.noisy(contest.solution, 1)
    for _ in range(2):
        assert contest.upload(cast.ann, good).status_code == 202
        assert contest.upload(cast.ann, good.head(3)).status_code == 422
        assert cast.ann.send(f"{contest.path}/check", file=as_file(good)).status_code == 200
    assert error_codes(contest.upload(cast.ann, good.head(3))) == ["too_often"]
    assert contest.upload(cast.bob, good).status_code == 202
    time_machine.shift(timedelta(seconds=61))
    assert contest.upload(cast.ann, good).status_code == 202
