"""Who gets mail, and the secret links by which a member is known without signing in."""

from django.db import transaction
from django.db.models import F
from django.urls import reverse
from django.utils.crypto import constant_time_compare

from competition.core.links import keyed_hash
from competition.core.refusals import NotFound, validate
from competition.courses.access import CourseAccess
from competition.courses.models import Course, Membership, MembershipQuerySet
from competition.notices.models import Preferences, ReminderRule
from scoring.language import _, ngettext


def mailable(course: Course) -> MembershipQuerySet:
    return Membership.objects.students().joined().filter(course=course, user__is_active=True)


def own_membership(access: CourseAccess) -> Membership:
    return access.course.memberships.select_related("preferences").get(user=access.user)


def preferences_of(membership: Membership) -> Preferences:
    return getattr(membership, "preferences", None) or Preferences(membership=membership)


def choose_mail(membership: Membership, **choices: bool) -> None:
    Preferences.objects.update_or_create(membership=membership, defaults=choices)


def replace_calendar_link(access: CourseAccess) -> None:
    own, _created = Preferences.objects.get_or_create(membership=own_membership(access))
    Preferences.objects.filter(pk=own.pk).update(calendar_links_replaced=F("calendar_links_replaced") + 1)


def reminder_rule(course: Course) -> ReminderRule:
    return getattr(course, "reminder_rule", None) or ReminderRule(course=course)


@transaction.atomic
def set_reminder_hours(access: CourseAccess, hours: int) -> None:
    access.require_instructor()
    validate(ReminderRule(hours=hours))
    if hours != reminder_rule(access.course).hours:
        rule, _created = ReminderRule.objects.update_or_create(
            course=access.course, defaults={"hours": hours}
        )
        access.course.reminder_rule = rule
        access.log(
            ngettext(
                "Set reminders to {count} hour before a deadline.",
                "Set reminders to {count} hours before a deadline.",
                hours,
            )
            if hours
            else _("Turned reminders off.")
        )


def calendar_path(membership: Membership) -> str:
    return reverse("calendar", args=[membership.pk, _calendar_secret(membership)])


def opt_out_path(membership: Membership) -> str:
    return reverse("opt-out", args=[membership.pk, _secret("opt-out", membership)])


def member_with_calendar(membership_id: int, secret: str) -> Membership:
    found = _joined(membership_id)
    if not found or not constant_time_compare(secret, _calendar_secret(found)):
        raise NotFound(_("This calendar link no longer works. A competition's overview has the current one."))
    return found


def member_opting_out(membership_id: int, secret: str) -> Membership:
    found = _joined(membership_id)
    if not found or not constant_time_compare(secret, _secret("opt-out", found)):
        raise NotFound(_("This link is incomplete, or you have left the course and get no mail from it."))
    return found


def _joined(membership_id: int) -> Membership | None:
    members = Membership.objects.joined().filter(user__is_active=True)
    return members.select_related("course", "user", "preferences").filter(pk=membership_id).first()


def _calendar_secret(membership: Membership) -> str:
    return _secret(f"calendar {preferences_of(membership).calendar_links_replaced}", membership)


def _secret(purpose: str, membership: Membership) -> str:
    """A link's secret. It depends on the account too, so that a place which changes hands gets new links."""
    return keyed_hash(purpose, f"{membership.pk} {membership.user_id}")
