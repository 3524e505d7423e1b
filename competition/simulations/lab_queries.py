from dataclasses import dataclass

from django.db.models import Count, F, Min, QuerySet

from competition.core.downloads import Download
from competition.core.refusals import NotFound
from competition.core.storage import DamagedFile
from competition.courses.access import CourseAccess
from competition.courses.models import Membership, Role
from competition.simulations.models import Attempt, Lab
from scoring import simulation
from scoring.language import _


@dataclass(frozen=True)
class Participant:
    name: str
    email: str
    attempts: int
    best_expected_mse: float


def labs_in(access: CourseAccess) -> QuerySet[Lab]:
    return Lab.objects.filter(course=access.course).order_by("pk")


def lab_in(access: CourseAccess, lab_id: int) -> Lab:
    if not (lab := labs_in(access).filter(pk=lab_id).first()):
        raise NotFound(_("This course has no such lab."))
    return lab


def world_of(lab: Lab) -> simulation.Lab:
    return simulation.make_lab(lab.generator_name, lab.rows, lab.noise, int(lab.seed))


def lab_files(access: CourseAccess, lab_id: int) -> Download:
    lab = lab_in(access, lab_id)
    try:
        return Download.of_stored("lab.zip", lab.archive)
    except DamagedFile:
        return Download.of_archive("lab.zip", world_of(lab).files().items())


def attempts_in(access: CourseAccess, lab: Lab) -> QuerySet[Attempt]:
    """The viewer's own, oldest first."""
    return lab.attempts.filter(author=access.user).order_by("pk")


def attempt_counts(access: CourseAccess) -> dict[int, int]:
    """The viewer's own, by lab."""
    own = Attempt.objects.filter(lab__course=access.course, author=access.user)
    return dict(own.values_list("lab").annotate(Count("pk")))


def participants(access: CourseAccess, lab: Lab) -> list[Participant]:
    """The students who have tried the lab, by name."""
    access.require_staff()
    students = Membership.objects.active().filter(course=access.course, role=Role.STUDENT)
    found = (
        lab.attempts.filter(author__in=students.values("user"))
        .values_list("author__name", "author__email")
        .annotate(Count("pk"), best=Min(F("squared_bias") + F("variance") + F("noise")))
        .order_by("author__name", "author__email")
    )
    return [Participant(*row) for row in found]
