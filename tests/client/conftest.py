import os

import pytest

from competition.accounts.actions import issue_token
from competition.client import connection, credentials
from tests.client.relay import Relay


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name in ("PODIUM_SITE", "PODIUM_TOKEN") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PODIUM_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.setattr(connection, "PAUSES", (0, 0, 0))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def relay(cast):
    """Ann is logged in to it."""
    with Relay() as relay:
        relay.token = issue_token(cast.ann.user, "client")
        relay.run(credentials.log_in, relay.url, relay.token)
        yield relay
