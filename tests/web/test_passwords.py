"""The first administrator, and getting back into an account."""

import re

import pytest
from django.test import Client

from competition.accounts.links import setup_path
from competition.accounts.models import Token, User
from competition.accounts.queries import token_digest
from tests.support.cast import Person, drain

PASSWORD = "correct-horse-42"


def link_in(text):
    return re.search(r"/password/[\w-]+/[\w-]+", text)[0]


def use_link(link):
    """Whether it let a new browser set the password."""
    browser = Client()
    page = browser.get(link, follow=True)
    if page.context["validlink"]:
        browser.post(page.request["PATH_INFO"], {"new_password1": PASSWORD, "new_password2": PASSWORD})
    return browser.get("/account").status_code == 200


def test_the_first_administrator_needs_the_printed_link_which_works_once(db):
    details = {"name": "Ida", "email": "Ida@Example.org", "password": PASSWORD}
    assert "one-time link" in Client().get("/", follow=True).text
    assert setup_path() not in Client().get("/", follow=True).text
    assert Client().post("/setup/guess", details).status_code == 404
    assert Client().post(setup_path(), details | {"password": "short"}).status_code == 422
    assert Client().post(setup_path(), details).status_code == 302
    assert Client().post(setup_path(), details | {"email": "eve@example.org"}).status_code == 404
    assert list(User.objects.values_list("email", "is_admin")) == [("ida@example.org", True)]
    assert (
        Client().post("/sign-in", {"username": " IDA@example.org", "password": PASSWORD}).status_code == 302
    )


def test_only_administrators_make_instructors(cast):
    course = {"name": "Mine", "timezone": "UTC"}
    for person in (cast.teacher, cast.ann):
        assert person.web.post("/admin/accounts", {"email": "ann@example.org"}).status_code == 403
    assert cast.ann.post("/courses", **course).status_code == 403
    Person("admin", is_admin=True).web.post("/admin/accounts", {"email": "ann@example.org"})
    assert cast.ann.post("/courses", **course).status_code == 201


def test_staff_hand_over_a_link_that_works_once(cast):
    old_session = cast.ann.web
    link = link_in(
        cast.teacher.web.post(f"/courses/{cast.course.slug}/people/{cast.ann.user.pk}/password-link").text
    )
    assert use_link(link)
    assert not use_link(link)
    assert old_session.get("/account").status_code == 302


@pytest.mark.parametrize(
    ("asker", "target", "status"),
    [
        ("bob", "ann", 403),
        ("colleague", "ann", 404),
        ("teacher", "outsider", 404),
        ("assistant", "teacher", 403),
        ("teacher", "colleague", 403),
    ],
)
def test_a_link_is_no_way_into_somebody_elses_powers(cast, asker, target, status):
    if target == "colleague":
        cast.colleague.post("/courses/join", code=cast.course.join_code)
    url = f"/courses/{cast.course.slug}/people/{getattr(cast, target).user.pk}/password-link"
    assert getattr(cast, asker).web.post(url).status_code == status


def test_by_mail_when_it_is_configured(cast, settings, mailoutbox):
    assert "Ask your instructor" in Client().get("/password/forgot").text
    settings.EMAIL_HOST, settings.SITE_URL = "127.0.0.1", "https://podium.example.org"
    answers = [
        Client().post("/password/forgot", {"email": email}, headers={"Host": "forged.example"})
        for email in ("ann@example.org", "ann@example.org", "nobody@example.org")
    ]
    drain()
    assert [answer.get("Location") for answer in answers] == ["/sign-in", None, "/sign-in"]
    assert "No new link was sent" in answers[1].text
    (mail,) = mailoutbox
    assert mail.to == ["ann@example.org"]
    assert f"https://podium.example.org{link_in(mail.body)}" in mail.body
    assert use_link(link_in(mail.body))


def test_tokens_are_stored_hashed_and_can_be_revoked(cast):
    secret = re.search(r"podium_[0-9a-f]{48}", cast.ann.web.post("/account/tokens", {"name": "R"}).text)[0]
    token, script = Token.objects.get(), Client(headers={"Authorization": f"Bearer {secret}"})
    assert token.digest == token_digest(secret) != secret
    assert cast.bob.web.post(f"/account/tokens/{token.pk}/revoke").status_code == 404
    assert script.get("/api/v1/me").json()["email"] == "ann@example.org"
    cast.ann.web.post(f"/account/tokens/{token.pk}/revoke")
    assert script.get("/api/v1/me").status_code == 401
