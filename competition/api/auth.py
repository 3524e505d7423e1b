from django.http import HttpRequest
from ninja.security import HttpBearer

from competition.accounts.models import User
from competition.accounts.queries import user_with_token


class Request(HttpRequest):
    """What a route gets: a request with a valid token."""

    auth: User


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return user_with_token(token)
