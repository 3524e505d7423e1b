import subprocess
import sys
import time

import pytest
from flask import redirect

from competition.identities import remote
from competition.identities.remote import RemoteFault
from competition.identities.tokens import KeySet
from tests.support.outside import Outside
from tests.support.sites import ROOT


@pytest.fixture
def server():
    started = Outside()
    yield started
    started.stop()


def test_an_answer_is_bounded_and_never_followed_elsewhere(server, monkeypatch):
    def drip():
        for _ in range(100):
            time.sleep(0.03)
            yield b" "

    monkeypatch.setattr(remote, "TIMEOUT_SECONDS", 0.5)
    monkeypatch.setattr(remote, "MAX_BYTES", 1000)
    server.route("/slow", drip)
    server.route("/long", lambda: "x" * 1001)
    server.route("/moved", lambda: redirect("/long"))
    for path, reason in (
        ("slow", "too slowly|within 0.5 s"),
        ("long", "too much"),
        ("moved", "answered 302"),
    ):
        with pytest.raises(RemoteFault, match=reason):
            remote.call("GET", f"{server.url}/{path}")


def test_only_a_readable_document_is_kept(server):
    answers = iter(["Down for maintenance", {"keys": []}, {"keys": [{}]}])
    server.route("/keys", lambda: next(answers))

    def fetch():
        return remote.cached_document(f"{server.url}/keys", lambda answer: answer.read_as(KeySet)).keys

    with pytest.raises(RemoteFault, match="other than JSON"):
        fetch()
    assert fetch() == fetch() == []


def test_starting_finds_the_periodic_tasks_and_loads_none_of_the_libraries():
    program = (
        "import sys, django; django.setup(); import competition.config.urls; "
        "from competition.core import jobs, sweep; jobs.handlers(); "
        "assert {'start_due_deliveries', 'delete_old_handshakes'} <= {d.__name__ for d in sweep._tasks}; "
        "print(*{'jwt', 'cryptography.hazmat', 'requests', 'onelogin', 'scipy', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split() == []
