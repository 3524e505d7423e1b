import io
import json
import zipfile

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.utils import timezone

from competition.accounts.actions import rename_user, set_verified
from competition.accounts.models import User
from competition.api.kaggle import upload_tickets
from competition.api.kaggle.models import UploadTicket
from competition.core.file_cleanup import delete_unused_files
from competition.core.storage import read_stored, store, stored_keys
from competition.courses.models import Membership
from competition.grading.models import Override
from competition.handins.models import HandIn, Mark, Version
from competition.notices.models import Post
from competition.people.data_rules import PERSONAL_DATA_RULES, move_all, references_to
from competition.submissions.models import Submission
from competition.team_rules.team_names import rename_own_team
from tests.courses.office import Office
from tests.grading import schemes
from tests.support import data
from tests.support.cast import Person, as_file, body_of, drain
from tests.support.teams import allow_teams, join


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
    folder = HandIn.objects.create(**common, title="Report").folders.create(team=sent.team)
    report = folder.versions.create(
        submission=sent,
        author=person.user,
        received_at=timezone.now(),
        filename="zelda.pdf",
        size=5,
        file=store(b"Zelda"),
    )
    Mark.objects.create(folder=folder, version=report, share=1, comment="Good, ZELDA QUILL")
    Override.objects.create(**common, user=person.user, points=1, reason="zeldaitis")
    question = Post.objects.create(**common, author=person.user, title="zeldasks", text="Yours, zeldie")
    Post.objects.create(**common, author=cast.bob.user, question=question, text="Hello Zelda Quill")
    cast.teacher.patch(office.url("Zelda Quill"), name="Zelda Quill-Ray")
    contest.access(cast.teacher).log("Extended the deadline of “Zeldas heroes”.")
    assert person.web.get("/").status_code == 200
    return person


def test_every_key_to_a_person_is_accounted_for():
    keys = {str(key) for model in (User, Membership) for key in references_to(model)}
    assert "submissions.Submission.author" in keys
    assert keys - PERSONAL_DATA_RULES.keys() == set(), (
        "Say in people/data_rules.py how to merge, export and anonymise these"
    )


def test_rows_that_a_person_has_one_of_say_which_survives_a_merge():
    for key in (*references_to(User), *references_to(Membership)):
        constraints = key.model._meta.constraints
        is_limited = key.unique or any(key.name in getattr(one, "fields", ()) for one in constraints)
        assert (PERSONAL_DATA_RULES[str(key)].merge is move_all) != is_limited, key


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


def test_anonymising_leaves_no_trace_of_the_name_and_moves_no_rank(cast, contest, zelda):
    contest.submit_off_by(cast.bob, 2, 2)
    before, report = contest.rows(), Version.objects.get().file
    url = f"/courses/{cast.course.slug}/people/{zelda.user.pk}/anonymise"
    assert len(tables_naming("zeld")) >= 9
    assert cast.assistant.post(url).status_code == 403
    assert cast.teacher.post(url).json()["is_anonymised"]
    delete_unused_files()
    assert tables_naming("zeld") == tables_naming("quill") == []
    assert report not in set(stored_keys())
    assert (zelda.get("/me").status_code, Session.objects.count()) == (401, 0)
    assert [(row["rank"], row["score"]) for row in contest.rows()] == [
        (row["rank"], row["score"]) for row in before
    ]
    assert "zeld" not in str(contest.rows()).lower()


def test_anonymising_ends_their_upload_tickets(cast, contest):
    anns, bobs = (upload_tickets.issue(contest.access(who), "", "a.csv", 1) for who in (cast.ann, cast.bob))
    cast.teacher.post(f"/courses/{cast.course.slug}/people/{cast.ann.user.pk}/anonymise")
    assert [row.key for row in UploadTicket.objects.filter(key__in=[anns, bobs])] == [bobs]


def test_a_file_that_others_use_outlives_a_report_with_the_same_bytes(cast, contest, zelda):
    Version.objects.update(file=store(body_of(zelda.get(f"{contest.path}/files/train.csv"))))
    before = set(stored_keys())
    cast.teacher.post(f"/courses/{cast.course.slug}/people/{zelda.user.pk}/anonymise")
    delete_unused_files()
    assert read_stored(Version.objects.get().file) == b"(removed)"
    assert set(stored_keys()) >= before


def test_a_team_name_is_not_cut_out_of_what_others_wrote(cast, contest):
    rename_own_team(contest.access(cast.ann), "Lasso")
    submission = contest.submit(cast.bob, description="lasso with splines")
    cast.teacher.post(f"/courses/{cast.course.slug}/people/{cast.ann.user.pk}/anonymise")
    assert cast.bob.get(f"/submissions/{submission['id']}").json()["description"] == "lasso with splines"


def test_an_instructor_reaches_one_course_and_an_administrator_all(cast, contest):
    cast.ann.post("/courses/join", code=cast.other_course.join_code)
    Office(cast).enrol("Name,Email\nMary Ann Lee,lee@uni.edu\n")
    rename_user(cast.ann.user, "Ann Lee")
    contest.access(cast.teacher).log("Warned Ann Lee and Mary Ann Lee.")
    now = cast.teacher.post(f"/courses/{cast.course.slug}/people/{cast.ann.user.pk}/anonymise").json()
    assert f"Warned {now['name']} and Mary Ann Lee." in contest.log()
    assert [course["name"] for course in cast.ann.get("/courses").json()["items"]] == ["Statistics"]
    assert (
        cast.teacher.post(f"/courses/{cast.course.slug}/people/{now['user_id']}/restore").status_code == 403
    )

    admin, url = Person("admin", is_admin=True), f"/accounts/{cast.ann.user.pk}/anonymise"
    assert cast.teacher.post(url).status_code == 403
    assert admin.post(f"/accounts/{cast.teacher.user.pk}/anonymise").status_code == 403
    assert admin.post(url).status_code == 204
    assert tables_naming("ann@example.org") == []


def anonymise_url(cast, person):
    return f"/courses/{cast.course.slug}/people/{person.user.pk}/anonymise"


def post_by_bob(cast, contest, text):
    return Post.objects.create(competition=contest.competition, author=cast.bob.user, title="Q", text=text)


@pytest.mark.parametrize(
    ("name", "student_id", "text", "expected"),
    [
        ("Jan", "", "Fri 8 Jan 2027, as Jan said", None),
        ("Jan 2027", "", "Fri 8 Jan 2027", None),
        ("2027-01-08", "", "Due 2027-01-08", None),
        ("Ann Abbot", "R2", "My R2 is low, Ann", None),
        ("Ann Abbot", "2027", "Fri 8 Jan 2027", None),
        (
            "Ann Abbot",
            "70949",
            "0.70949, 70949.5, 170949 and id 70949.",
            "0.70949, 70949.5, 170949 and id #.",
        ),
        ("Ann Abbot", "", "jo.ann@example.org, ann@example.org.uk", None),
        ("Ann Abbot", "", "ANN ABBOT's (ann@example.org) and Ann Abbott's", "#'s (#) and Ann Abbott's"),
        ("Cy Young", "", "Cy Young wrote to ann@example.org.", "Cy Young wrote to #."),
        ("王小明", "", "Thanks, 王小明!", "Thanks, #!"),
    ],
)
def test_others_words_lose_only_a_full_name_address_or_id(cast, contest, name, student_id, text, expected):
    rename_user(cast.cy.user, "Cy Young")
    rename_user(cast.ann.user, name)
    Membership.objects.filter(user=cast.ann.user).update(student_id=student_id)
    rename_own_team(contest.access(cast.ann), "Fri")
    post = post_by_bob(cast, contest, text)
    contest.access(cast.teacher).log(text)
    stand_in = cast.teacher.post(anonymise_url(cast, cast.ann)).json()["name"]
    post.refresh_from_db()
    assert post.text == contest.log()[1] == (expected or text).replace("#", stand_in)


def test_a_name_that_a_student_once_chose_is_replaced_in_the_log_alone(cast, contest):
    rename_user(cast.ann.user, "Random Forest")
    cast.teacher.post(f"/courses/{cast.course.slug}/people/{cast.ann.user.pk}/drop")
    rename_user(cast.ann.user, "Ann Abbot")
    post_by_bob(cast, contest, "A random forest")
    cast.teacher.post(anonymise_url(cast, cast.ann))
    assert tables_naming("random forest") == ["notices.Post"]


def test_a_team_keeps_its_name_and_report_until_its_last_member_is_anonymised(cast, contest):
    allow_teams(contest)
    schemes.save(contest, schemes.report())
    join(contest, cast.ann, cast.bob)
    team = rename_own_team(contest.access(cast.bob), "Lasso")
    contest.submit(cast.ann)
    schemes.succeeded(schemes.attach(contest, cast.ann, b"our work"))
    key = Version.objects.get().file
    for person, name_stays, content in ((cast.ann, True, b"our work"), (cast.bob, False, b"(removed)")):
        cast.teacher.post(anonymise_url(cast, person))
        delete_unused_files()
        team.refresh_from_db()
        assert (team.name == "Lasso", read_stored(Version.objects.get().file)) == (name_stays, content)
        assert (key in set(stored_keys())) == name_stays


def test_any_team_that_bears_their_full_name_is_renamed(cast, contest):
    rename_user(cast.ann.user, "Ann Abbot")
    rename_own_team(contest.access(cast.bob), "Ann Abbot fans")
    cast.teacher.post(anonymise_url(cast, cast.ann))
    assert tables_naming("abbot") == []


def test_every_preview_says_what_would_change_and_changes_nothing(cast, contest, zelda, capsys, monkeypatch):
    monkeypatch.setattr("competition.ops.management.commands.anonymise.ensure_schema", lambda: None)
    admin, url = Person("admin", is_admin=True), anonymise_url(cast, zelda)
    before = tables_naming("zeld"), contest.rows(), contest.log()
    answer = cast.teacher.get(url).json()
    page = cast.teacher.web.get(url).text
    call_command("anonymise", "zelda@example.org")
    for_admin = [
        admin.get(f"/accounts/{zelda.user.pk}/anonymise").text,
        admin.web.get(f"/admin/accounts/{zelda.user.pk}/anonymise").text,
    ]
    delete_unused_files()
    assert (tables_naming("zeld"), contest.rows(), contest.log()) == before
    assert read_stored(Version.objects.get().file) == b"Zelda"
    assert {"term": "Zelda Quill", "excerpt": "Hello Zelda Quill"} in answer["mentions"]
    for text in (str(answer), page, capsys.readouterr().out):
        assert all(
            part in text for part in ("Hello Zelda Quill", "1 handed-in file is deleted", "their 1 post")
        )
    assert all("1 handed-in file is deleted" in text and "Hello" not in text for text in for_admin)
    call_command("anonymise", "zelda@example.org", "--yes")
    assert tables_naming("zeld") == []


@pytest.mark.parametrize("by_api", [False, True])
def test_a_name_that_means_something_else_can_be_left_in_texts(cast, contest, by_api):
    rename_user(cast.ann.user, "Will May")
    post_by_bob(cast, contest, "Will May do? Ask ann@example.org")
    if by_api:
        cast.teacher.post(anonymise_url(cast, cast.ann) + "?keep=Will May")
    else:
        cast.teacher.web.post(anonymise_url(cast, cast.ann), {"keep": "Will May"})
    assert Post.objects.get().text.startswith("Will May do? Ask Anonymous")
