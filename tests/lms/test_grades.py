from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from competition.core.models import Job
from competition.grading import actions as grading
from competition.identities import remote
from competition.lms import deliveries
from competition.lms.models import Delivery, Platform
from competition.lms.tasks import start_due_deliveries
from tests.grading import schemes
from tests.support.cast import drain, in_days
from tests.support.lms import AGS, TEACHER, forget_baselines, member

POINTS = {"id-ann": (91.5, 100), "id-bob": (60, 100), "id-dee": (0, 100)}


class Term:
    """Ann and Bob came from the LMS, Dee is only on its class list, and Cy is not in it."""

    def __init__(self, lms, cast, contest):
        self.lms, self.cast, self.contest = lms, cast, contest
        self.path, self.page = (
            f"{contest.path}/lms-grades",
            f"/courses/{cast.course.slug}/lms/grades/{contest.slug}",
        )
        for person in (cast.ann, cast.bob):
            lms.launch(person.user.name.lower(), client=person.web, choice="link")
        self.sync("ann", "bob", "dee")
        schemes.save(contest, schemes.taking_part((in_days(-2), 1)))
        contest.reveal()
        self.release(ann=91.5, bob=60)

    def sync(self, *names):
        self.lms.members = [member(name) for name in names]
        self.cast.teacher.post(f"/courses/{self.cast.course.slug}/lms/sync")
        drain()

    def release(self, **points):
        access = self.contest.access(self.cast.teacher)
        for name, value in points.items():
            grading.override_grade(access, getattr(self.cast, name).user.pk, value, "Agreed")
        grading.release_grades(access)

    def send(self, **options):
        assert self.cast.teacher.post(self.path, **options).status_code == 202
        return self.sweep()

    def sweep(self, **later):
        with time_machine.travel(timezone.now() + timedelta(**later)):
            start_due_deliveries()
            start_due_deliveries()
            assert Job.objects.filter(status="pending", handler="send_grades").count() <= 1
            drain()
        return {row["name"]: row["status"] for row in self.cast.assistant.get(self.path).json()["students"]}


@pytest.fixture
def term(tied, cast, contest):
    forget_baselines()
    return Term(tied, cast, contest)


def test_released_grades_are_sent_and_then_only_changes(term, lms):
    assert term.sweep()["Ann"] == "not_sent"
    assert not lms.scores
    assert term.send() == {"Cy": "unknown_to_lms", "Ann": "sent", "Bob": "sent", "Dee": "sent"}
    assert lms.gradebook == POINTS
    assert [(item["label"], item["scoreMaximum"]) for item in lms.line_items.values()] == [("Wages", 100)]
    grading.override_grade(term.contest.access(term.cast.teacher), term.cast.bob.user.pk, 70, "Appeal")
    term.send()
    assert len(lms.scores) == 3
    term.release()
    term.sweep()
    assert [(score["userId"], score["scoreGiven"]) for score in lms.scores[3:]] == [("id-bob", 70)]
    lms.launch("cy", client=term.cast.cy.web, choice="link")
    assert set(term.sweep().values()) == {"sent"}
    assert len(lms.scores) == 5
    assert "is replaced" in term.cast.teacher.web.get(f"{term.page}?everyone").text
    term.cast.teacher.web.post(f"{term.page}?everyone")
    term.sweep()
    assert len(lms.scores) == 9
    term.send(everyone=True)
    assert (len(lms.scores), len(lms.line_items)) == (13, 1)


def test_a_graded_link_sends_to_its_own_column_until_stopped(term, lms):
    url = lms.add_line_item(label="By hand")["id"]
    lms.launch("ann", competition=term.contest.slug, line_item=url)
    term.sweep()
    assert [score["item"] for score in lms.scores] == [url] * 3
    term.cast.teacher.web.post(term.page, {"stop": ""})
    lms.launch("ann", competition=term.contest.slug, line_item=url)
    term.release(ann=5)
    assert term.sweep()["Ann"] == "not_sent"
    assert lms.gradebook == POINTS


def test_a_column_is_found_again_and_a_deleted_one_is_refilled(term, lms):
    lms.add_line_item(resourceId="podium-other")
    url = lms.add_line_item(resourceId=f"podium-{term.contest.slug}")["id"]
    term.send()
    assert {score["item"] for score in lms.scores} == {url}
    lms.line_items.clear()
    lms.scores.clear()
    term.release(ann=5)
    term.sweep()
    term.sweep()
    assert lms.gradebook == POINTS | {"id-ann": (5, 100)}


def test_an_instructor_moves_failing_grades_by_opening_another_graded_link(term, lms):
    def open_link(name, url, *roles):
        offered = {f"{AGS}claim/endpoint": {"scope": [f"{AGS}scope/score"], "lineitem": url}}
        lms.launch(name, *roles, competition=term.contest.slug, claims=offered)
        return term.sweep()["Ann"]

    first, second = (lms.add_line_item()["id"] for _ in range(2))
    assert open_link("ann", first) == open_link("teacher", second, TEACHER) == "sent"
    assert [score["item"] for score in lms.scores] == [first] * 3
    del lms.line_items[next(iter(lms.line_items))]
    term.release(ann=5)
    assert term.sweep()["Ann"] == open_link("ann", second) == "failed"
    assert open_link("teacher", second, TEACHER) == "sent"
    assert [score["item"] for score in lms.scores[3:]] == [second] * 3


def test_an_lms_on_https_cannot_have_podium_call_this_machine(term, lms):
    Platform.objects.update(token_url=lms.url.replace("http", "https"))
    assert term.send()["Ann"] == "failed"
    term.sync("ann")
    for page in (term.page, f"/courses/{term.cast.course.slug}/lms"):
        assert "gave an address that is not https" in term.cast.teacher.web.get(page).text


def test_failures_are_retried_or_shown(term, lms, monkeypatch):
    monkeypatch.setattr(remote, "TIMEOUT_SECONDS", 1.0)
    lms.faults.update({"id-ann": [503, 1.3], "id-bob": [422], "id-dee": [401]})
    assert term.send() == {"Bob": "failed", "Cy": "unknown_to_lms", "Ann": "retrying", "Dee": "sent"}
    assert "answered 422" in term.cast.teacher.web.get(term.page).text
    term.sweep(seconds=20)
    assert lms.faults["id-ann"] == [1.3]
    assert term.sweep(minutes=2)["Ann"] == "retrying"
    assert "did not answer within 1 s" in term.cast.teacher.web.get(term.page).text
    assert term.sweep(minutes=8) == {"Bob": "failed", "Cy": "unknown_to_lms", "Ann": "sent", "Dee": "sent"}
    term.send()
    assert lms.gradebook == POINTS
    assert len(lms.scores) == 3


def test_a_long_outage_ends_in_failure_and_a_new_release_tries_again(term, lms):
    lms.faults["token"] = [500] * 4
    term.send()
    seen = [term.sweep(days=day)["Ann"] for day in (1, 2, 3.1, 4)]
    assert seen == ["retrying"] * 2 + ["failed"] * 2
    assert not lms.faults["token"]
    term.release()
    term.sweep()
    assert lms.gradebook == POINTS


def test_a_new_release_does_not_wait_for_a_postponed_try(term, lms):
    lms.faults["token"] = [500] * 2
    term.send()
    assert term.sweep(hours=10)["Ann"] == "retrying"
    term.release(ann=5)
    assert term.sweep(hours=10)["Ann"] == "sent"
    assert lms.gradebook == POINTS | {"id-ann": (5, 100)}


def test_students_whom_the_lms_chokes_on_do_not_hold_up_the_rest(term, lms):
    term.sync("ann", "bob", "dee", "eve")
    term.release()
    lms.faults.update({subject: [500] * 9 for subject in POINTS})
    assert term.send()["Eve"] == "retrying"
    assert not lms.scores
    assert term.sweep(minutes=6)["Eve"] == "sent"


def test_sending_goes_in_turns_and_a_withdrawal_ends_it(term, lms, monkeypatch):
    monkeypatch.setattr(deliveries, "TURN_SECONDS", 0)
    term.send()
    term.sweep()
    assert len(lms.scores) == 2
    start_due_deliveries()
    grading.withdraw_grades(term.contest.access(term.cast.teacher))
    assert term.sweep() == {}
    assert len(lms.scores) == 2


def test_status_pages_make_no_query_for_each_student(term):
    def queries():
        term.send()
        with CaptureQueriesContext(connection) as made:
            for page in (term.page, f"/courses/{term.cast.course.slug}/lms"):
                assert " sent" in term.cast.teacher.web.get(page).text
        return len(made)

    few = queries()
    term.sync(*(f"s{n}" for n in range(20)))
    term.release()
    assert queries() == few
    assert len(term.lms.scores) == 23


def test_a_league_has_a_column_of_its_own(tied, cast, contest):
    term = Term(tied, cast, contest)
    term.send()
    assert cast.teacher.post("/leagues", rounds=[contest.slug], rank_by="rank").status_code == 201
    league = f"/leagues/{contest.slug}"
    parts = [schemes.taking_part((in_days(-2), 1), points=10)]
    assert cast.teacher.put(f"{league}/grades/scheme", parts=parts).status_code == 200
    cast.teacher.put(f"{league}/grades/overrides/{cast.ann.user.pk}", points=7, reason="Agreed")
    assert cast.teacher.post(f"{league}/grades/release").status_code == 204

    term.path = f"{league}/lms-grades"
    assert term.send()["Ann"] == "sent"
    sent = Delivery.objects.filter(enrolment__subject="id-ann", state="sent")
    assert sorted(sent.values_list("points", "out_of")) == [(7, 10), (91.5, 100)]
    assert len(set(sent.values_list("column__line_item_url"))) == 2


def test_a_grade_above_its_points_is_sent_as_it_is(term, lms):
    grading.adjust_grade(term.contest.access(term.cast.teacher), term.cast.bob.user.pk, 0, 4, "Extra work")
    grading.remove_override(term.contest.access(term.cast.teacher), term.cast.bob.user.pk)
    schemes.save(term.contest, schemes.report(), schemes.taking_part((in_days(-2), 1), is_bonus=True))
    term.release(ann=103)
    term.send()
    assert lms.gradebook == POINTS | {"id-ann": (103, 100), "id-bob": (4, 100)}
