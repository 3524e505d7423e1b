import secrets

from django.conf import settings
from django.db import models
from django.utils import timezone

from competition.hosting.models import Competition


def new_ticket_key() -> str:
    return secrets.token_hex(16)


class UploadTicket(models.Model):
    """The right to send one file, and what became of it. `upload_tickets` has the protocol."""

    key = models.CharField(max_length=32, unique=True, default=new_ticket_key)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="+")
    token_digest = models.CharField(max_length=64, help_text="Revoking that API token ends the ticket")
    filename = models.TextField()
    size = models.BigIntegerField()
    issued_at = models.DateTimeField(default=timezone.now, db_index=True)
    submission = models.ForeignKey("submissions.Submission", models.CASCADE, null=True, related_name="+")
    faults = models.JSONField(default=list)
