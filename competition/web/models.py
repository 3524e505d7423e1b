from django.db import models
from django.utils import timezone


class FormReceipt(models.Model):
    """A form that was sent, and what it was answered. `receipts` has the protocol."""

    key = models.CharField(max_length=64, unique=True, help_text="A keyed hash of the request")
    sender = models.BigIntegerField(null=True, db_index=True, help_text="The user's id, if signed in")
    sent_at = models.DateTimeField(default=timezone.now, db_index=True)
    answer = models.TextField(blank=True, help_text="Encrypted under the request. Empty while it is at work")
