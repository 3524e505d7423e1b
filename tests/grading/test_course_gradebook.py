import pytest

from tests.grading import schemes as s
from tests.grading.test_rules import fixed, text_of
from tests.support.cast import body_of, error_codes
from tests.support.leagues import Season, ok
from tests.support.teams import team_path


@pytest.fixture
def course(cast):
    return f"/courses/{cast.course.slug}"


def graded(cast, title, points, **errors):
    contest = cast.contest(title=title)
    s.save(contest, fixed({1: 1, 4: 0.5}, points=points))
    for name, error in errors.items():
        contest.submit_off_by(getattr(cast, name), error, error)
    contest.reveal()
    return contest


def totals(cast, course):
    return {row["name"]: row["grade"]["total"] for row in ok(cast.teacher.get(f"{course}/grades"))["rows"]}


def test_only_what_is_released_counts_or_shows(cast, course):
    first, second = graded(cast, "First", 10, ann=2, bob=1), graded(cast, "Second", 30, ann=1, bob=1)
    draft = cast.draft(title="Surprise")
    ok(s.release(first))
    assert totals(cast, course) == {"Ann": 50, "Bob": 100, "Cy": 0}
    assert ok(cast.ann.get(f"{course}/grade"))["grade"] == {"points": [5, None], "dropped": [], "total": None}
    assert error_codes(cast.teacher.get(f"{course}/grades.csv", layout="canvas")) == ["incomplete"]

    ok(cast.teacher.post(f"{team_path(second, cast.bob)}/disqualify", reason="Copied"))
    ok(s.release(second))
    assert totals(cast, course) == {"Ann": 87.5, "Bob": 25, "Cy": 0}
    weights = [{"competition": one.slug, "weight": 1} for one in (first, second, draft)]
    ok(cast.teacher.put(f"{course}/grades/scheme", weights=weights, drop_lowest=1))
    assert totals(cast, course) == {"Ann": 100, "Bob": 50, "Cy": 0}
    page = text_of(cast.ann, f"{course}/grade")
    assert [words in page for words in ("First Dropped", "100.00 / 100", "Surprise")] == [True, True, False]

    ok(cast.teacher.put(f"{course}/grades/scheme", weights=weights[:2]))
    canvas = body_of(cast.teacher.get(f"{course}/grades.csv", layout="canvas")).decode().splitlines()
    assert canvas[1:3] == ["Points Possible,,,,,100", "Ann,,,ann@example.org,,75.0"]
    ok(cast.teacher.put(f"{first.path}/grades/overrides/{cast.cy.user.pk}", points=1, reason="Ill"))
    assert error_codes(cast.teacher.get(f"{course}/grades.csv", layout="canvas")) == ["incomplete"]


def test_a_league_s_rounds_count_once_and_the_weights_are_cloned(cast, course):
    season = Season(cast, 2)
    first = season.rounds[0]
    s.save(first, fixed({1: 1}))

    def columns(address=course):
        found = ok(cast.teacher.get(f"{address}/grades"))["columns"]
        return [(bool(one["league"]), one["weight"]) for one in found]

    assert columns() == [(False, 100)]
    ok(cast.teacher.put(f"{season.path}/grades/scheme", parts=[fixed({0: 1}, points=20)]))
    assert columns() == [(True, 20)]
    both = [{"league": season.slug, "weight": 7}, {"competition": first.slug, "weight": 1}]
    for weights in (both, [both[0], both[0]], [{"weight": 1}], [{"league": "other", "weight": 1}]):
        assert cast.teacher.put(f"{course}/grades/scheme", weights=weights).status_code == 422
    ok(cast.teacher.put(f"{course}/grades/scheme", weights=both[:1], drop_lowest=1, grace_days=3))

    clone = "/courses/" + ok(cast.teacher.post(f"{course}/clone", name="Next", days=365))["slug"]
    rules = ok(cast.teacher.get(f"{clone}/grades/scheme"))
    assert (columns(clone), rules["drop_lowest"], rules["grace_days"]) == ([(True, 7)], 1, 3)
