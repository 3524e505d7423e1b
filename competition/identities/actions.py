"""From an outside identity to an account. An equal address is never a reason to join the two."""

import secrets
from datetime import UTC, datetime

from django.contrib.sessions.backends.base import SessionBase
from django.db import transaction

from competition.accounts.actions import new_user, save_new_user, set_verified
from competition.accounts.models import User
from competition.accounts.queries import token_digest
from competition.core.refusals import NotAllowed, or_not_found
from competition.courses.admission import settle_requests
from competition.identities.models import Identity
from competition.identities.profiles import ExternalUser
from scoring.language import _

STAND_IN_DOMAIN = "no-address.invalid"


def account_of(visitor: ExternalUser) -> User | None:
    found = Identity.objects.select_related("user").filter(provider=visitor.provider, subject=visitor.subject)
    if not (identity := found.first()):
        return None
    user = identity.user
    if identity.password_digest not in ("", token_digest(user.password)):
        found.delete()
        return None
    if not user.is_active:
        raise NotAllowed(_("Your account on this site is closed. Ask its administrator."))
    if user.is_verified and identity.password_digest:
        found.update(password_digest="")
    return user


def address_is_taken(visitor: ExternalUser) -> bool:
    return bool(visitor.email) and User.objects.with_address(visitor.email).exists()


@transaction.atomic
def create_account(visitor: ExternalUser) -> User:
    """Creates a linked account, with a stand-in address if theirs is taken, perhaps by a stranger."""
    is_free = visitor.email and not address_is_taken(visitor)
    address = visitor.email if is_free else f"{secrets.token_hex(6)}@{STAND_IN_DOMAIN}"
    user = save_new_user(new_user(address, visitor.name))
    link(user, visitor)
    return user


@transaction.atomic
def link(user: User, visitor: ExternalUser) -> None:
    """Links an identity to an account, for someone who has signed in to both."""
    if user.identities.filter(provider=visitor.provider).exclude(subject=visitor.subject).exists():
        raise NotAllowed(
            _(
                "This account is linked to another person in {provider}. Sign out, and start again.",
                provider=visitor.label,
            )
        )
    if visitor.is_verified and visitor.email == user.email and not user.is_verified:
        set_verified(user, True)
        settle_requests(user)
    # Nobody can recover an account through a stand-in address.
    is_settled = user.is_verified or user.email.endswith(f"@{STAND_IN_DOMAIN}")
    identity, _created = Identity.objects.get_or_create(
        provider=visitor.provider,
        subject=visitor.subject,
        defaults={
            "user": user,
            "label": visitor.label[:100],
            "password_digest": "" if is_settled else token_digest(user.password),
        },
    )
    if identity.user != user:
        raise NotAllowed(
            _(
                "This {provider} identity is linked to another account. Unlink it there first.",
                provider=visitor.label,
            )
        )


def limit_session(session: SessionBase, visitor: ExternalUser) -> None:
    """Ends the session when the provider says, if that is sooner. Call after signing them in."""
    session.set_expiry(None)
    if visitor.session_ends_at and visitor.session_ends_at < session.get_expiry_date().timestamp():
        session.set_expiry(datetime.fromtimestamp(visitor.session_ends_at, UTC))


def own_identity(user: User, identity_id: int) -> Identity:
    return or_not_found(user.identities.filter(pk=identity_id).first(), _("Your account has no such link."))


def unlink(user: User, identity_id: int) -> None:
    own_identity(user, identity_id).delete()
