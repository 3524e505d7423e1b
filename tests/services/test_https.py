"""The site behind the compose file's own Caddyfile, with a certificate that Caddy signs itself."""

import os
import shutil
import subprocess

import pytest
import requests

from tests.support.browser import PASSWORD
from tests.support.services import free_port, wait_for
from tests.support.sites import ROOT


@pytest.fixture
def behind_caddy(new_site, tmp_path):
    if not shutil.which("caddy"):
        pytest.skip("Caddy is not installed")
    url = f"https://localhost:{free_port()}"
    site = new_site(PODIUM_URL=url).serve()
    local = "{\nadmin off\nlocal_certs\nskip_install_trust\n"
    local += "auto_https disable_redirects\ndefault_bind 127.0.0.1\n}\n"
    (tmp_path / "Caddyfile").write_text(local + (ROOT / "Caddyfile").read_text())
    own = {
        "PODIUM_URL": url,
        "PODIUM_UPSTREAM": f"127.0.0.1:{site.port}",
        "XDG_DATA_HOME": tmp_path,
        "XDG_CONFIG_HOME": tmp_path,
    }
    with subprocess.Popen(
        ["caddy", "run"], cwd=tmp_path, env=os.environ | own, stderr=subprocess.DEVNULL
    ) as caddy:
        browser = requests.Session()
        browser.trust_env, browser.verify = False, str(tmp_path / "caddy/pki/authorities/local/root.crt")
        try:
            wait_for(lambda: browser.get(f"{url}/healthz").ok, "Caddy", ignoring=OSError)
            yield site, url, browser
        finally:
            caddy.kill()


@pytest.mark.thorough
def test_signing_up_over_https(behind_caddy):
    site, url, browser = behind_caddy
    assert "no issues" in site.run("check", "--deploy", "--fail-level", "WARNING").stdout
    (link,) = (word for word in site.output.split() if word.startswith(f"{url}/setup/"))
    page = browser.get(link)
    assert "max-age" in page.headers["Strict-Transport-Security"]
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    fields = {
        "name": "Ida",
        "email": "ida@example.org",
        "password": PASSWORD,
        "csrfmiddlewaretoken": browser.cookies["podium_csrf"],
    }
    assert browser.post(link, fields, headers={"Origin": "https://forged.example"}).status_code == 403
    assert browser.post(link, fields, headers={"Origin": url}).url == f"{url}/courses/new"
    assert all(cookie.secure for cookie in browser.cookies)
    assert (
        requests.get(f"{site.url}/sign-in", allow_redirects=False).headers["Location"].startswith("https://")
    )
