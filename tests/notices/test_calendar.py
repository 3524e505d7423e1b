from datetime import timedelta
from urllib.parse import urlsplit

from django.test import Client
from django.utils import timezone
from icalendar import Calendar

from competition.courses.models import Membership
from competition.teams.models import Team
from tests.support.cast import in_days


def link(cast, person):
    return urlsplit(person.get(f"/courses/{cast.course.slug}/notices").json()["calendar_url"]).path


def events(path):
    response = Client().get(path)
    assert response["Content-Type"] == "text/calendar; charset=utf-8"
    return {str(event["SUMMARY"]): event for event in Calendar.from_ical(response.content).walk("VEVENT")}


def test_each_student_gets_their_own_dates(cast, contest):
    cast.draft(title="Secret")
    contest.change(late_days=2, reveal_at=in_days(20))
    contest.submit(cast.ann)
    deadline, uid = contest.competition.deadline.replace(microsecond=0), events(link(cast, cast.ann))
    Team.objects.update(extension=deadline + timedelta(days=3))
    ann, bob = (events(link(cast, person)) for person in (cast.ann, cast.bob))
    reveal = contest.competition.reveal_at.replace(microsecond=0)
    assert {name: event.start for name, event in bob.items()} == {
        "Wages: deadline": deadline,
        "Wages: late uploads end": deadline + timedelta(days=2),
        "Wages: reveal": reveal,
    }
    assert {name: event.start for name, event in ann.items()} == {
        "Wages: your extended deadline": deadline + timedelta(days=3),
        "Wages: late uploads end": deadline + timedelta(days=5),
        "Wages: reveal": reveal,
    }
    assert ann["Wages: your extended deadline"]["UID"] == uid["Wages: deadline"]["UID"]
    assert link(cast, cast.ann) in cast.ann.web.get(f"{contest.page}/").text


def test_any_title_stays_text_in_short_lines(cast):
    title = "a;b,c\\d " + "é€𝛽" * 30
    cast.contest(title=f"{title}\r\nEND:VEVENT")
    path = link(cast, cast.ann)
    assert list(events(path)) == [f"{title} END:VEVENT: deadline"]
    *lines, last = Client().get(path).content.split(b"\r\n")
    assert last == b""
    assert all(0 < len(line) <= 75 and "\n" not in line.decode() for line in lines)


def test_a_link_ends_when_replaced_or_when_its_holder_is_dropped(cast):
    old, bob = link(cast, cast.ann), link(cast, cast.bob)
    assert events(old) == {}
    cast.ann.web.post(f"/courses/{cast.course.slug}/notices/calendar")
    new = link(cast, cast.ann)
    crossed = "/".join([*bob.split("/")[:3], *new.split("/")[3:]])
    huge = "/".join(["/calendar", "9" * 30, *new.split("/")[3:]])
    assert [Client().get(path).status_code for path in (new, old, crossed, huge)] == [200, 404, 404, 404]
    Membership.objects.filter(user=cast.ann.user).update(dropped_at=timezone.now())
    assert [Client().get(path).status_code for path in (new, bob)] == [404, 200]
