"""A member's dates in one course, as iCalendar (RFC 5545)."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from django.urls import reverse

from competition.core.links import keyed_hash
from competition.courses.models import Membership
from competition.handins.parties import party_of
from competition.handins.progress import published_hand_ins
from competition.handins.queries import page_of
from competition.handins.rules import due_with
from competition.hosting.models import Competition, TeamMode
from competition.hosting.timeline import deadline_with, last_moment
from competition.teams.models import TeamMember
from scoring.language import _


def calendar_of(membership: Membership, site: str) -> bytes:
    """The calendar file. Drafts are left out for staff too: a calendar is often shared."""
    from icalendar import TRANSP, Calendar, Event, Timezone  # slow to load, and few requests need it

    course = membership.course
    calendar = Calendar(version="2.0", prodid="-//Podium//Deadlines//EN")
    calendar.add("x-wr-calname", _one_line(course.name))
    calendar.refresh_interval = timedelta(hours=1)
    # A calendar must have a component even before anything is published.
    calendar.add_component(Timezone.from_tzid("UTC"))
    for key, summary, moment, path in [*_competition_events(membership), *_hand_in_events(membership)]:
        # The same event keeps its UID when it moves, so that a calendar moves it and adds no second.
        event = Event.new(
            uid=keyed_hash("event", f"{membership.pk} {key}"),
            start=moment.astimezone(UTC),
            summary=_one_line(summary),
            description=_one_line(f"{course.name}, {course.format_time(moment)}. {site}{path}"),
            url=site + path,
            transparency=TRANSP.TRANSPARENT,
        )
        calendar.add_component(event)
    return bytes(calendar.to_ical())


def _competition_events(membership: Membership) -> Iterator[tuple[str, str, datetime, str]]:
    course = membership.course
    own = TeamMember.objects.filter(competition__course=course, user=membership.user_id)
    extensions = dict(own.values_list("competition", "team__extension"))
    for competition in course.competitions.exclude(published_at=None).order_by("deadline", "pk"):
        path = reverse("overview", args=[competition.slug])
        for kind, label, moment in _dates(competition, extensions.get(competition.pk)):
            yield f"{competition.pk} {kind}", f"{competition.title}: {label}", moment, path


def _hand_in_events(membership: Membership) -> Iterator[tuple[str, str, datetime, str]]:
    for hand_in in published_hand_ins(membership.course):
        party, path = party_of(hand_in, membership.user_id), page_of(hand_in)
        due, names = party.due if party else due_with(hand_in), {"subject": hand_in.subject, "title": hand_in}
        yield f"hand-in {hand_in.pk}", _("{subject}: “{title}” is due", **names), due.deadline, path
        if hand_in.deadline and hand_in.late_days:
            summary = _("{subject}: late files for “{title}” end", **names)
            yield f"hand-in {hand_in.pk} late", summary, due.closes_at, path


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


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f\s]+", " ", text)
