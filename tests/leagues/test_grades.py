import json
import zipfile
from io import BytesIO

import pytest

from competition.grading.tasks import notice_outdated_releases
from tests.grading import schemes
from tests.support import teams
from tests.support.cast import body_of, drain, error_codes, in_days
from tests.support.leagues import Season, ok
from tests.support.pages import form_values


def test_a_league_is_graded_released_and_exported(cast):
    season = Season(cast, rounds=2)
    for part in (schemes.report(), schemes.line("Constant", board="public"), schemes.line("An upload")):
        assert error_codes(cast.teacher.put(f"{season.path}/grades/scheme", parts=[part])) == ["parts"]
    schemes.save(
        season,
        schemes.line("Constant", points=50),
        schemes.bands({1: 1}, points=30),
        schemes.taking_part((in_days(30), 2), points=20),
    )
    editor = f"{season.page}/grades/scheme"
    assert (
        cast.teacher.web.post(
            editor,
            form_values(cast.teacher.web.get(editor))
            | {"save": "", "part": ["p0 line", "p1 bands", "p2 taking_part"]},
        ).status_code
        == 302
    )
    season.play(1, ann=1, bob=2)
    assert error_codes(schemes.release(season)) == ["not_revealed"]
    removal = cast.teacher.delete(f"{season.rounds[0].path}/baselines/constant")
    assert error_codes(removal) == ["needs_confirming"]
    season.play(2, ann=1, bob=3)

    first, second = season.baseline(1), season.baseline(2)
    progress = (2 - 2 / first - 3 / second) / (2 - 1 / first - 1 / second)
    bob = round(50 * (0.5 + 0.5 * progress) + 15 + 20, 2)
    assert schemes.points(season) == {"Ann": 100, "Bob": pytest.approx(bob), "Cy": 0}
    ok(cast.teacher.put(f"{season.path}/grades/overrides/{cast.cy.user.pk}", points=40, reason="Ill"))
    assert ok(cast.cy.get(f"{season.path}/grade"))["grade"] is None
    assert cast.teacher.web.post(f"{season.page}/grades/release").url == f"{season.page}/grades"
    assert "Your grade: 40 out of 100" in cast.cy.web.get(f"{season.page}/grade").text
    assert f"{bob}" in body_of(cast.teacher.get(f"{season.path}/grades.csv", layout="canvas")).decode()
    assert ok(cast.cy.get(f"{season.rounds[0].path}/grade"))["released_at"] is None

    archive = zipfile.ZipFile(BytesIO(body_of(cast.bob.web.get("/account/data.zip"))))
    [own] = json.loads(archive.read("data.json"))["courses"][0]["leagues"]
    assert (own["rank"], own["grade"]["points"]) == (2, bob)

    ok(cast.teacher.post(f"{teams.team_path(season.rounds[0], cast.ann)}/disqualify", reason="Copied"))
    notice_outdated_releases()
    assert "out of date" in season.rounds[0].log()[0]
    assert ok(cast.bob.get(f"{season.path}/grade"))["grade"]["points"] == bob

    before = {row["rank"]: row["total"] for row in season.rows()}
    for person in (cast.bob, cast.cy):
        ok(cast.teacher.post(f"/courses/{cast.course.slug}/people/{person.user.pk}/anonymise"))
    drain()
    assert {row["rank"]: row["total"] for row in season.rows()} == before
    assert "Bob" not in season.by_member()
