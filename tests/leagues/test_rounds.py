import pandas as pd
import pytest

from competition.hosting.models import Competition
from competition.publishing.tasks import publish_due_rounds
from tests.grading import schemes
from tests.support import data, teams
from tests.support.cast import Contest, as_file, drain, error_codes, in_days
from tests.support.leagues import Season, ok
from tests.support.pages import form_values


def phases(person, path):
    return [one["phase"] for one in ok(person.get(path))["rounds"]]


def test_each_reveal_adds_to_the_next_training_file_and_lags_are_allowed(cast):
    table = data.panel(firms=40, years=10)
    table["last_sales"] = table.groupby("firm").sales.shift()
    season = Season(cast, fields={"data": table})

    for year, contest in enumerate(season.rounds, 2007):
        assert set(contest.file("test.csv").year) == {year}
        train = contest.file("train.csv").sort_values(["firm", "year"], ignore_index=True)
        known = table[table.year < year].sort_values(["firm", "year"], ignore_index=True)
        pd.testing.assert_frame_equal(train[table.columns], known)
        findings = ok(cast.teacher.get(f"{contest.path}/checkup"))["findings"]
        assert not any(finding["blocks"] for finding in findings)


def test_a_later_round_stays_hidden_until_the_earlier_is_revealed(cast, time_machine):
    season = Season(cast)
    first, second, third = season.rounds

    def is_hidden():
        publish_due_rounds()
        assert error_codes(cast.teacher.post(f"{second.path}/publish")) == ["earlier_round"]
        return phases(cast.ann, season.path)[1:] == [] and cast.ann.get(second.path).status_code == 404

    assert is_hidden()
    ok(teams.grant(first, cast.bob, extension=in_days(8)))
    time_machine.move_to(in_days(7.5))
    assert is_hidden()
    time_machine.move_to(in_days(1))
    assert is_hidden()
    season.play(1)
    assert phases(cast.teacher, season.path) == ["revealed", "open", "draft"]

    # The reveal comes so late that the next round would hardly be open.
    time_machine.move_to(in_days(12))
    season.play(2)
    assert "Check its deadline" in ok(cast.teacher.get(season.path))["rounds"][2]["hold"]
    assert cast.ann.get(third.path).status_code == 404
    ok(cast.teacher.post(f"{third.path}/publish"))


def test_a_competition_becomes_a_league_and_goes_on_from_new_data(cast):
    table = data.panel(firms=40, years=12)
    first = cast.contest(
        data=table[table.year < 2010], target="sales", metric="mae", horizon=2, daily_limit=9
    )
    teams.allow_teams(first)
    ok(teams.join(first, cast.ann, cast.bob))
    start = f"{first.page}/manage/league"
    cast.teacher.web.post(start, form_values(cast.teacher.web.get(start)))
    page = "/l/wages/next-round"
    sent = form_values(cast.teacher.web.get(page)) | {"data": as_file(table, "newer.csv")}
    assert cast.teacher.web.post(page, sent).status_code == 302

    second = Contest(cast, "wages-round-2")
    assert phases(cast.teacher, "/leagues/wages") == ["open", "draft"]
    assert (second.competition.deadline - first.competition.deadline).days in (6, 7)
    first.reveal()
    publish_due_rounds()
    assert ok(cast.ann.get(second.path))["daily_limit"] == 9
    assert set(second.file("test.csv").year) == {2010, 2011}
    assert teams.own_team(second, cast.bob)["teammates"] == ["Ann"]

    # Stale data would test rows that students have with their answers.
    second.reveal()
    stale = ok(cast.teacher.send("/leagues/wages/rounds", data=as_file(table[table.year < 2009])))
    assert stale["phase"] == "draft"
    assert "look up the answers" in stale["hold"]
    ok(cast.teacher.delete("/leagues/wages"))
    assert Competition.objects.count() == 2


def test_a_refused_cut_leaves_the_draft_as_it_was(cast):
    draft = cast.draft(data=data.panel(firms=12, years=6), target="sales", time_column="year")
    before = draft.file("test.csv")

    for body in ({"rolling": {"rounds": 6}}, {"rolling": {"rounds": 2}, "baseline": "none"}):
        assert cast.teacher.post("/leagues", rounds=[draft.slug], **body).status_code in (404, 422)
    assert Competition.objects.count() == 1
    assert draft.file("test.csv").equals(before)
    assert ok(cast.teacher.get("/leagues"))["items"] == []


def test_a_table_with_a_column_for_each_series_is_cut_too(cast):
    wide = data.panel(firms=4, years=20).pivot(index="year", columns="firm", values="sales").reset_index()
    fields = {"data": wide, "target": "", "unit_column": "", "horizon": 3}
    years = [sorted(set(one.file("test.csv").year)) for one in Season(cast, 2, fields).rounds]
    assert years == [[2014, 2015, 2016], [2017, 2018, 2019]]


def test_it_is_cloned_alone_and_with_its_course(cast):
    season = Season(cast, 2, drop_worst=1)
    schemes.save(season, schemes.line("Constant"))
    season.play(1, ann=1)

    course = ok(cast.teacher.post(f"/courses/{cast.course.slug}/clone", name="Next", days=364))["slug"]
    ok(cast.teacher.post(f"{season.path}/clone", days=364, course=course))

    clones = [one for one in ok(cast.teacher.get("/leagues"))["items"] if one["course"] == course]
    assert [(one["drop_worst"], len(one["rounds"])) for one in clones] == [(1, 2), (1, 2)]
    for clone in clones:
        second = Contest(cast, clone["rounds"][1]["slug"])
        assert second.solution[["id", "sales"]].equals(season.rounds[1].solution[["id", "sales"]])
        assert error_codes(cast.teacher.post(f"{second.path}/publish")) == ["earlier_round"]
        assert ok(cast.teacher.get(f"/leagues/{clone['slug']}/grades/scheme"))["parts"][0]["kind"] == "line"


def test_new_data_brings_the_outcomes_of_the_last_round(cast):
    table = data.panel(firms=12, years=12).drop(columns=["price", "staff"])
    first = cast.contest(
        data=table[table.year < 2009], target="sales", metric="mae", horizon=2, outcomes="later"
    )
    ok(cast.teacher.post("/leagues", rounds=[first.slug], rank_by="score"))
    truth = first.file("test.csv")[["id", "firm", "year"]].merge(table)
    ok(first.upload(cast.ann, truth[["id"]].assign(sales=truth.sales + 3)))
    first.close()

    # Half of its outcomes are known, and the next forecasts don't wait for the rest.
    second = ok(cast.teacher.send("/leagues/wages/rounds", data=as_file(table[table.year < 2010])))
    assert (second["phase"], "12 of its 24 rows" in second["notes"][0]) == ("open", True)
    third = ok(cast.teacher.send("/leagues/wages/rounds", data=as_file(table)))
    assert (third["phase"], len(third["notes"])) == ("draft", 1)  # the second round is still open
    drain()
    assert ok(cast.ann.get("/leagues/wages/standing"))["rows"] == []
    first.reveal()
    assert ok(cast.ann.get("/leagues/wages/standing"))["rows"][0]["total"] == pytest.approx(3)


def test_a_round_that_awaits_outcomes_stays_closed_once_the_next_is_out(cast):
    table = data.panel(firms=12, years=12).drop(columns=["price", "staff"])
    first = cast.contest(data=table[table.year < 2009], target="sales", horizon=1, outcomes="later")
    ok(cast.teacher.post("/leagues", rounds=[first.slug]))
    first.close()
    assert ok(cast.teacher.send("/leagues/wages/rounds", data=as_file(table), outcomes=False))["notes"] == []

    assert error_codes(teams.grant(first, cast.bob, extension=in_days(1))) == ["later_round"]
    assert error_codes(cast.teacher.patch(first.path, late_days=3)) == ["later_round"]


def test_one_series_rolls_on_by_one_row_with_no_public_board(cast):
    series = data.panel(firms=1, years=30)[["year", "sales"]]
    season = Season(cast, 2, {"data": series, "unit_column": ""}, rank_by="rank")
    season.play(1, ann=1, bob=2)

    assert season.rounds[1].solution.Usage.tolist() == ["Private"]
    assert season.by_member() == {"Ann": 1, "Bob": 2}


@pytest.mark.parametrize("is_cloned", [False, True])
def test_a_wide_table_goes_on_from_newer_data_in_either_layout(cast, is_cloned):
    long = data.panel(firms=4, years=24)[["firm", "year", "sales"]].set_axis(
        ["series", "year", "value"], axis=1
    )
    wide = long.pivot(index="year", columns="series", values="value").reset_index()
    path = Season(cast, 2, {"data": wide[:20], "target": "", "unit_column": "", "horizon": 2}).path
    if is_cloned:
        path = "/leagues/" + ok(cast.teacher.post(f"{path}/clone", days=364))["slug"]

    for table, years in ((wide[:22], {2020, 2021}), (long, {2022, 2023})):
        made = ok(cast.teacher.send(f"{path}/rounds", data=as_file(table)))
        test = Contest(cast, made["slug"]).file("test.csv")
        assert (set(test.year), len(test), made["notes"]) == (years, 8, [])


def test_changes_pass_on_to_later_drafts_that_have_no_value_of_their_own(cast):
    draft = cast.draft(data=data.panel(firms=12, years=10), target="sales", time_column="year", metric="mae")
    made = ok(cast.teacher.post("/leagues", rounds=[draft.slug], rolling={"rounds": 3}))
    first, second, third = (Contest(cast, one["slug"]) for one in made["rounds"])
    third.change(daily_limit=2, drop=["staff"])
    deadline = second.competition.deadline

    first.change(daily_limit=9, description="Sales", deadline=in_days(3), metric="rmse", drop=["price"])

    for contest, limit in ((second, 9), (third, 2)):
        shown = ok(cast.teacher.get(contest.path))
        assert (shown["daily_limit"], shown["description"], shown["metric"]) == (limit, "Sales", "rmse")
        assert "price" not in contest.file("train.csv")
    assert "staff" not in third.file("train.csv")
    assert (second.competition.deadline, set(third.file("test.csv").year)) == (deadline, {2009})


def test_a_draft_that_cannot_take_a_change_waits(cast):
    season = Season(cast, 2)
    season.rounds[1].change(reveal_at=in_days(14.5))
    season.rounds[0].change(late_days=3)
    assert "could not be made here" in ok(cast.teacher.get(season.path))["rounds"][1]["hold"]
    assert [one.competition.late_days for one in season.rounds] == [3, 0]
