"""Who may see what of a league."""

from dataclasses import dataclass
from functools import cached_property

from competition.accounts.models import User
from competition.core.refusals import NotFound
from competition.courses.access import CourseAccess
from competition.courses.models import Membership, Role
from competition.hosting.access import Access
from competition.leagues.models import League, Round
from scoring.language import _


@dataclass(frozen=True)
class LeagueAccess(CourseAccess):
    league: League

    @cached_property
    def rounds(self) -> list[Round]:
        """Those that the viewer may see, in order. Students know nothing of a draft."""
        rounds = self.league.rounds.select_related("competition__current_scoring").order_by("number")
        seen = [one for one in rounds if self.is_staff or one.competition.published_at]
        for one in seen:
            one.competition.course = self.course
        return seen

    @property
    def is_revealed(self) -> bool:
        """Whether it is over: every round that is published, or set to be, has been revealed."""
        begun = [one.competition for one in self.rounds if one.competition.published_at or one.is_automatic]
        return bool(begun) and all(competition.revealed_at for competition in begun)

    def to_round(self, round_: Round) -> Access:
        return Access(self.viewer, self.course, self.role, round_.competition)


def league_access(user: User, slug: str) -> LeagueAccess:
    league = League.objects.select_related("course").filter(slug=slug).first()
    member = league and Membership.objects.active().filter(course=league.course, user=user).first()
    if league and member and (access := LeagueAccess(user, league.course, Role(member.role), league)).rounds:
        return access
    raise NotFound(_("There is no such league in your courses."))


def in_league(access: CourseAccess, league: League) -> LeagueAccess:
    """The same viewer's access to a league of their course."""
    league.course = access.course
    return LeagueAccess(access.viewer, access.course, access.role, league)
