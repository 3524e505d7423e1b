"""Correcting an account's address. The new one is unverified, so it opens no more than typing it would."""

from datetime import timedelta

from django.db import IntegrityError, transaction

from competition.accounts.actions import account_for_admin, request_verification_mail
from competition.accounts.models import User, normalised_email
from competition.accounts.queries import token_digest
from competition.core.mail import mail_is_configured
from competition.core.refusals import Invalid, NotAllowed, NotReady, validate
from competition.core.throttling import RateLimit
from competition.courses.access import CourseAccess, people_locked
from competition.courses.admission import review_claims
from competition.courses.models import Course
from scoring.language import _

ATTEMPTS = RateLimit(_("tries to correct your address"), 10, timedelta(hours=1))


def require_correctable(user: User) -> None:
    """Refuses a verified address: it is no typo, and is how its owner recovers a stolen account."""
    if user.is_verified or not user.has_usable_password():
        raise NotAllowed(
            _("Your address is verified, or your account has no password. Ask the site's administrator.")
        )


def correct_own_address(user: User, email: str, password: str) -> None:
    """Changes the address. It takes the password, so that a token or an open browser can't take the
    account."""
    require_correctable(user)
    ATTEMPTS.check(user.pk)
    ATTEMPTS.count(user.pk)
    if not user.check_password(password):
        raise Invalid(_("This is not your password."), "password")
    _set_address(user, email, actor=user)


def correct_address(admin: User, user_id: int, email: str) -> User:
    account = account_for_admin(admin, user_id)
    _set_address(account, email, actor=admin)
    return account


def _set_address(account: User, email: str, actor: User) -> None:
    old, new = account.email, normalised_email(email)
    if new == old:
        return
    validate(User(email=new), exclude=["password"])
    with transaction.atomic():
        # Only as it was when it was checked: its owner may have recovered it since.
        unchanged = User.objects.filter(
            pk=account.pk, email=old, password=account.password, is_verified=account.is_verified
        )
        try:
            is_saved = unchanged.update(
                email=new, is_verified=False, former_names=sorted({*account.former_names, old})
            )
        except IntegrityError:
            raise Invalid(_("Another account has this address."), "email") from None
        if not is_saved:
            raise NotReady(_("The account was changed just now. Look at it again."))
        account.refresh_from_db()
        # So that the new address's real owner, on recovering the account, shuts out its linked sign-ins.
        account.identities.update(password_digest=token_digest(account.password))
        for course in Course.objects.filter(memberships__user=account).order_by("pk"):
            with people_locked(course):
                review_claims(course, new)
                CourseAccess(actor, course, None).log(
                    _("Changed the address of an account from {old} to {new}.", old=old, new=new)
                )
        if mail_is_configured():
            request_verification_mail(account)
