"""A scheme refers to a baseline itself, and nothing done to a baseline moves grades unannounced."""

import io
import re
import zipfile
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps

from competition.baselines.models import BaselineChoice
from competition.core.models import Job
from competition.grading.actions import copy_scheme
from competition.grading.models import StoredScheme
from competition.submissions.models import Submission
from tests.grading import schemes as s
from tests.support.cast import Contest, as_file, drain, error_codes

ANN = {"Ann": 100, "Bob": 0, "Cy": 0}
WAITING = ANN | {"Ann": None}


@pytest.fixture
def graded(cast, contest):
    """Ann beats the fitted OLS, which the scheme refers to, but not an upload that is off by 1."""
    drain()
    contest.submit_off_by(cast.ann, 2, 2)
    s.save(contest, s.tiers({"OLS": 1}))
    assert s.points(contest) == ANN
    return contest


def tiers_of(*refs):
    return s.tiers({}, tiers=[{"baseline": ref, "share": 1} for ref in refs])


def refs(contest):
    scheme = contest.cast.teacher.get(f"{contest.path}/grades/scheme").json()
    return [tier["baseline"] for tier in scheme["parts"][0]["tiers"]]


def numbers(contest):
    return [ref["submission"] for ref in refs(contest)]


def fitted(contest, name="linear"):
    return contest.competition.submissions.filter(filename=f"{name}.csv").earliest("pk").pk


def invalidate(contest, number, **body):
    return contest.cast.teacher.post(f"/submissions/{number}/invalidate", reason="Wrong", **body)


def test_renaming_and_namesakes_change_no_grade(cast, graded):
    Submission.objects.filter(pk=fitted(graded)).update(description="Least squares")
    s.add_baseline(graded, "OLS", 1, 1)
    assert s.points(graded) == ANN
    assert "beats “Least squares”" in s.rows(graded)["Ann"]["grade"]["parts"][0]["working"]
    assert "beating “Least squares”" in s.own(graded, cast.ann)["rules"][0]["text"]


def test_a_namesake_never_stands_in_for_a_removed_model(cast, graded):
    s.add_baseline(graded, "OLS", 1, 1)
    s.succeeded(cast.teacher.delete(f"{graded.path}/baselines/linear?confirmed=true"))
    assert s.points(graded) == WAITING
    assert "“OLS” isn't fitted" in s.book(graded)["problems"][0]
    s.succeeded(cast.teacher.post(f"{graded.path}/baselines", names=["linear"]))
    drain()
    assert s.points(graded) == ANN


def test_a_model_that_is_still_to_be_fitted_is_not_taken_over_by_an_upload(cast, contest):
    contest.submit_off_by(cast.ann, 2, 2)
    s.save(contest, s.tiers({"OLS": 1}))
    s.add_baseline(contest, "OLS", 1, 1)
    assert s.points(contest) == WAITING
    drain()
    assert s.points(contest) == ANN


def test_an_awaited_title_stays_with_the_first_to_count(cast, contest):
    contest.submit_off_by(cast.ann, 2, 2)
    s.succeeded(invalidate(contest, mistaken := s.add_baseline(contest, "Mine", 1, 1)["id"]))
    s.save(contest, s.tiers({"Mine": 1}))
    s.add_baseline(contest, "Mine", 3, 3)
    s.add_baseline(contest, "Mine", 1, 1)
    assert s.points(contest) == ANN
    s.succeeded(cast.teacher.post(f"/submissions/{mistaken}/reinstate"))
    assert s.points(contest) == ANN


def test_a_shared_title_is_refused_unless_the_scheme_already_has_one_of_them(cast, graded):
    s.add_baseline(graded, "OLS", 1, 1)
    s.save(graded, s.tiers({"OLS": 1}, floor=0.1))
    assert numbers(graded) == [fitted(graded)]
    s.add_baseline(graded, "Constant")
    for ref in ({"title": "Constant"}, {"name": "magic"}, {"awaits_upload": True}):
        assert cast.teacher.put(f"{graded.path}/grades/scheme", parts=[tiers_of(ref)]).status_code == 422


def test_a_program_that_knows_nothing_of_names_can_edit_what_it_read(graded):
    (read,), constant = refs(graded), fitted(graded, "constant")
    for change in ({"submission": constant}, {"title": "Constant", "submission": None}):
        s.save(graded, tiers_of(read | change))
        assert numbers(graded) == [constant]


@pytest.mark.parametrize("way", ["clone", "export"])
def test_a_copy_tells_models_and_uploads_of_one_title_apart(cast, graded, way):
    uploads = [{"submission": s.add_baseline(graded, "OLS")["id"]} for _ in range(2)]
    s.save(graded, tiers_of({"name": "linear"}, *uploads))
    if way == "clone":
        copy = cast.draft()
        copy_scheme(graded.access(cast.teacher), copy.access(cast.teacher), timedelta())
    else:
        archive = zipfile.ZipFile(io.BytesIO(cast.teacher.get(f"{graded.path}/export").getvalue()))
        definition, data = (as_file(archive.read(name), name) for name in archive.namelist())
        made = s.succeeded(cast.teacher.send("/competition-files", definition=definition, data=data))
        copy = Contest(cast, made.json()["competition"]["slug"])
    s.succeeded(cast.teacher.post(f"{copy.path}/publish"))
    drain()
    assert numbers(copy) == [fitted(copy), None, None]
    again = [s.add_baseline(copy, title)["id"] for title in ("OLS", "OLS (2)")]
    assert numbers(copy) == [fitted(copy), *again]


def test_a_model_is_found_under_the_title_of_another_task(cast, graded, binary_contest):
    copy_scheme(graded.access(cast.teacher), binary_contest.access(cast.teacher), timedelta())
    drain()
    assert [(ref["title"], ref["submission"]) for ref in refs(binary_contest)] == [
        ("Logit", fitted(binary_contest))
    ]


def test_a_draft_s_upload_is_awaited_again_after_its_data_changes(cast):
    draft = cast.draft()
    s.save(draft, tiers_of({"submission": s.add_baseline(draft, "OLS")["id"]}))
    draft.change(seed=5)
    del draft.solution
    cast.teacher.post(f"{draft.path}/publish")
    drain()
    s.save(draft, tiers_of(*refs(draft)))
    assert numbers(draft) == [None]
    assert [s.add_baseline(draft, "OLS")["id"]] == numbers(draft)


def test_a_stored_scheme_keeps_the_baselines_that_its_titles_meant(graded):
    replaced, stand_in, _, chosen = (s.add_baseline(graded, title)["id"] for title in "AABB")
    invalidate(graded, replaced)
    old = [("OLS", None), ("Constant", 999), ("A", replaced), ("B", chosen), ("Lasso", 999)]
    parts = [
        tiers_of(*({"title": title, "submission": number} for title, number in old)),
        s.line(),
        s.report(),
    ]
    StoredScheme.objects.update(definition={"parts": parts})
    import_module("competition.grading.migrations.0003_baseline_references").refer_to_baselines(apps, None)
    tiers, line, _ = StoredScheme.objects.get().definition["parts"]
    assert [(one["baseline"]["name"], one["baseline"]["submission"]) for one in (line, *tiers["tiers"])] == [
        *[("linear", fitted(graded))] * 2,
        ("constant", fitted(graded, "constant")),
        (None, stand_in),
        (None, chosen),
        (None, None),
    ]


def change(contest, how, name, confirmed=False):
    person, path = contest.cast.assistant, f"{contest.path}/baselines"
    if how == "refit":
        return person.post(path, names=[name], seconds=3, **({"confirmed": True} if confirmed else {}))
    if how == "remove":
        return person.delete(f"{path}/{name}" + "?confirmed=true" * confirmed)
    return invalidate(contest, fitted(contest, name), **({"confirmed": True} if confirmed else {}))


@pytest.mark.parametrize("how", ["refit", "remove", "invalidate"])
def test_the_api_says_first_what_would_move_grades(cast, graded, how):
    graded.reveal()
    s.succeeded(s.release(graded))
    log, jobs, released = graded.log(), Job.objects.count(), s.own(graded, cast.ann)
    refused = change(graded, how, "linear")
    assert (refused.status_code, error_codes(refused)) == (409, ["needs_confirming"])
    assert all(words in refused.json()["errors"][0]["message"] for words in ("“OLS”", "released grades"))
    assert (s.points(graded), graded.log(), Job.objects.count()) == (ANN, log, jobs)
    assert BaselineChoice.objects.get(name="linear").seconds == 20

    s.succeeded(change(graded, how, "constant"))
    s.succeeded(change(graded, how, "linear", confirmed=True))
    assert any("Went ahead after this warning" in line for line in graded.log())
    assert s.release(graded).status_code == 409
    drain()
    assert s.own(graded, cast.ann) == released


@pytest.mark.parametrize("how", ["refit", "remove", "invalidate"])
def test_a_page_says_it_first_even_if_it_was_opened_before_the_scheme_was_saved(cast, graded, how):
    url, typed = {
        "refit": ("baselines", {"name": "linear", "seconds": 3}),
        "remove": ("baselines/linear/remove", {}),
        "invalidate": (f"manage/submissions/{fitted(graded)}/invalidate", {"reason": "Wrong"}),
    }[how]
    url, web = f"{graded.page}/{url}", cast.teacher.web
    asked = web.post(url, typed)
    assert "Grades depend on “OLS”" in asked.text
    assert how == "refit" or "Grades depend on “OLS”" in web.get(url).text
    assert s.points(graded) == ANN
    hidden = re.findall(
        r'<input type="hidden" name="(name|seconds|confirmed)"(?: value="(.*?)")?>', asked.text
    )
    assert web.post(url, dict(hidden, reason="Wrong")).status_code == 302
    assert s.points(graded) == WAITING


def test_what_moves_no_grade_is_not_asked_about(cast, graded):
    s.succeeded(cast.teacher.post(f"{graded.path}/baselines", names=["ridge"]))
    s.succeeded(cast.teacher.patch(f"/submissions/{fitted(graded)}", on_board=False))
    s.succeeded(invalidate(graded, s.add_baseline(graded, "OLS")["id"]))
    assert s.points(graded) == ANN
    draft = cast.draft()
    s.save(draft, s.tiers({"OLS": 1}))
    for how in ("refit", "refit", "remove"):
        s.succeeded(change(draft, how, "linear"))
        drain()
