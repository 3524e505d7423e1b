"""A file as it arrived, whichever door it came through."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest
from django.utils import timezone

from competition.core.refusals import Invalid
from scoring.language import _
from scoring.limits import MEGABYTE, TOO_LARGE

# The key in `request.META` under which the gateway notes when the body's last byte arrived.
RECEIVED_AT = "podium.received_at"


@dataclass(frozen=True)
class Upload:
    filename: str
    content: bytes
    received_at: datetime


def take_upload(request: HttpRequest, file: "UploadedFile | Any") -> Upload:
    if (file.size or 0) > settings.LIMITS.upload_bytes:
        raise too_large()
    return Upload(file.name or "upload", file.read(), request.META.get(RECEIVED_AT) or timezone.now())


def too_large() -> Invalid:
    return Invalid(
        _(
            "The upload is too large: the limit is {limit:g} MB a file. Compress it as zip or gzip, "
            "or leave out columns that aren't needed.",
            limit=settings.LIMITS.upload_bytes / MEGABYTE,
        ),
        TOO_LARGE,
    )
