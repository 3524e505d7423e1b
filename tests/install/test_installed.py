"""Installed away from the checkout, `podium serve --demo` works."""

import re
import shutil
import subprocess
import sys
import venv
from zipfile import ZipFile

import pytest
import requests

from tests.support.sites import ROOT
from tests.support.skips import NO_PACKAGE_INDEX


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_a_wheel_built_from_git_has_every_committed_file(tmp_path):
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("this is not a git checkout")
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    run(sys.executable, "-m", "pip", "wheel", *offline, f"git+{ROOT.as_uri()}", cwd=tmp_path)
    with ZipFile(*tmp_path.glob("*.whl")) as wheel:
        packed = {name.removeprefix("competition/_bundled/") for name in wheel.namelist()}
    folders = ("competition", "scoring", "templates", "fixtures")
    committed = run("git", "ls-tree", "-r", "--name-only", "HEAD", *folders, cwd=ROOT).splitlines()
    assert "fixtures/randhie.csv" in committed
    assert set(committed) - packed == set()


@pytest.fixture
def podium(tmp_path, monkeypatch):
    """The command, installed as the README says, in a virtual environment that sees no other."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create(folder := tmp_path / "environment", with_pip=True)
    pip, pins = [folder / "bin" / "python", "-m", "pip"], ["--constraint", ROOT / "requirements.txt"]
    probe = [*pip, "download", *pins, "--no-deps", "--no-cache-dir", "--retries=1", "--timeout=10", "django"]
    if subprocess.run(probe, cwd=tmp_path, capture_output=True).returncode:
        pytest.skip(NO_PACKAGE_INDEX)
    run(*pip, "install", *pins, "--no-compile", ROOT, cwd=tmp_path)
    yield folder / "bin" / "podium"
    shutil.rmtree(folder)  # pytest would keep the last three, of some hundred megabytes each


@pytest.mark.thorough
def test_a_clean_installation_scores_and_serves_the_demo(podium, new_site, tmp_path):
    assert "--metric" in run(podium, "score", "--help", cwd=tmp_path)
    demo = new_site(command=[podium], DATABASE_URL="postgres://unused.invalid/x")
    demo.serve("--demo")
    email, password = re.search(r"Sign in as (student\S+) with the password (\S+)", demo.output).groups()
    browser = requests.Session()
    browser.get(f"{demo.url}/sign-in")
    fields = {"username": email, "password": password, "csrfmiddlewaretoken": browser.cookies["podium_csrf"]}
    home = browser.post(f"{demo.url}/sign-in", fields).text
    assert home.count(">Open<") >= 2
    assert ">Revealed<" in home
    for slug in ("doctor-visits", "who-sees-a-doctor", "physical-limitations"):
        assert browser.get(f"{demo.url}/c/{slug}/leaderboard").text.count('class="number score"') >= 8
    assert browser.get(f"{demo.url}/static/podium/podium.css").ok
    assert [path.name for path in (demo.folder / "data").iterdir()] == ["demo"]
