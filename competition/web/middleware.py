import logging
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.utils.deprecation import MiddlewareMixin

from competition.core.file_usage import holding_files
from competition.core.outages import is_outage
from competition.web.errors import outage_page, wrong_method

logger = logging.getLogger(__name__)

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


def protective_headers(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        # Every answer is for one viewer: a campus proxy must not hand it to the next.
        response.setdefault("Cache-Control", "private, no-cache")
        return response

    return middleware


def hold_files(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """What a request stores is safe until it ends, and is deleted then if no row names it."""
    return holding_files()(get_response)


class ErrorPages(MiddlewareMixin):
    """Pages for the errors that Django has no handler for: an outage, and a wrong method."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not is_outage(error):
            return None
        logger.warning("A request met an outage: %s", error)
        return outage_page()

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        return wrong_method(request, response) if isinstance(response, HttpResponseNotAllowed) else response
