"""A page that was open while someone else changed the same thing."""

from competition.grading.queries import scheme_of
from competition.teams.queries import team_of
from tests.support.pages import form_values

NOTICED = "changed while your page was open"


def test_a_description_is_not_overwritten_unasked(cast, contest):
    web, address = cast.teacher.web, f"{contest.page}/manage/settings"
    typed = form_values(web.get(address)) | {"description": "Mine"}
    contest.change(description="A colleague's")
    refused = web.post(address, typed)
    assert refused.status_code == 409
    assert "It is now: A colleague" in refused.text
    assert contest.competition.description == "A colleague's"
    assert web.post(address, form_values(refused)).status_code == 302
    assert contest.competition.description == "Mine"


def test_settings_that_stand_apart_are_both_kept(cast, contest):
    contest.change(rules="Two\nlines")
    web, address = cast.teacher.web, f"{contest.page}/manage/settings"
    page = {name: value.replace("\n", "\r\n") for name, value in form_values(web.get(address)).items()}
    contest.change(daily_limit=9, title="Same")
    assert web.post(address, page | {"rules": "Mine", "title": "Same"}).status_code == 302
    assert (contest.competition.daily_limit, contest.competition.rules) == (9, "Mine")


def test_a_scheme_is_not_overwritten_unasked(cast, contest):
    web, address = cast.teacher.web, f"{contest.page}/manage/grades/scheme"

    def with_part(kind):
        return form_values(web.post(address, form_values(web.get(address)) | {"add": "", "kind": kind}))

    def kinds():
        return [part.kind for part in scheme_of(contest.competition).parts]

    stale = with_part("report")
    web.post(address, with_part("bands") | {"save": ""})
    refused = web.post(address, stale | {"save": ""})
    assert NOTICED in refused.text
    assert kinds() == ["bands"]
    web.post(address, form_values(refused) | {"save": ""})
    assert kinds() == ["report"]


def test_final_picks_are_not_overwritten_unasked(cast, contest):
    first, second = (contest.submit_off_by(cast.ann, error, error)["id"] for error in (1, 2))
    web, address = cast.ann.web, f"{contest.page}/submissions"
    stale = form_values(web.get(address)) | {"picks": first}
    cast.ann.put(f"{contest.path}/finals", submissions=[second])
    refused = web.post(f"{address}/finals", stale)
    assert (refused.status_code, form_values(refused)["picks"]) == (409, str(first))
    assert cast.ann.get(f"/submissions/{second}").json()["is_picked"]
    web.post(f"{address}/finals", form_values(refused))
    assert cast.ann.get(f"/submissions/{first}").json()["is_picked"]


def test_a_drafts_choices_are_not_overwritten_unasked(cast):
    draft = cast.draft()
    web, address = cast.teacher.web, f"{draft.page}/manage/data"
    stale = form_values(web.get(address)) | {"metric": "mae"}
    column = draft.file("test.csv").columns[-1]
    draft.change(drop=[column])
    assert f"It is now: {column}" in web.post(address, stale).text
    assert column not in draft.file("test.csv")
    assert web.post(address, form_values(web.get(address)) | {"metric": "mae"}).status_code == 302


def test_a_students_first_exception_is_not_overwritten_unasked(cast, contest):
    address = f"{contest.page}/manage/teams/student/{cast.ann.user.pk}"
    stale = form_values(cast.teacher.web.get(address))
    cast.assistant.web.post(address, stale | {"extra_quota": 5})
    refused = cast.teacher.web.post(address, stale | {"extra_quota": 1})
    assert "It is now: 5" in refused.text
    assert team_of(contest.competition, cast.ann.user).extra_quota == 5
