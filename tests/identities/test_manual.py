"""The manual's settings for campus sign-in are ones that the site reads, and give the addresses it names."""

import re
import runpy
import shlex
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.test import Client

from competition.core.environment import malformed_variables, unknown_variables
from tests.support.campus import Campus
from tests.support.manual import blocks, section
from tests.support.outside import give_site_its_keys
from tests.support.sites import ROOT

MANUAL = section("deployment.md", "Campus sign-in")
OIDC, SAML = blocks(MANUAL, "sh")


@pytest.fixture
def configure(db, settings, monkeypatch):
    def apply(block):
        variables = dict(line.split("=") for line in shlex.split(block))
        assert not [*malformed_variables(variables), *unknown_variables(variables)]
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        for name, value in runpy.run_path(ROOT / "competition" / "config" / "settings.py").items():
            if name.startswith(("CAMPUS_", "OIDC_", "SAML_", "SITE_URL")):
                setattr(settings, name, value)
        assert "Example University" in Client().get("/sign-in").text

    return apply


def test_the_manuals_openid_connect_settings_sign_a_student_in(configure, request):
    campus = Campus()
    request.addfinalizer(campus.stop)
    campus.secret = "from-the-campus"
    configure(OIDC.replace("https://login.example.edu", campus.url))
    asked = dict(parse_qsl(urlsplit(Client().get("/campus/sign-in").url).query))
    assert f"`{asked['redirect_uri']}`" in MANUAL
    assert f"`{asked['scope']}`" in MANUAL
    assert campus.sign_in("dee").user.email == "dee@example.org"


def test_the_manuals_saml_settings_give_the_entity_that_it_names(configure, settings):
    pytest.importorskip("xmlsec", reason="the saml extra is not installed")
    give_site_its_keys()
    configure(SAML)
    entity = re.search(r'entityID="([^"]+)"', Client().get("/campus/saml/metadata").text)[1]
    assert f"`{entity}`" in MANUAL
    assert settings.CAMPUS_DOMAINS == ["example.edu", "students.example.edu"]
