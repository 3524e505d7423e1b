"""What staff tell everyone in a competition."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from django.db import transaction
from django.db.models import Count
from django.utils import timezone
from pydantic import Field

from competition.core.mail import mail_is_configured
from competition.core.refusals import Invalid, or_not_found, validate
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.notices.models import Announcement, OutgoingMail
from competition.notices.preferences import mailable
from scoring.language import _


@dataclass(frozen=True)
class AnnouncementView:
    id: int
    title: str
    text: str
    author: str
    created_at: datetime
    edited_at: datetime | None
    mail: Annotated[dict[str, int] | None, Field(description="For staff: letters waiting, sent and failed")]


def announcements_of(access: Access, most: int | None = None) -> list[AnnouncementView]:
    """The competition's announcements, newest first."""
    found = list(access.competition.announcements.select_related("author").order_by("-pk")[:most])
    mail: dict[int, dict[str, int]] = {each.pk: {} for each in found} if access.is_staff else {}
    mails = OutgoingMail.objects.filter(announcement__in=list(mail)).values_list("announcement", "state")
    for pk, state, count in mails.annotate(Count("pk")):
        mail[pk][state] = count
    return [
        AnnouncementView(
            each.pk,
            each.title,
            each.text,
            each.author.name or _("Staff"),
            each.created_at,
            each.edited_at,
            mail.get(each.pk),
        )
        for each in found
    ]


def announcement_for_staff(access: Access, announcement_id: int) -> Announcement:
    access.require_staff()
    return or_not_found(
        access.competition.announcements.filter(pk=announcement_id).first(),
        _("The competition has no such announcement."),
    )


def announce(access: Access, title: str, text: str, mail: bool = False) -> Announcement:
    """Posts an announcement. The latest sent again, as by a double click, is not posted or mailed twice."""
    access.require_staff()
    competition = access.competition
    if mail:
        _require_mail(access)
    new = Announcement(competition=competition, author=access.user)
    _write(new, title, text)
    with locked(competition):
        latest = competition.announcements.order_by("pk").last()
        if latest and (latest.title, latest.text) == (new.title, new.text):
            new = latest
        else:
            new.save()
            access.log(_("Announced “{title}”.", title=new.title))
        if mail and not new.mails.exists():
            students = mailable(access.course).exclude(preferences__mail_announcements=False)
            OutgoingMail.objects.bulk_create(
                OutgoingMail(competition=competition, membership_id=pk, announcement=new)
                for pk in students.values_list("pk", flat=True)
            )
            access.log(_("Had the announcement “{title}” mailed to the students.", title=new.title))
    return new


@transaction.atomic
def edit_announcement(access: Access, announcement_id: int, title: str, text: str) -> None:
    announcement = announcement_for_staff(access, announcement_id)
    _write(announcement, title, text)
    Announcement.objects.filter(pk=announcement.pk).update(
        title=announcement.title, text=announcement.text, edited_at=timezone.now()
    )
    access.log(_("Edited the announcement “{title}”.", title=announcement.title))


@transaction.atomic
def delete_announcement(access: Access, announcement_id: int) -> None:
    """Deletes an announcement, with any of its mail that has not yet gone."""
    announcement = announcement_for_staff(access, announcement_id)
    announcement.delete()
    access.log(_("Deleted the announcement “{title}”.", title=announcement.title))


def _write(announcement: Announcement, title: str, text: str) -> None:
    announcement.title, announcement.text = " ".join(title.split()), text.replace("\r\n", "\n").rstrip()
    validate(announcement)


def _require_mail(access: Access) -> None:
    access.require_instructor()
    if not mail_is_configured():
        raise Invalid(_("This site sends no mail. Its administrator can set that up."), "mail")
    if access.competition.published_at is None:
        raise Invalid(_("Students can't see a draft. Publish it before you mail them about it."), "mail")
