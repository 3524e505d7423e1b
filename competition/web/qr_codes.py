"""Addresses for phones to scan."""

from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

import segno
from django.utils.safestring import SafeString, mark_safe


@lru_cache(maxsize=64)
def qr_svg(address: str) -> SafeString:
    """Black on white in a dark theme too, as some scanners can't read the reverse."""
    return mark_safe(segno.make_qr(address, error="m").svg_inline(omitsize=True, light="#fff"))


def is_this_computer(address: str) -> bool:
    """Whether a phone that opened the address would look for the site on itself."""
    host = urlsplit(address).hostname or ""
    try:
        number = ip_address(host)
    except ValueError:
        return f".{host}".endswith(".localhost")
    return number.is_loopback or number.is_unspecified
