"""A course's dashboard, reminders, and each member's calendar and mail."""

from ninja import Field, Schema

from competition.api.auth import Request, Router
from competition.api.schemas import Input
from competition.core.links import absolute_url
from competition.core.mail import mail_is_configured
from competition.courses.access import CourseAccess
from competition.notices import preferences
from competition.notices.participation import Dashboard, dashboard_of

router = Router(tags=["Course life"])


class MailChoices(Input):
    mail_reminders: bool = True
    mail_announcements: bool = True


class NoticesOut(Schema):
    calendar_url: str
    mail_is_configured: bool
    reminder_hours: int = Field(description="The course's setting; 0 if it sends no reminders")
    mail_reminders: bool
    mail_announcements: bool


class ReminderHours(Input):
    hours: int = Field(description="How long before a deadline; 0 for no reminders")


_PATH = "/courses/{slug:slug}"


@router.get(f"{_PATH}/dashboard", response=Dashboard)
def get_dashboard(request: Request, access: CourseAccess) -> Dashboard:
    """For staff: who has not joined, and who has not submitted."""
    return dashboard_of(access)


@router.put(f"{_PATH}/reminders", response=NoticesOut)
def set_reminders(request: Request, access: CourseAccess, body: ReminderHours) -> NoticesOut:
    preferences.set_reminder_hours(access, body.hours)
    return _notices(request, access)


@router.get(f"{_PATH}/notices", response=NoticesOut)
def get_notices(request: Request, access: CourseAccess) -> NoticesOut:
    """Your calendar link, and the mail that you get."""
    return _notices(request, access)


@router.patch(f"{_PATH}/notices", response=NoticesOut)
def choose_mail(request: Request, access: CourseAccess, body: MailChoices) -> NoticesOut:
    preferences.choose_mail(preferences.own_membership(access), **body.model_dump(exclude_unset=True))
    return _notices(request, access)


@router.post(f"{_PATH}/notices/calendar", response=NoticesOut)
def replace_calendar_link(request: Request, access: CourseAccess) -> NoticesOut:
    """Your old link stops working."""
    preferences.replace_calendar_link(access)
    return _notices(request, access)


def _notices(request: Request, access: CourseAccess) -> NoticesOut:
    member = preferences.own_membership(access)
    wishes = preferences.preferences_of(member)
    return NoticesOut(
        calendar_url=absolute_url(preferences.calendar_path(member), request),
        mail_is_configured=mail_is_configured(),
        reminder_hours=preferences.reminder_rule(access.course).hours,
        mail_reminders=wishes.mail_reminders,
        mail_announcements=wishes.mail_announcements,
    )
