from html import unescape

import pytest
from django.test import Client

from competition.accounts.actions import set_verified
from competition.accounts.models import User
from competition.core.environment import malformed_variables
from competition.identities import oidc
from tests.support.campus import Campus
from tests.support.cast import Person
from tests.support.outside import BAD_TOKENS


@pytest.fixture
def campus(db, settings):
    provider = Campus()
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = (
        provider.url,
        "podium-client",
        provider.secret,
    )
    settings.CAMPUS_NAME = "Example University"
    yield provider
    provider.stop()


def test_without_settings_there_is_no_campus(db):
    assert "/campus" not in Client().get("/sign-in").text
    for path in ("sign-in", "oidc", "saml", "saml/metadata"):
        assert Client().get(f"/campus/{path}").status_code == 404


def test_signing_in_makes_one_account_and_returns_to_the_page(campus):
    assert 'href="/campus/sign-in?next=/account"' in Client().get("/sign-in?next=/account").text
    first = campus.sign_in("dee", query="next=/account")
    assert (first.user.email, first.user.name, first.user.is_verified) == ("dee@example.org", "Dee", True)
    assert first.request["PATH_INFO"] == "/account"
    assert not first.user.can_create_courses
    for target in ("//elsewhere.example", "https://elsewhere.example", "/\\elsewhere.example", "/%00"):
        again = campus.sign_in("dee", choice=None, query=f"next={target}", email="new@example.org")
        assert (again.user, again.redirect_chain[-1][0]) == (first.user, "/")


def test_bad_tokens_are_refused_with_their_cause(campus):
    for case, (claims, signing, reason) in BAD_TOKENS.items():
        page = campus.sign_in("dee", signing=signing, **claims)
        assert (page.status_code, reason in unescape(page.text)) == (403, True), case
    assert not User.objects.exists()


def test_an_answer_works_once_and_only_in_its_own_browser(campus):
    client = Client()
    answer = campus.answer(client, "dee")
    assert "another browser" in Client().get(answer).text
    assert "another issuer" in client.get(f"{answer}&iss=https://elsewhere.example").text
    assert "you cancelled" in client.get(answer.replace("code=", "error=")).text
    assert client.get(answer).status_code == 303
    assert "already used" in client.get(answer).text


def test_a_provider_that_is_set_up_wrongly_is_named(campus, settings):
    settings.OIDC_CLIENT_SECRET = "wrong"
    page = campus.sign_in("dee")
    assert page.status_code == 502
    assert "invalid_client" in page.text
    settings.OIDC_ISSUER = campus.url.replace("127.0.0.1", "localhost")
    assert "not PODIUM_OIDC_ISSUER" in Client().get("/campus/sign-in").text


def test_a_provider_on_https_cannot_have_podium_call_this_machine(campus, settings, monkeypatch):
    settings.OIDC_ISSUER = campus.described["issuer"] = campus.url.replace("http", "https")
    monkeypatch.setattr(oidc, "cached_document", lambda url, read: oidc.ProviderMetadata(**campus.describe()))
    assert "gave an address that is not https" in Client().get("/campus/sign-in").text


def test_a_provider_with_one_key_need_not_name_it(campus):
    assert campus.sign_in("dee", signing={"kid": ""}).user


def test_only_a_bearer_token_is_used(campus):
    campus.token_type = "DPoP"
    assert "unusable “token_type”" in campus.sign_in("dee").text


def test_the_profile_may_come_apart_and_the_secret_in_the_form(campus):
    campus.described = {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
    campus.profile = {
        "sub": "id-dee",
        "email": "Dee@Example.org",
        "given_name": "Dee",
        "family_name": "D\0ay",
    }
    user = campus.sign_in("dee", email=None).user
    assert (user.email, user.name, user.is_verified) == ("dee@example.org", "Dee Day", False)
    assert "another person" in campus.sign_in("eve", email=None).text


@pytest.mark.parametrize(
    ("says", "domains", "expected"),
    [
        (None, [], False),
        (None, ["example.org"], True),
        (None, ["ample.org"], False),
        (False, ["example.org"], False),
        ("false", [], False),
    ],
)
def test_when_an_address_counts_as_verified(campus, settings, says, domains, expected):
    settings.CAMPUS_DOMAINS = domains
    assert campus.sign_in("dee", email_verified=says).user.is_verified == expected


@pytest.mark.parametrize("inside", [True, False])
@pytest.mark.parametrize("outside", [True, False])
def test_an_equal_address_joins_nothing_and_locks_nobody_out(campus, inside, outside):
    earlier = Person("dee", is_verified=inside).user
    assert campus.sign_in("dee", choice="link", email_verified=outside).user is None
    separate = campus.sign_in("dee", email_verified=outside).user
    assert separate != earlier
    assert separate.email.endswith(".invalid")
    assert not separate.is_verified
    assert campus.sign_in("dee", choice=None).user == separate
    assert not earlier.identities.exists()


def test_linking_and_unlinking(campus):
    ann, bob = Person("ann"), Person("bob")
    assert campus.sign_in("ann", ann.web, "link", query="link").user.is_verified
    assert campus.sign_in("ann", choice=None).user == ann.user
    refusal = campus.sign_in("ann", bob.web, "link", query="link")
    assert (refusal.status_code, refusal.user) == (403, bob.user)
    assert campus.sign_in("cy", bob.web, "switch").user is None
    (identity,) = ann.get("/me/identities").json()
    assert "Example University" in ann.web.get("/account/links").text
    assert bob.delete(f"/me/identities/{identity['id']}").status_code == 404
    ann.web.post(f"/account/links/{identity['id']}/unlink")
    assert campus.sign_in("ann", choice=None).user is None


def test_recovering_an_account_shuts_out_whoever_made_it(campus):
    squatted = campus.sign_in("mallory", email="dee@example.org", email_verified=False).user
    assert campus.sign_in("mallory", choice=None).user == squatted
    squatted.set_password("the owner's new one")
    squatted.save()
    set_verified(squatted, True)
    owner = Client()
    owner.force_login(squatted)
    assert campus.sign_in("dee", owner, "link").status_code == 200
    assert [identity.subject for identity in squatted.identities.all()] == ["id-dee"]
    assert campus.sign_in("mallory", choice=None).user is None


def test_a_verified_account_keeps_its_link_through_a_new_password_but_not_once_closed(campus):
    user = campus.sign_in("dee").user
    user.set_password("a new one")
    user.save()
    assert campus.sign_in("dee", choice=None).user == user
    User.objects.update(is_active=False)
    assert campus.sign_in("dee").status_code == 403


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({"OIDC_ISSUER": "http://login.example.edu", "OIDC_CLIENT_ID": "x"}, "must be like https"),
        ({"OIDC_ISSUER": "https://login.example.edu"}, "needs PODIUM_OIDC_CLIENT_ID"),
        ({"SAML_METADATA": "/etc/idp.xml"}, "needs PODIUM_URL"),
    ],
)
def test_a_mistaken_setting_gets_a_complaint(variables, complaint):
    (found,) = malformed_variables({f"PODIUM_{name}": value for name, value in variables.items()})
    assert complaint in found
