"""What every view starts with: a signed-in user, their access, and refusals turned into pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import FileResponse, HttpRequest
from django.http.response import HttpResponseBase

from competition.accounts.models import User
from competition.core.downloads import Download
from competition.core.refusals import NotSignedIn
from competition.courses.access import CourseAccess, course_access
from competition.hosting.access import Access, competition_access
from competition.leagues.access import LeagueAccess, league_access
from competition.web.errors import refusal_page
from competition.web.unsent import forget_if_sent, keep_unsent
from scoring.faults import Refusal
from scoring.language import _

View = Callable[Concatenate[HttpRequest, ...], HttpResponseBase]


def viewer_of(request: HttpRequest) -> User | None:
    return request.user if isinstance(request.user, User) else None


def open_page(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, /, **route: Any) -> HttpResponseBase:
        forget_if_sent(request)
        try:
            return view(request, **route)
        except NotSignedIn:
            return _sign_in_first(request)
        except Refusal as refusal:
            return refusal_page(request, refusal)

    return guarded


def user_page(view: Callable[Concatenate[HttpRequest, User, ...], HttpResponseBase]) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, /, **route: Any) -> HttpResponseBase:
        if not (user := viewer_of(request)):
            raise NotSignedIn(_("Sign in first."))
        return view(request, user, **route)

    return open_page(guarded)


def course_page(view: Callable[Concatenate[HttpRequest, CourseAccess, ...], HttpResponseBase]) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, user: User, /, slug: str, **route: Any) -> HttpResponseBase:
        return view(request, course_access(user, slug), **route)

    return user_page(guarded)


def competition_page(view: Callable[Concatenate[HttpRequest, Access, ...], HttpResponseBase]) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, user: User, /, slug: str, **route: Any) -> HttpResponseBase:
        return view(request, previewed(request, competition_access(user, slug)), **route)

    return user_page(guarded)


def league_page(view: Callable[Concatenate[HttpRequest, LeagueAccess, ...], HttpResponseBase]) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, user: User, /, slug: str, **route: Any) -> HttpResponseBase:
        return view(request, league_access(user, slug), **route)

    return user_page(guarded)


def download(make: Callable[..., Download]) -> Callable[..., FileResponse]:
    """A view that sends the file which `make` returns for the user or the access, and the route's values."""
    return lambda request, asker, **route: make(asker, **route).response()


def previewed(request: HttpRequest, access: Access) -> Access:
    """Staff see a page as a student would by adding `?preview`. Nothing can be changed that way."""
    wanted = access.is_staff and request.method == "GET" and "preview" in request.GET
    return access.as_student() if wanted else access


def _sign_in_first(request: HttpRequest) -> HttpResponseBase:
    if request.method == "POST":
        messages.warning(
            request, _("You were signed out, so nothing was saved. Sign in, and you can send it.")
        )
        return redirect_to_login(keep_unsent(request))
    response = redirect_to_login(request.get_full_path())
    if "HX-Request" in request.headers:
        # Otherwise the sign-in page would be swapped into a corner of the current one.
        response.status_code = 204
        response["HX-Refresh"] = "true"
    return response
