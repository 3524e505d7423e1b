"""Tokens, each kept for its own site in a file that only its owner can read."""

import getpass
import json
import os
import re
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from .connection import Connection
from .errors import problem

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HOST = re.compile(r"([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?", re.ASCII)


def config_dir() -> Path:
    return Path(os.environ.get("PODIUM_CONFIG_DIR") or Path.home() / ".config" / "podium")


def site_of(address: str) -> str:
    """The scheme, host and port of any page of a site, in one spelling."""
    address = address.strip().lower()
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        scheme = parts.scheme or ("http" if parts.hostname in _LOOPBACK else "https")
        usual_port = {"http": 80, "https": 443}[scheme]
        if _HOST.fullmatch(parts.netloc) and parts.port != 0:
            return f"{scheme}://{parts.netloc.removesuffix(f':{usual_port}')}"
    except (ValueError, KeyError):
        pass
    raise problem("bad_address", "That is not a site's address. Give one like https://podium.example.edu.")


def saved_connection(address: str | None = None) -> Connection:
    """Connects to the site named, or else PODIUM_SITE, or else that of the last login."""
    site = chosen_site(address)
    if token := known_token(site):
        return Connection(site, token)
    hint = " PODIUM_TOKEN is used only for the site that PODIUM_SITE names." * ("PODIUM_TOKEN" in os.environ)
    raise problem("not_signed_in", f"You have no token for {site}. Run: podium login {site}{hint}")


def chosen_site(address: str | None) -> str:
    if address := address or os.environ.get("PODIUM_SITE") or next(reversed(_saved()), None):
        return site_of(address)
    raise problem("not_signed_in", "No site is chosen. Run: podium login ADDRESS")


def known_token(site: str) -> str | None:
    named, token = os.environ.get("PODIUM_SITE"), os.environ.get("PODIUM_TOKEN")
    return checked_token(token) if named and token and site_of(named) == site else _saved().get(site)


def checked_token(text: str) -> str:
    """Refuses all but a Podium token: a password or another service's key must not leave this computer."""
    if not re.fullmatch(r"podium_[\w-]+", text.strip(), re.ASCII):
        raise problem("bad_token", "That is not a Podium token, which starts with podium_. Nothing was sent.")
    return text.strip()


def ask_for_token(site: str) -> str:
    if site.startswith("http:") and urlsplit(site).hostname not in _LOOPBACK:
        print(f"{site} is not encrypted: others on this network could read the token.", file=sys.stderr)
    if sys.stdin.isatty() or "ipykernel" in sys.modules:
        return checked_token(getpass.getpass(f"Make a token at {site}/account and paste it here: "))
    return checked_token(sys.stdin.readline())


def log_in(site: str, token: str) -> Connection:
    """Saves the token once the site has accepted it, and makes the site the default."""
    connection = Connection(site, checked_token(token))
    connection.get("/competitions")
    _save(_without(site) | {site: connection.token})
    return connection


def log_out(site: str) -> None:
    _save(_without(site))


def _without(site: str) -> dict[str, str]:
    return {other: token for other, token in _saved().items() if other != site}


def _saved() -> dict[str, str]:
    """Tokens by site, in the order of logging in."""
    path = config_dir() / "tokens.json"
    try:
        return {site: str(token) for site, token in json.loads(path.read_bytes()).items()}
    except FileNotFoundError:
        return {}
    except (ValueError, AttributeError):
        raise problem("damaged_tokens", f"{path} is damaged. Delete it, and log in again.") from None


def _save(tokens: dict[str, str]) -> None:
    config_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=config_dir())  # private from its first moment
    with os.fdopen(descriptor, "w") as file:
        json.dump(tokens, file, indent=1)
    Path(partial).replace(config_dir() / "tokens.json")
