"""A member's dates in one course, as iCalendar (RFC 5545)."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from competition.courses.models import Membership
from competition.hosting.models import Competition, TeamMode
from competition.hosting.timeline import deadline_with, last_moment
from competition.teams.models import TeamMember
from scoring.language import _

_LINE_OCTETS = 75


def calendar_of(membership: Membership, site: str) -> bytes:
    """Drafts are left out for staff too: a calendar is often shared."""
    course = membership.course
    own = TeamMember.objects.filter(competition__course=course, user=membership.user_id)
    extensions = dict(own.values_list("competition", "team__extension"))
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Podium//Deadlines//EN"]
    lines += [f"X-WR-CALNAME:{_text(course.name)}", "REFRESH-INTERVAL;VALUE=DURATION:PT1H"]
    # A calendar must have a component even before anything is published.
    lines += ["BEGIN:VTIMEZONE", "TZID:UTC", "BEGIN:STANDARD", "DTSTART:19700101T000000"]
    lines += ["TZOFFSETFROM:+0000", "TZOFFSETTO:+0000", "END:STANDARD", "END:VTIMEZONE"]
    for competition in course.competitions.exclude(published_at=None).order_by("deadline", "pk"):
        url = site + reverse("overview", args=[competition.slug])
        for kind, label, moment in _dates(competition, extensions.get(competition.pk)):
            # The same event keeps its UID when it moves, so that a calendar moves it and adds no second.
            uid = salted_hmac("podium.event", f"{membership.pk} {competition.pk} {kind}", algorithm="sha256")
            lines += [
                "BEGIN:VEVENT",
                f"UID:{uid.hexdigest()[:32]}",
                f"DTSTAMP:{_time(timezone.now())}",
                f"DTSTART:{_time(moment)}",
                f"SUMMARY:{_text(f'{competition.title}: {label}')}",
                f"DESCRIPTION:{_text(f'{course.name}, {course.spell(moment)}. {url}')}",
                f"URL:{url}",
                "TRANSP:TRANSPARENT",
                "END:VEVENT",
            ]
    return b"".join(map(_folded, [*lines, "END:VCALENDAR"]))


def _dates(competition: Competition, extension: datetime | None) -> Iterator[tuple[str, str, datetime]]:
    deadline, merges = deadline_with(competition, extension), competition.team_mode == TeamMode.INVITED
    due = _("deadline") if deadline == competition.deadline else _("your extended deadline")
    dates = (
        ("opens", _("opens"), competition.opens_at),
        ("merging opens", _("teams can form"), competition.merge_opens_at if merges else None),
        ("merging closes", _("last chance to form teams"), competition.merge_closes_at if merges else None),
        ("deadline", due, deadline),
        (
            "late",
            _("late uploads end"),
            last_moment(competition, extension) if competition.late_days else None,
        ),
        ("reveal", _("reveal"), competition.revealed_at or competition.reveal_at),
    )
    return ((kind, label, moment) for kind, label, moment in dates if moment)


def _time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y%m%dT%H%M%SZ}"


def _text(text: str) -> str:
    return re.sub(r"[\\;,]", r"\\\g<0>", re.sub(r"[\x00-\x1f\x7f\s]+", " ", text))


def _folded(line: str) -> bytes:
    """Breaks between characters, never inside one."""
    parts = [b""]
    for character in map(str.encode, line):
        if len(parts[-1]) + len(character) > _LINE_OCTETS:
            parts.append(b" ")
        parts[-1] += character
    return b"\r\n".join(parts) + b"\r\n"
