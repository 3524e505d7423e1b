"""Stored files in an S3 bucket, for a site on several machines. Needs the `s3` extra."""

import errno
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, FlexibleChecksumError
from django.core.files.base import File
from storages.backends.s3 import S3Storage

from competition.core.outages import StorageUnavailable


class BucketStorage(S3Storage):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        # By default a dead endpoint holds a request for minutes.
        patience = Config(connect_timeout=3, read_timeout=20, retries={"total_max_attempts": 2})
        super().__init__(client_config=patience, **options)

    def _save(self, name: str, content: "File[bytes]") -> str:
        with _as_outage():
            self.bucket.Object(self._normalize_name(name)).put(Body=content)
        return name

    def _open(self, name: str, mode: str = "rb") -> "File[bytes]":
        """One GET. The library's own file object costs two HEADs more, and fails only when it is read."""
        with _as_outage():
            body = self.bucket.Object(self._normalize_name(name)).get()["Body"].read()
        return File(io.BytesIO(body), name)

    def delete(self, name: str) -> None:
        with _as_outage():
            super().delete(name)

    def listdir(self, name: str) -> Any:
        with _as_outage():
            return super().listdir(name)


@contextmanager
def _as_outage() -> Iterator[None]:
    try:
        yield
    except FlexibleChecksumError as error:  # the file is damaged, which no waiting will mend
        raise OSError(errno.EIO, str(error)) from error
    except (BotoCoreError, ClientError) as error:
        if isinstance(error, ClientError) and error.response["Error"].get("Code") == "NoSuchKey":
            raise FileNotFoundError(str(error)) from error
        raise StorageUnavailable(str(error)) from error
