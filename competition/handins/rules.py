"""When a hand-in is due, which files it takes and which version counts. Nothing here reads the database."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.conf import settings

from competition.handins.models import HandIn
from competition.hosting.timeline import daily_penalty, days_late, deadline_with, last_moment, late_share
from scoring.limits import MEGABYTE


class FileVersion(NamedTuple):
    """A `Version` as a plain row: a large class has thousands, and models are slow to make."""

    id: int
    submission_id: int | None
    author_id: int
    filename: str
    size: int
    received_at: datetime
    was_on_time: bool
    chosen_at: datetime | None
    file: str


class Due(NamedTuple):
    """One team's or person's times. Each is the first instant that is late, or closed."""

    deadline: datetime
    closes_at: datetime
    daily_penalty: float
    penalty_is_flat: bool

    def days_late(self, version: FileVersion) -> int:
        return 0 if version.was_on_time else days_late(version.received_at, self.deadline)

    def late_share(self, version: FileVersion) -> float:
        return late_share(self.days_late(version), self.daily_penalty, self.penalty_is_flat)


def due_with(hand_in: HandIn, extension: datetime | None = None, of_team: datetime | None = None) -> Due:
    """The times under an extension for this hand-in. The team's own, for its predictions, moves only what
    is due with them."""
    if hand_in.deadline:
        deadline = max(hand_in.deadline, extension or hand_in.deadline)
        penalty = hand_in.late_penalty if hand_in.late_days else 0
        return Due(
            deadline, deadline + timedelta(days=hand_in.late_days), penalty, hand_in.late_penalty_is_flat
        )
    competition = hand_in.competition
    assert competition is not None  # a league's hand-ins have deadlines
    deadline, end = deadline_with(competition, of_team), last_moment(competition, of_team)
    end = min(end, competition.revealed_at or end)
    if extension:
        deadline, end = max(deadline, extension), max(end, extension + timedelta(days=competition.late_days))
    return Due(deadline, end, daily_penalty(competition), competition.late_penalty_is_flat)


def counted_version(versions: Sequence[FileVersion], due: Due) -> FileVersion | None:
    """The version that counts, of these in order of arrival: the last on time, or else the last of the least
    late. A chosen one takes its place, until a newer one arrives that is no later in days."""
    if len(versions) < 2:
        return versions[0] if versions else None

    def lateness(version: FileVersion) -> int:
        days = due.days_late(version)
        return days if due.daily_penalty else min(days, 1)

    if choices := [(one.chosen_at, one) for one in versions if one.chosen_at]:
        chosen_at, chosen = max(choices)
        newer = [one for one in versions if one.received_at > chosen_at and lateness(one) <= lateness(chosen)]
        return newer[-1] if newer else chosen
    return min(reversed(versions), key=lateness)


def max_bytes(hand_in: HandIn) -> int:
    limit: int = min(round(hand_in.max_megabytes * MEGABYTE), settings.LIMITS.upload_bytes)
    return limit


def endings(hand_in: HandIn) -> list[str]:
    """The endings that it takes, such as `.pdf`. With none it takes any file."""
    typed = (each.strip("*.") for each in re.split(r"[,;\s]+", hand_in.file_types.lower()))
    return list(dict.fromkeys(f".{each}" for each in typed if each))
