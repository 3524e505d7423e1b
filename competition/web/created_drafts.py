"""Which draft a page has made, so that going back to that page doesn't make a second."""

from typing import Any

from django.http import HttpRequest

from competition.core.storage import key_of
from competition.courses.access import CourseAccess
from competition.hosting.access import Access
from competition.hosting.queries import competitions_in

_SESSION_KEY = "created_draft"
_SETTINGS_KEY = "created_draft_settings"


def remember_draft(request: HttpRequest, access: Access) -> None:
    request.session[_SESSION_KEY] = [_page_of(request), access.competition.pk]


def forget_draft(request: HttpRequest) -> None:
    del request.session[_SESSION_KEY]


def draft_from_this_page(request: HttpRequest, course: CourseAccess) -> Access | None:
    page, pk = request.session.get(_SESSION_KEY, ("", 0))
    if not page or page != _page_of(request):
        return None
    return next((access for access in competitions_in([course]) if access.competition.pk == pk), None)


def remember_settings(request: HttpRequest, sent: dict[str, Any]) -> None:
    request.session[_SETTINGS_KEY] = {name: str(value) for name, value in sent.items()}


def retyped_settings(request: HttpRequest, sent: dict[str, Any]) -> dict[str, Any]:
    """Those that differ from the page's last sending. The others may have been edited elsewhere since."""
    before = request.session.get(_SETTINGS_KEY, {})
    return {name: value for name, value in sent.items() if str(value) != before.get(name)}


def _page_of(request: HttpRequest) -> str:
    """One upload has one address. A page with no upload is known by its CSRF token."""
    mark = request.GET.get("files") or request.POST.get("csrfmiddlewaretoken")
    return key_of(f"{request.path} {mark}".encode()) if mark else ""
