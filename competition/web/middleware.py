import logging
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.utils.deprecation import MiddlewareMixin

from competition.core.file_usage import holding_files
from competition.core.outages import is_outage
from competition.web.errors import outage_page, wrong_method
from competition.web.unsent import is_unsent

logger = logging.getLogger(__name__)

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


class ProtectiveHeaders(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        # Every answer is for one viewer: a campus proxy must not hand it to the next.
        response.setdefault("Cache-Control", "private, no-cache")
        return response


class RedirectsAsHeaders(MiddlewareMixin):
    """Answers a script, such as file-forms.js, with 204 and the address in a header, in place of a redirect.

    It would follow the redirect unseen, and use up the message that is meant for the next page.
    """

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code == 302 and "X-In-Background" in request.headers:
            response.status_code = 204
        elif response.status_code == 302 and "HX-Request" in request.headers and is_unsent(request):
            response.status_code, response["HX-Redirect"] = 204, response["Location"]
        return response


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
