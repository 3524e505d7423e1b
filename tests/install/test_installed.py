"""Installed away from the checkout, `podium serve --demo` works."""

import re
import shutil
import site
import subprocess
import sys
import venv

import pytest
import requests

from tests.support.sites import ROOT


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install(folder, *arguments):
    """Into a new virtual environment. Gives its `podium` command and its folder of packages."""
    venv.create(folder)
    # The dependencies are borrowed to save minutes. The checkout is not: nested .pth files aren't read.
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed"]
    run(folder / "bin" / "python", "-m", "pip", "install", *offline, *arguments, cwd=folder)
    return folder / "bin" / "podium", packages


def test_an_installation_from_git_has_every_committed_file(tmp_path):
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("This is not a git checkout")
    podium, packages = install(tmp_path, "--no-compile", f"git+{ROOT.as_uri()}")
    bundle = packages / "competition" / "_bundled"
    places = {"competition": packages, "scoring": packages, "templates": bundle, "fixtures": bundle}
    committed = run("git", "ls-tree", "-r", "--name-only", "HEAD", *places, cwd=ROOT).splitlines()
    assert "fixtures/randhie.csv" in committed
    assert [name for name in committed if not (places[name.split("/")[0]] / name).exists()] == []
    assert "--metric" in run(podium, "score", "--help", cwd=tmp_path)


def test_the_demo_from_a_wheel(tmp_path, new_site):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    podium, _ = install(tmp_path / "environment", *tmp_path.glob("*.whl"))
    demo = new_site(command=[podium], PYTHONPATH="", DATABASE_URL="postgres://unused.invalid/x")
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
