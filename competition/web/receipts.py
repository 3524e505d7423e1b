"""Sending a form twice does its work once.

Every page has a CSRF token of its own, so two requests with the same body are one form sent twice: by a
double tap, a reload or the Back button. The first leaves a receipt if it did something, which a view shows
by redirecting. The second waits for it, and gets the same answer. An answer may hold a new session or token,
so it is encrypted under the request, which is not stored.
"""

import hashlib
import json
import time
from base64 import urlsafe_b64encode
from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from django.contrib import messages
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin

from competition.core.outages import is_outage
from competition.core.transactions import write_transaction
from competition.web.errors import error_page, outage_page
from competition.web.models import FormReceipt
from competition.web.unsent import is_unsent
from scoring.language import _

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

# Within this time the first answer was probably never seen. Later, the sender is told that it is a repeat.
SAME_ANSWER_FOR = timedelta(minutes=1)
KEPT_FOR = timedelta(days=1)
MAX_WAIT_SECONDS = 20
# A request that has not been answered by then died with its process.
ABANDONED_AFTER = timedelta(minutes=2)

_RECEIPT = "podium.receipt"
View = TypeVar("View", bound=Callable[..., Any])


def shown_once(response: HttpResponse, back: str) -> HttpResponse:
    """Marks the outcome of a form that can't redirect, as it holds a secret. A late repeat goes `back`."""
    response["Cache-Control"], response["X-Back"] = "no-store", back
    return response


def without_receipts(view: View) -> View:
    """Marks a view whose action is safe to repeat by itself, and can't spare two more writes."""
    view.without_receipts = True  # type: ignore[attr-defined]
    return view


class RepeatedForms(MiddlewareMixin):
    """Answers repeats. It precedes sessions and the CSRF check, as a first request may have changed both."""

    def process_view(self, request: HttpRequest, view: Any, *route: Any) -> HttpResponse | None:
        is_exempt = getattr(view, "csrf_exempt", False) or getattr(view, "without_receipts", False)
        # htmx only posts for previews, at every keystroke.
        if request.method != "POST" or is_exempt or "HX-Request" in request.headers:
            return None
        if "csrfmiddlewaretoken" not in request.POST:
            return None
        try:
            return _answer_repeat(request)
        except Exception as error:
            if not is_outage(error):
                raise
            return outage_page()

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if _RECEIPT in request.META:
            try:
                _record(request, response, *request.META[_RECEIPT])
            except Exception as error:
                # The work is done, and its sender must be told so.
                if not is_outage(error):
                    raise
        return response


def _answer_repeat(request: HttpRequest) -> HttpResponse | None:
    """The answer if the request is a repeat. Otherwise None, and a receipt is begun."""
    key, cipher = _keys(request)
    give_up_at = time.monotonic() + MAX_WAIT_SECONDS
    while time.monotonic() < give_up_at:
        receipt = FormReceipt.objects.filter(key=key).first()
        if receipt is None:
            if _begin(request, key, cipher):
                return None
        elif not receipt.answer and receipt.sent_at > timezone.now() - ABANDONED_AFTER:
            time.sleep(0.05)
        elif receipt.answer and (response := _repeat_of(request, receipt, cipher)):
            return response
        else:
            FormReceipt.objects.filter(pk=receipt.pk).delete()
    return error_page(
        request, 409, _("You sent this twice, and the first is still at work. Look again soon.")
    )


def _keys(request: HttpRequest) -> tuple[str, "Fernet"]:
    """What the request's receipt is found by, and what its answer is encrypted with."""
    from cryptography.fernet import Fernet  # slow to load, and commands and jobs never need it

    files = []
    for name, file in request.FILES.items():
        files.append((name, hashlib.file_digest(file.file, "sha256").hexdigest()))  # type: ignore[union-attr, arg-type]
        file.seek(0)  # type: ignore[union-attr]
    body = json.dumps([request.get_full_path(), sorted(request.POST.lists()), files])
    digest = salted_hmac("podium.receipts", body, algorithm="sha512").digest()
    return digest[:32].hex(), Fernet(urlsafe_b64encode(digest[32:]))


def _begin(request: HttpRequest, key: str, cipher: "Fernet") -> bool:
    """Creates the receipt, and returns whether this request is the first."""
    try:
        with write_transaction():
            FormReceipt.objects.filter(sent_at__lt=timezone.now() - KEPT_FOR).delete()
            request.META[_RECEIPT] = FormReceipt.objects.create(key=key, sender=request.user.pk), cipher
    except IntegrityError:
        return False
    return True


def _record(request: HttpRequest, response: HttpResponse, receipt: FormReceipt, cipher: "Fernet") -> None:
    row = FormReceipt.objects.filter(pk=receipt.pk)
    if is_unsent(request) or not (response.status_code == 302 or "X-Back" in response):
        row.delete()
        return
    cookies = [morsel.OutputString() for morsel in response.cookies.values()]
    answer = json.dumps([response.status_code, dict(response.headers), cookies, response.text])
    row.update(answer=cipher.encrypt(answer.encode()).decode(), sent_at=timezone.now())


def _repeat_of(request: HttpRequest, receipt: FormReceipt, cipher: "Fernet") -> HttpResponse | None:
    """Replays the first answer. None if the work is to be done afresh."""
    status, headers, cookies, content = json.loads(cipher.decrypt(receipt.answer))
    is_recent = receipt.sent_at > timezone.now() - SAME_ANSWER_FOR
    if receipt.sender is None:
        applies = is_recent
    else:
        # Whoever hides, shows, and goes back to hide again, means it.
        later = FormReceipt.objects.filter(sender=receipt.sender, pk__gt=receipt.pk)
        applies = receipt.sender == request.user.pk and ("X-Back" in headers or not later.exists())
    if not applies:
        return None
    if not is_recent:
        messages.info(request, _("You had sent that already, so it was not done a second time."))
        return redirect(headers.get("X-Back") or headers["Location"])
    response = redirect(headers["Location"]) if status == 302 else HttpResponse(content, headers=headers)
    for cookie in cookies:
        response.cookies.load(cookie)
    return response
