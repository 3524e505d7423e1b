"""Who is calling the API, and their access to the course or competition that a path names."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

import ninja
from django.http import HttpRequest
from ninja.security import HttpBearer

from competition.accounts.models import User
from competition.accounts.queries import user_with_token
from competition.courses.access import CourseAccess, course_access
from competition.hosting.access import Access, competition_access
from competition.leagues.access import LeagueAccess, league_access

# A route whose path starts with this, and that declares a `SubjectAccess`, serves competitions and leagues.
SUBJECT = "/{subject}"

_ACCESS_FINDERS: dict[type, Callable[[User, str], CourseAccess]] = {
    CourseAccess: course_access,
    Access: competition_access,
    LeagueAccess: league_access,
}


class Request(HttpRequest):
    """What a route gets: a request with a valid token."""

    auth: User


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return user_with_token(token)


class Router(ninja.Router):
    """Passes a route that declares `access` that of the course, competition or league in its path."""

    def add_api_operation(
        self, path: str, methods: list[str], view_func: Callable[..., Any], **options: Any
    ) -> None:
        if not path.startswith(SUBJECT):
            super().add_api_operation(path, methods, _with_access(view_func), **options)
            return
        name = f"{view_func.__module__}.{view_func.__name__}".replace(".", "_")
        for start, kind, ending in (("competitions", Access, ""), ("leagues", LeagueAccess, "_of_league")):
            own_path = path.replace(SUBJECT, f"/{start}/{{slug:slug}}")
            own_options: dict[str, Any] = options | {"operation_id": name + ending}
            super().add_api_operation(own_path, methods, _with_access(view_func, kind), **own_options)


def _with_access(route: Callable[..., Any], kind: type | None = None) -> Callable[..., Any]:
    signature = inspect.signature(route)
    if not (access := signature.parameters.get("access")):
        return route
    find = _ACCESS_FINDERS[kind or access.annotation]

    @wraps(route)
    def guarded(request: Request, slug: str, **arguments: Any) -> Any:
        return route(request, find(request.auth, slug), **arguments)

    # Ninja reads a request's parameters from the signature.
    slug = access.replace(name="slug", annotation=str)
    parameters = [slug if each is access else each for each in signature.parameters.values()]
    vars(guarded)["__signature__"] = signature.replace(parameters=parameters)
    return guarded
