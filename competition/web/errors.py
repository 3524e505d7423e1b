"""Error pages."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import is_valid_path
from django.utils.http import escape_leading_slashes

from competition.core import outages
from competition.core.refusals import http_status
from scoring.faults import Refusal

_TITLES = {
    400: "That request made no sense",
    403: "You can't do that",
    404: "Nothing here",
    409: "Not ready yet",
    413: "Too large",
    429: "Limit reached",
}


def error_page(request: HttpRequest, status: int, *reasons: str) -> HttpResponse:
    context = {"title": _TITLES.get(status, "That didn't work"), "reasons": reasons}
    return render(request, "error.html", context, status=status)


def refusal_page(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    return error_page(request, http_status(refusal), *(fault.message for fault in refusal.faults))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not request.path.startswith("/api/") and is_valid_path(f"{request.path}/"):
        return redirect(escape_leading_slashes(request.get_full_path(force_append_slash=True)))
    return error_page(request, 404, "There is no page at this address. Was the link copied whole?")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(
        request, 400, "The request was too large or malformed, or used another name for this site."
    )


def expired_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return error_page(
        request,
        403,
        "This form has expired, and nothing was saved. Go back, reload the page and send it again.",
    )


def server_error(request: HttpRequest) -> HttpResponse:
    return _page_without_database(500, "Something broke", "The fault is ours, and it has been logged.")


def outage_page() -> HttpResponse:
    response = _page_without_database(503, "Back in a moment", outages.MESSAGE)
    response["Retry-After"] = 3
    return response


def _page_without_database(status: int, title: str, reason: str) -> HttpResponse:
    return HttpResponse(render_to_string("error.html", {"title": title, "reasons": [reason]}), status=status)
