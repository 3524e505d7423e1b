"""The bias–variance lab: adding one to a course, and trying a method in it. Nothing here is graded."""

from dataclasses import asdict, dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, F, Min, QuerySet
from django.utils import timezone

from competition.core.downloads import Download
from competition.core.refusals import QuotaUsed, or_not_found, validate
from competition.core.storage import DamagedFile, store
from competition.core.uploads import Upload
from competition.courses.access import CourseAccess
from competition.courses.models import Membership, Role
from competition.hosting.plan import secret_seed
from competition.simulations.models import Attempt, Lab
from scoring import simulation
from scoring.language import _
from scoring.limits import MEGABYTE, Limits
from scoring.simulation import LAB_ROWS, decompose, make_lab, read_lab_predictions


@dataclass(frozen=True)
class Participant:
    name: str
    email: str
    attempts: int
    best_expected_mse: float


def labs_in(access: CourseAccess) -> QuerySet[Lab]:
    return Lab.objects.filter(course=access.course).order_by("pk")


def lab_in(access: CourseAccess, lab_id: int) -> Lab:
    return or_not_found(labs_in(access).filter(pk=lab_id).first(), _("This course has no such lab."))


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


# An answer written with every digit takes a quarter of a megabyte.
ANSWER_LIMITS = Limits(upload_bytes=2 * MEGABYTE, unpacked_bytes=4 * MEGABYTE, rows=5_000, columns=100)
ATTEMPTS_AN_HOUR = 30
# Older ones make way, so that neither the page nor the database grows without end.
ATTEMPTS_KEPT = 50


def add_lab(
    access: CourseAccess, title: str, generator: str, rows: int = int(LAB_ROWS.default), noise: float = 1.0
) -> Lab:
    access.require_instructor()
    seed = secret_seed()
    world = make_lab(generator, rows, noise, seed)
    lab = Lab(
        course=access.course, title=title, generator_name=generator, rows=rows, noise=noise, seed=str(seed)
    )
    validate(lab)
    with Download.of_archive("lab.zip", world.files().items()).file as archive:
        lab.archive = store(archive.read())
    with transaction.atomic():
        lab.save()
        access.log(_("Added the lab “{lab}”.", lab=lab.title))
    return lab


@transaction.atomic
def delete_lab(access: CourseAccess, lab_id: int) -> None:
    access.require_instructor()
    lab = lab_in(access, lab_id)
    lab.delete()
    access.log(_("Deleted the lab “{lab}”, with its attempts.", lab=lab.title))


def copy_labs(source_access: CourseAccess, target_access: CourseAccess) -> None:
    """Copies a course's labs. Each copy has a new truth, and no attempts."""
    source_access.require_instructor()
    for lab in labs_in(source_access):
        add_lab(target_access, lab.title, lab.generator_name, lab.rows, lab.noise)


def try_method(access: CourseAccess, lab_id: int, upload: Upload, method: str = "") -> Attempt:
    lab = lab_in(access, lab_id)
    _require_turn(access, lab)
    world = world_of(lab)
    found = decompose(world, read_lab_predictions(upload.content, world, ANSWER_LIMITS))
    attempt = Attempt(
        lab=lab,
        author=access.user,
        method=method.strip() or upload.filename[:100],
        received_at=upload.received_at,
        squared_bias=found.squared_bias,
        variance=found.variance,
        noise=found.noise,
        notes=list(found.notes),
        curves=asdict(found.chart),
    )
    validate(attempt)
    with transaction.atomic():
        # Locks the sender's row, so that uploads sent at once are counted one by one.
        Membership.objects.select_for_update().filter(course=access.course, user=access.user).first()
        _require_turn(access, lab_in(access, lab_id))
        attempt.save()
        own = attempts_in(access, lab)
        own.filter(pk__in=list(own.reverse().values_list("pk", flat=True)[ATTEMPTS_KEPT:])).delete()
    return attempt


def _require_turn(access: CourseAccess, lab: Lab) -> None:
    hour = timedelta(hours=1)
    recent = list(
        attempts_in(access, lab)
        .filter(received_at__gt=timezone.now() - hour)
        .values_list("received_at", flat=True)
    )
    if len(recent) >= ATTEMPTS_AN_HOUR:
        again = access.course.format_time(min(recent) + hour + timedelta(minutes=1))
        raise QuotaUsed(
            _(
                "A lab takes {most} attempts an hour from each person. Try again on {again}.",
                most=ATTEMPTS_AN_HOUR,
                again=again,
            )
        )
