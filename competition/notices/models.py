from django.core.validators import MaxLengthValidator
from django.db import models

from competition.accounts.models import User
from competition.core.models import Status, Work
from competition.courses.models import Course, Membership
from competition.handins.models import HandIn
from competition.hosting.models import Competition, between
from scoring.language import _

MAX_POST_LENGTH = 5_000
MAX_ANNOUNCEMENT_LENGTH = 10_000
DEFAULT_REMINDER_HOURS = 24


class Announcement(models.Model):
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="announcements")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    title = models.CharField(_("title"), max_length=150)
    text = models.TextField(_("text"), validators=[MaxLengthValidator(MAX_ANNOUNCEMENT_LENGTH)])
    created_at = models.DateTimeField(auto_now_add=True)
    edited_at = models.DateTimeField(null=True, blank=True)


class Post(models.Model):
    """A question, or a reply to one."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="posts")
    question = models.ForeignKey("self", models.CASCADE, null=True, related_name="replies")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    # As it was then: a student who becomes an assistant doesn't lose their pseudonym on old posts.
    by_staff = models.BooleanField(default=False)
    title = models.CharField(_("title"), max_length=150, blank=True)
    text = models.TextField(_("text"), validators=[MaxLengthValidator(MAX_POST_LENGTH)])
    created_at = models.DateTimeField(auto_now_add=True)
    hidden = models.BooleanField(default=False)
    taken_back = models.BooleanField(
        default=False, help_text="Hidden by its author, which spares the replies"
    )
    closed = models.BooleanField(default=False)


class Preferences(models.Model):
    """A member's own choices for one course. Without a row, the defaults hold."""

    membership = models.OneToOneField(Membership, models.CASCADE, related_name="preferences")
    mail_reminders = models.BooleanField(default=True)
    mail_announcements = models.BooleanField(default=True)
    calendar_links_replaced = models.PositiveIntegerField(default=0)


class ReminderRule(models.Model):
    course = models.OneToOneField(Course, models.CASCADE, related_name="reminder_rule")
    hours = models.PositiveSmallIntegerField(
        _("hours before a deadline"),
        default=DEFAULT_REMINDER_HOURS,
        validators=between(0, 14 * 24),
        help_text=_("0 for no reminders"),
    )


class OutgoingMail(Work):
    """One mail to one person: an announcement, or else a reminder of `deadline`, or of a hand-in's."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="mails")
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="+")
    announcement = models.ForeignKey(Announcement, models.CASCADE, null=True, related_name="mails")
    hand_in = models.ForeignKey(HandIn, models.CASCADE, null=True, related_name="mails")
    deadline = models.DateTimeField(null=True)

    created_at = models.DateTimeField(auto_now_add=True)
    # The status in the words that pages and the API use.
    state = models.GeneratedField(
        expression=models.Case(
            models.When(status=Status.PENDING, then=models.Value("waiting")),
            models.When(status=Status.DONE, then=models.Value("sent")),
            default=models.Value("failed"),
        ),
        output_field=models.CharField(max_length=10),
        db_persist=True,
    )
    problem = models.CharField(max_length=200, blank=True)

    class Meta(Work.Meta):
        constraints = [
            models.UniqueConstraint(fields=["announcement", "membership"], name="one_letter_each"),
            models.UniqueConstraint(
                fields=["competition", "membership", "deadline"],
                condition=models.Q(hand_in=None),
                name="one_reminder_each",
            ),
            models.UniqueConstraint(
                fields=["hand_in", "membership", "deadline"], name="one_hand_in_reminder_each"
            ),
        ]
