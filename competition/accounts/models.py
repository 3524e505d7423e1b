from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models

from scoring.language import _


def normalised_email(address: str) -> str:
    return address.strip().lower()


class UserManager(BaseUserManager["User"]):
    def accounts(self) -> "models.QuerySet[User]":
        return self.filter(is_placeholder=False)

    def with_address(self, address: str) -> "models.QuerySet[User]":
        """The one account, if any. A filter on `email` would find placeholders too."""
        return self.filter(sign_in_address=normalised_email(address))

    def get_by_natural_key(self, username: str | None) -> "User":
        return self.with_address(username or "").get()


class User(AbstractBaseUser):
    """An account, or a placeholder: the stand-in, within one course, for someone who is listed and has not
    joined, or who was anonymised. Nobody can sign in as a placeholder, and it reserves no address."""

    email = models.EmailField(_("email address"), db_index=True)
    is_placeholder = models.BooleanField(default=False)
    sign_in_address = models.GeneratedField(
        verbose_name=_("email address"),
        expression=models.Case(models.When(is_placeholder=False, then="email")),
        output_field=models.EmailField(null=True),
        db_persist=True,
        unique=True,
    )
    is_verified = models.BooleanField(default=False, help_text="Its holder is known to own the address")
    name = models.CharField(_("name"), max_length=150, blank=True)
    is_active = models.BooleanField(default=True)
    is_instructor = models.BooleanField(default=False, help_text="May create courses")
    is_admin = models.BooleanField(default=False, help_text="May make instructors and reset any password")
    created_at = models.DateTimeField(auto_now_add=True)
    former_names = models.JSONField(default=list, blank=True, help_text="For anonymising to find in the log")

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "sign_in_address"
    EMAIL_FIELD = "email"

    def __str__(self) -> str:
        return self.name or self.email

    @property
    def can_create_courses(self) -> bool:
        return self.is_instructor or self.is_admin


class Token(models.Model):
    """An API token. Only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(_("name"), max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
