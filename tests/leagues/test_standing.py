import csv
import io

import pytest

from tests.support import teams
from tests.support.cast import as_file, body_of, drain, error_codes, in_days
from tests.support.leagues import Season, ok


def test_each_way_of_ranking_agrees_with_a_plain_calculation(cast):
    season = Season(cast)
    season.play(1, ann=1, bob=2, cy=900)
    season.play(2, ann=4, bob=2)
    season.rounds[2].submit_off_by(cast.cy, 0, 0)  # not revealed
    first, second = season.baseline(1), season.baseline(2)

    assert season.by_member() == pytest.approx(
        {"Ann": 1 - (1 / first + 4 / second) / 2, "Bob": 1 - (2 / first + 2 / second) / 2, "Cy": -1}
    )
    season.change(rank_by="score")
    assert season.by_member() == pytest.approx({"Ann": 2.5, "Bob": 2, "Cy": first + second})
    season.change(missed_round="baseline")
    assert season.by_member()["Cy"] == pytest.approx((first + second) / 2)
    season.change(missed_round="fixed", missed_value=3)
    assert season.by_member() == pytest.approx({"Ann": 2, "Bob": 2, "Cy": 3})
    assert season.by_member("rank") == {"Ann": 1, "Bob": 1, "Cy": 3}  # whatever the rounding noise
    assert error_codes(cast.teacher.patch(season.path, rank_by="rank")) == ["missed_value"]
    season.change(rank_by="rank", missed_round="poor")
    assert season.by_member() == {"Ann": 1.5, "Bob": 1.5, "Cy": 3}
    season.change(drop_worst=5)
    assert season.by_member() == {"Ann": 1, "Bob": 1, "Cy": 3}

    ok(cast.ann.patch(f"{season.rounds[2].path}/team", name="=Sum"))
    [own] = [row for row in season.rows(cast.ann) if row["mine"]]
    assert (own["team"], own["members"]) == ("=Sum", None)
    table = list(csv.DictReader(io.StringIO(body_of(cast.bob.get(f"{season.path}/standing.csv")).decode())))
    assert (table[0]["team"], table[0]["round_2_dropped"], "names" in table[0]) == ("'=Sum", "True", False)
    page = cast.cy.web.get(f"{season.page}/").text
    assert "You rank 3 of 3 after 2 rounds" in page
    assert "Round 3 is due" in page
    assert "Ann" not in page
    home = cast.cy.web.get(f"/courses/{cast.course.slug}/").text
    assert (home.count('<li class="card">'), "Deadline of round 3" in home) == (1, True)


def test_results_stay_with_those_who_earned_them(cast):
    season = Season(cast, rank_by="score", missed_round="fixed", missed_value=50)
    teams.allow_teams(season.rounds[0])
    ok(teams.join(season.rounds[0], cast.ann, cast.bob))
    ok(cast.ann.patch(f"{season.rounds[0].path}/team", name="Pair"))
    ok(teams.grant(season.rounds[1], cast.bob, extra_quota=3))
    season.play(1, ann=10, cy=1)

    carried = teams.own_team(season.rounds[1], cast.ann)
    assert (carried["name"], carried["teammates"], carried["extra_quota"]) == ("Pair", ["Bob"], 3)
    teams.leave(season.rounds[1], cast.bob)
    ok(teams.join(season.rounds[1], cast.cy, cast.bob))
    season.play(2, ann=20, cy=3)
    season.play(3, bob=5)

    assert season.by_member() == pytest.approx({"Ann": 80 / 3, "Bob": 6, "Cy": 3})
    name = teams.own_team(season.rounds[2], cast.cy)["name"]
    assert season.by_member("team") == {"Ann": "Pair", "Bob": f"{name} (was Pair)", "Cy": name}


def test_it_follows_disqualifications_and_corrections(cast):
    season = Season(cast, rounds=2, rank_by="score", drop_worst=1, missed_round="fixed", missed_value=50)
    season.play(1, ann=1, bob=2)
    season.play(2, ann=3, bob=4)
    first = season.rounds[0]
    assert season.by_member() == pytest.approx({"Ann": 1, "Bob": 2})

    ok(cast.teacher.post(f"{teams.team_path(first, cast.ann)}/disqualify", reason="Copied"))
    assert season.by_member() == pytest.approx({"Ann": 50, "Bob": 2})
    solution = as_file(first.solution.assign(sales=first.solution.sales + 0.5), "solution.csv")
    ok(cast.teacher.send(f"{first.path}/corrections", solution=solution, switch=True))
    drain()
    assert season.by_member()["Bob"] == pytest.approx(1.5)

    ok(cast.teacher.send(f"{season.rounds[1].path}/corrections", metric="mse", switch=True))
    drain()
    standing = ok(cast.bob.get(f"{season.path}/standing"))
    assert (standing["rounds"], len(standing["problems"])) == ([1], 1)


def test_a_late_file_loses_a_share_of_its_gain(cast, time_machine):
    fields = {"late_days": 2, "late_penalty": 0.25, "deadline": in_days(1)}
    season = Season(cast, 2, fields, rank_by="score", missed_round="fixed", missed_value=10)
    time_machine.move_to(in_days(1.5))
    season.rounds[0].submit_off_by(cast.ann, 2, 2)
    time_machine.move_to(in_days(2))
    season.play(1)

    [result] = season.rows()[0]["results"]
    assert (result["status"], result["value"]) == ("late", pytest.approx(4))
