"""Every error of the API has one shape."""

from collections.abc import Iterable
from http import HTTPStatus
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from ninja import NinjaAPI, Schema
from ninja.errors import AuthenticationError, HttpError, ValidationError

from competition.core import outages
from competition.core.refusals import TooOften, http_status
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.limits import TOO_LARGE

API_PREFIX = "/api/v1/"
ERROR_STATUSES = (400, 401, 403, 404, 409, 413, 422, 429, 503)  # those that any route can give


class Error(Schema):
    code: str
    message: str


class Errors(Schema):
    errors: list[Error]


def error_response(status: int, faults: Iterable[Fault]) -> HttpResponse:
    response = JsonResponse({"errors": [vars(fault) for fault in faults]}, status=status)
    if status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    return response


def add_error_handlers(api: NinjaAPI) -> None:
    @api.exception_handler(Refusal)
    def refused(request: HttpRequest, refusal: Any) -> HttpResponse:
        response = error_response(http_status(refusal), refusal.faults)
        if isinstance(refusal, TooOften):
            response["Retry-After"] = refusal.retry_after
        return response

    @api.exception_handler(AuthenticationError)
    def no_token(request: HttpRequest, error: Any) -> HttpResponse:
        message = _("Send a valid token as “Authorization: Bearer TOKEN”. Your account page makes one.")
        return error_response(401, [Fault("not_signed_in", message)])

    @api.exception_handler(ValidationError)
    def invalid(request: HttpRequest, error: Any) -> HttpResponse:
        return error_response(422, [_fault(detail) for detail in error.errors])

    @api.exception_handler(RequestDataTooBig)
    def too_big(request: HttpRequest, error: Any) -> HttpResponse:
        message = _("The request's text is too long. Shorten it, and send any table as a file.")
        return error_response(413, [Fault(TOO_LARGE, message)])

    @api.exception_handler(HttpError)
    def unreadable(request: HttpRequest, error: Any) -> HttpResponse:
        return error_response(
            422, [Fault("unreadable_body", _("The body is not usable JSON: {cause}", cause=error.__cause__))]
        )


def _fault(detail: dict[str, Any]) -> Fault:
    field = next((part for part in reversed(detail["loc"]) if isinstance(part, str)), "body")
    return Fault(field, f"{field}: {detail['msg']}.")


class UniformErrors(MiddlewareMixin):
    """Gives the API's shape to the errors that Django makes itself: no such route, wrong method, a crash."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        is_api_error = response.status_code >= 400 and request.path.startswith(API_PREFIX)
        if not is_api_error or response["Content-Type"].startswith("application/json"):
            return response
        status = HTTPStatus(response.status_code)
        message = outages.MESSAGE if status is HTTPStatus.SERVICE_UNAVAILABLE else f"{status.description}."
        uniform = error_response(status, [Fault(status.name.lower(), message)])
        for header in {"Allow", "Retry-After"} & set(response.headers):
            uniform[header] = response[header]
        return uniform
