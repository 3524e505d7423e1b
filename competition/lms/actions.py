"""What an instructor does with a linked course."""

from django.db import transaction
from django.utils import timezone

from competition.core.jobs import start_job
from competition.core.models import Job
from competition.core.refusals import NotReady
from competition.courses.access import CourseAccess, people_locked
from competition.leagues.subjects import (
    SubjectAccess,
    owned_by,
    subject_of,
)
from competition.lms import rosters
from competition.lms.launches import SCORE_SCOPE
from competition.lms.models import CourseLink, Delivery, GradeColumn
from competition.lms.queries import required_course_link
from scoring.language import _


def unlink_course(access: CourseAccess) -> None:
    access.require_instructor()
    with people_locked(access.course):
        link = required_course_link(access)
        access.log(_("Untied the course from {link}.", link=link))
        link.delete()


def sync_roster(access: CourseAccess, drop: bool = False) -> None:
    """Starts a sync. `drop` is whether to drop the students who came from the LMS and are no longer in it."""
    access.require_instructor()
    with people_locked(access.course):
        link = required_course_link(access)
        if not link.members_url:
            raise _withheld(link, _("the class list"))
        if link.is_syncing:
            raise NotReady(_("The class list is being fetched already. Wait for that to end."))
        link.sync_job = start_job(
            rosters.sync,
            time_limit=900,
            priority=Job.Priority.SOMEONE_IS_WAITING,
            link_id=link.pk,
            user_id=access.user.pk,
            drop=drop,
        )
        link.save(update_fields=["sync_job"])


@transaction.atomic
def send_grades(access: SubjectAccess, everyone: bool = False) -> None:
    """Sends what is released, now and after each release. Failures are tried again at once."""
    access.require_instructor()
    link = required_course_link(access)
    if SCORE_SCOPE not in link.grade_scopes:
        raise _withheld(link, _("its gradebook"))
    column, _created = GradeColumn.objects.update_or_create(
        **owned_by(subject_of(access)), defaults={"link": link, "is_on": True, "due_at": timezone.now()}
    )
    (column.deliveries.all() if everyone else column.deliveries.exclude(state=Delivery.State.SENT)).delete()
    access.log(
        _("Had all released grades sent to {platform}.", platform=link.platform)
        if everyone
        else _("Had released grades sent to {platform}.", platform=link.platform)
    )


@transaction.atomic
def stop_sending(access: SubjectAccess) -> None:
    access.require_instructor()
    link = required_course_link(access)
    if link.columns.filter(**owned_by(subject_of(access)), is_on=True).update(is_on=False):
        access.log(_("Stopped sending grades to {platform}.", platform=link.platform))


def _withheld(link: CourseLink, service: str) -> NotReady:
    return NotReady(
        _(
            "{platform} doesn't give Podium {service}. Have its administrator allow that, then open Podium "
            "from the course there once more.",
            platform=link.platform,
            service=service,
        ),
        "not_offered",
    )
