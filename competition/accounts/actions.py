import secrets
from collections.abc import Callable
from datetime import timedelta

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from competition.accounts.links import (
    ADMIN_LINKS,
    PasswordLinks,
    password_path,
    setup_is_open,
    verification_is_for,
)
from competition.accounts.models import Token, User, normalised_email
from competition.accounts.queries import token_digest
from competition.accounts.tasks import mail_password_link, mail_verification_link
from competition.core.jobs import start_job
from competition.core.mail import mail_is_configured
from competition.core.models import Job
from competition.core.refusals import (
    Invalid,
    NotAllowed,
    NotFound,
    NotReady,
    TooOften,
    or_not_found,
    validate,
)
from competition.core.throttling import RateLimit
from scoring.language import _

LINKS_BY_MAIL = RateLimit(_("requests for a link"), 1, timedelta(minutes=5))


def create_user(email: str, name: str = "", password: str | None = None) -> User:
    """Creates an account. Without a password the account can be entered only through a one-time link."""
    return save_new_user(new_user(email, name, password))


def new_user(email: str, name: str = "", password: str | None = None) -> User:
    """Builds an unsaved account. Hashing a password is slow by design, so call it outside any transaction."""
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
        raise Invalid(_("There is already an account with this address. Sign in instead."), "email") from None
    return user


def ensure_user(email: str, name: str = "") -> User:
    """Finds or creates an account, verified, as the administrator vouches for it by handing over its link."""
    user = new_user(email, name)
    user.is_verified = True
    return User.objects.with_address(user.email).first() or save_new_user(user)


@transaction.atomic
def create_first_admin(secret: str, email: str, name: str, password: str) -> User:
    if not setup_is_open(secret):
        raise NotFound(_("This set-up link has been used, or is not complete."))
    user = create_user(email, name, password)
    user.is_admin = user.is_instructor = True
    user.save()
    return user


def rename_user(user: User, name: str) -> None:
    user.former_names = sorted({*user.former_names, user.name} - {""})
    user.name = name.strip()
    validate(user, exclude=["password"])
    user.save(update_fields=["name", "former_names"])


def require_admin(user: User) -> None:
    if not user.is_admin:
        raise NotAllowed(_("Only an administrator can do this."))


def set_instructor(admin: User, email: str, is_instructor: bool, name: str = "") -> User:
    require_admin(admin)
    user = ensure_user(email, name)
    user.is_instructor = is_instructor
    user.save(update_fields=["is_instructor"])
    return user


def account_for_admin(admin: User, user_id: int) -> User:
    require_admin(admin)
    return or_not_found(User.objects.accounts().filter(pk=user_id).first(), _("There is no such account."))


def password_link_from_admin(admin: User, user_id: int) -> tuple[User, str]:
    user = account_for_admin(admin, user_id)
    return user, password_path(user)


def require_mail() -> None:
    if not mail_is_configured():
        raise NotReady(_("This site can't send mail until its administrator sets a mail server."), "no_mail")


def request_password_mail(email: str) -> bool:
    """Mails a password link. False if one was just asked for, whether or not the address has an account."""
    return _mail_unless_just_asked(email, mail_password_link)


def request_verification_mail(user: User) -> bool:
    """Mails a verification link. False if one was asked for just now."""
    require_mail()
    return _mail_unless_just_asked(user.email, mail_verification_link)


@transaction.atomic
def _mail_unless_just_asked(email: str, handler: Callable[..., None]) -> bool:
    who = (handler.__name__, normalised_email(email))
    LINKS_BY_MAIL.count(who, 0)  # this locks the counter against a request at the same moment
    try:
        LINKS_BY_MAIL.check(who)
    except TooOften:
        return False
    LINKS_BY_MAIL.count(who)
    if user := User.objects.with_address(email).filter(is_active=True).first():
        start_job(handler, priority=Job.Priority.SOMEONE_IS_WAITING, user_id=user.pk)
    return True


def verify_address(user: User, secret: str) -> None:
    """Marks the address verified. It takes the account as well as the link, or the address's owner could
    verify a squatter by a click."""
    if not verification_is_for(user, secret):
        raise NotFound(
            _("This link is for another account, or over a week old. Your account page sends more.")
        )
    set_verified(user, True)


def tokens_lost_by_reset(user: User, links: PasswordLinks) -> QuerySet[Token]:
    """The tokens that setting a password revokes: all, as whoever had the account before may hold one. The
    first password of an account that an administrator made is no reset: `podium adduser` prints a token
    beside its link."""
    is_first = links is ADMIN_LINKS and not user.has_usable_password()
    return user.tokens.none() if is_first else user.tokens.order_by("pk")


def set_verified(user: User, is_verified: bool) -> None:
    """Marks the address that `user` was loaded with, and not one that has replaced it since."""
    if User.objects.filter(pk=user.pk, email=user.email).update(is_verified=is_verified):
        user.is_verified = is_verified


def issue_token(user: User, name: str) -> str:
    """Creates an API token and returns its secret, which can't be shown again."""
    secret = f"podium_{secrets.token_hex(24)}"
    token = Token(user=user, name=name.strip(), digest=token_digest(secret))
    validate(token)
    token.save()
    return secret


def revoke_token(user: User, token_id: int) -> None:
    if not user.tokens.filter(pk=token_id).delete()[0]:
        raise NotFound(_("There is no such token."))
