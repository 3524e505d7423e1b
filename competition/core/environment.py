"""The environment variables that Podium reads, and what a valid value looks like."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches

_ANY = (".*", "")
_POSITIVE = (r"(?!0+(\.0*)?$)\d+(\.\d+)?", "a number above zero")
_SECURE_URL = r"(https://[^/\s]+|http://(localhost|127\.0\.0\.1)(:\d+)?)(/\S*)?"

VARIABLES = {
    "DATABASE_URL": (r"(postgres(ql)?|sqlite)://.*", "like postgres://USER:PASSWORD@HOST/DATABASE"),
    "REDIS_URL": (r"rediss?://.+", "like redis://HOST:6379/0"),
    "PODIUM_URL": (r"https?://[^/\s]+/?", "like https://podium.example.edu, with no path"),
    "PODIUM_DATA_DIR": _ANY,
    **dict.fromkeys(["PODIUM_SITE", "PODIUM_TOKEN", "PODIUM_CONFIG_DIR"], _ANY),  # the client's
    "PODIUM_SECRET_KEY": (r".{50,}", "at least 50 random characters"),
    "PODIUM_LANGUAGE": (r"[a-z]{2,3}(_[A-Za-z]{2,4})?", "like de or pt_BR"),
    "PODIUM_LOCALE_DIR": _ANY,
    "PODIUM_MAX_UPLOAD_MB": _POSITIVE,
    "PODIUM_MAX_UNPACKED_MB": _POSITIVE,
    "PODIUM_MAX_ROWS": _POSITIVE,
    "PODIUM_MAX_COLUMNS": _POSITIVE,
    "PODIUM_SMTP_HOST": (r"[^/\s]+", "a host name alone"),
    "PODIUM_SMTP_PORT": (r"\d{1,5}", "a port number"),
    "PODIUM_SMTP_SECURITY": ("starttls|tls|none", "starttls, tls or none"),
    "PODIUM_SMTP_USER": _ANY,
    "PODIUM_SMTP_PASSWORD": _ANY,
    "PODIUM_MAIL_FROM": (r".+@.+", "an email address"),
    "PODIUM_S3_BUCKET": (r"[a-z0-9.-]+", "a bucket's name alone"),
    "PODIUM_S3_ENDPOINT": (r"https?://.+", "like https://s3.example.edu"),
    "PODIUM_CAMPUS_NAME": (r".{1,100}", "at most 100 characters"),
    "PODIUM_CAMPUS_DOMAINS": (r"[\w. -]+", "mail domains separated by spaces, like example.edu"),
    "PODIUM_OIDC_ISSUER": (_SECURE_URL, "like https://login.example.edu"),
    "PODIUM_OIDC_CLIENT_ID": _ANY,
    "PODIUM_OIDC_CLIENT_SECRET": _ANY,
    "PODIUM_SAML_METADATA": (
        rf"{_SECURE_URL}|(/|[A-Za-z]:\\).+",
        "an https:// address or a file's full path",
    ),
}
_NEEDS = {"PODIUM_OIDC_ISSUER": "PODIUM_OIDC_CLIENT_ID", "PODIUM_SAML_METADATA": "PODIUM_URL"}


def malformed_variables(environment: Mapping[str, str]) -> Iterator[str]:
    """A message for each bad variable. The value is never repeated, as it may hold a password."""
    for name, (pattern, wanted) in VARIABLES.items():
        if (value := environment.get(name)) and not re.fullmatch(pattern, value, re.DOTALL):
            yield f"{name} must be {wanted}."
    for name, needed in _NEEDS.items():
        if environment.get(name) and not environment.get(needed):
            yield f"{name} needs {needed} too."
    if environment.get("PODIUM_OIDC_ISSUER") and environment.get("PODIUM_SAML_METADATA"):
        yield "A site has one campus sign-in: set PODIUM_OIDC_ISSUER or PODIUM_SAML_METADATA, not both."


def unknown_variables(environment: Mapping[str, str]) -> Iterator[tuple[str, str | None]]:
    """Each unknown PODIUM_ variable, with the one that was probably meant."""
    for name in environment:
        if name.startswith("PODIUM_") and name not in VARIABLES:
            yield name, next(iter(get_close_matches(name, VARIABLES, n=1, cutoff=0.75)), None)
