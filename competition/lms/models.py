from django.core.exceptions import ValidationError
from django.db import models

from competition.core.jobs import failure_of, is_running
from competition.core.models import Job
from competition.courses.models import Course, Membership
from competition.grading.models import OnePerSubject
from competition.identities.remote import secure_url
from scoring.language import _


def validate_secure_url(url: str) -> None:
    try:
        secure_url(url)
    except ValueError:
        raise ValidationError(_("Give a whole address that starts with https://.")) from None


class Platform(models.Model):
    """An LMS that an administrator has registered."""

    name = models.CharField(_("name"), max_length=100)
    issuer = models.CharField(_("issuer"), max_length=500, validators=[validate_secure_url])
    client_id = models.CharField(_("client id"), max_length=255)
    deployment_ids = models.CharField(
        _("deployment ids"), max_length=2000, help_text=_("Separated by spaces")
    )
    authentication_url = models.CharField(
        _("authentication url"), max_length=500, validators=[validate_secure_url]
    )
    token_url = models.CharField(_("token url"), max_length=500, validators=[validate_secure_url])
    keys_url = models.CharField(_("keys url"), max_length=500, validators=[validate_secure_url])
    verifies_addresses = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "client_id"], name="one_registration_each")]

    def __str__(self) -> str:
        return self.name

    @property
    def provider(self) -> str:
        """A person's id is unique within an issuer, so links outlive a new registration."""
        return f"lti {self.issuer}"


class CourseLink(models.Model):
    """Links a course in an LMS to one in Podium. Pages call that a tie, as an LMS is full of links."""

    platform = models.ForeignKey(Platform, models.CASCADE, related_name="course_links")
    deployment_id = models.CharField(max_length=255)
    context_id = models.CharField(max_length=255)
    course = models.OneToOneField(Course, models.CASCADE, related_name="+")
    title = models.CharField(max_length=150, blank=True)
    members_url = models.TextField(blank=True)
    line_items_url = models.TextField(blank=True)
    grade_scopes = models.JSONField(default=list)
    sync_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    synced_at = models.DateTimeField(null=True)
    sync_summary = models.JSONField(default=list)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["platform", "deployment_id", "context_id"], name="one_tie_each")
        ]

    def __str__(self) -> str:
        return _("“{course}” in {platform}", course=self.title or self.context_id, platform=self.platform)

    @property
    def is_syncing(self) -> bool:
        return is_running(self.sync_job)

    @property
    def sync_failure(self) -> str:
        return failure_of(self.sync_job)


class Enrolment(models.Model):
    """Who a member is in the LMS. It needs no account, so those who never came get their grade too."""

    link = models.ForeignKey(CourseLink, models.CASCADE, related_name="enrolments")
    subject = models.CharField(max_length=255)
    membership = models.OneToOneField(Membership, models.CASCADE, related_name="+")
    was_listed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["link", "subject"], name="one_enrolment_each")]


# Staff took a listed place from the wrong account, which kept the membership but not the listing.
REOPENED = models.Q(
    was_listed=True,
    membership__listed_name="",
    membership__listed_email="",
    membership__dropped_at__isnull=False,
)


class GradeColumn(OnePerSubject):
    """A competition's or a league's column in the LMS gradebook."""

    link = models.ForeignKey(CourseLink, models.CASCADE, related_name="columns")
    is_on = models.BooleanField(default=True)
    line_item_url = models.TextField(blank=True)
    # The release that the last job was started for. Another one starts another job, and so does `due_at`.
    released_at = models.DateTimeField(null=True)
    due_at = models.DateTimeField(null=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")


class Delivery(models.Model):
    """One student's grade on its way to the LMS."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        FAILED = "failed"

    column = models.ForeignKey(GradeColumn, models.CASCADE, related_name="deliveries")
    enrolment = models.ForeignKey(Enrolment, models.CASCADE, related_name="+")
    points = models.FloatField()
    out_of = models.FloatField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    message = models.TextField(blank=True)
    at = models.DateTimeField(help_text="When it was queued, or last tried")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["column", "enrolment"], name="one_delivery_each")]
