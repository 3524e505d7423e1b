"""Who may see what of a competition. Every interface starts by getting an `Access`."""

from dataclasses import dataclass, replace
from typing import Any, Self

from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from competition.accounts.models import User
from competition.core.prepared import prepared
from competition.core.refusals import NotAllowed, NotFound
from competition.courses.access import CourseAccess
from competition.courses.models import LogEntry, Membership, Role
from competition.hosting.models import Competition, FormerSlug
from competition.hosting.timeline import Phase, phase_at
from scoring.language import _


@dataclass(frozen=True)
class Access(CourseAccess):
    competition: Competition
    previewing: bool = False

    @property
    def phase(self) -> Phase:
        """For a team with no extension."""
        return phase_at(self.competition, timezone.now())

    @property
    def is_revealed(self) -> bool:
        return self.competition.revealed_at is not None

    @property
    def can_see_data(self) -> bool:
        return self.is_staff or self.previewing or (self.is_student and self.phase.has_opened)

    @property
    def can_see_private(self) -> bool:
        return self.is_staff or self.is_revealed

    @property
    def can_see_solution(self) -> bool:
        return self.is_staff or (self.is_student and self.competition.solution_released_at is not None)

    def require_data(self) -> None:
        if not self.can_see_data:
            raise NotAllowed(_("The data is handed out when the competition opens."), "not_open")

    def require_private(self) -> None:
        if not self.can_see_private:
            raise NotAllowed(_("Private scores stay hidden until the reveal."), "not_revealed")

    def require_unrevealed(self) -> None:
        if self.is_revealed:
            raise NotAllowed(
                _("The private leaderboard has been revealed, so this can't change."), "revealed"
            )

    def as_student(self) -> Self:
        self.require_staff()
        return replace(self, role=Role.STUDENT, previewing=True)

    def log(self, text: str) -> None:
        LogEntry.objects.create(
            course=self.course, competition_slug=self.competition.slug, actor=self.viewer, text=text
        )


def competition_access(user: User, slug: str) -> Access:
    access = board_access(user, slug)
    if access.role is None:
        raise _not_found()
    return access


def board_access(viewer: User | None, slug: str) -> Access:
    """Like `competition_access`, but lets a stranger in if the board was opened to anyone."""
    found = next(iter(_with_role(slug, viewer.pk if viewer else 0)), None)
    if found is None:
        return _access_by_former_slug(viewer, slug)
    access = Access(viewer, found.course, Role(found.role) if found.role else None, found)
    if not access.is_staff and not (found.published_at and (access.role or found.open_board)):
        raise _not_found()
    return access


def _access_by_former_slug(viewer: User | None, slug: str) -> Access:
    """A disguised draft's is for staff alone, or a student could confirm a guess at the file's name."""
    if former := FormerSlug.objects.filter(slug=slug).exclude(competition__slug=slug).first():
        access = board_access(viewer, former.competition.slug)
        if access.is_staff or former.was_published or not access.competition.scoring.dataset.disguise_key:
            return access
    raise _not_found()


@prepared
def _with_role(slug: str, user_id: int) -> QuerySet[Any]:
    membership = Membership.objects.active().filter(course=OuterRef("course"), user=user_id)
    found = Competition.objects.filter(slug=slug).select_related("course", "current_scoring")
    return found.annotate(role=Subquery(membership.values("role")))


def automatic_access(competition: Competition) -> Access:
    """For what Podium does by itself on an instructor's earlier order."""
    return Access(None, competition.course, Role.INSTRUCTOR, competition)


def _not_found() -> NotFound:
    return NotFound(_("There is no such competition in your courses."))
