import logging

from django.utils import timezone

from competition.core import mail
from competition.core.jobs import JobLane, job_handler
from competition.core.links import absolute_url
from competition.core.models import Job
from competition.courses.links import personal_path
from competition.courses.models import Membership
from scoring.language import _

logger = logging.getLogger(__name__)


@job_handler("mail_personal_links", JobLane.MAIL)
def mail_personal_links(job: Job, place_ids: list[int]) -> None:
    """A place whose mail was refused stays uninvited, and so is tried again when staff next send."""
    with mail.connected() as connection:
        for place_id in place_ids:
            unsent = Membership.objects.open_places().filter(pk=place_id, invited_at=None)
            if not (place := unsent.select_related("course", "user").first()):
                continue
            subject = _("Your place in {course}", course=place.course)
            try:
                mail.send(place.listed_email, subject, _invitation(place), connection=connection)
            except (OSError, ValueError) as error:
                if (code := mail.refusal_code(error)) is None:
                    raise
                logger.warning("The mail server refused the link of place %d, with code %d", place_id, code)
            else:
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
