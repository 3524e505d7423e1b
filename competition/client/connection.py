"""Calls to one site's API: the token, retries, and errors in the site's own words."""

import json
import random
import ssl
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from http.client import HTTPException, HTTPResponse
from typing import IO, Any
from urllib.parse import urlencode

from .errors import PodiumError, problem
from .transport import Files, chunks_of, each_file, exchange, multipart

PAUSES = (0.5, 1, 2, 4, 8, 16)
MAX_PAUSE = 60
_BUSY = (502, 503, 504)


class _TransientError(Exception):
    """A failure that another try may not meet."""

    def __init__(self, error: PodiumError, retry_after: int = 0) -> None:
        self.error, self.retry_after = error, retry_after


@dataclass(frozen=True)
class Connection:
    """One site's API. Paths are those under /api/v1, and every failure is a `PodiumError`."""

    site: str
    token: str = field(repr=False)

    def get(self, path: str, **query: object) -> Any:
        given = urlencode({name: value for name, value in query.items() if value is not None})
        return self._parsed(self.download(f"{path}?{given}" if given else path))

    def download(self, path: str, label: str = "") -> bytes:
        """The whole answer. With a label, a progress bar is shown."""
        return self._call("GET", path, {}, b"", label, repeatable=True)

    def save(self, path: str, into: IO[bytes], label: str = "") -> None:
        """Like `download`, into a file as it comes."""
        self._call("GET", path, {}, b"", label, repeatable=True, into=into)

    def send(self, method: str, path: str, body: object = None) -> Any:
        """JSON both ways. A POST is tried once only, as it may have been carried out."""
        content = b"" if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        return self._parsed(self._call(method, path, headers, content, "", repeatable=method != "POST"))

    def upload(
        self,
        path: str,
        files: Files,
        fields: Mapping[str, object] | None = None,
        key: str = "",
        method: str = "POST",
    ) -> Any:
        """A multipart request. Give an idempotency key, if the route is safe to repeat, and it is retried."""
        kind, content = multipart(fields or {}, files)
        headers = {"Content-Type": kind} | ({"Idempotency-Key": key} if key else {})
        label = ", ".join(name for _, (name, _) in each_file(files))
        return self._parsed(self._call(method, path, headers, content, label, repeatable=bool(key)))

    def _call(
        self,
        method: str,
        path: str,
        headers: dict[str, str],
        body: bytes,
        label: str,
        repeatable: bool,
        into: IO[bytes] | None = None,
    ) -> bytes:
        headers = headers | {"Authorization": f"Bearer {self.token}", "User-Agent": "podium-client"}
        pauses = iter(PAUSES if repeatable else ())
        while True:
            try:
                return self._try(method, path, headers, body, label, into)
            except _TransientError as failure:
                pause = next(pauses, None)
                if pause is None or failure.retry_after > MAX_PAUSE:
                    raise failure.error from None
                # Scattered, so that a class that was turned away together doesn't come back together.
                seconds = max(pause, failure.retry_after) + random.uniform(0, pause / 2)
                print(f"{failure.error} Trying again in {seconds:.1f} s.", file=sys.stderr)
                time.sleep(seconds)

    def _try(
        self, method: str, path: str, headers: dict[str, str], body: bytes, label: str, into: IO[bytes] | None
    ) -> bytes:
        try:
            with exchange(method, f"{self.site}/api/v1{path}", headers, body, label) as response:
                chunks = chunks_of(response, "" if body or response.status >= 300 else label)
                if into and response.status < 300:
                    into.seek(0)
                    into.truncate()  # what an earlier try left
                    into.writelines(chunks)
                content = b"".join(chunks)
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", None) or error
            unanswered = problem("no_answer", f"No answer came from {self.site} ({cause}).")
            if isinstance(cause, ssl.SSLCertVerificationError):
                remedy = "If the site has its own authority, name its certificate in SSL_CERT_FILE."
                raise problem("untrusted_site", f"{self.site} can't be trusted ({cause}). {remedy}") from None
            raise _TransientError(unanswered) from None
        if response.status < 300:
            return content
        refusal, wait = self._refusal(response, content), response.headers.get("Retry-After", "")
        too_often = response.status == 429 and "quota_used" not in refusal.codes
        if response.status in _BUSY or too_often:
            raise _TransientError(refusal, int(wait) if wait.isdecimal() else 0)
        raise refusal

    def _refusal(self, response: HTTPResponse, content: bytes) -> PodiumError:
        status = response.status
        if status < 400:
            message = (
                f"{self.site} redirects to {response.headers.get('Location')}, and a token never follows a "
                "redirect. Log in with the address that the site's Connect page gives."
            )
            return problem("redirected", message, status)
        try:
            errors = json.loads(content)["errors"]
            return PodiumError([{"code": e["code"], "message": e["message"]} for e in errors], status)
        except (ValueError, LookupError, TypeError):  # a proxy's page, or another kind of site
            return problem("http_error", f"{self.site} answered {status} {response.reason}.", status)

    def _parsed(self, content: bytes) -> Any:
        try:
            return json.loads(content or b"null")
        except ValueError:
            message = f"{self.site} did not answer as Podium does. Check the address, and the wifi's sign-in."
            raise problem("not_podium", message) from None
