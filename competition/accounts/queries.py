import hashlib

from django.db.models import Q, QuerySet

from competition.accounts.models import User
from competition.core.prepared import prepared


def token_digest(secret: str) -> str:
    # Tokens are long and random, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def user_with_token(secret: str) -> User | None:
    return next(iter(_token_holders(token_digest(secret))), None)


@prepared
def _token_holders(digest: str) -> QuerySet[User]:
    return User.objects.filter(tokens__digest=digest, is_active=True)


def has_admin() -> bool:
    return User.objects.filter(is_admin=True).exists()


def accounts_matching(search: str) -> QuerySet[User]:
    found = User.objects.accounts().filter(Q(email__icontains=search) | Q(name__icontains=search))
    return found.order_by("-is_admin", "-is_instructor", "email")
