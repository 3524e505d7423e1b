"""Who has not joined, and who has not submitted."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from django.db.models import Exists, OuterRef
from pydantic import Field

from competition.courses.access import CourseAccess
from competition.courses.models import Membership
from competition.hosting.models import Competition
from competition.hosting.timeline import deadline_with
from competition.notices.models import OutgoingMail
from competition.submissions.models import Submission
from competition.teams.models import TeamMember


@dataclass(frozen=True)
class Participation:
    """A student's position in one competition. A teammate's entry counts; an invalidated one doesn't."""

    team: str = ""
    extension: datetime | None = None
    disqualified: bool = False
    has_submitted: bool = False


@dataclass(frozen=True)
class StudentRow:
    user_id: int
    name: str
    email: str
    section: str
    joined: bool


@dataclass(frozen=True)
class IdleStudent(StudentRow):
    team: str
    deadline: Annotated[datetime, Field(description="With their extension")]
    reminder: Annotated[str, Field(description="The latest: empty, waiting, sent or failed")]
    reminder_problem: str


@dataclass(frozen=True)
class MissingSubmissions:
    slug: str
    title: str
    deadline: datetime
    not_submitted: list[IdleStudent]


@dataclass(frozen=True)
class Dashboard:
    sections: Annotated[
        dict[str, int], Field(description="How many students each has")
    ]  # "" holds those in none
    not_joined: list[StudentRow]
    competitions: list[MissingSubmissions]  # those published, earliest deadline first


def participation_in(
    competitions: Collection[Competition], user_id: int | None = None
) -> dict[tuple[int, int], Participation]:
    """The participation of everyone who has a team, by competition and user."""
    members = TeamMember.objects.filter(competition__in=competitions)
    rows = (members.filter(user=user_id) if user_id else members).annotate(
        submitted=Exists(Submission.objects.entries().valid().filter(team=OuterRef("team")))
    )
    return {
        (competition, user): Participation(team, extension, bool(reason), submitted)
        for competition, user, team, extension, reason, submitted in rows.values_list(
            "competition", "user", "team__name", "team__extension", "team__disqualified_reason", "submitted"
        )
    }


def dashboard_of(access: CourseAccess) -> Dashboard:
    access.require_staff()
    enrolled = Membership.objects.students().filter(course=access.course).select_related("user")
    students = sorted(enrolled, key=lambda member: (member.section, str(member).casefold()))
    competitions = list(access.course.competitions.exclude(published_at=None).order_by("deadline", "pk"))
    places = participation_in(competitions)
    mails = OutgoingMail.objects.filter(
        competition__in=competitions, announcement=None, hand_in=None
    ).order_by("pk")
    reminders = {
        (competition, member): (state, problem)
        for competition, member, state, problem in mails.values_list(
            "competition", "membership", "state", "problem"
        )
    }

    def missing(competition: Competition) -> MissingSubmissions:
        found = [
            IdleStudent(
                *_identity(member),
                place.team,
                deadline_with(competition, place.extension),
                *reminders.get((competition.pk, member.pk), ("", "")),
            )
            for member in students
            if not (place := places.get((competition.pk, member.user_id), Participation())).has_submitted
        ]
        return MissingSubmissions(competition.slug, competition.title, competition.deadline, found)

    return Dashboard(
        dict(Counter(member.section for member in students)),
        [StudentRow(*_identity(member)) for member in students if member.joined_at is None],
        [missing(competition) for competition in competitions],
    )


def _identity(member: Membership) -> tuple[int, str, str, str, bool]:
    return member.user_id, member.name, member.email, member.section, member.joined_at is not None
