"""`podium kaggle`: the official Kaggle client, pointed at a Podium site and at nothing else.

That client has no setting for another host, and calls out as soon as it is imported. So everything is
arranged before the import, in this process only, and only for the versions that it was tested with.
"""

import os
import sys
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from typing import Any
from urllib.parse import quote

from .connection import Connection
from .credentials import config_dir, saved_connection
from .errors import problem

PINNED = {"kaggle": "2.2.5", "kagglesdk": "0.1.40"}
# The Kaggle client imports six without declaring it.
INSTALL = "pip install " + " ".join(f"{name}=={pinned}" for name, pinned in PINNED.items()) + " six"
_COMMANDS = ("competitions", "c", "config")


def launch(argv: list[str]) -> int:
    if next((word for word in argv if not word.startswith("-")), _COMMANDS[0]) not in _COMMANDS:
        raise problem("not_offered", "Podium answers `podium kaggle competitions ...` only.")
    _require_pinned_versions()
    connection = saved_connection()
    # For a bad token, the Kaggle client would give advice on signing in to Kaggle.
    connection.get("/competitions")
    _hide_kaggle_credentials(connection)
    _confine_to(connection.site)
    sys.argv = ["podium kaggle", *(argv or ["competitions", "--help"])]
    import_module("kaggle.cli").main()
    return 0


def _require_pinned_versions() -> None:
    try:
        if all(version(name) == pinned for name, pinned in PINNED.items()) and version("six"):
            return
    except PackageNotFoundError:
        pass
    raise problem(
        "kaggle_version", f"This needs the Kaggle client that Podium was tested with. Run: {INSTALL}"
    )


def _hide_kaggle_credentials(connection: Connection) -> None:
    """Hides Kaggle's variables, ~/.kaggle and ~/.netrc, and VERBOSE, which would print our token."""
    home = (config_dir() / "kaggle" / quote(connection.site, safe="")).resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in list(os.environ):
        if name.startswith(("KAGGLE_", "NETRC", "VERBOSE")) and name != "KAGGLE_COMPETITION":
            del os.environ[name]
    os.environ.update(dict.fromkeys(("HOME", "USERPROFILE", "KAGGLE_CONFIG_DIR"), str(home)))
    os.environ.update(KAGGLE_API_ENVIRONMENT="LOCALHOST", KAGGLE_API_TOKEN=connection.token)


def _confine_to(site: str) -> None:
    """Every endpoint becomes the site, and any other request, a redirected one included, is stopped."""
    endpoints = import_module("kagglesdk.kaggle_env")._env_to_endpoint
    endpoints.update(dict.fromkeys(endpoints, site))
    adapter = import_module("requests.adapters").HTTPAdapter
    send = adapter.send

    def send_to_site_only(self: Any, request: Any, *arguments: Any, **options: Any) -> Any:
        if not request.url.startswith(f"{site}/"):
            host = "/".join(request.url.split("/")[:3])
            raise ValueError(f"A request to {host} was stopped: `podium kaggle` talks only to {site}.")
        return send(self, request, *arguments, **options)

    adapter.send = send_to_site_only
