import io
import json
import shutil
import socket
import ssl
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from sklearn.metrics import mean_squared_error

from competition.client import PodiumError, connection, credentials
from competition.client.command import main
from competition.submissions.models import Submission
from tests.client.relay import Relay
from tests.support import data
from tests.support.cast import in_days
from tests.support.sites import ROOT


@pytest.fixture
def podium(relay, capsys):
    def run(*argv, status=0):
        assert relay.run(main, list(argv)) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in argv else printed.out + printed.err

    return run


@pytest.fixture
def predictions(contest):
    table = data.noisy(contest.solution, 50)
    table.to_csv("p.csv", index=False)
    return table


def test_submit_prints_score_rank_and_quota(podium, cast, contest, predictions):
    contest.submit(cast.bob)
    expected = data.oracle(mean_squared_error, contest.solution, predictions, "Public")
    text = podium("submit", "wages", "p.csv", "-m", "Zoë's", "--cv-score", "3.5")
    assert f"public mse {expected:.5g}." in text
    assert "public leaderboard: 2 of 2" in text
    assert "Submissions left: 4." in text
    (item,) = podium("submissions", "wages", "--json")["items"]
    assert (item["description"], item["cv_score"], item["private_score"]) == ("Zoë's", 3.5, None)
    assert podium("leaderboard", "wages").splitlines()[2].endswith("you")


def test_errors_are_the_sites_own(podium, cast, contest, predictions):
    predictions[3:].to_csv("short.csv", index=False)
    said = contest.upload(cast.ann, predictions[3:]).json()
    assert podium("validate", "wages", "short.csv", "--json", status=1) == said
    assert said["errors"][0]["message"] in podium("submit", "wages", "short.csv", status=1)
    assert "hidden until the reveal" in podium("leaderboard", "wages", "--board", "private", status=1)
    assert "absent.csv: No such file" in podium("submit", "wages", "absent.csv", status=1)
    assert "names no competition" in podium("download", "../courses", status=1)
    assert not Submission.objects.entries().exists()
    assert [path.name for path in credentials.config_dir().iterdir()] == ["tokens.json"]


@pytest.mark.parametrize("faults", [["drop"], ["cut", (503, {}), "drop"], [(429, {}), (502, {})]])
def test_retries_spend_quota_once(faults, podium, relay, predictions):
    relay.faults["POST"] = list(faults)
    assert podium("submit", "wages", "p.csv", "--json")["remaining"] == 4
    assert relay.keys() == relay.keys()[:1] * (len(faults) + 1)
    assert podium("submit", "wages", "p.csv", "--json")["remaining"] == 3


def test_running_a_broken_off_command_again_spends_nothing(podium, relay, predictions):
    relay.faults["POST"] = ["drop"] * 4
    assert "No answer came" in podium("submit", "wages", "p.csv", status=1)
    assert podium("submit", "wages", "p.csv", "--json")["remaining"] == 4


def test_a_lost_score_says_that_the_file_was_taken(podium, relay, predictions):
    relay.faults["GET"] = ["drop"] * 4
    assert "was taken, so don't send it again" in podium("submit", "wages", "p.csv", status=1)


def test_retry_after_is_obeyed_and_a_used_quota_is_final(podium, relay, contest, predictions, monkeypatch):
    contest.change(daily_limit=1)
    waits = []
    monkeypatch.setattr(connection.time, "sleep", waits.append)
    relay.faults["GET"] = [(503, {"Retry-After": 7}), (429, {"Retry-After": 9}), (429, {"Retry-After": 999})]
    assert "answered 429" in podium("list", status=1)
    assert waits == [7, 9]
    podium("submit", "wages", "p.csv")
    assert "used today's limit of 1" in podium("submit", "wages", "p.csv", status=1)
    assert len(relay.keys()) == 2


def test_a_post_with_no_key_is_tried_once(relay):
    relay.faults["POST"] = ["drop"]
    with pytest.raises(PodiumError, match="No answer"):
        relay.run(credentials.saved_connection().send, "POST", "/courses/join", {"code": "x"})
    assert len(relay.keys()) == 1


def test_a_refusal_before_the_upload_ends_is_read():
    def refuse():
        with listener.accept()[0] as peer:
            peer.recv(1000)
            body = b'{"errors": [{"code": "too_large", "message": "Too large."}]}'
            peer.sendall(b"HTTP/1.1 413 \r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
            peer.shutdown(socket.SHUT_WR)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=refuse, daemon=True).start()
        site = connection.Connection(f"http://127.0.0.1:{listener.getsockname()[1]}", "podium_x")
        with pytest.raises(PodiumError, match="Too large"):
            site.upload("/x", {"file": ("big.csv", bytes(30_000_000))})


def test_a_cut_download_is_fetched_again_under_a_bar(podium, relay, contest, monkeypatch):
    relay.faults["GET"] = ["cut"]
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert f"test.csv [{'#' * 24}] 100%" in podium("download", f"{relay.url}/c/wages/data", "test.csv")
    assert data.from_csv(Path("test.csv").read_bytes()).equals(contest.file("test.csv"))


def test_a_token_goes_to_its_own_site_alone(podium, relay, monkeypatch):
    assert stat.S_IMODE((credentials.config_dir() / "tokens.json").stat().st_mode) == 0o600
    with Relay() as other:
        relay.faults["GET"] = [(307, {"Location": f"{other.url}/api/v1/competitions"})]
        assert "never follows a redirect" in podium("list", status=1)
        monkeypatch.setenv("PODIUM_TOKEN", relay.token)
        assert "no token for" in podium("list", "--site", other.url, status=1)
        monkeypatch.setenv("PODIUM_SITE", relay.url)
        assert "no token for" in podium("download", f"{other.url}/c/wages/", status=1)
        other.handle_request()
        assert other.seen == []


def test_a_token_goes_only_to_a_trusted_certificate(podium, relay, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on the PATH")
    make = "openssl req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=test"
    subprocess.run([*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert", "key")
    relay.socket = context.wrap_socket(relay.socket, server_side=True)
    relay.seen.clear()
    monkeypatch.setenv("PODIUM_SITE", relay.url.replace("http", "https"))
    monkeypatch.setenv("PODIUM_TOKEN", relay.token)
    assert "can't be trusted" in podium("list", status=1)
    assert relay.seen == []
    monkeypatch.setenv("SSL_CERT_FILE", "cert")
    assert podium("list", "--json") == {"items": []}


def test_login_keeps_only_a_token_that_works(podium, relay, monkeypatch):
    podium("logout")
    for typed, said in [("KGAT_12345", "Nothing was sent"), ("podium_0", "Send a valid token")]:
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        assert said in podium("login", relay.url, status=1)
        assert "podium login" in podium("list", status=1)
    assert not any("KGAT" in str(headers) for *_, headers in relay.seen)


def test_another_teams_name_cant_steer_the_terminal(podium, cast, contest):
    contest.submit(cast.bob)
    contest.competition.teams.update(name="\x1b[2JBob")
    contest.submit(cast.ann)
    assert " [2JBob" in podium("leaderboard", "wages")


@pytest.mark.parametrize(
    ("address", "site"),
    [
        ("Podium.example.edu", "https://podium.example.edu"),
        ("https://podium.example.edu:443/c/wages/", "https://podium.example.edu"),
        ("localhost:8000", "http://localhost:8000"),
        ("http://[::1]:8000/", "http://[::1]:8000"),
        *((bad, None) for bad in ("", "file:///etc", "https://a.example@b.example", "a b", "host:99999")),
    ],
)
def test_a_sites_address_is_normalised_or_refused(address, site):
    if site:
        assert credentials.site_of(address) == site
    else:
        with pytest.raises(PodiumError, match="not a site's address"):
            credentials.site_of(address)


def test_the_commands_import_nothing_heavy():
    command = [sys.executable, "-X", "importtime", ROOT / "manage.py", "submit", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "competition.client.connection" in imports
    assert not {"django", "numpy", "pandas", "scoring"} & set(imports.split())


def test_a_late_upload_is_marked(podium, cast, contest, predictions):
    contest.submit(cast.ann, data.noisy(contest.solution, 99))
    contest.change(late_days=2, deadline=in_days(-1))
    assert "It is late. It is not a final pick" in podium("submit", "wages", "p.csv")
    assert podium("submissions", "wages").count("(late)") == 1
    assert "you, late" in podium("leaderboard", "wages")


def test_handing_in(podium, cast, contest, predictions):
    cast.teacher.post(f"{contest.path}/hand-ins", title="Final report")
    assert "due" in podium("hand-ins", "wages")
    assert podium("hand-in", "wages", "final report", "p.csv").strip() == "Handed in p.csv. It counts."
    assert "handed in" in podium("hand-ins", "wages")


def test_submitting_names_the_code_that_a_final_pick_lacks(podium, cast, contest, predictions):
    for settings in ({"title": "Report"}, {"title": "Code", "for_picks": True}):
        cast.teacher.post(f"{contest.path}/hand-ins", **settings)
    said = podium("submit", "wages", "p.csv")
    assert "needs a file for “Code”" in said
    assert "Report" not in said
