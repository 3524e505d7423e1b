"""Correcting a mistyped address, which must open nobody's account or place."""

import pytest
from django.test import Client

from competition.accounts.actions import set_verified, verify_address
from competition.accounts.links import MAILED_LINKS, verification_path
from competition.accounts.models import User
from competition.core.refusals import NotReady
from competition.people.addresses import correct_own_address
from tests.courses.office import PASSWORD, Office, account, link_in, set_password, sign_up
from tests.support.cast import Person, drain, error_codes

DEE = "Name,Email\nDee Dunn,dee@uni.edu\n"


@pytest.fixture
def ann(cast):
    cast.ann.user.set_password(PASSWORD)
    cast.ann.user.save()
    return cast.ann


def correct(person, email, password=PASSWORD):
    return person.put("/me/address", email=email, password=password)


def test_a_student_corrects_a_typo_and_verifies_their_way_into_their_place(cast, settings, mailoutbox):
    settings.EMAIL_HOST, office = "mail.invalid", Office(cast)
    office.enrol(DEE)
    browser, _ = sign_up(f"/join/{cast.course.join_code}", "dee@uni.eud")
    assert "/account/address" in browser.get("/account").text
    assert browser.post("/account/address", {"email": "Dee@uni.edu", "password": PASSWORD}).url == "/account"
    assert office.log()[0] == "Changed the address of an account from dee@uni.eud to dee@uni.edu."
    assert [one["place"]["name"] for one in office.waiting()] == ["Dee Dunn"]
    assert office.person("Dee Dunn")["joined_at"] is None
    assert Client().login(username="dee@uni.edu", password=PASSWORD)
    drain()
    browser.post(link_in(mailoutbox[0]))
    assert office.person("Dee Dunn")["account_email"] == "dee@uni.edu"
    cast.teacher.post(office.url("Dee Dunn", "/anonymise"))
    assert "uni.e" not in str(office.log())


@pytest.mark.parametrize(
    ("email", "password", "code"),
    [("new@uni.edu", "guess", "password"), ("BOB@example.org", PASSWORD, "email"), ("x", PASSWORD, "email")],
)
def test_changing_an_address_takes_the_password_and_a_free_address(ann, email, password, code):
    assert error_codes(correct(ann, email, password)) == [code]
    assert ann.get("/me").json()["email"] == "ann@example.org"


def test_passwords_can_t_be_guessed_here(ann):
    statuses = [correct(ann, "new@uni.edu", "guess").status_code for _try in range(11)]
    assert statuses == [422] * 10 + [429]


def test_only_an_administrator_changes_a_verified_address(cast, ann):
    set_verified(ann.user, True)
    assert correct(ann, "new@uni.edu").status_code == 403
    url = f"/accounts/{ann.user.pk}/address"
    assert cast.teacher.put(url, email="new@uni.edu").status_code == 403
    admin = Person("admin", is_admin=True)
    answer = admin.put(url, email="new@uni.edu").json()
    assert (answer["email"], answer["is_verified"]) == ("new@uni.edu", False)
    stale = {"email": "other@uni.edu", "initial-email": "ann@example.org"}
    assert admin.web.post(f"/admin{url}", stale).status_code == 409


def test_links_to_the_old_address_prove_nothing_of_the_new_one(ann):
    verification, reset = verification_path(ann.user), MAILED_LINKS.path(ann.user)
    correct(ann, "dee@uni.edu")
    assert ann.put("/me/verification", link=verification).status_code == 404
    assert not set_password(reset)
    verify_address(ann.user, verification.rpartition("/")[2])  # by a request that began before the change
    assert not account("dee@uni.edu").is_verified


def test_a_change_that_began_before_the_account_was_recovered_is_refused(ann):
    set_verified(User.objects.get(pk=ann.user.pk), True)
    with pytest.raises(NotReady):
        correct_own_address(ann.user, "new@uni.edu", PASSWORD)


def test_the_owner_of_the_new_address_shuts_out_linked_sign_ins(ann):
    ann.user.identities.create(provider="campus", subject="ann", label="Campus")
    correct(ann, "dee@uni.edu")
    assert set_password(MAILED_LINKS.path(account("dee@uni.edu")))
    assert not ann.user.identities.exists()


def test_approval_is_of_the_address_that_staff_saw(cast, ann):
    office = Office(cast)
    office.enrol(DEE + "Ann Abbot,ann@example.org\n")
    page, pk = f"{office.path}/people/requests", ann.user.pk
    assert f'name="email-{pk}" value="ann@example.org"' in cast.assistant.web.get(page).text
    correct(ann, "dee@uni.edu")
    answers = [
        cast.assistant.web.post(page, {"user": pk, f"email-{pk}": "ann@example.org"}),
        cast.assistant.post(f"{office.path}/requests/approve", users=[pk], emails=["ann@example.org"]),
    ]
    assert [answer.status_code for answer in answers] == [409, 409]
    assert office.person("Dee Dunn")["joined_at"] is None
