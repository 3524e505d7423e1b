import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from competition.corrections.actions import start_correction
from competition.leaderboards.models import Analysis
from competition.teams.models import Team
from tests.support import data
from tests.support.cast import drain, error_codes


def debrief_page(contest, person, **query):
    return person.web.get(f"{contest.page}/debrief", query)


def titles(page):
    return [chart.title for chapter in page.context["chapters"] for chart in chapter.charts]


def finish(contest):
    contest.reveal()
    drain()


def test_the_numbers_of_a_small_class(cast, contest):
    contest.submit_off_by(cast.ann, 5, 5)
    contest.submit_off_by(cast.bob, 2, -1, model_family="forest", parameters=500, cv_score=0.5)
    contest.submit_off_by(cast.ann, 1, 4, model_family="linear")
    contest.reveal()
    assert error_codes(cast.cy.get(f"{contest.path}/debrief")) == ["still_computing"]
    assert "Public rank against private rank" in titles(debrief_page(contest, cast.cy))
    assert debrief_page(contest, cast.cy, unless=2).status_code == 204
    drain()
    found = cast.cy.get(f"{contest.path}/debrief").json()
    names = ("private_rank", "public_rank", "submissions", "gap", "model_family", "parameters")
    assert [[team[name] for name in names] for team in found["teams"]] == [
        [1, 2, 1, pytest.approx(1 - 4), "Random forest", 500],
        [2, 1, 2, pytest.approx(16 - 1), "OLS or logit", None],
    ]
    assert found["average_of_teams"]["score"] == pytest.approx(((4 - 1) / 2) ** 2)
    assert found["average_of_teams"]["rank"] == 2
    assert [score for _, score in found["race"]["record"]] == [25, 4, 1]
    assert found["race"]["lead_changes"] == 2
    page = debrief_page(contest, cast.cy, unless=2)
    assert len(titles(page)) == 10
    intervals = page.context["chapters"][0].charts[1]
    assert [(row[0], float(row[1])) for row in intervals.rows] == [
        (team["team"], pytest.approx(team["private_score"])) for team in found["teams"]
    ]


def test_nobody_sees_it_early_unless_staff_ask(cast, contest):
    contest.submit(cast.ann)
    for person, query in [
        (cast.ann, {"board": "private"}),
        (cast.teacher, {}),
        (cast.teacher, {"board": "private", "preview": ""}),
    ]:
        assert "opens with the reveal" in debrief_page(contest, person, **query).text
    assert cast.ann.get(f"{contest.path}/debrief").status_code == 403
    assert not Analysis.objects.exists()
    asked = debrief_page(contest, cast.teacher, board="private")
    assert "The race" in titles(asked)
    assert "Release the solution" not in asked.text
    contest.change(open_board=True)
    finish(contest)
    assert debrief_page(contest, cast.outsider).status_code == 404


def test_one_team_is_named_but_not_its_members(cast, contest):
    contest.submit(cast.ann)
    Team.objects.update(name="<b>Owls")
    finish(contest)
    for person in (cast.teacher, cast.assistant, cast.bob):
        page = debrief_page(contest, person).text
        assert "&lt;b&gt;Owls" in page
        assert "<b>" not in page
        assert "Ann" not in page
        assert "With one team" in page
        assert "No team described" in page
        assert ("Release the solution" in page) == (person is cast.teacher)


def test_a_student_with_no_team_has_an_empty_debrief(cast, contest):
    finish(contest)
    assert "nothing to look back on" in debrief_page(contest, cast.ann).text
    assert cast.ann.get(f"{contest.path}/debrief").json()["teams"] == []


def test_with_a_known_truth_each_score_is_taken_apart(cast):
    table = data.wages()
    table["mean"] = 100 + 40 * table.education + 6 * table.experience
    contest = cast.contest(data=table, truth_column="mean")
    sent = contest.submit(cast.ann, contest.solution.iloc[:, :1].assign(wage=contest.solution.Truth + 10))
    finish(contest)
    noise = contest.solution.query("Usage == 'Private'").eval("wage - Truth")
    expected = {"reducible": 100, "noise": (noise**2).mean(), "luck": -20 * noise.mean(), "distance": 10}
    found = cast.ann.get(f"{contest.path}/debrief").json()
    reported = cast.ann.get(f"/submissions/{sent['id']}/report").json()["private"]
    for parts in (found["teams"][0]["truth"], reported["truth"]):
        assert {name: parts[name] for name in expected} == pytest.approx(expected)
    assert found["oracle_score"] == pytest.approx(expected["noise"])
    assert "Skill and luck" in titles(debrief_page(contest, cast.ann))


def test_more_teams_take_no_more_queries(cast):
    counts = []
    for size in (2, 8):
        contest = cast.contest(title=f"Class of {size}")
        sent = [contest.submit(cast.student(f"s{size}-{number}"))["id"] for number in range(size)]
        finish(contest)
        for _ in range(2):
            with CaptureQueriesContext(connection) as queries:
                for page in (
                    "debrief",
                    "leaderboard",
                    f"submissions/compare?first={sent[0]}&second={sent[1]}",
                ):
                    assert cast.teacher.web.get(f"{contest.page}/{page}").status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_score_stated_under_an_earlier_metric_is_left_out(cast, contest):
    contest.submit_off_by(cast.ann, 2, 2, cv_score=4)
    start_correction(contest.access(cast.teacher), {"metric": "mae"}, automatic=True)
    contest.submit_off_by(cast.bob, 3, 3, cv_score=3)
    finish(contest)
    teams = cast.cy.get(f"{contest.path}/debrief").json()["teams"]
    assert [team["cv_score"] for team in teams] == [None, 3]
    assert "true-model" not in debrief_page(contest, cast.cy).text
