"""Where a student stands with each hand-in: what is in, due and missing. It never holds a mark."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated

from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import Field

from competition.courses.access import CourseAccess
from competition.courses.models import Course
from competition.handins.models import HandIn, Version
from competition.handins.parties import NO_TEAM, Party, party_of
from competition.handins.queries import hand_ins_of
from competition.handins.rules import Due, FileVersion, due_with
from competition.leagues.subjects import SubjectAccess, subject_of


class State(StrEnum):
    DUE = "due"
    OVERDUE = "overdue"  # and still taken
    MISSING = "missing"
    HANDED_IN = "handed_in"


@dataclass(frozen=True)
class VersionView:
    id: int
    filename: str
    size: int
    received_at: datetime
    submission_id: Annotated[int | None, Field(description="The submission that it goes with")]
    days_late: int
    late_share: Annotated[float, Field(description="The penalty, if it counts")]
    counts: bool


@dataclass(frozen=True)
class Progress:
    state: State
    deadline: Annotated[datetime, Field(description="With any extension")]
    closes_at: datetime
    is_open: bool
    days_late: int
    late_share: float
    final_picks: Annotated[list[int], Field(description="If it asks for a file for each")]
    missing_picks: Annotated[list[int], Field(description="The final picks that have no file")]
    versions: Annotated[list[VersionView], Field(description="Newest first")]


def progress_of(party: Party) -> Progress:
    due, now, counted = party.due, timezone.now(), {one.id for one in party.files}
    if party.is_complete:
        state = State.HANDED_IN
    else:
        state = State.MISSING if now >= due.closes_at else State.OVERDUE if now >= due.deadline else State.DUE
    versions = [_view(one, due, counts=one.id in counted) for one in reversed(party.versions)]
    return Progress(
        state,
        due.deadline,
        due.closes_at,
        now < due.closes_at and not party.team.disqualified_reason,
        party.days_late,
        max(map(due.late_share, party.files), default=0),
        list(party.picks),
        party.missing_picks,
        versions,
    )


def _view(version: FileVersion, due: Due, *, counts: bool) -> VersionView:
    facts = version.id, version.filename, version.size, version.received_at, version.submission_id
    return VersionView(*facts, due.days_late(version), due.late_share(version), counts)


def view_of_version(version: Version) -> VersionView:
    """For its author, who may have left its team since."""
    hand_in, row = version.folder.hand_in, FileVersion._make(getattr(version, n) for n in FileVersion._fields)
    party = party_of(hand_in, version.author_id)
    counts = party is not None and any(one.id == version.pk for one in party.files)
    return _view(row, party.due if party else due_with(hand_in), counts=counts)


def viewers_party(access: CourseAccess, hand_in: HandIn) -> Party:
    """A student's own, or for staff an empty one, so that they can preview the pages."""
    empty = Party(hand_in, [], NO_TEAM, None, None, due_with(hand_in), [], {}, None, None)
    return party_of(hand_in, access.user.pk) or empty


def own_hand_ins(access: SubjectAccess) -> list[tuple[HandIn, Progress]]:
    """By the viewer's own deadlines."""
    return _with_progress(access, hand_ins_of(subject_of(access)))


def outstanding(access: CourseAccess, hand_ins: QuerySet[HandIn]) -> list[tuple[HandIn, Progress]]:
    """What a student has yet to hand in: the next due first, and last what is closed."""
    own = _with_progress(access, list(hand_ins)) if access.is_student else []
    return sorted(
        (pair for pair in own if pair[1].state is not State.HANDED_IN), key=lambda pair: not pair[1].is_open
    )


def published_hand_ins(course: Course | None = None) -> QuerySet[HandIn]:
    """Those that students can see, in one course or in all."""
    found = HandIn.objects.filter(
        Q(competition__published_at__isnull=False)
        | Q(league__rounds__competition__published_at__isnull=False)
    )
    if course:
        found = found.filter(Q(competition__course=course) | Q(league__course=course))
    return HandIn.objects.filter(pk__in=found).select_related("competition", "league", "round").order_by("pk")


def _with_progress(access: CourseAccess, hand_ins: list[HandIn]) -> list[tuple[HandIn, Progress]]:
    found = [(one, progress_of(viewers_party(access, one))) for one in hand_ins]
    return sorted(found, key=lambda pair: pair[1].deadline)
