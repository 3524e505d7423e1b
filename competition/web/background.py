"""The server's half of file-forms.js, which sends a form from the page so that its files stay chosen."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from competition.web.unsent import is_unsent


def redirects_as_headers(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """A script would follow a redirect unseen, and use up the message that is meant for the next page."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if response.status_code == 302 and "X-In-Background" in request.headers:
            response.status_code = 204
        elif response.status_code == 302 and "HX-Request" in request.headers and is_unsent(request):
            response.status_code, response["HX-Redirect"] = 204, response["Location"]
        return response

    return middleware
