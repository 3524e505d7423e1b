"""The instructor's pages: their defaults, what a refused form keeps, and what asks first."""

import numpy as np
import pandas as pd
import pytest

from competition.hosting.models import Competition
from tests.support import data
from tests.support.cast import as_file
from tests.support.pages import form_values

BACKGROUND = {"X-In-Background": "true"}
ROWS = np.arange(1500)


def send_table(cast, table, **options):
    return cast.teacher.web.post(
        f"/courses/{cast.course.slug}/new", {"data": as_file(table, "<b>.csv")}, **options
    )


@pytest.mark.parametrize(
    ("target", "metric"),
    [
        (ROWS * 0.37, "mse"),
        (ROWS % 2, "brier"),
        (np.array(["low", "middle", "high"])[ROWS % 3], "brier"),
        (np.where(ROWS < 1200, ROWS % 2, ROWS % 5), "mse"),  # the first rows alone look like two classes
    ],
)
def test_the_target_is_the_only_choice_and_publishing_shows_the_join_link(cast, target, metric):
    web, noise = cast.teacher.web, np.random.default_rng(0).normal(size=len(ROWS))
    plan = send_table(cast, pd.DataFrame({"x": noise, "y": target})).url
    draft = web.post(plan, form_values(web.get(plan)) | {"target": "y"}).url
    assert f"/join/{cast.course.join_code}" in web.post(f"{draft}publish", follow=True).text
    assert Competition.objects.get().scoring.metric_name == metric


def test_stray_text_among_numbers_is_pointed_at(cast):
    web, table = cast.teacher.web, pd.DataFrame({"x": ROWS, "y": [*ROWS[1:], "refused"]})
    plan = send_table(cast, table).url
    assert "“y” holds text: “refused”" in web.post(plan, form_values(web.get(plan)) | {"target": "y"}).text


def test_a_join_link_that_students_cannot_reach_says_so(cast, contest):
    web, page = cast.teacher.web, f"{contest.page}/manage/"
    assert "only on this computer" in web.get(page, headers={"Host": "127.0.0.1:8000"}).text
    assert "only on this computer" not in web.get(page).text


def test_carried_files_serve_only_whoever_sent_them(cast):
    query = send_table(cast, data.wages()).url.partition("?")[2]
    assert cast.colleague.web.get(f"/courses/{cast.other_course.slug}/new/plan?{query}").status_code == 404


def test_without_javascript_a_refused_form_names_the_file_to_choose_again(cast):
    refused = send_table(cast, b"a,b\n")
    assert refused.status_code == 422
    assert refused.text.count("<noscript>") == 1
    assert "Choose “&lt;b&gt;.csv” again" in refused.text


def test_a_form_sent_in_the_background_is_told_where_to_go(cast):
    taken = send_table(cast, data.wages(), headers=BACKGROUND)
    assert taken.status_code == 204
    assert cast.teacher.web.get(taken["Location"]).status_code == 200
    assert send_table(cast, b"", headers=BACKGROUND).status_code == 422


def test_dropping_a_column_asks_first_if_uploads_would_go(cast):
    draft = cast.draft(data=data.wages().assign(leak=lambda table: table.wage))
    web, drop = cast.teacher.web, f"{draft.page}/manage/data/drop"
    assert f'method="post" action="{drop}"' in web.get(f"{draft.page}/manage/").text
    draft.submit(cast.teacher)
    assert f'method="get" action="{drop}"' in web.get(f"{draft.page}/manage/").text
    assert "trial uploads" in web.get(f"{drop}?column=leak").text
    assert "leak" in draft.file("train.csv")
    web.post(f"{drop}?column=leak")
    assert "leak" not in draft.file("train.csv")


def test_removing_a_baseline_and_discarding_a_correction_ask_first(cast, contest):
    web, corrections = cast.teacher.web, f"{contest.page}/manage/corrections"
    assert "Remove the baseline “Constant”?" in web.get(f"{contest.page}/baselines/constant/remove").text
    assert "Removed the baseline “Constant”." not in contest.log()
    web.post(corrections, form_values(web.get(corrections)) | {"metric": "mae"})
    discard = f"{corrections}/{web.get(corrections).context['in_hand'].correction.pk}/discard"
    assert "Discard the correction?" in web.get(discard).text
    assert "A correction is in hand" in web.get(corrections).text
    assert "A correction is in hand" not in web.post(discard, follow=True).text
