"""Against a real SMTP server on loopback."""

import re
import socket
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from competition.accounts.models import User
from competition.core import mail
from competition.core.leases import claim_next
from competition.core.models import Job
from competition.core.tasks import run_handler
from competition.courses.models import Membership
from competition.notices.models import OutgoingMail
from competition.notices.tasks import remind_idle_students
from competition.submissions.models import Submission
from competition.teams.actions import ensure_team
from competition.teams.models import Team
from tests.courses.office import Office, sign_up
from tests.support.cast import drain, in_days


@pytest.fixture
def unused_port():
    """Bound and not listening, so that a connection to it is refused."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def closing(contest):
    contest.change(deadline=in_days(0.5))
    return contest


def sweep(**later):
    with time_machine.travel(timezone.now() + timedelta(**later)):
        remind_idle_students()
        drain()


def extend(contest, person, days):
    team = ensure_team(contest.competition, person.user)
    Team.objects.filter(pk=team.pk).update(extension=contest.competition.deadline + timedelta(days=days))


def test_each_idle_student_is_reminded_once_of_their_own_deadline(cast, contest, inbox):
    contest.submit(cast.ann)
    extend(contest, cast.cy, 3)
    sweep(days=5.9)
    assert inbox.names == []
    for day in (6.1, 6.2, 7.5):
        sweep(days=day)
    assert inbox.names == ["bob"]
    for day in (9.1, 9.5, 11):
        sweep(days=day)
    assert inbox.names == ["bob", "cy"]
    deadline = contest.competition.deadline
    for message, own in zip(inbox.messages, (deadline, deadline + timedelta(days=3)), strict=True):
        assert cast.course.format_time(own) in message.get_content()


def test_who_is_left_alone(cast, closing, inbox):
    Submission.objects.filter(pk=closing.submit(cast.ann)["id"]).update(invalidated_reason="Wrong file")
    Membership.objects.filter(user=cast.bob.user).update(dropped_at=timezone.now())
    cast.cy.patch(f"/courses/{cast.course.slug}/notices", mail_reminders=False)
    cast.draft(title="Draft", deadline=in_days(0.5))
    cast.contest(title="Not open", deadline=in_days(0.5)).change(opens_at=in_days(0.4))
    sweep()
    assert inbox.names == ["ann"]


def test_only_a_real_move_of_the_deadline_brings_another_reminder(closing, inbox):
    sweep()
    closing.change(deadline=in_days(0.6))
    sweep()
    assert len(inbox.messages) == 3
    closing.change(deadline=in_days(5))
    sweep(days=4.5)
    assert len(inbox.messages) == 6


def test_the_instructor_sets_how_early(cast, contest, inbox):
    path = f"/courses/{cast.course.slug}/reminders"
    assert cast.assistant.put(path, hours=0).status_code == 403
    assert {cast.teacher.put(path, hours=hours).status_code for hours in (-1, 10**30)} == {422}
    cast.teacher.put(path, hours=0)
    sweep(days=6.9)
    assert (inbox.names, contest.log()[0]) == ([], "Turned reminders off.")
    cast.teacher.web.post(f"/courses/{cast.course.slug}/dashboard", {"hours": 72})
    sweep(days=4.1)
    assert inbox.names == ["ann", "bob", "cy"]


def test_bad_addresses_stop_nobody_else(cast, closing, inbox):
    User.objects.filter(pk=cast.student("odd").user.pk).update(email="odd@@example..org")
    cast.student("zoe")
    inbox.refusals = {"ann@example.org": "550 No such user", "bob@example.org": "451 Greylisted"}
    sweep()
    assert inbox.names == ["cy", "zoe"]
    inbox.refusals = {}
    sweep(minutes=6)
    assert inbox.names == ["bob", "cy", "zoe"]
    assert "with code 550" in cast.teacher.web.get(f"/courses/{cast.course.slug}/dashboard").text


def test_an_address_that_makes_the_server_hang_up_is_given_up(cast, contest, inbox):
    inbox.hang_up_on = "ann@example.org"
    cast.teacher.post(f"{contest.path}/announcements", title="Hint", text="Try logs.", mail=True)
    sweep()
    assert inbox.names == ["bob", "cy"]
    for days, state in [(2.9, "waiting"), (3.1, "failed")]:
        sweep(days=days)
        assert OutgoingMail.objects.get(membership__user=cast.ann.user).state == state


def test_letters_outlast_an_outage_unless_they_lose_their_point(cast, closing, inbox, settings, unused_port):
    port, settings.EMAIL_PORT = settings.EMAIL_PORT, unused_port
    for minutes in range(0, 60, 6):
        sweep(minutes=minutes)
    closing.submit(cast.ann)
    extend(closing, cast.bob, 5)
    settings.EMAIL_PORT = port
    sweep(hours=2)
    assert inbox.names == ["cy"]


def test_a_second_worker_in_the_middle_repeats_nothing(closing, inbox, monkeypatch):
    def send_as_another_works(*arguments, **options):
        monkeypatch.undo()
        remind_idle_students()
        drain()
        mail.send(*arguments, **options)

    monkeypatch.setattr(mail, "send", send_as_another_works)
    sweep()
    assert inbox.names == ["ann", "bob", "cy"]


@pytest.mark.parametrize("delivered", [False, True])
def test_a_crash_loses_nothing_and_repeats_at_most_the_letter_in_hand(closing, inbox, monkeypatch, delivered):
    def crash(*arguments, **options):
        monkeypatch.undo()
        if delivered:
            mail.send(*arguments, **options)
        raise SystemExit

    monkeypatch.setattr(mail, "send", crash)
    with pytest.raises(SystemExit):
        sweep()
    sweep(minutes=6)
    assert (set(inbox.names), len(inbox.names)) == ({"ann", "bob", "cy"}, 3 + delivered)
    assert len({message["Message-ID"] for message in inbox.messages}) == 3


def test_a_mailed_announcement_and_opting_out(cast, contest, inbox, settings):
    settings.SITE_URL = "https://competitions.economics.university.example"
    path = f"{contest.path}/announcements"
    assert cast.assistant.post(path, title="x", text="y", mail=True).status_code == 403
    cast.teacher.post(path, title="Quiet", text="Only on the site")
    for _ in range(2):
        cast.teacher.post(path, title="Café\r\nBcc: eve@example.org", text="Déjà vu\n.\nmore", mail=True)
    sweep()
    assert inbox.names == ["ann", "bob", "cy"]
    message = inbox.messages[0]
    assert (message["Subject"], message["Bcc"]) == ("Wages: Café Bcc: eve@example.org", None)
    assert message.get_content().splitlines()[:3] == ["Déjà vu", ".", "more"]
    assert [person.get(path).json()["items"][0]["mail"] for person in (cast.teacher, cast.ann)] == [
        {"sent": 3},
        None,
    ]

    # A mail program reads the header as it was sent, without decoding it.
    raw = dict(message.raw_items())["List-Unsubscribe"]
    link, stranger = urlsplit(re.fullmatch(r"\s*<(\S+)>", raw)[1]).path, Client(enforce_csrf_checks=True)
    assert link in message.get_content()
    assert stranger.get(link).status_code == 200
    assert cast.ann.get(f"/courses/{cast.course.slug}/notices").json()["mail_announcements"]
    assert stranger.post(link[:-1]).status_code == 404
    assert stranger.post(link, {"List-Unsubscribe": "One-Click"}).status_code == 200
    inbox.messages.clear()
    cast.teacher.web.post(f"{contest.page}/discussion/announce", {"title": "More", "text": "x", "mail": "on"})
    sweep()
    assert inbox.names == ["bob", "cy"]


def test_nothing_is_queued_without_mail(closing):
    sweep()
    assert not OutgoingMail.objects.exists()


def test_personal_links_reach_everyone_whom_the_server_takes(cast, inbox):
    office = Office(cast)
    office.enrol("Name,Email\nAl,al@uni.edu\nBo,bo@uni.edu\nZoë Ångström,zoe@uni.edu\n")
    inbox.refusals = {"al@uni.edu": "550 Unknown", "text to bo@uni.edu": "451 Later"}
    for asked, reached in [(3, ["zoe"]), (2, ["al", "bo", "zoe"])]:
        assert cast.assistant.post(f"{office.path}/roster/mail").json() == {"recipients": asked}
        drain()
        assert inbox.names == reached
        inbox.refusals = {}
    text = inbox.messages[0].get_content()
    assert text.startswith("Zoë Ångström has a place")
    sign_up(re.search(r"/place/\w+", text)[0], "zoe@elsewhere.org")
    assert office.person("Zoë Ångström")["account_email"] == "zoe@elsewhere.org"


def test_a_personal_link_that_is_refused_for_now_is_sent_later(cast, inbox):
    office = Office(cast)
    office.enrol("Name,Email\nAl,al@uni.edu\nBo,bo@uni.edu\n")
    inbox.refusals = {"al@uni.edu": "451 Greylisted"}
    cast.teacher.post(f"{office.path}/roster/mail")
    sweep()
    inbox.refusals = {}
    sweep(minutes=5)
    assert inbox.names == ["al", "bo"]


def test_a_password_link_goes_ahead_of_a_class_s_personal_links(cast, inbox):
    office = Office(cast)
    office.enrol("Name,Email\nAl,al@uni.edu\nBo,bo@uni.edu\n")
    cast.teacher.post(f"{office.path}/roster/mail")
    run_handler(claim_next(Job))
    Client().post("/password/forgot", {"email": "cy@example.org"})
    drain()
    assert [message["To"] for message in inbox.messages] == ["cy@example.org", "al@uni.edu", "bo@uni.edu"]


@pytest.mark.parametrize("trouble", ["refusing", "down"])
def test_a_password_link_outlasts_trouble_with_the_mail_server(cast, inbox, settings, unused_port, trouble):
    port = settings.EMAIL_PORT
    inbox.refusals = {"ann@example.org": "451 Later"}
    settings.EMAIL_PORT = unused_port if trouble == "down" else port
    Client().post("/password/forgot", {"email": "ann@example.org"})
    for minutes in range(10):
        sweep(minutes=minutes)
    settings.EMAIL_PORT, inbox.refusals = port, {}
    sweep(minutes=15)
    assert inbox.names == ["ann"]
