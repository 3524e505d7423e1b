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


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo(source, tmp_path, new_site):
    if source == "wheel":
        run(
            sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT
        )
        (requirement,) = tmp_path.glob("*.whl")
    elif shutil.which("git") and (ROOT / ".git").exists():
        requirement = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("This is not a git checkout")
    environment = tmp_path / "environment"
    venv.create(environment)
    # The dependencies are borrowed to save minutes. The checkout is not: nested .pth files aren't read.
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    pip = [environment / "bin" / "python", "-m", "pip"]
    run(
        *pip,
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--ignore-installed",
        requirement,
        cwd=tmp_path,
    )
    assert (packages / "competition" / "_bundled" / "fixtures" / "randhie.csv").exists()

    demo = new_site(
        command=[environment / "bin" / "podium"], PYTHONPATH="", DATABASE_URL="postgres://unused.invalid/x"
    )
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
