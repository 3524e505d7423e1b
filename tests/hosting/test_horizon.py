"""A competition with a horizon, through every interface and to its end."""

import pytest
from django.urls import reverse

from competition.baselines.actions import fit_baselines
from competition.baselines.table import baseline_rows
from competition.hosting.series import series_of
from tests.support import data
from tests.support.cast import Contest, as_file, drain
from tests.support.competition_files import exported, from_file
from tests.support.pages import form_values

LONG = {"data": data.series(), "target": "sales", "horizon": 8, "metric": "mase"}
WIDE = {**LONG, "data": LONG["data"].pivot(index="t", columns="shop", values="sales"), "target": ""}


def baselines(contest):
    return {row.name: row for row in baseline_rows(contest.access(contest.cast.teacher))}


def through_the_pages(cast, file, **choices):
    web = cast.teacher.web
    address = web.post(reverse("new-competition", args=[cast.course.slug]), {"data": file}).url
    answer = web.post(address, form_values(web.get(address)) | choices)
    return Contest(cast, answer.url.split("/")[2]) if answer.status_code == 302 else answer


def test_publishing_fits_the_naive_forecasts_and_students_are_told_the_horizon(cast):
    contest = cast.contest(**LONG)
    drain()
    rows = baselines(contest)
    scored = {row.title for row in rows.values() if row.state == "scored"}
    assert scored == {"Series mean", "Naive", "Seasonal naive", "Trend and season"}
    assert set(rows) - {"constant", "naive", "seasonal_naive", "linear"} == {
        "drift",
        "smoothing",
        "autoregression",
    }
    assert rows["seasonal_naive"].training_score == pytest.approx(1)
    assert cast.ann.get(contest.path).json()["structure"]["horizon"] == 8
    for page in ("/", "/data"):
        assert (
            "the next 8 periods (“t”) of each series (“shop”)" in cast.ann.web.get(contest.page + page).text
        )
    checkup = cast.teacher.get(f"{contest.path}/checkup").json()
    assert "the last 8 periods of each series are held out" in checkup["split"]["sentence"]
    assert checkup["split"]["steps"] == {"public": [1, 2], "private": [3, 8]}
    assert {line[-9:] for line in checkup["split"]["grid"]} == {"tuuvvvvvv"}
    assert "seasonal naive" in checkup["standard_errors"]["model"]
    assert "public_rows_visible" in str(checkup["findings"])
    drawn = series_of(contest.access(cast.ann))
    assert [drawn.labels[step] for step in (max(drawn.units["S1"]), drawn.test_steps[-1])] == ["+0", "+8"]


def test_any_split_by_time_offers_the_forecasts_and_no_other_does(cast, contest):
    rows = baselines(cast.draft(data=data.panel(), target="sales"))
    assert (rows["naive"].state, rows["boosting"].state) == ("not_fitted", "not_fitted")
    assert "naive" not in baselines(contest)


def test_the_form_takes_a_column_for_each_series(cast):
    choices = {"target": "(every column)", "title": "Shops"}
    assert "how many periods" in through_the_pages(cast, as_file(WIDE["data"]), **choices).text
    contest = through_the_pages(cast, as_file(WIDE["data"]), **choices, horizon=8)
    assert contest.file("test.csv").series.value_counts().to_dict() == {"S0": 8, "S1": 8, "S2": 8}
    address = reverse("change-plan", args=[contest.slug])
    cast.teacher.web.post(address, form_values(cast.teacher.web.get(address)) | {"horizon": 5})
    assert len(contest.file("test.csv")) == 15


def test_a_horizon_takes_the_place_of_an_earlier_split_and_stays_until_it_is_cleared(cast):
    draft = cast.draft(**LONG | {"metric": "mae"})
    assert "horizon" in cast.teacher.patch(draft.path, split="random").json()["errors"][0]["message"]
    assert draft.change(split="random", horizon=None)["structure"]["horizon"] is None
    assert draft.change(horizon=4)["structure"]["split"] == "time"


@pytest.mark.parametrize(
    "settings", [LONG, WIDE, LONG | {"disguise": True}], ids=["long", "wide", "disguised"]
)
@pytest.mark.thorough
def test_it_is_exported_cloned_corrected_and_debriefed(cast, settings):
    contest = cast.contest(**settings)
    copy = Contest(
        cast, from_file(cast, exported(contest), data=settings["data"]).json()["competition"]["slug"]
    )
    assert copy.solution.equals(contest.solution)
    for fields in ({"rows": "keep"}, {"rows": "new", "data": as_file(settings["data"].iloc[:-1])}):
        answer = cast.teacher.send(f"{contest.path}/clone", days=7, **fields)
        assert answer.status_code == 201, answer.text
        assert len(Contest(cast, answer.json()["slug"]).solution) == 24
    for person, error in ((cast.ann, 1), (cast.bob, 9)):
        contest.submit(person, data.noisy(contest.solution, error))
    drain()
    corrected = contest.solution.copy()
    corrected.iloc[:, 1] += 1
    answer = cast.teacher.send(
        f"{contest.path}/corrections", solution=as_file(corrected), note="Late", switch=True
    )
    assert answer.status_code == 202, answer.text
    drain()
    assert contest.file("solution.csv").iloc[:, 1].sum() == pytest.approx(corrected.iloc[:, 1].sum())
    contest.reveal()
    drain()
    assert cast.ann.get(f"{contest.path}/debrief").status_code == 200


@pytest.mark.parametrize(
    ("choices", "published"),
    [
        ({"metric": "smape"}, {"naive": 43.003, "seasonal_naive": 13.912}),
        ({"metric": "mase"}, {"naive": 11.608, "seasonal_naive": 1.193}),
        ({"metric": "msis", "interval": 0.95}, {"naive": 71.245}),
    ],
)
@pytest.mark.thorough
def test_m4s_hourly_series_give_the_published_scores(cast, reference_data, choices, published):
    file = as_file((reference_data / "m4_hourly.csv.gz").read_bytes(), "m4_hourly.csv.gz")
    contest = through_the_pages(cast, file, target="value", horizon=48, public_share=0, **choices)
    drain()
    assert cast.teacher.web.post(f"{contest.page}/manage/publish").status_code == 302
    drain()
    contest.reveal()
    drain()
    rows, page = baselines(contest), cast.teacher.web.get(f"{contest.page}/baselines").text
    assert {name: round(rows[name].private_score, 3) for name in published} == published
    assert all(f"{score:.3f}"[:-1] in page for score in published.values())


SHOPS = data.series().assign(days=lambda rows: 28 + rows.t % 4, other=data.series(seed=1).sales)


@pytest.mark.parametrize(
    "fields",
    [
        {"data": SHOPS.assign(sales=SHOPS.t % 4 == 1).drop(columns=["days", "other"]), "metric": "auc"},
        {"exposure_column": "days", "metric": "poisson_deviance"},
        {"target": ["sales", "other"]},
        {"metric": "wis", "quantiles": [0.1, 0.5, 0.9]},
        {"data": SHOPS[:60][["t", "sales"]], "metric": "rmsle"},
    ],
    ids=["classes", "exposure", "targets", "quantiles", "one series"],
)
@pytest.mark.thorough
def test_every_forecast_suits_every_kind_of_target(cast, fields):
    contest = cast.contest(**LONG | {"data": SHOPS} | fields)
    fit_baselines(contest.access(cast.teacher), ["smoothing", "autoregression"])
    drain()
    rows = baselines(contest)
    for name in ("constant", "linear", "naive", "seasonal_naive", "smoothing", "autoregression"):
        assert None not in (rows[name].public_score, rows[name].cv_score), rows[name]
    key = contest.competition.scoring.metric.sort_key
    assert key(rows["smoothing"].public_score) < key(rows["naive"].public_score)
