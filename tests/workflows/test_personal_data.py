import io
import json
import zipfile

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session
from django.utils import timezone

from competition.accounts.actions import rename_user, set_verified
from competition.accounts.models import User
from competition.core.storage import read_stored, store, stored_keys
from competition.courses.models import Membership
from competition.grading.models import Mark, Override, Report
from competition.notices.models import Post
from competition.submissions.models import Submission
from competition.teams.actions import rename_own_team
from competition.workflows import upload_tickets
from competition.workflows.holdings import HOLDINGS, references_to
from competition.workflows.merge_rules import move_all
from tests.courses.office import Office
from tests.support import data
from tests.support.cast import Person, as_file, body_of, drain


def unpacked(response):
    assert response.status_code == 200
    archive = zipfile.ZipFile(io.BytesIO(body_of(response)))
    return {name: archive.read(name) for name in archive.namelist()}


def tables_naming(word):
    return [
        model._meta.label for model in apps.get_models() if word in str(list(model.objects.values())).lower()
    ]


@pytest.fixture
def zelda(cast, contest):
    """A student whose name is wherever a name can get to."""
    person, office = Person("zelda", cast.course), Office(cast)
    set_verified(person.user, True)
    office.enrol('Student,ID,SIS User ID,SIS Login ID\n"Quill, Zelda",5,zelda77,zelda@example.org\n')
    rename_user(person.user, "Zeldy Q")
    rename_own_team(contest.access(person), "Zeldas heroes")
    file = as_file(data.off_by(contest.solution, 1, 3), "zeldaq.csv")
    person.send(f"{contest.path}/submissions", file=file, description="zeldafit")
    drain(jobs=False)
    sent, common = Submission.objects.get(author=person.user), {"competition": contest.competition}
    report = Report.objects.create(
        submission=sent,
        author=person.user,
        received_at=timezone.now(),
        filename="zelda.pdf",
        size=5,
        file=store(b"Zelda"),
    )
    Mark.objects.create(team=sent.team, report=report, share=1, comment="Good, ZELDA QUILL")
    Override.objects.create(**common, user=person.user, points=1, reason="zeldaitis")
    question = Post.objects.create(**common, author=person.user, title="zeldasks", text="Yours, zeldie")
    Post.objects.create(**common, author=cast.bob.user, question=question, text="Hello Zelda")
    cast.teacher.patch(office.url("Zelda Quill"), name="Zelda Quill-Ray")
    contest.access(cast.teacher).log("Extended the deadline of Zeldas heroes.")
    assert person.web.get("/").status_code == 200
    return person


def test_every_key_to_a_person_is_accounted_for():
    keys = {str(key) for model in (User, Membership) for key in references_to(model)}
    assert "submissions.Submission.author" in keys
    assert keys - HOLDINGS.keys() == set(), (
        "Say in workflows/holdings.py how to merge, export and anonymise these"
    )


def test_rows_that_a_person_has_one_of_say_which_survives_a_merge():
    for key in (*references_to(User), *references_to(Membership)):
        constraints = key.model._meta.constraints
        is_limited = key.unique or any(key.name in getattr(one, "fields", ()) for one in constraints)
        assert (HOLDINGS[str(key)].merge is move_all) != is_limited, key


def test_an_export_holds_back_private_scores_unreleased_grades_and_other_people(cast, contest, zelda):
    contest.submit(cast.bob, description="bobfit")
    for_staff = f"/courses/{cast.course.slug}/people/{zelda.user.pk}/data"
    for private in (None, 9):
        for files in (unpacked(zelda.get("/me/data")), unpacked(cast.assistant.post(for_staff))):
            text = files.pop("data.json").decode()
            (course,) = json.loads(text)["courses"]
            (submission,) = course["competitions"][0]["submissions"]
            assert (submission["public_score"], submission["private_score"]) == pytest.approx((1, private))
            assert [post["title"] for post in course["posts"]] == ["zeldasks"]
            assert not any(word in text.lower() for word in ("bob", "zeldaitis", "digest", "md5"))
            assert len(files) == 2
            assert b"Zelda" in files.values()
        if private is None:
            contest.reveal()
    assert cast.bob.post(for_staff).status_code == 403


def test_anonymising_leaves_no_trace_of_the_name_and_moves_no_rank(
    cast, contest, zelda, django_capture_on_commit_callbacks
):
    contest.submit_off_by(cast.bob, 2, 2)
    before, report = contest.rows(), Report.objects.get().file
    url = f"/courses/{cast.course.slug}/people/{zelda.user.pk}/anonymise"
    assert len(tables_naming("zeld")) >= 9
    assert cast.assistant.post(url).status_code == 403
    with django_capture_on_commit_callbacks(execute=True):
        assert cast.teacher.post(url).json()["is_anonymised"]
    assert tables_naming("zeld") == tables_naming("quill") == []
    assert report not in set(stored_keys())
    assert (zelda.get("/me").status_code, Session.objects.count()) == (401, 0)
    assert [(row["rank"], row["score"]) for row in contest.rows()] == [
        (row["rank"], row["score"]) for row in before
    ]
    assert "zeld" not in str(contest.rows()).lower()


def test_anonymising_ends_their_upload_tickets_and_reads_none_as_a_sign_in(cast, contest, caplog):
    anns, bobs = (upload_tickets.issue(contest.access(who), "", "a.csv", 1) for who in (cast.ann, cast.bob))
    cast.teacher.post(f"/courses/{cast.course.slug}/people/{cast.ann.user.pk}/anonymise")
    assert [row.pk for row in Session.objects.filter(pk__in=[anns, bobs])] == [bobs]
    assert "corrupted" not in caplog.text


def test_a_sign_in_is_no_upload_ticket(cast, caplog):
    key = cast.ann.web.session.session_key
    assert Session.objects.filter(pk=key).exists()
    assert "no such upload" in cast.ann.web.put(f"/api/v1/kaggle/uploads/{key}", b"x").text
    assert "corrupted" not in caplog.text


def test_a_file_that_others_use_outlives_a_report_with_the_same_bytes(
    cast, contest, zelda, django_capture_on_commit_callbacks
):
    Report.objects.update(file=store(body_of(zelda.get(f"{contest.path}/files/train.csv"))))
    before = set(stored_keys())
    with django_capture_on_commit_callbacks(execute=True):
        cast.teacher.post(f"/courses/{cast.course.slug}/people/{zelda.user.pk}/anonymise")
    assert read_stored(Report.objects.get().file) == b"(removed)"
    assert set(stored_keys()) >= before


def test_a_team_name_is_not_cut_out_of_what_others_wrote(cast, contest):
    rename_own_team(contest.access(cast.ann), "Lasso")
    submission = contest.submit(cast.bob, description="lasso with splines")
    cast.teacher.post(f"/courses/{cast.course.slug}/people/{cast.ann.user.pk}/anonymise")
    assert cast.bob.get(f"/submissions/{submission['id']}").json()["description"] == "lasso with splines"


def test_an_instructor_reaches_one_course_and_an_administrator_all(cast, contest):
    cast.ann.post("/courses/join", code=cast.other_course.join_code)
    Office(cast).enrol("Name,Email\nAnn Lee,lee@uni.edu\n")
    contest.access(cast.teacher).log("Warned Ann and Ann Lee.")
    now = cast.teacher.post(f"/courses/{cast.course.slug}/people/{cast.ann.user.pk}/anonymise").json()
    assert f"Warned {now['name']} and Ann Lee." in contest.log()
    assert [course["name"] for course in cast.ann.get("/courses").json()["items"]] == ["Statistics"]
    assert (
        cast.teacher.post(f"/courses/{cast.course.slug}/people/{now['user_id']}/restore").status_code == 403
    )

    admin, url = Person("admin", is_admin=True), f"/accounts/{cast.ann.user.pk}/anonymise"
    assert cast.teacher.post(url).status_code == 403
    assert admin.post(f"/accounts/{cast.teacher.user.pk}/anonymise").status_code == 403
    assert admin.post(url).status_code == 204
    assert tables_naming("ann@example.org") == []
