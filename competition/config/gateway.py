"""Between the server and Django: bodies come and go asynchronously, and views run on a few threads.

On deadline night this matters twice. An upload is stamped when its last byte arrives, however long it
then waits for a thread. And a lecture hall on slow wifi, sending or fetching, holds no thread at all.
"""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import datetime
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core import signals
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.http import FileResponse, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import Resolver404, get_resolver, resolve
from django.utils import timezone

from competition.api.errors import API_PREFIX, error_response
from competition.core import outages
from competition.core.arrivals import upload_in_hand
from competition.core.uploads import RECEIVED_AT, UploadRule, too_large, upload_rule
from competition.core.worker import Worker
from competition.publishing.tasks import pulse_until_stopped
from competition.web.errors import bare_page
from competition.web.middleware import CONTENT_SECURITY_POLICY
from scoring.faults import Fault
from scoring.language import _
from scoring.limits import MEGABYTE, TOO_LARGE

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

THREADS_PER_POOL = 4
FORM_ALLOWANCE = 3 * MEGABYTE
LONG_FORM = Fault(TOO_LARGE, _("The request is too large: apart from files, the limit is 2.5 MB."))


class BodyTooLarge(Exception):
    pass


class Gateway(BaseHandler):
    def __init__(self) -> None:
        self.load_middleware()
        # Import every view now, rather than during somebody's first request.
        get_resolver().check()
        # Apart, so that a rush of uploads leaves the boards readable, and one of sign-ins the uploads moving.
        self.pools = {
            kind: ThreadPoolExecutor(THREADS_PER_POOL, kind) for kind in ("read", "upload", "write")
        }

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await _run_background_threads(receive, send)
        rule = _upload_rule(scope)
        allowance = FORM_ALLOWANCE + (rule.files * settings.LIMITS.upload_bytes if rule else 0)
        with SpooledTemporaryFile(max_size=2 * MEGABYTE) as body, ExitStack() as while_in_hand:
            try:
                if not await _receive_body(scope, receive, body, allowance):
                    return None
                if rule and rule.is_submission:
                    while_in_hand.enter_context(upload_in_hand())
            except BodyTooLarge:
                fault = too_large().faults[0] if rule else LONG_FORM
                return await _send_response(_error(scope, 413, fault), receive, send)
            except OSError:  # no room to hold the body
                return await _send_response(
                    _error(scope, 503, Fault("service_unavailable", outages.MESSAGE)), receive, send
                )
            pool = self.pools["upload" if rule else "read" if scope["method"] in ("GET", "HEAD") else "write"]
            loop = asyncio.get_running_loop()
            response = await loop.run_in_executor(pool, self._respond, scope, body, timezone.now())
        return await _send_response(response, receive, send)

    def _respond(self, scope: Message, body: IO[bytes], received_at: datetime) -> HttpResponseBase:
        signals.request_started.send(sender=type(self), scope=scope)
        try:
            request = ASGIRequest(scope, body)
        except UnicodeDecodeError:
            return HttpResponse(_("The address is not valid text."), status=400, content_type="text/plain")
        request.META[RECEIVED_AT] = received_at
        response = self.get_response(request)
        if not response.streaming:
            response.close()
        return response


async def _run_background_threads(receive: Receive, send: Send) -> None:
    worker = None if settings.REDIS_URL else Worker()
    await receive()
    threading.Thread(target=pulse_until_stopped, name="pulse", daemon=True).start()
    if worker:
        worker.start_in_background()
    await send({"type": "lifespan.startup.complete"})
    await receive()
    if worker:
        await asyncio.to_thread(worker.stop)
    await send({"type": "lifespan.shutdown.complete"})


async def _receive_body(scope: Message, receive: Receive, body: IO[bytes], allowance: int) -> bool:
    """Whether the whole body came. Half an upload must never pass for a short file."""
    headers = dict(scope["headers"])
    declared = int(headers.get(b"content-length", 0))
    if not declared and b"transfer-encoding" not in headers:
        return True
    while max(declared, body.tell()) <= allowance:
        message = await receive()
        if message["type"] == "http.disconnect":
            return False
        body.write(message.get("body", b""))
        if not message.get("more_body") and body.tell() <= allowance:
            size = body.tell()
            if not declared:
                scope["headers"] = [*scope["headers"], (b"content-length", str(size).encode())]
            body.seek(0)
            return size >= declared
    raise BodyTooLarge


def _upload_rule(scope: Message) -> UploadRule | None:
    """What the route declares, if the request may bring files: in a multipart form, or as a PUT's body."""
    is_multipart = dict(scope["headers"]).get(b"content-type", b"").startswith(b"multipart/")
    if scope["method"] == "PUT" or (scope["method"] == "POST" and is_multipart):
        with suppress(Resolver404):
            return upload_rule(resolve(scope["path"]).func)
    return None


def _error(scope: Message, status: int, fault: Fault) -> HttpResponse:
    if scope["path"].startswith(API_PREFIX):
        return error_response(status, [fault])
    return bare_page(status, fault.message)


async def _send_response(response: HttpResponseBase, receive: Receive, send: Send) -> None:
    # The gateway's own refusals pass through no middleware.
    response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
    headers = [(name.encode("ascii"), value.encode("latin1")) for name, value in response.items()]
    headers += [(b"Set-Cookie", morsel.OutputString().encode()) for morsel in response.cookies.values()]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    if isinstance(response, HttpResponse):
        return await send({"type": "http.response.body", "body": response.content})
    if isinstance(response, FileResponse):
        response.block_size = MEGABYTE // 4
    chunks: Iterator[bytes] = iter(response)
    # The server drops what is sent after a disconnect, so an abandoned zip would be packed to its end.
    left = asyncio.create_task(_until_disconnected(receive))
    try:
        while not left.done() and (chunk := await asyncio.to_thread(next, chunks, None)) is not None:
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
        return await send({"type": "http.response.body", "body": b""})
    finally:
        left.cancel()
        await asyncio.to_thread(response.close)


async def _until_disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
