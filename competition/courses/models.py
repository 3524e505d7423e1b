import secrets
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from django.core.exceptions import ValidationError
from django.db import models

from competition.accounts.models import User

# No 0, O, 1, I or L, which are misread from a projector.
_CODE_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"


def new_join_code() -> str:
    return "".join(secrets.choice(_CODE_ALPHABET) for _ in range(10))


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def validate_time_zone(name: str) -> None:
    if name not in time_zones():
        raise ValidationError("This is not a known zone. Use a name such as Europe/Paris or America/Chicago.")


class Course(models.Model):
    name = models.CharField(max_length=120)
    slug = models.SlugField(max_length=60, unique=True, editable=False)
    timezone = models.CharField("time zone", max_length=64, validators=[validate_time_zone])
    join_code = models.CharField(max_length=16, unique=True, default=new_join_code)
    joining_open = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def spell(self, moment: datetime) -> str:
        """A time as the course's clocks show it, with the zone named."""
        local = moment.astimezone(self.zone)
        zone = local.tzname() if local.tzname() == self.timezone else f"{local:%Z} ({self.timezone})"
        return f"{local:%a} {local.day} {local:%b %Y, %H:%M} {zone}"


class Role(models.TextChoices):
    INSTRUCTOR = "instructor"
    ASSISTANT = "assistant", "Teaching assistant"
    STUDENT = "student"


STAFF_ROLES = (Role.INSTRUCTOR, Role.ASSISTANT)


class MembershipQuerySet(models.QuerySet["Membership"]):
    def active(self) -> "MembershipQuerySet":
        return self.filter(dropped_at=None)

    def students(self) -> "MembershipQuerySet":
        return self.active().filter(role=Role.STUDENT)


class Membership(models.Model):
    course = models.ForeignKey(Course, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=12, choices=Role, default=Role.STUDENT)
    student_id = models.CharField("student id", max_length=64, blank=True)
    section = models.CharField(max_length=120, blank=True)
    joined_at = models.DateTimeField(auto_now_add=True)
    dropped_at = models.DateTimeField(null=True, blank=True)

    objects = MembershipQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["course", "user"], name="one_membership_each")]


class LogEntry(models.Model):
    """A change that staff made to rules, results or people. Only staff read the log."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="log")
    # A slug and not a key: competitions lie above courses, and the entry outlives a deleted draft.
    competition_slug = models.CharField(max_length=60, blank=True)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    text = models.TextField()
    at = models.DateTimeField(auto_now_add=True)
