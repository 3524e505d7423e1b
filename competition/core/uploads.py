"""The routes that take files, and a file as it arrived."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from typing import IO, Any, TypeVar, cast

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest
from django.utils import timezone

from competition.core.refusals import Invalid
from scoring.language import _
from scoring.limits import MEGABYTE, TOO_LARGE

# The key in `request.META` under which the gateway notes when the body's last byte arrived.
RECEIVED_AT = "podium.received_at"

View = TypeVar("View", bound=Callable[..., Any])


@dataclass(frozen=True)
class UploadRule:
    files: int  # how many of the largest size one request may bring
    is_submission: bool  # if so, the reveal waits for it


def takes_uploads(files: int = 1, *, is_submission: bool = False) -> Callable[[View], View]:
    """Declares that a view takes files. The gateway lets no large body through to any other."""

    def declare(view: View) -> View:
        vars(view)["upload_rule"] = UploadRule(files, is_submission)
        return view

    return declare


def reads_put_form(view: View) -> View:
    """Parses the multipart body of a PUT, which Django does only for a POST."""

    @wraps(view)
    def with_form(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if request.content_type == "multipart/form-data":
            # As Django's own parsing leaves them, so that it closes the files with the request.
            request.POST, vars(request)["_files"] = request.parse_file_upload(request.META, request)  # type: ignore[assignment, arg-type]
        return view(request, *args, **kwargs)

    return cast(View, with_form)


def upload_rule(view: object) -> UploadRule | None:
    return getattr(view, "upload_rule", None)


@dataclass(frozen=True)
class Upload:
    filename: str
    content: bytes
    received_at: datetime


def take_upload(request: HttpRequest, file: "UploadedFile | Any") -> Upload:
    name, content = take_stream(request, file)
    return Upload(name, content.read(), request.META.get(RECEIVED_AT) or timezone.now())


def take_stream(request: HttpRequest, file: "UploadedFile | Any") -> tuple[str, IO[bytes]]:
    """A file's name and its content, unread."""
    if not upload_rule(request.resolver_match and request.resolver_match.func):
        raise RuntimeError("A view that takes files needs @takes_uploads, or large ones can't reach it.")
    if (file.size or 0) > settings.LIMITS.upload_bytes:
        raise too_large()
    return file.name or "upload", cast(IO[bytes], file)


def too_large() -> Invalid:
    return Invalid(
        _(
            "The upload is too large: the limit is {limit:g} MB a file. Compress it as zip or gzip, "
            "or leave out columns that aren't needed.",
            limit=settings.LIMITS.upload_bytes / MEGABYTE,
        ),
        TOO_LARGE,
    )
