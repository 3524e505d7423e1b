import json
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from competition.hosting.locking import locked
from competition.team_rules.merging import merge
from competition.teams.queries import team_of
from tests.grading import schemes as s
from tests.support.cast import drain, in_days
from tests.support.manual import block, section

MANUAL = section("grading.md", "A worked example")


def documented():
    table = MANUAL[MANUAL.index("| Student | Tiers |") :].split("\n\n")[0].splitlines()[2:]
    cells = [line.strip("| ").split(" | ") for line in table]
    return {name: [float(cell) for cell in numbers] for name, *numbers in cells}


def test_the_manual_s_example(cast, contest):
    cast.student("di")
    contest.change(late_days=3, late_penalty=0.1)
    for title, error in {"Constant": 20, "OLS": 10, "Forest": 7}.items():
        s.add_baseline(contest, title, error, error)
    s.save(
        contest,
        s.tiers({"Constant": 0.4, "OLS": 0.7, "Forest": 1}, points=20),
        s.line("OLS", points=30, at_baseline=0.6),
        s.bands({1: 1, 2: 0.8}, points=10, floor=0.5),
        s.line("Constant", kind="solo_line", title="Solo", points=10, at_baseline=0.5, until=in_days(2)),
        s.taking_part((in_days(2), 1), (in_days(5), 2), points=10),
        s.report(points=20),
    )
    for person, error in [(cast.ann, 9), (cast.bob, 11), (cast.cy, 12)]:
        contest.submit_off_by(person, error, error)
    access = contest.access(cast.teacher)
    with time_machine.travel(timezone.now() + timedelta(days=3)):
        with locked(access.competition):
            merge(access, *(team_of(access.competition, one.user) for one in (cast.ann, cast.bob)))
        contest.submit_off_by(cast.bob, 6, 6)
        for person in (cast.ann, cast.cy):
            s.succeeded(s.attach(contest, person))
    with time_machine.travel(access.competition.deadline + timedelta(hours=3)):
        late = contest.submit_off_by(cast.cy, 8, 8)
        s.succeeded(cast.cy.put(f"{contest.path}/finals", submissions=[late["id"]]))
    s.succeeded(s.mark(contest, "Ann", 0.85))
    s.succeeded(s.mark(contest, "Cy", 0.7))
    drain()

    grades = {name: row["grade"] for name, row in s.rows(contest).items()}
    assert grades.keys() == documented().keys()
    for name, grade in grades.items():
        worked = [*(part["points"] for part in grade["parts"]), grade["days_late"], grade["points"]]
        assert worked == pytest.approx(documented()[name], abs=0.005)
        assert grade["points"] == documented()[name][-1]


def test_the_manual_s_request_is_accepted(contest):
    parts = json.loads(block("api.md", "The HTTP API", "json"))["parts"]
    s.save(contest, *parts)
    assert s.book(contest)["out_of"] == 100
