"""How the Kaggle client calls: JSON by POST, in camelCase, with errors in a shape of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeVar

from django.http import HttpRequest, JsonResponse
from django.http.response import HttpResponseBase
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from competition.accounts.models import User
from competition.accounts.queries import user_with_token
from competition.api.parser import StrictParser
from competition.core.refusals import Invalid, NotSignedIn
from competition.hosting.access import Access, competition_access
from scoring.faults import Refusal
from scoring.language import _

T = TypeVar("T")
Reply = dict[str, Any] | HttpResponseBase


class Fields(BaseModel):
    """Those of all methods together. Any may be absent, and others are ignored."""

    model_config = ConfigDict(alias_generator=to_camel)

    competition_name: str = ""
    file_name: str = Field("", max_length=255)
    content_length: int = Field(0, ge=0)
    blob_file_tokens: str = ""
    submission_description: str = ""
    ref: int = Field(0, ge=0, lt=2**63)
    submission_id: int = Field(0, ge=0, lt=2**63)
    override_public: bool = False
    search: str = ""
    group: str = ""
    sort_by: str = ""
    page: int = 1
    page_size: int = Field(0, ge=0)
    page_token: str = Field("", pattern=r"^[0-9]{0,9}$")


@dataclass(frozen=True)
class Call:
    request: HttpRequest
    user: User
    token: str
    fields: Fields

    def access(self) -> Access:
        return competition_access(self.user, self.fields.competition_name)

    def page_of(self, name: str, items: Sequence[T], describe: Callable[[T], object]) -> dict[str, Any]:
        """Everything, unless a size is asked for. A page's token is the number of items before it."""
        size = self.fields.page_size or len(items)
        start = int(self.fields.page_token or max(self.fields.page - 1, 0) * size)
        end = start + size
        return {
            name: [describe(item) for item in items[start:end]],
            "nextPageToken": str(end) if end < len(items) else "",
        }


def as_view(method: Callable[[Call], Reply]) -> Callable[[HttpRequest], HttpResponseBase]:
    @csrf_exempt  # no cookie is read
    @require_POST
    def view(request: HttpRequest) -> HttpResponseBase:
        try:
            reply = method(_call_of(request))
        except Refusal as refusal:
            return refused(refusal)
        return JsonResponse(reply) if isinstance(reply, dict) else reply

    return view


def refused(refusal: Refusal) -> JsonResponse:
    """Nearly always 400: to any other status the client adds advice about kaggle.com."""
    status = 401 if isinstance(refusal, NotSignedIn) else 400
    message = "\n".join(fault.message for fault in refusal.faults)
    return JsonResponse({"code": status, "message": message}, status=status)


def bearer_of(request: HttpRequest) -> tuple[User, str]:
    scheme, _space, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not (user := user_with_token(token)):
        raise NotSignedIn(_("Run `podium login` with a token from your account page."))
    return user, token


def _call_of(request: HttpRequest) -> Call:
    user, token = bearer_of(request)
    try:
        return Call(request, user, token, Fields.model_validate(StrictParser().parse_body(request)))
    except ValidationError as error:
        details = (f"{'.'.join(map(str, each['loc'])) or 'body'}: {each['msg']}." for each in error.errors())
        raise Invalid(" ".join(details)) from None
    except ValueError as error:
        raise Invalid(_("The body is not usable JSON: {cause}", cause=error)) from None


def date(moment: datetime | None) -> str | None:
    """The client loses an offset that follows a fraction."""
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None


def score(value: float | None) -> str:
    return "" if value is None else repr(value)
