"""A form that is sent twice, from a stale page, or after a sign-in has expired."""

from datetime import timedelta

import pytest
import time_machine
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from competition.accounts.models import User
from competition.hosting.models import Competition
from competition.notices.models import Post
from competition.web.models import FormReceipt
from tests.support import data
from tests.support.cast import as_file
from tests.support.pages import form_values

PASSWORD = "correct horse battery"


def browser_of(person=None):
    client = Client(enforce_csrf_checks=True, headers={"Origin": "http://testserver"})
    if person:
        client.force_login(person.user)
    return client


@pytest.mark.parametrize("first_answer_arrives", [True, False])
def test_a_double_tap_on_join_makes_one_account_and_signs_in(cast, first_answer_arrives):
    browser, address = browser_of(), f"/join/{cast.course.join_code}"
    typed = form_values(browser.get(address)) | {
        "name": "Di",
        "email": "di@example.org",
        "password": PASSWORD,
    }
    cookies = browser.cookies.output(header="", sep=";")
    browser.post(address, typed)
    if not first_answer_arrives:
        browser.cookies.clear()
        browser.cookies.load(cookies)
    second = browser.post(address, typed, follow=True)
    assert (second.status_code, second.request["PATH_INFO"]) == (200, f"/courses/{cast.course.slug}/")
    assert "You have joined" in second.text
    assert User.objects.filter(email="di@example.org").count() == 1


def test_reloading_a_new_token_shows_the_same_one_and_stores_no_secret(cast):
    browser = browser_of(cast.ann)
    typed = form_values(browser.get("/account"))
    first = browser.post("/account/tokens", typed)
    browser.post("/account", form_values(browser.get("/account")) | {"name": "Ann Lee"})
    assert browser.post("/account/tokens", typed).text == first.text
    assert first.context["secret"] not in str(list(FormReceipt.objects.values()))
    with time_machine.travel(timezone.now() + timedelta(minutes=5)):
        late = browser.post("/account/tokens", typed, follow=True)
    assert "not done a second time" in late.text
    assert first.context["secret"] not in late.text
    assert cast.ann.user.tokens.count() == 1


def test_a_token_is_not_shown_again_to_the_next_person_at_the_computer(cast):
    browser = browser_of(cast.ann)
    typed = form_values(browser.get("/account"))
    secret = browser.post("/account/tokens", typed).context["secret"]
    browser.post("/sign-out", typed)
    assert secret not in browser.post("/account/tokens", typed, follow=True).text


def test_a_question_sent_twice_is_asked_once(cast, contest):
    browser, address = browser_of(cast.ann), f"{contest.page}/discussion"
    typed = form_values(browser.get(address)) | {"title": "Units?", "text": "Dollars?"}
    assert browser.post(address, typed).url == browser.post(address, typed).url
    assert Post.objects.count() == 1


def test_a_form_sent_again_after_another_is_carried_out(cast):
    browser = browser_of(cast.ann)
    token = {"csrfmiddlewaretoken": form_values(browser.get("/account"))["csrfmiddlewaretoken"]}
    for name in ("One", "Two", "One"):
        browser.post("/account", token | {"name": name})
    assert User.objects.get(pk=cast.ann.user.pk).name == "One"


def test_a_refused_form_leaves_no_receipt(cast):
    browser = browser_of(cast.ann)
    assert browser.post("/account", form_values(browser.get("/account")) | {"name": ""}).status_code == 422
    assert not FormReceipt.objects.exists()


def test_going_back_from_the_check_up_changes_the_draft(cast):
    browser, address = browser_of(cast.teacher), f"/courses/{cast.course.slug}/new"
    plan = browser.post(address, form_values(browser.get(address)) | {"data": as_file(data.wages())}).url
    for metric in ("mse", "mse", "mae"):
        typed = form_values(browser.get(plan)) | {"target": "wage", "metric": metric}
        assert browser.post(plan, typed).status_code == 302
    assert Competition.objects.get().scoring.metric_name == "mae"


def test_going_back_to_a_generator_asks_before_a_second_draft(cast):
    browser, address = (
        browser_of(cast.teacher),
        f"/courses/{cast.course.slug}/new/simulation/generators/curve",
    )
    typed = form_values(browser.get(address))
    assert browser.post(address, typed).status_code == 302
    asked = browser.post(address, typed | {"title": "Another"})
    assert "has already made" in asked.text
    assert Competition.objects.count() == 1
    browser.post(address, form_values(asked))
    assert Competition.objects.count() == 2


def sign_in(browser, person, page):
    person.user.set_password(PASSWORD)
    person.user.save()
    typed = form_values(page) | {"username": person.user.email, "password": PASSWORD}
    return browser.post("/sign-in", typed, follow=True)


def test_picks_outlast_an_expired_sign_in(cast, contest):
    pick, browser = contest.submit(cast.ann)["id"], browser_of(cast.ann)
    typed = form_values(browser.get(f"{contest.page}/submissions")) | {"picks": pick}
    Session.objects.all().delete()
    turned_away = browser.post(f"{contest.page}/submissions/finals", typed, follow=True)
    assert "nothing was saved" in turned_away.text
    offered = sign_in(browser, cast.ann, turned_away)
    saved = browser.post(offered.context["unsent"]["action"], form_values(offered), follow=True)
    assert "Your final picks are saved" in saved.text
    assert cast.ann.get(f"/submissions/{pick}").json()["is_picked"]


def test_an_upload_after_an_expired_sign_in_asks_for_its_file_and_shows_no_old_score(cast, contest):
    score, browser = contest.submit(cast.ann)["public_score"], browser_of(cast.ann)
    address = f"{contest.page}/submissions"
    typed = form_values(browser.get(address)) | {"file": as_file(data.noisy(contest.solution, 2), "new.csv")}
    Session.objects.all().delete()
    answer = browser.post(address, typed, headers={"HX-Request": "true"})
    offered = sign_in(browser, cast.ann, browser.get(answer["HX-Redirect"]))
    assert "Choose new.csv again" in offered.text
    assert f"{score:g}" not in offered.text


@pytest.mark.parametrize(("origin", "status"), [("http://testserver", 200), ("http://other.example", 403)])
def test_a_reply_from_before_the_present_sign_in_is_kept_unless_another_site_sent_it(
    cast, contest, origin, status
):
    browser, address = browser_of(cast.ann), f"{contest.page}/discussion"
    typed = form_values(browser.get(address)) | {"title": "Units?", "text": "Is it <b>dollars</b>?"}
    sign_in(browser, cast.ann, browser.get("/sign-in"))
    answer = browser.post(address, typed, headers={"Origin": origin}, follow=True)
    assert answer.status_code == status
    assert ("Is it &lt;b&gt;dollars" in answer.text) == (status == 200)
    assert not Post.objects.exists()


def test_a_password_is_never_kept(cast):
    browser = browser_of()
    answer = browser.post("/sign-in", {"csrfmiddlewaretoken": "x" * 64, "password": PASSWORD})
    assert answer.status_code == 403
    assert not Session.objects.exists()


def test_an_unsent_form_outlasts_a_reload_and_goes_once_it_is_sent(cast, contest):
    browser, address = browser_of(cast.ann), f"{contest.page}/discussion"
    typed = form_values(browser.get(address)) | {"title": "Units?", "text": "Is it dollars?"}
    Session.objects.all().delete()
    sign_in(browser, cast.ann, browser.post(address, typed, follow=True))
    reloaded = browser.get("/unsent")
    assert "Is it dollars?" in reloaded.text
    browser.post(address, form_values(reloaded))
    assert Post.objects.count() == 1
    assert browser.get("/unsent").status_code == 302


def test_going_back_to_the_task_keeps_what_was_written_in_settings_since(cast):
    browser, address = browser_of(cast.teacher), f"/courses/{cast.course.slug}/new"
    plan = browser.post(address, form_values(browser.get(address)) | {"data": as_file(data.wages())}).url
    typed = form_values(browser.get(plan)) | {"target": "wage", "title": "Wages"}
    browser.post(plan, typed)
    cast.teacher.patch("/competitions/wages", description="An evening's work", daily_limit=9)
    for final_picks in (3, 2):
        browser.post(plan, typed | {"metric": "mae", "final_picks": final_picks})
        draft = Competition.objects.get()
        assert (draft.description, draft.daily_limit) == ("An evening's work", 9)
        assert (draft.scoring.metric_name, draft.final_picks) == ("mae", final_picks)


@pytest.mark.parametrize(("origin", "status"), [("http://testserver", 302), ("http://other.example", 200)])
def test_signing_out_works_from_a_page_older_than_the_sign_in(cast, origin, status):
    browser = browser_of(cast.ann)
    typed = form_values(browser.get("/account"))
    sign_in(browser, cast.ann, browser.get("/sign-in"))
    browser.post("/sign-out", typed, headers={"Origin": origin})
    assert browser.get("/account").status_code == status
