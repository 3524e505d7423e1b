"""The site under a made-up translation, which shows any marked text that is really a key or a route."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.sites import ROOT

SHOW_A_PAGE = """
import django; django.setup()
from competition.core.uploads import too_large
from competition.web.errors import bare_page
print(bare_page(413, str(too_large())).content.decode())
"""


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


@pytest.fixture(scope="module")
def in_german(tmp_path_factory):
    """The environment of a site whose catalogue puts a sign before each message."""
    if not shutil.which("xgettext"):
        pytest.skip("gettext is not on the PATH")
    folder = tmp_path_factory.mktemp("translated")
    for package in ("competition", "scoring", "templates"):
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "locale").mkdir()
    plain = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    run(sys.executable, "-m", "django", "makemessages", "--locale", "de", cwd=folder, env=plain)
    messages = folder / "locale/de/LC_MESSAGES/django.po"
    signed = re.sub(r'(?m)^(msgstr\S*) "(?!"$)', r'\1 "§', run("msgen", "--no-wrap", messages))
    run("msgfmt", "--check-format", "--output-file", messages.with_suffix(".mo"), "-", input=signed)
    return os.environ | {"PODIUM_LANGUAGE": "de", "PODIUM_LOCALE_DIR": str(folder / "locale")}


@pytest.mark.thorough
def test_templates_and_code_read_one_catalogue(in_german):
    page = run(sys.executable, "-c", SHOW_A_PAGE, cwd=ROOT, env=in_german)
    assert '<html lang="de">' in page
    assert "§Skip to the content" in page
    assert "§The upload is too large: the limit is 200 MB" in page


@pytest.mark.thorough
def test_every_route_works_for_every_role(in_german):
    test = "tests/leaks/test_roles.py::test_every_role_on_every_route"
    assert "1 passed" in run(sys.executable, "-m", "pytest", "--quiet", test, cwd=ROOT, env=in_german)
