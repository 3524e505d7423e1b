"""One's own account, administration, and staff's watch over a competition."""

from urllib.parse import urlsplit

import pytest
from django.test import Client

from competition.core.models import Status
from competition.submissions.models import Submission
from tests.support.cast import Person, drain


@pytest.fixture
def admin(cast):
    return Person("admin", is_admin=True)


def test_a_token_is_shown_once_and_only_its_owner_revokes_it(cast):
    made = cast.ann.post("/me/tokens", name="Laptop").json()
    laptop = Client(headers={"Authorization": f"Bearer {made['token']}"})
    assert laptop.get("/api/v1/me").json()["email"] == "ann@example.org"
    listed = cast.ann.get("/me/tokens")
    assert [token["name"] for token in listed.json()["items"]] == ["test", "Laptop"]
    assert made["token"] not in listed.text
    assert cast.bob.delete(f"/me/tokens/{made['id']}").status_code == 404
    assert cast.ann.delete(f"/me/tokens/{made['id']}").status_code == 204
    assert laptop.get("/api/v1/me").status_code == 401


def test_name_and_address(cast, settings, mailoutbox):
    assert cast.ann.patch("/me", name="x" * 151).status_code == 422
    cast.ann.patch("/me", name=" Ann Lee ")
    assert cast.ann.get("/me").json()["name"] == "Ann Lee"
    settings.EMAIL_HOST, settings.SITE_URL = "127.0.0.1", "http://testserver"
    assert cast.ann.post("/me/verification").status_code == 202
    drain()
    (link,) = (word for word in mailoutbox[0].body.split() if "/verify/" in word)
    assert cast.bob.put("/me/verification", link=link).status_code == 404
    assert cast.ann.put("/me/verification", link=link).json()["is_verified"]


def test_instructors_and_password_links(cast, admin):
    made = admin.post("/instructors", email="New@example.org", name="New").json()
    again = admin.post(f"/accounts/{made['account']['id']}/password-link").json()
    for answer in (made, again):
        assert (answer["account"]["email"], answer["account"]["is_instructor"]) == ("new@example.org", True)
        assert Client().get(urlsplit(answer["password_link"]).path, follow=True).context["validlink"]
    assert admin.post("/instructors", email="teacher@example.org", is_instructor=False).status_code == 200
    assert cast.teacher.post("/courses", name="More", timezone="UTC").status_code == 403


def test_administration_is_for_administrators(cast, admin):
    for person, status in ((cast.ann, 403), (cast.teacher, 403), (admin, 200)):
        assert person.get("/status").status_code == status
        assert person.post("/instructors", email="bob@example.org").status_code == status
        assert person.post(f"/accounts/{cast.bob.user.pk}/password-link").status_code == status


def test_staff_count_and_retry_failures(cast, contest):
    ids = [contest.upload(person).json()["id"] for person in (cast.ann, cast.ann, cast.bob)]
    Submission.objects.filter(pk__in=ids[:2]).update(status=Status.FAILED)
    status = cast.assistant.get(f"{contest.path}/status").json()
    assert "still open" in status.pop("reveal_obstacle")
    assert (status.pop("reveal_warnings"), status.pop("reveal_hold")) == ([], None)
    assert status == {
        "students": 3,
        "teams": 2,
        "scored": 0,
        "pending": 1,
        "failed": 2,
        "awaiting_outcomes": 0,
    }
    for person, refusal in ((cast.ann, 403), (cast.colleague, 404)):
        assert person.get(f"{contest.path}/status").status_code == refusal
        assert person.get(f"{contest.path}/log").status_code == refusal
        assert person.post(f"{contest.path}/retry-failed").status_code == refusal
    assert cast.assistant.post(f"{contest.path}/retry-failed").json() == {"retried": 2}
    drain(jobs=False)
    assert cast.assistant.get(f"{contest.path}/status").json()["scored"] == 3
    cast.draft(title="Another")
    assert "Retried all" in cast.teacher.get(f"{contest.path}/log").json()["items"][0]["text"]
