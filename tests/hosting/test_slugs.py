"""A draft's address follows its title, and what pointed at the old one keeps working."""

import pytest

from competition.hosting.models import Competition
from tests.support import data
from tests.support.cast import Contest, as_file, in_days
from tests.support.pages import form_values


def test_a_renamed_draft_moves_with_its_log_until_it_is_published(cast):
    draft = cast.draft(title="CPS1988")
    page = f"{draft.page}/manage/settings"
    saved = cast.teacher.web.post(page, form_values(cast.teacher.web.get(page)) | {"title": "Pay"})
    assert saved.url == "/c/pay/manage/"
    assert "Created the draft" in cast.teacher.web.get("/c/pay/manage/log").text
    assert [draft.change(title=title)["slug"] for title in ("CPS1988", "Pay")] == ["cps1988", "pay"]
    assert cast.teacher.post(f"{draft.path}/publish").status_code == 200
    assert draft.change(title="Earnings")["slug"] == "pay"


@pytest.mark.parametrize(("disguise", "status"), [(False, 200), (True, 404)])
def test_the_old_address_serves_students_unless_it_would_undo_a_disguise(cast, disguise, status):
    draft = cast.draft(title="CPS1988", disguise=disguise)
    draft.change(title="Pay")
    assert cast.ann.get(draft.path).status_code == 404
    assert cast.teacher.post(f"{draft.path}/publish").json()["slug"] == "pay"
    assert cast.ann.get(draft.path).status_code == status
    assert cast.colleague.get(draft.path).status_code == 404
    assert cast.draft(title="CPS1988").slug == "cps1988-2"


def test_a_disguised_draft_that_kept_its_first_slug_loses_it_on_publishing(cast):
    fields = {"course": cast.course.slug, "metric": "mse", "target": "wage", "deadline": in_days(7)}
    table = as_file(data.wages(), "CPS1988.csv")
    cast.teacher.send("/competitions", title="CPS1988", data=table, disguise=True, **fields)
    Competition.objects.update(title="Pay")
    assert cast.teacher.post(f"{Contest(cast, 'cps1988').path}/publish").json()["slug"] == "pay"
