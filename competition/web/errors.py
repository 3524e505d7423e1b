"""Error pages. Each says what happened, whether anything was lost, and what to do."""

from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import is_valid_path, reverse
from django.utils.http import escape_leading_slashes

from competition.core import outages
from competition.core.refusals import TooOften, http_status
from competition.web.unsent import has_password, is_from_own_page, keep_unsent
from scoring.faults import Refusal
from scoring.language import _

_TITLES = {
    400: _("That request made no sense"),
    403: _("You can't do that"),
    404: _("Nothing here"),
    405: _("This address is not a page"),
    409: _("Not ready yet"),
    413: _("Too large"),
    429: _("Limit reached"),
    500: _("Something broke"),
    503: _("Back in a moment"),
}


def error_page(request: HttpRequest, status: int, *reasons: str, title: str = "") -> HttpResponse:
    return render(request, "error.html", _context(status, reasons, title), status=status)


def bare_page(status: int, *reasons: str) -> HttpResponse:
    """Needs neither a request nor the database."""
    return HttpResponse(render_to_string("error.html", _context(status, reasons)), status=status)


def refusal_page(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    response = error_page(request, http_status(refusal), *(fault.message for fault in refusal.faults))
    if isinstance(refusal, TooOften):
        response["Retry-After"] = refusal.retry_after
    return response


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not request.path.startswith("/api/") and is_valid_path(f"{request.path}/"):
        return redirect(escape_leading_slashes(request.get_full_path(force_append_slash=True)))
    return error_page(request, 404, _("There is no page at this address. Was the link copied whole?"))


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    reason = _("The request was too large or malformed, or used another name for this site.")
    return error_page(request, 400, reason)


def wrong_method(request: HttpRequest, refused: HttpResponse) -> HttpResponse:
    reason = _("It works only from its own button or link. Nothing was changed: go back, and use that.")
    response = error_page(request, 405, reason)
    response["Allow"] = refused["Allow"]
    return response


def expired_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Answers a form with a wrong CSRF token, as every open page has after a new sign-in in another tab."""
    if is_from_own_page(request) and request.path == reverse("sign-out"):
        # Told that their sign-in had expired, they would leave a shared computer signed in.
        logout(request)
        return redirect("home")
    if is_from_own_page(request) and not has_password(request):
        return redirect(keep_unsent(request))
    remedy = _("This form has expired, and nothing was saved. Go back, reload the page and send it again.")
    return error_page(request, 403, remedy, title=_("Please try that again"))


def server_error(request: HttpRequest) -> HttpResponse:
    return bare_page(
        500,
        _("The fault is ours, and it has been logged."),
        _("Try again in a minute. If it keeps happening, tell your instructor what you did, and when."),
    )


def outage_page() -> HttpResponse:
    response = bare_page(503, outages.MESSAGE)
    response["Retry-After"] = 3
    return response


def _context(status: int, reasons: tuple[str, ...], title: str = "") -> dict[str, object]:
    return {
        "status": status,
        "title": title or _TITLES.get(status, _("That didn't work")),
        "reasons": reasons,
    }
