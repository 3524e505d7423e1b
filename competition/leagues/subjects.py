"""A competition or a league: what is graded, and what has hand-ins."""

from contextlib import AbstractContextManager
from functools import reduce
from operator import xor
from typing import Any

from competition.courses.models import Role
from competition.hosting.access import Access, automatic_access
from competition.hosting.locking import locked, mark_changed
from competition.hosting.models import Competition
from competition.leagues.access import LeagueAccess
from competition.leagues.locking import league_locked, mark_league_changed
from competition.leagues.models import League

Subject = Competition | League
SubjectAccess = Access | LeagueAccess


def subject_of(access: SubjectAccess) -> Subject:
    return access.league if isinstance(access, LeagueAccess) else access.competition


def automatic_access_to(subject: Subject) -> SubjectAccess:
    if isinstance(subject, League):
        return LeagueAccess(None, subject.course, Role.INSTRUCTOR, subject)
    return automatic_access(subject)


def owned_by(subject: Subject, prefix: str = "") -> dict[str, Any]:
    """The field that ties a row to the subject, for a filter or a new row."""
    return {prefix + ("league" if isinstance(subject, League) else "competition"): subject}


def subject_locked(subject: Subject) -> AbstractContextManager[None]:
    return league_locked(subject) if isinstance(subject, League) else locked(subject)


def mark_subject_changed(subject: Subject) -> None:
    if isinstance(subject, League):
        mark_league_changed(subject)
    else:
        mark_changed(subject)


def revision_of(subject: Subject) -> int:
    """A number that changes whenever an input of the grades does."""
    if isinstance(subject, League):
        revealed = subject.rounds.exclude(competition__revealed_at=None)
        return reduce(xor, revealed.values_list("competition__revision", flat=True), subject.revision)
    return subject.revision


def first_competition(subject: Subject) -> Competition:
    """Where a scheme's baselines get their titles: the competition itself, or a league's first round."""
    return subject.rounds.earliest("number").competition if isinstance(subject, League) else subject
