"""Calls to an LMS or a sign-in provider, bounded in time and size."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, cast
from urllib.parse import urlencode, urlsplit

from pydantic import AfterValidator, BaseModel, ValidationError

from competition.core.refusals import Denied
from scoring.language import _

TIMEOUT_SECONDS = 10.0
MAX_BYTES = 20_000_000
_LOOPBACK = ("localhost", "127.0.0.1", "::1")

Schema = TypeVar("Schema", bound=BaseModel)
Document = TypeVar("Document")


class RemoteFault(Denied):
    """The other side failed. `answered` is its HTTP status, or 0 if it gave no usable answer."""

    status, code = 502, "remote_fault"

    def __init__(self, message: str, answered: int = 0) -> None:
        super().__init__(message)
        self.answered = answered


def secure_url(url: str) -> str:
    parts = urlsplit(url)
    is_safe = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)
    is_plain = url.isascii() and url.isprintable() and not set(parts.netloc) & set("@\\ ;,'")
    if not (is_safe and is_plain and parts.hostname and len(url) <= 2000):
        raise ValueError("Give a whole address that starts with https://.")
    return url


SecureUrl = Annotated[str, AfterValidator(secure_url)]


def require_as_secure(url: str, configured_url: str) -> None:
    """Refuses plain HTTP from an HTTPS server, which must not direct Podium to this machine's services."""
    if urlsplit(url).scheme not in ("https", urlsplit(configured_url).scheme):
        raise RemoteFault(
            _("{host} gave an address that is not https://.", host=urlsplit(configured_url).netloc), 400
        )


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def with_query(url: str, **parameters: str) -> str:
    parts = urlsplit(url)
    return parts._replace(query="&".join(filter(None, [parts.query, urlencode(parameters)]))).geturl()


@dataclass(frozen=True)
class RemoteResponse:
    host: str
    body: bytes
    next_page: str

    def read_as(self, schema: type[Schema]) -> Schema:
        try:
            return schema.model_validate(json.loads(self.body))
        except ValidationError as error:
            raise RemoteFault(
                _("{host} sent an answer with {fault}.", host=self.host, fault=first_fault(error))
            ) from None
        except ValueError:
            raise RemoteFault(_("{host} sent something other than JSON.", host=self.host)) from None


def first_fault(error: ValidationError) -> str:
    place = " › ".join(str(step).rpartition("/")[2] for step in error.errors()[0]["loc"])
    return _("a missing or unusable “{part}”", part=place or "body")


def call(method: str, url: str, **options: Any) -> RemoteResponse:
    """Makes a request. It follows no redirect, which could carry a credential to another host."""
    import requests
    import urllib3

    host, body = urlsplit(url).netloc, bytearray()
    give_up_at = time.monotonic() + 2 * TIMEOUT_SECONDS
    try:
        with requests.request(
            method, url, timeout=TIMEOUT_SECONDS, allow_redirects=False, stream=True, **options
        ) as response:
            while chunk := response.raw.read1(65_536, decode_content=True):
                body += chunk
                if len(body) > MAX_BYTES or time.monotonic() > give_up_at:
                    raise RemoteFault(_("{host} sent too much, or too slowly.", host=host))
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        raise RemoteFault(
            _("{host} did not answer within {seconds:g} s.", host=host, seconds=TIMEOUT_SECONDS)
        ) from None
    except requests.exceptions.SSLError:
        raise RemoteFault(_("{host} has a certificate that this server doesn't trust.", host=host)) from None
    except (requests.RequestException, urllib3.exceptions.HTTPError):
        raise RemoteFault(_("{host} could not be reached.", host=host)) from None
    if response.status_code >= 300:
        is_page = "html" in response.headers.get("Content-Type", "")
        said = "" if is_page else " ".join(body[:200].decode(errors="replace").replace("\0", "").split())
        answered = _("{host} answered {status}.", host=host, status=response.status_code)
        raise RemoteFault(f"{answered} {said}".strip(), response.status_code)
    return RemoteResponse(host, bytes(body), response.links.get("next", {}).get("url", ""))


_documents: dict[str, tuple[float, Any]] = {}


def cached_document(url: str, read: Callable[[RemoteResponse], Document], max_age: float = 3600) -> Document:
    """A public document, such as a key set, which each process keeps for a while if it could be read."""
    if url not in _documents or not 0 <= time.time() - _documents[url][0] < max_age:
        _documents[url] = time.time(), read(call("GET", url))
    return cast(Document, _documents[url][1])
