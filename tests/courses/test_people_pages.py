"""The People pages ask before a link is spent or mail is sent."""

import pytest
from django.core import mail

from tests.courses.office import Office
from tests.support.cast import as_file, drain


@pytest.fixture
def listed(cast):
    office = Office(cast)
    office.enrol("Name,Email\nDee,dee@example.org\nEve,eve@example.org\n")
    return office


def test_replacing_a_personal_link_asks_first(cast, listed):
    old, page = listed.link("Dee"), listed.url("Dee", "/personal-link/replace")
    assert "Replace the personal link of Dee?" in cast.teacher.web.get(page).text
    assert listed.link("Dee") == old
    answer = cast.teacher.web.post(page)
    assert listed.link("Dee") != old
    assert listed.link("Dee") in answer.text


def test_mailing_the_links_asks_first_and_says_how_many(cast, listed, settings):
    settings.EMAIL_HOST = "127.0.0.1"  # pytest-django keeps mail in memory
    page, web = f"{listed.path}/people/mail-links", cast.teacher.web
    assert "Mail 2 students their personal links?" in web.get(page).text
    drain()
    assert not mail.outbox
    web.post(page)
    drain()
    assert len(mail.outbox) == 2
    assert "Nobody with an address is left to mail." in web.get(page, follow=True).text
    web.post(f"{page}?again")
    drain()
    assert len(mail.outbox) == 4
    assert "Reminders" in web.get(f"{listed.path}/dashboard").text


def test_approving_with_nobody_ticked_says_so(cast, listed):
    answer = cast.teacher.web.post(f"{listed.path}/people/requests", follow=True)
    assert "Tick those whom you want to approve or decline." in answer.text


def test_an_empty_class_list_is_refused_in_the_form(cast):
    answer = cast.teacher.web.post(f"/courses/{cast.course.slug}/people/import", {"file": as_file(b"")})
    assert answer.status_code == 422
    assert "is empty" in answer.text
