"""Every kind of error gets a page of the site's own."""

from unittest.mock import patch

import pytest
from django.db import OperationalError
from django.test import Client


def is_designed(response, status, title):
    return (response.status_code, f"<h1>{title}</h1>" in response.text) == (status, True)


def test_refusals_and_wrong_requests(cast, contest, settings):
    web = cast.ann.web
    assert is_designed(web.get("/admin/status"), 403, "You can&#x27;t do that")
    assert is_designed(web.get("/nowhere"), 404, "Nothing here")
    assert is_designed(Client(enforce_csrf_checks=True).post("/join"), 403, "Please try that again")
    settings.DATA_UPLOAD_MAX_NUMBER_FIELDS = 1
    assert is_designed(web.post("/join", {"a": 1, "b": 2, "c": 3}), 400, "That request made no sense")


@pytest.mark.parametrize("path", ["/sign-out", "/account/tokens"])
def test_a_wrong_method(cast, path):
    response = cast.ann.web.get(path)
    assert is_designed(response, 405, "This address is not a page")
    assert "POST" in response["Allow"]


def test_too_many_guesses(db):
    answers = (Client(REMOTE_ADDR="127.0.0.77").get(f"/join/WRONG{number}") for number in range(1000))
    response = next(answer for answer in answers if answer.status_code != 404)
    assert is_designed(response, 429, "Limit reached")
    assert int(response["Retry-After"]) > 0


@pytest.mark.parametrize(
    ("error", "status", "title"),
    [(KeyError("secret"), 500, "Something broke"), (OperationalError("secret"), 503, "Back in a moment")],
)
def test_our_own_faults(cast, error, status, title):
    cast.teacher.user.is_admin = True
    cast.teacher.user.save()
    cast.teacher.web.raise_request_exception = False
    with patch("competition.web.views.administration.vitals", side_effect=error):
        response = cast.teacher.web.get("/admin/status")
    assert is_designed(response, status, title)
    assert "secret" not in response.text
