"""Hand-ins for a clone, a next round or a file: their settings, and nobody's work."""

from datetime import UTC, timedelta
from typing import Any

from competition.handins.actions import add_hand_in
from competition.handins.models import HAND_IN_SETTINGS
from competition.leagues.subjects import Subject, SubjectAccess, subject_of
from scoring.settings import values_of


def copy_hand_ins(source: SubjectAccess, target: SubjectAccess, shift: timedelta) -> None:
    """Deadlines are shifted, and keep their time on the clock."""
    source.require_staff()
    for hand_in in subject_of(source).hand_ins.order_by("pk"):
        values = values_of(hand_in, HAND_IN_SETTINGS) | {"made_by_scheme": hand_in.made_by_scheme}
        if hand_in.deadline:
            on_the_clock = hand_in.deadline.astimezone(source.course.zone) + shift
            values["deadline"] = on_the_clock.replace(tzinfo=target.course.zone).astimezone(UTC)
        add_hand_in(target, values)


def hand_in_tables(subject: Subject) -> list[dict[str, Any]] | None:
    return [values_of(one, HAND_IN_SETTINGS) for one in subject.hand_ins.order_by("pk")] or None
