"""Competitions of quantiles and of intervals, from creating them to their reports and corrections."""

import tomllib

import numpy as np
import pandas as pd
import pytest
import scoringrules
from django.conf import settings
from scipy.stats import norm

from competition.core.storage import key_of, read_stored
from competition.submissions.models import Submission
from tests.support import data
from tests.support.cast import Contest, drain, error_codes
from tests.support.competition_files import exported, from_file
from tests.support.pages import form_values

LEVELS = [0.05, 0.25, 0.5, 0.75, 0.95]
QUANTILES = {"metric": "automatic", "quantiles": LEVELS}


def forecast(contest, spread=90, levels=LEVELS):
    """The true quantiles of the generated wages, with a spread of 90."""
    test = contest.file("test.csv")
    mean = 100 + 40 * test.education + 6 * test.experience
    return test[["id"]].assign(**{f"q{level}": mean + spread * norm.ppf(level) for level in levels})


def as_long(wide):
    long = wide.melt("id", var_name="output_type_id").sample(frac=1, random_state=0)
    return long.assign(output_type="quantile", output_type_id=long.output_type_id.str[1:])


def pinball(contest, file, usage, levels=LEVELS):
    rows = contest.solution.query("Usage == @usage").merge(file, on="id")
    return np.mean([scoringrules.quantile_score(rows.wage, rows[f"q{at}"], at).mean() for at in levels])


@pytest.mark.parametrize(
    ("given", "metric", "columns"),
    [
        ({"quantiles": [0.9, 0.1]}, "pinball", ["q0.1", "q0.9"]),
        ({"interval": 0.8}, "interval_score", ["lower", "upper"]),
    ],
)
def test_the_levels_choose_the_metric_and_outlast_files_and_clones(cast, given, metric, columns):
    contest = cast.contest(metric=[], **given)  # an empty list sends no such field
    copy = from_file(cast, exported(contest), data=data.wages()).json()["competition"]["slug"]
    clone = cast.teacher.send(f"{contest.path}/clone", days=7).json()["slug"]
    for each in (contest, Contest(cast, copy), Contest(cast, clone)):
        shown = cast.teacher.get(each.path).json()
        assert (shown["metric"], shown["side_metrics"]) == (metric, ["coverage", "width"])
        assert shown["task"]["columns"] == list(each.file("sample_submission.csv"))[1:] == columns
    assert given.items() <= tomllib.loads(exported(contest)).items()
    assert contest.submit(cast.ann, contest.file("sample_submission.csv"))["public_side"]["width"] > 0


@pytest.mark.parametrize(
    ("given", "code"),
    [
        ({"quantiles": [5, 50, 95]}, "bad_quantiles"),
        ({"quantiles": [0.5, 0.5]}, "bad_quantiles"),
        ({"interval": 95}, "bad_interval"),
        ({"quantiles": [0.1, 0.9], "interval": 0.9}, "bad_interval"),
        ({"quantiles": [0.1, 0.9], "quantile": 0.9}, "bad_quantile"),
        ({"quantiles": [0.5], "metric": "interval_score"}, "bad_quantiles"),
        ({"quantiles": [0.1, 0.9], "metric": "mse", "side_metrics": ["pinball"]}, "quantiles"),
        ({"interval": 0.9, "metric": "mse"}, "interval"),
        ({"interval": 0.9, "metric": "coverage"}, "metric"),
    ],
)
def test_levels_that_make_no_sense_are_refused(cast, given, code):
    assert error_codes(cast.create(**{"metric": "automatic"} | given)) == [code]


def test_the_form_takes_levels_with_commas_and_clears_them(cast):
    draft = cast.draft(metric="automatic")
    page = f"{draft.page}/manage/data"
    for typed, metric in (("0.1, 0.5,0.9", "pinball"), ("", "mse")):
        sent = cast.teacher.web.post(page, form_values(cast.teacher.web.get(page)) | {"quantiles": typed})
        assert sent.status_code == 302
        assert draft.competition.scoring.metric_name == metric


def test_wide_and_long_files_score_alike_and_a_crossed_one_costs_nothing(cast):
    contest = cast.contest(data=data.wages(2500), **QUANTILES)
    file = forecast(contest)
    left = cast.ann.get(contest.path).json()["you"]["quota"]["remaining"]
    crossed = file.assign(**{"q0.25": file["q0.25"].mask(file.index == 3, 1e4)})
    for form in (crossed, as_long(crossed)):
        assert error_codes(contest.upload(cast.ann, form)) == ["crossed_quantiles"]
    assert cast.ann.get(contest.path).json()["you"]["quota"]["remaining"] == left
    wide, long = contest.submit(cast.ann, file), contest.submit(cast.bob, as_long(file))
    assert wide["public_score"] == long["public_score"]
    assert wide["public_score"] == pytest.approx(pinball(contest, file, "Public"), rel=1e-4)

    path = f"/submissions/{wide['id']}"
    before = cast.ann.get(f"{path}/report").json()
    assert before["private"] is None
    assert [each["predicted"] for each in before["public"]["reliability"]] == [0.05, 0.5, 0.95]
    assert all(
        float(f"{each['observed']:.2g}") == each["observed"] for each in before["public"]["reliability"]
    )
    page = cast.ann.web.get(contest.page + path).text
    assert "Calibration of the quantiles" in page
    assert "PIT" not in page

    contest.reveal()
    drain()
    report = cast.ann.get(f"{path}/report").json()["private"]
    rows = contest.solution.query("Usage == 'Private'").merge(file, on="id")
    outer, inner = report["quantiles"]["intervals"]
    assert report["figures"]["wis"] == pytest.approx(2 * pinball(contest, file, "Private"))
    assert inner["coverage"] == pytest.approx(rows.wage.between(rows["q0.25"], rows["q0.75"]).mean())
    assert outer["width"] == pytest.approx(2 * 90 * norm.ppf(0.95))
    assert outer["coverage_range"][0] < 0.9 < outer["coverage_range"][1]
    page = cast.ann.web.get(contest.page + path, {"board": "private"}).text
    assert all(words in page for words in ("PIT histogram", "Coverage and width", "should be near 0.9."))
    other = {"first": wide["id"], "second": long["id"]}
    assert cast.teacher.web.get(f"{contest.page}/submissions/compare", other).status_code == 200


def test_several_targets_take_quantiles_in_the_long_form(cast):
    table = data.wages().assign(hours=np.random.default_rng(1).normal(40, 5, 600).round(1))
    contest = cast.contest(data=table, target=["wage", "hours"], metric="automatic", quantiles=[0.1, 0.9])
    sample = contest.file("sample_submission.csv")
    assert list(sample) == ["id", "wage_q0.1", "wage_q0.9", "hours_q0.1", "hours_q0.9"]
    long = sample.melt("id")
    long[["target", "output_type_id"]] = long.pop("variable").str.split("_q", expand=True)
    wide, sent = contest.submit(cast.bob, sample), contest.submit(cast.ann, long)
    assert wide["public_score"] == sent["public_score"]
    contest.reveal()
    drain()
    assert cast.ann.web.get(f"{contest.page}/submissions/{sent['id']}").text.count("Your 80% intervals") >= 1


def test_a_fan_names_its_series_and_times(cast):
    contest = cast.contest(data=data.series(), target="sales", horizon=12, metric="msis", interval=0.8)
    sent = contest.submit(cast.ann, contest.file("sample_submission.csv"))
    contest.reveal()
    drain()
    rows = contest.solution.query("Usage == 'Private'").merge(contest.file("test.csv"), on="id")
    fans = cast.ann.get(f"/submissions/{sent['id']}/report").json()["private"]["quantiles"]["fans"]
    assert [fan["place"] for fan in fans] == [2, 3]
    for fan in fans:
        own = rows[rows.shop == fan["name"]].sort_values("t")
        assert (fan["times"], fan["observed"]) == (list(map(str, own.t)), list(own.sales))


def test_a_correction_of_the_levels_reads_each_file_again(cast):
    contest = cast.contest(metric="pinball", quantiles=[0.05, 0.95])
    full, narrow = forecast(contest), forecast(contest, levels=[0.05, 0.95])
    sent = [contest.submit(cast.ann, full)["id"], contest.submit(cast.bob, narrow)["id"]]

    def scores():
        drain()
        return [cast.teacher.get(f"/submissions/{each}").json()["public_score"] for each in sent]

    assert contest.change(metric="wis")["quantiles"] == [0.05, 0.95]
    assert scores() == pytest.approx([2 * pinball(contest, full, "Public", [0.05, 0.95])] * 2, rel=1e-4)
    contest.change(quantiles=[0.25, 0.75])
    assert scores() == [pytest.approx(2 * pinball(contest, full, "Public", [0.25, 0.75]), rel=1e-4), None]
    assert list(contest.file("sample_submission.csv")) == ["id", "q0.25", "q0.75"]
    summaries = [each["summary"] for each in cast.ann.get(f"{contest.path}/corrections").json()["items"]]
    assert summaries == [
        "The list of quantiles is now 0.25, 0.75.",
        "The metric changed from Pinball loss to Weighted interval score.",
    ]

    key = Submission.objects.get(pk=sent[0]).predictions
    [stored] = settings.DATA_DIR.rglob(f"*{key[-20:]}")
    stored.unlink()
    assert key_of(read_stored(key)) == key


def test_the_ladder_the_copy_check_and_the_debrief_take_quantiles(cast):
    contest = cast.contest(ladder=True, **QUANTILES)
    own = forecast(contest)
    own.iloc[:, 1:] += np.random.default_rng(0).normal(0, 20, (len(own), 1))
    first = contest.submit(cast.ann, own)
    assert contest.submit(cast.ann, forecast(contest, spread=300))["public_score"] == first["public_score"]
    contest.submit(cast.bob, as_long(own))
    contest.submit(cast.cy, forecast(contest, spread=20))
    contest.reveal()
    cast.teacher.post(f"{contest.path}/integrity")
    for page in ("debrief", "manage/integrity", "leaderboard"):
        cast.teacher.web.get(f"{contest.page}/{page}")
        drain()
        assert cast.teacher.web.get(f"{contest.page}/{page}", follow=True).status_code == 200, page
    [finding] = cast.teacher.get(f"{contest.path}/integrity").json()["result"]["findings"]
    assert (finding["sign"], [file["author"] for file in finding["files"]]) == ("identical", ["Ann", "Bob"])
    assert cast.teacher.get(f"{contest.path}/debrief").json()["average_of_teams"]["teams"] == 3


@pytest.mark.thorough
def test_m4s_naive_intervals_have_their_published_score(cast, reference_data):
    table = pd.read_csv(reference_data / "m4_hourly.csv.gz")
    contest = cast.draft(
        data=table, target="value", horizon=48, season_length=24, metric="msis", interval=0.95, public_share=0
    )
    drain()
    assert cast.teacher.post(f"{contest.path}/publish").status_code == 200
    train, test = contest.file("train.csv").sort_values(["series", "t"]), contest.file("test.csv")
    last = train.groupby("series").last().loc[test.series].set_index(test.index)
    variance = train.groupby("series").value.apply(lambda y: (y.diff() ** 2).mean())
    reach = 1.959964 * np.sqrt(test.series.map(variance) * (test.t - last.t))
    file = test[["series", "t"]].assign(**{"Lo 95": last.value - reach, "Hi 95": last.value + reach})
    sent = contest.submit(cast.ann, file)
    drain()
    contest.reveal()
    baselines = {each["name"]: each for each in cast.teacher.get(f"{contest.path}/baselines").json()["items"]}
    for submission in (sent["id"], baselines["naive"]["submission"]):
        assert round(cast.teacher.get(f"/submissions/{submission}").json()["private_score"], 3) == 71.245


def test_bounds_are_scored_at_another_level_only_once_that_is_confirmed(cast):
    contest = cast.contest(metric="automatic", interval=0.95)
    contest.change(interval=0.8)  # nothing has been sent yet
    contest.submit(cast.ann, contest.solution[["id"]].assign(lower=500, upper=900))
    contest.change(metric="wis")

    assert error_codes(cast.teacher.patch(contest.path, interval=0.9)) == ["needs_confirming"]
    path, page = f"{contest.path}/corrections", f"{contest.page}/manage/corrections"
    assert error_codes(cast.teacher.send(path, interval=0.9, switch=True)) == ["needs_confirming"]
    shown = cast.teacher.web.get(page)
    assert b'name="confirmed"' not in shown.content
    sent = form_values(shown) | {"interval": "0.9"}
    asked = cast.teacher.web.post(page, sent).content.decode()
    assert "asked for 80% intervals" in asked
    assert 'name="confirmed"' in asked

    assert cast.teacher.web.post(page, sent | {"confirmed": "on"}).status_code == 302
    cast.teacher.delete(f"{path}/{cast.teacher.get(path).json()['in_hand']['id']}")
    cast.teacher.send(path, interval=0.9, switch=True, confirmed=True)
    drain()
    assert cast.ann.get(contest.path).json()["interval"] == 0.9
