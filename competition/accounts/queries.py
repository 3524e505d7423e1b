import hashlib

from competition.accounts.models import User


def token_digest(secret: str) -> str:
    # Tokens are long and random, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def user_with_token(secret: str) -> User | None:
    return User.objects.filter(tokens__digest=token_digest(secret), is_active=True).first()


def has_admin() -> bool:
    return User.objects.filter(is_admin=True).exists()
