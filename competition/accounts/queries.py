import hashlib

from django.db.models import Q, QuerySet

from competition.accounts.models import User


def token_digest(secret: str) -> str:
    # Tokens are long and random, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def user_with_token(secret: str) -> User | None:
    return User.objects.filter(tokens__digest=token_digest(secret), is_active=True).first()


def has_admin() -> bool:
    return User.objects.filter(is_admin=True).exists()


def accounts_matching(search: str) -> QuerySet[User]:
    found = User.objects.accounts().filter(Q(email__icontains=search) | Q(name__icontains=search))
    return found.order_by("-is_admin", "-is_instructor", "email")
