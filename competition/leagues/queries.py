"""Finding leagues and their rounds, and what a round waits for."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from competition.core.prepared import prepared
from competition.core.refusals import NotAllowed
from competition.courses.access import CourseAccess
from competition.hosting.models import Competition
from competition.hosting.timeline import Phase, deadline_with
from competition.leagues.access import LeagueAccess, in_league
from competition.leagues.models import League, Round
from competition.teams.queries import last_moment_of_anyone, own_team, phase_for
from scoring.language import _


@dataclass(frozen=True)
class RoundDue:
    round: int
    competition: str
    phase: Phase
    opens_at: datetime | None
    deadline: datetime
    has_sent: bool


def leagues_in(courses: Iterable[CourseAccess]) -> list[LeagueAccess]:
    """Those that the viewer may see, newest first."""
    by_id = {access.course.pk: access for access in courses}
    leagues = League.objects.filter(course__in=by_id).order_by("-pk")
    return [access for league in leagues if (access := in_league(by_id[league.course_id], league)).rounds]


def round_of(competition: Competition) -> Round | None:
    return next(iter(_rounds_of(competition.pk)), None)


@prepared
def _rounds_of(competition_id: int) -> QuerySet[Round]:
    return Round.objects.select_related("league").filter(competition=competition_id)


def round_due(access: LeagueAccess) -> RoundDue | None:
    """The first published round whose uploads have not ended, for the viewer's team."""
    for one in access.rounds:
        competition = one.competition
        if competition.published_at and not competition.revealed_at:
            team = own_team(access.to_round(one))
            if (phase := phase_for(competition, team, timezone.now())) is not Phase.CLOSED:
                deadline = deadline_with(competition, team.extension if team else None)
                has_sent = bool(team and team.submissions.entries().valid().exists())
                return RoundDue(one.number, competition.slug, phase, competition.opens_at, deadline, has_sent)
    return None


def earlier_rounds(round_: Round) -> QuerySet[Round]:
    """Latest first."""
    earlier = Round.objects.filter(league=round_.league_id, number__lt=round_.number)
    return earlier.select_related("competition__course").order_by("-number")


def later_drafts(competition: Competition) -> list[Competition]:
    """The unpublished rounds after this one, if it is in a league."""
    if not (own := round_of(competition)):
        return []
    later = own.league.rounds.filter(number__gt=own.number, competition__published_at=None)
    return [one.competition for one in later.select_related("competition").order_by("number")]


def round_obstacle(round_: Round) -> NotAllowed | None:
    """Why a round can't be published yet. Newer data holds the answers to the rounds before it."""
    for earlier in earlier_rounds(round_).filter(competition__revealed_at=None):
        if not only_awaits_outcomes(earlier.competition):
            message = _(
                "This round's files may hold the answers to “{round}”, so it can be published only once "
                "that round is over.",
                round=earlier.competition,
            )
            return NotAllowed(message, "earlier_round")
    return None


def only_awaits_outcomes(competition: Competition) -> bool:
    """Outcomes may take weeks to be known, and the next forecasts can't wait for that."""
    is_later = competition.published_at is not None and competition.scoring.outcomes_come_later
    return is_later and last_moment_of_anyone(competition) <= timezone.now()
