"""Getting each personal link to its person. Its holder can become them, so assistants only have it mailed."""

from django.http import HttpRequest

from competition.accounts.actions import require_mail
from competition.core.downloads import Download
from competition.core.jobs import start_job
from competition.core.links import absolute_url
from competition.core.refusals import NotAllowed
from competition.courses.access import CourseAccess, people_locked
from competition.courses.links import new_link_secret, personal_path
from competition.courses.models import Membership, MembershipQuerySet, Role
from competition.courses.queries import member, members
from competition.courses.tasks import mail_personal_links
from scoring.language import _, ngettext


def personal_link(access: CourseAccess, user_id: int, *, replace: bool = False) -> tuple[Membership, str]:
    access.require_instructor()
    with people_locked(access.course):
        place = open_place(access, user_id)
        if replace:
            place.link_secret, place.invited_at = new_link_secret(), None
            place.save(update_fields=["link_secret", "invited_at"])
        access.log(
            _("Replaced the personal link of {place}.", place=place)
            if replace
            else _("Looked up the personal link of {place}.", place=place)
        )
    return place, personal_path(place)


def links_file(access: CourseAccess, request: HttpRequest) -> Download:
    """A CSV for a mail merge, with a row for each student who has not joined."""
    access.require_instructor()
    rows = [
        [
            place.name,
            place.email,
            place.student_id,
            place.section,
            absolute_url(personal_path(place), request),
        ]
        for place in members(access).not_joined()
    ]
    access.log(
        ngettext("Downloaded {count} personal link.", "Downloaded {count:,} personal links.", len(rows))
    )
    header = ["name", "email", "student_id", "section", "link"]
    return Download.of_rows(f"{access.course.slug}-links.csv", [header, *rows])


def places_to_mail(access: CourseAccess, *, again: bool) -> MembershipQuerySet:
    """The places of students who have not joined and, unless `again`, have not had their link."""
    places = members(access).not_joined().exclude(listed_email="")
    return places if again else places.filter(invited_at=None)


def mail_links(access: CourseAccess, *, again: bool = False) -> int:
    """Mails the personal links, and returns how many."""
    places = places_to_mail(access, again=again)
    with people_locked(access.course):
        ids = list(places.values_list("pk", flat=True))
        _mail(access, ids, ngettext("{count} student", "{count:,} students", len(ids)))
    return len(ids)


def mail_link(access: CourseAccess, user_id: int) -> None:
    with people_locked(access.course):
        place = open_place(access, user_id)
        if not place.listed_email:
            raise NotAllowed(_("No address is listed for {place}.", place=place))
        _mail(access, [place.pk], str(place))


def _mail(access: CourseAccess, ids: list[int], to_whom: str) -> None:
    require_mail()
    if ids:
        Membership.objects.filter(pk__in=ids).update(invited_at=None)
        start_job(mail_personal_links, time_limit=60 + 5 * len(ids), place_ids=ids)
        access.log(_("Had the personal link mailed to {to_whom}.", to_whom=to_whom))


def open_place(access: CourseAccess, user_id: int) -> Membership:
    place = member(access, user_id)
    if place.role != Role.STUDENT:
        access.require_instructor()
    if not place.is_open:
        raise NotAllowed(_("{place} has joined or was dropped, and so has no personal link.", place=place))
    return place
