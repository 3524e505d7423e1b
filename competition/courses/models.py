import re
import secrets
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from django.core.exceptions import ValidationError
from django.core.validators import validate_domain_name
from django.db import models
from django.utils.timezone import now

from competition.accounts.models import User
from competition.core.dates import format_date
from scoring.language import _

# No 0, O, 1, I or L, which are misread from a projector.
_CODE_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"


def new_join_code() -> str:
    return "".join(secrets.choice(_CODE_ALPHABET) for _position in range(10))


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def validate_time_zone(name: str) -> None:
    if name not in time_zones():
        raise ValidationError(
            _("This is not a known zone. Use a name such as Europe/Paris or America/Chicago.")
        )


def domains_in(text: str) -> list[str]:
    return re.findall(r"[^\s,;@]+", text.lower())


def validate_domains(text: str) -> None:
    for domain in domains_in(text):
        validate_domain_name(domain)


class Admission(models.TextChoices):
    """Whom the join link lets in. A personal link works under each."""

    ANYONE = "anyone", _("Anyone who has the link")
    DOMAIN = "domain", _("Addresses at the domains below, once verified or approved")
    ROSTER = "roster", _("Listed students with a verified address; others wait for approval")


class Course(models.Model):
    name = models.CharField(_("name"), max_length=120)
    slug = models.SlugField(max_length=60, unique=True, editable=False)
    timezone = models.CharField(_("time zone"), max_length=64, validators=[validate_time_zone])
    join_code = models.CharField(_("join code"), max_length=16, unique=True, default=new_join_code)
    joining_open = models.BooleanField(_("joining open"), default=True)
    admission = models.CharField(
        _("who may join"), max_length=10, choices=Admission, default=Admission.ANYONE
    )
    mail_domains = models.CharField(
        _("mail domains"), max_length=500, blank=True, validators=[validate_domains]
    )
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def has_domain_of(self, address: str) -> bool:
        """A domain includes those below it: uni.edu takes students.uni.edu."""
        theirs = "." + address.rpartition("@")[2]
        return any(theirs.endswith(f".{domain}") for domain in domains_in(self.mail_domains))

    def format_time(self, moment: datetime) -> str:
        """A time as the course's clocks show it, with the zone named."""
        local = moment.astimezone(self.zone)
        zone = local.tzname() if local.tzname() == self.timezone else f"{local:%Z} ({self.timezone})"
        return f"{format_date(local)}, {local:%H:%M} {zone}"


class Role(models.TextChoices):
    INSTRUCTOR = "instructor", _("Instructor")
    ASSISTANT = "assistant", _("Teaching assistant")
    STUDENT = "student", _("Student")


STAFF_ROLES = (Role.INSTRUCTOR, Role.ASSISTANT)


class MembershipQuerySet(models.QuerySet["Membership"]):
    def active(self) -> "MembershipQuerySet":
        return self.filter(dropped_at=None)

    def students(self) -> "MembershipQuerySet":
        """Everyone who has a gradebook row, whether or not they have joined."""
        return self.active().filter(role=Role.STUDENT)

    def joined(self) -> "MembershipQuerySet":
        return self.active().exclude(joined_at=None)

    def open_places(self) -> "MembershipQuerySet":
        return self.active().filter(joined_at=None)

    def not_joined(self) -> "MembershipQuerySet":
        """Listed students who have not yet taken their place."""
        return self.open_places().filter(role=Role.STUDENT)


class Membership(models.Model):
    """A place in a course. Until someone takes it, `user` is a placeholder with the listed name and address
    (which may be empty). Taking it moves every row that refers to the placeholder to their account."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(_("role"), max_length=12, choices=Role, default=Role.STUDENT)
    student_id = models.CharField(_("student id"), max_length=64, blank=True)
    section = models.CharField(_("section"), max_length=120, blank=True)
    # What staff listed. Unlike the account's name and address, the student can't choose these.
    listed_name = models.CharField(_("name"), max_length=150, blank=True)
    listed_email = models.EmailField(_("email address"), blank=True)
    # Cells of the imported files, under the headings by which each system knows a student again; any may be
    # absent. Canvas: "Student", "ID", "SIS User ID", "SIS Login ID", "Section".
    # Moodle: "ID number", "Email address".
    lms_fields = models.JSONField(default=dict, blank=True)
    former_names = models.JSONField(default=list, blank=True, help_text="For anonymising to find in the log")
    link_secret = models.CharField(max_length=32, unique=True, null=True, editable=False)
    invited_at = models.DateTimeField(null=True, blank=True, help_text="When the personal link was mailed")
    joined_at = models.DateTimeField(null=True, blank=True, default=now)
    dropped_at = models.DateTimeField(null=True, blank=True)
    still_ranked = models.BooleanField(
        _("still ranked"), default=False, help_text="Was an enrolled student when anonymised"
    )

    objects = MembershipQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["course", "user"], name="one_membership_each")]

    def __str__(self) -> str:
        return self.name or self.email

    @property
    def name(self) -> str:
        """The real name, for staff."""
        return self.listed_name or self.user.name

    @property
    def email(self) -> str:
        return self.listed_email or self.user.email

    @property
    def is_listed(self) -> bool:
        return bool(self.listed_name or self.listed_email)

    @property
    def is_anonymised(self) -> bool:
        return self.user.is_placeholder and self.joined_at is not None

    @property
    def is_open(self) -> bool:
        return self.joined_at is None and self.dropped_at is None


class JoinRequest(models.Model):
    """Someone who waits for staff to let them in, or to agree that a listed place is theirs."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="join_requests")
    user = models.ForeignKey(User, models.CASCADE, related_name="join_requests")
    asked_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["course", "user"], name="one_join_request_each")]


class AnonymisedIdentifier(models.Model):
    """A keyed hash of an anonymised member's address or id. Nothing says which member's it was."""

    digest = models.CharField(max_length=32, primary_key=True)
    course = models.ForeignKey(Course, models.CASCADE, related_name="+")


class LogEntry(models.Model):
    """A change that staff made to rules, results or people. Only staff read the log."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="log")
    # A slug and not a key: competitions lie above courses, and the entry outlives a deleted draft.
    competition_slug = models.CharField(max_length=60, blank=True)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    text = models.TextField()
    at = models.DateTimeField(auto_now_add=True)
