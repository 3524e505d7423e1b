import secrets
from datetime import timedelta

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone

from competition.accounts.links import password_path, setup_is_open
from competition.accounts.models import Token, User, normalised_email
from competition.accounts.queries import token_digest
from competition.accounts.tasks import mail_password_link
from competition.core.jobs import start_job
from competition.core.models import Job
from competition.core.refusals import Invalid, NotAllowed, NotFound, validate

RESET_MAIL_INTERVAL = timedelta(minutes=5)


def create_user(email: str, name: str = "", password: str | None = None) -> User:
    """Without a password the account can be entered only through a one-time link."""
    return save_new_user(new_user(email, name, password))


def new_user(email: str, name: str = "", password: str | None = None) -> User:
    """Not yet saved. Hashing a password is slow by design, so do this outside any transaction."""
    user = User(email=normalised_email(email), name=name.strip())
    validate(user, exclude=["password"])
    if password is not None:
        try:
            validate_password(password, user)
        except ValidationError as error:
            raise Invalid(" ".join(error.messages), "password") from None
    user.set_password(password)
    return user


def save_new_user(user: User) -> User:
    try:
        with transaction.atomic():
            user.save()
    except IntegrityError:
        raise Invalid("There is already an account with this address. Sign in instead.", "email") from None
    return user


def ensure_user(email: str, name: str = "") -> User:
    address = normalised_email(email)
    validate(User(email=address), exclude=["password"])
    return User.objects.with_address(address).first() or create_user(address, name)


@transaction.atomic
def create_first_admin(secret: str, email: str, name: str, password: str) -> User:
    if not setup_is_open(secret):
        raise NotFound("This set-up link has been used, or is not complete.")
    user = create_user(email, name, password)
    user.is_admin = user.is_instructor = True
    user.save()
    return user


def rename_user(user: User, name: str) -> None:
    user.name = name.strip()
    validate(user, exclude=["password"])
    user.save(update_fields=["name"])


def require_admin(user: User) -> None:
    if not user.is_admin:
        raise NotAllowed("Only an administrator can do this.")


def set_instructor(admin: User, email: str, is_instructor: bool, name: str = "") -> User:
    require_admin(admin)
    user = ensure_user(email, name)
    user.is_instructor = is_instructor
    user.save(update_fields=["is_instructor"])
    return user


def password_link_from_admin(admin: User, user_id: int) -> tuple[User, str]:
    require_admin(admin)
    if not (user := User.objects.filter(pk=user_id).first()):
        raise NotFound("There is no such account.")
    return user, password_path(user)


@transaction.atomic
def request_password_mail(email: str) -> None:
    """Says nothing of whether the address has an account."""
    now = timezone.now()
    account = User.objects.with_address(email).filter(is_active=True)
    if account.exclude(link_mailed_at__gt=now - RESET_MAIL_INTERVAL).update(link_mailed_at=now):
        start_job(
            mail_password_link,
            time_limit=60,
            priority=Job.Priority.SOMEONE_IS_WAITING,
            user_id=account.get().pk,
        )


def issue_token(user: User, name: str) -> str:
    """The secret, which can't be shown again."""
    secret = f"podium_{secrets.token_hex(24)}"
    token = Token(user=user, name=name.strip(), digest=token_digest(secret))
    validate(token)
    token.save()
    return secret


def revoke_token(user: User, token_id: int) -> None:
    if not user.tokens.filter(pk=token_id).delete()[0]:
        raise NotFound("There is no such token.")
