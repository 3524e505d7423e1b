from typing import Any

from django.db import models
from django.db.models.signals import post_save
from django.dispatch import receiver

from competition.accounts.models import User
from competition.accounts.queries import token_digest


class Identity(models.Model):
    """Who an account's holder is at the campus or in an LMS. An address plays no part in finding it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    provider = models.CharField(max_length=520, help_text="The protocol and the issuer")
    subject = models.CharField(max_length=255)
    label = models.CharField(max_length=100, help_text="The provider's name")
    # Set while the account's address is unverified. Its real owner may yet recover the account, and the new
    # password must then shut out whoever linked this identity.
    password_digest = models.CharField(max_length=64, blank=True)
    linked_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["provider", "subject"], name="one_account_each")]


@receiver(post_save, sender=User)
def _end_links_of_old_password(
    instance: User, created: bool, update_fields: frozenset[str] | None, **signal: Any
) -> None:
    """Unlinks what was linked under another password, or it would keep out the owner's own identity, and be
    matched by a class list."""
    if not created and (update_fields is None or "password" in update_fields):
        instance.identities.exclude(password_digest__in=("", token_digest(instance.password))).delete()


class Handshake(models.Model):
    """A sign-in that is under way. Any web process may get its next step."""

    state = models.CharField(max_length=64, primary_key=True)
    protocol = models.CharField(max_length=10)
    nonce = models.CharField(max_length=64)
    browser_digest = models.CharField(max_length=64)
    ticket_digest = models.CharField(max_length=64, null=True, unique=True)
    details = models.JSONField(default=dict)
    signed_in_as = models.BigIntegerField(null=True)
    expires_at = models.DateTimeField(db_index=True)


class KeyPair(models.Model):
    """A signing key of the site's. It is in the database, so that every process and backup has it."""

    protocol = models.CharField(max_length=10, primary_key=True)
    private_key = models.TextField()
    certificate = models.TextField()
