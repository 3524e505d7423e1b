from django.db import transaction
from django.utils import timezone

from competition.core import mail
from competition.core.jobs import JobLane, job_handler, start_job
from competition.core.links import absolute_url
from competition.core.models import Job
from competition.courses.links import personal_path
from competition.courses.models import Membership
from scoring.language import _


@job_handler("mail_personal_links", JobLane.MAIL)
@transaction.atomic
def mail_personal_links(job: Job, place_ids: list[int]) -> None:
    """Starts a job for each place, so that a more urgent mail can go between them."""
    for place_id in place_ids:
        start_job(mail_personal_link, place_id=place_id)


@job_handler("mail_personal_link", JobLane.MAIL)
def mail_personal_link(job: Job, place_id: int) -> None:
    """Mails one link. A place whose mail is refused for good stays uninvited, for staff's next sending."""
    unsent = Membership.objects.open_places().filter(pk=place_id, invited_at=None)
    if place := unsent.select_related("course", "user").first():
        mail.send(place.listed_email, _("Your place in {course}", course=place.course), _invitation(place))
        unsent.update(invited_at=timezone.now())


def _invitation(place: Membership) -> str:
    return _(
        "{place} has a place in {course} on Podium, where the course runs its competitions. Open this "
        "link to take it:\n\n{link}\n\nThe link is yours alone, and works once. Whoever opens it first "
        "joins under your name.\n",
        place=place,
        course=place.course,
        link=absolute_url(personal_path(place)),
    )
