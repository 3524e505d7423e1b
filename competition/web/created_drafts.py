"""Which draft a page has made, so that going back to that page doesn't make a second."""

from django.http import HttpRequest

from competition.core.storage import key_of
from competition.courses.access import CourseAccess
from competition.hosting.access import Access
from competition.hosting.queries import competitions_in

_SESSION_KEY = "created_draft"


def remember_draft(request: HttpRequest, access: Access) -> None:
    request.session[_SESSION_KEY] = [_page_of(request), access.competition.pk]


def forget_draft(request: HttpRequest) -> None:
    del request.session[_SESSION_KEY]


def draft_from_this_page(request: HttpRequest, course: CourseAccess) -> Access | None:
    page, pk = request.session.get(_SESSION_KEY, ("", 0))
    if not page or page != _page_of(request):
        return None
    return next((access for access in competitions_in([course]) if access.competition.pk == pk), None)


def _page_of(request: HttpRequest) -> str:
    """One upload has one address. A page with no upload is known by its CSRF token."""
    mark = request.GET.get("files") or request.POST.get("csrfmiddlewaretoken")
    return key_of(f"{request.path} {mark}".encode()) if mark else ""
