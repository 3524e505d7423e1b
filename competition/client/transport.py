"""One HTTP exchange, on the standard library alone, so that the client has no dependency."""

import http.client
import secrets
import ssl
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from .terminal import with_progress_bar

CHUNK_BYTES = 1 << 16
# For each read or write, not for the whole of a slow transfer.
TIMEOUT_SECONDS = 120

File = tuple[str, bytes]  # its name and its content
Files = Mapping[str, File | list[File]]
_HEADER_ESCAPES = str.maketrans({'"': "%22", "\\": "%5C", "\r": "%0D", "\n": "%0A"})


class _EarlyAnswer(http.client.HTTPConnection):
    """Reads the answer even if the site hangs up part-way, as when it refuses a large upload."""

    def request(self, *arguments: Any, **options: Any) -> None:
        self.connect()
        with suppress(ConnectionError, ssl.SSLEOFError):
            super().request(*arguments, **options)


class _SecureEarlyAnswer(_EarlyAnswer, http.client.HTTPSConnection):
    pass


class _Handler(urllib.request.AbstractHTTPHandler):
    http_request = https_request = urllib.request.AbstractHTTPHandler.do_request_

    def http_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(_EarlyAnswer, request)

    def https_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(_SecureEarlyAnswer, request)


def exchange(method: str, url: str, headers: dict[str, str], body: bytes, label: str) -> Any:
    """The answer, whatever its status. No redirect is followed, so a token can't be led to another host."""
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler())
    opener.add_handler(urllib.request.UnknownHandler())
    opener.add_handler(_Handler())
    request = urllib.request.Request(url, headers=headers, method=method)
    if body:
        request.data = with_progress_bar(_chunks(body), label, len(body))
        request.add_header("Content-Length", str(len(body)))
    return opener.open(request, timeout=TIMEOUT_SECONDS)


def chunks_of(response: http.client.HTTPResponse, label: str) -> Iterator[bytes]:
    """Yields the body. Raises if the connection ends early, which `read` with a size does not."""
    yield from with_progress_bar(iter(lambda: response.read(CHUNK_BYTES), b""), label, response.length or 0)
    if response.length:
        raise http.client.IncompleteRead(b"", response.length)


def each_file(files: Files) -> list[tuple[str, File]]:
    return [
        (name, file) for name, sent in files.items() for file in (sent if isinstance(sent, list) else [sent])
    ]


def multipart(fields: Mapping[str, object], files: Files) -> tuple[str, bytes]:
    """A content type and a body. A list is sent as a repeated field, and None not at all."""
    boundary = secrets.token_hex(16)
    parts = [
        (f'name="{name}"', str(item).encode(errors="replace"))
        for name, value in fields.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]
    parts += [
        (f'name="{name}"; filename="{filename.translate(_HEADER_ESCAPES)}"', content)
        for name, (filename, content) in each_file(files)
    ]
    pieces = []
    for names, content in parts:
        head = f"--{boundary}\r\nContent-Disposition: form-data; {names}\r\n\r\n"
        pieces += [head.encode(errors="replace"), content, b"\r\n"]
    return f"multipart/form-data; boundary={boundary}", b"".join([*pieces, f"--{boundary}--\r\n".encode()])


def _chunks(body: bytes) -> Iterator[bytes]:
    return (body[start : start + CHUNK_BYTES] for start in range(0, len(body), CHUNK_BYTES))
