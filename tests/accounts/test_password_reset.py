from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from competition.accounts.actions import issue_token
from competition.accounts.links import ADMIN_LINKS, MAILED_LINKS
from competition.courses.links import STAFF_LINKS
from tests.support.cast import drain

NEW = {"new_password1": "quite another phrase", "new_password2": "quite another phrase"}


def reset(user, links):
    """The page that asks for the password, and the one after it."""
    browser = Client()
    form = browser.get(links.path(user), follow=True)
    return form.text, browser.post(form.redirect_chain[-1][0], NEW, follow=True).text


@pytest.mark.parametrize("links", [MAILED_LINKS, STAFF_LINKS, ADMIN_LINKS], ids=lambda links: links.route)
@pytest.mark.parametrize("is_verified", [True, False])
def test_a_reset_revokes_every_token_and_says_so(cast, links, is_verified):
    user = cast.ann.user
    user.is_verified = is_verified
    user.set_password("the forgotten one")
    user.save()
    issue_token(user, "Laptop")
    assert cast.ann.get("/me").status_code == 200
    before, after = reset(user, links)
    assert "revokes your 2 API tokens" in before
    assert "API tokens are revoked" in after
    assert (cast.ann.get("/me").status_code, user.tokens.count()) == (401, 0)


def test_the_token_that_came_with_a_new_account_outlasts_its_first_password(cast):
    assert cast.ann.get("/me").status_code == 200
    assert not any("API token" in page for page in reset(cast.ann.user, ADMIN_LINKS))
    assert cast.ann.get("/me").status_code == 200


@pytest.mark.parametrize(("address", "mails"), [("ann@example.org", 1), ("nobody@example.org", 0)])
def test_a_second_request_is_told_that_nothing_was_sent_whoever_it_names(
    cast, settings, mailoutbox, time_machine, address, mails
):
    def ask(typed):
        page = Client().post("/password/forgot", {"email": typed}, follow=True).text
        drain()
        return "on its way" in page, "No new link was sent" in page, len(mailoutbox)

    settings.EMAIL_HOST = "127.0.0.1"
    assert ask(address) == (True, False, mails)
    assert ask(address.upper()) == (False, True, mails)
    time_machine.move_to(timezone.now() + timedelta(minutes=5, seconds=1))
    assert ask(address) == (True, False, 2 * mails)


def test_so_is_a_second_request_to_verify(cast, settings):
    settings.EMAIL_HOST = "127.0.0.1"
    first, second = (cast.ann.web.post("/account/verify", follow=True).text for _ in range(2))
    assert ("on its way" in first, "on its way" in second) == (True, False)
    assert "No new link was sent" in second


@pytest.mark.parametrize("name", ["", "   ", "x" * 101])
def test_a_token_s_bad_name_is_shown_in_its_form(cast, name):
    page = cast.ann.web.post("/account/tokens", {"name": name})
    assert (page.status_code, cast.ann.user.tokens.count()) == (422, 0)
    assert 'id="token_name_error"' in page.text
    assert "Make a token" in page.text
