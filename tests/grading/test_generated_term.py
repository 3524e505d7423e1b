"""Generated terms through the API, against a plain calculation that shares no code with Podium."""

import csv
import io
import random
from datetime import timedelta
from statistics import mean, pstdev

import pytest
from django.utils import timezone

from competition.handins.marks import give_mark
from tests.grading import schemes as s
from tests.support.cast import as_file, body_of
from tests.support.teams import allow_teams, join

CURVE = {"kind": "curve", "title": "Curve", "points": 30, "low_percentile": 25, "high_percentile": 75}
BELL = {"kind": "mean_and_spread", "title": "Bell", "points": 20, "mean": 0.8, "spread": 0.2, "floor": 0.6}
FIXED = {"kind": "tiers", "title": "Fixed", "points": 20, "floor": 0.1}
FIXED["tiers"] = [{"score": 36, "share": 0.5}, {"score": 9, "share": 1}]
BONUS = s.bands({1: 1}, title="Top", points=8, floor=0, is_bonus=True)
CAP, PENALTY = 97, 0.15


def place(mse, everyone, lower, upper):
    """From 0 to 1 between two percentiles of the teams, which are not the extremes."""
    ordered = sorted(everyone, reverse=True)
    inner = [(100 * index / (len(ordered) - 1), score) for index, score in enumerate(ordered)][1:-1]
    worse = next(score for at, score in inner if at >= lower)
    better = [score for at, score in inner if at <= upper][-1]
    if worse == better:
        return 0 if mse > worse else 1 if mse < worse else 0.5
    return min(1, max(0, (worse - mse) / (worse - better)))


def points_for(mse, everyone):
    places = [place(one, everyone, 10, 90) for one in everyone]
    z = (place(mse, everyone, 10, 90) - mean(places)) / (pstdev(places) or 1)
    return (
        30 * (0.6 + 0.4 * place(mse, everyone, 25, 75))
        + 20 * min(1, max(0.6, 0.8 + 0.2 * z))
        + 20 * (1 if mse <= 9 else 0.5 if mse <= 36 else 0.1)
        + 8 * (mse == min(everyone))
    )


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.thorough) for n in range(1, 6))])
def test_a_term_s_grades_are_those_of_a_plain_calculation(cast, time_machine, seed):
    chance, start, teacher = random.Random(seed), timezone.now(), cast.teacher
    people = {name: getattr(cast, name.lower()) for name in ("Ann", "Bob", "Cy")}
    people |= {name: cast.student(name.lower()) for name in ("Di", "Ed", "Flo", "Gus")}
    course, budget, weights = f"/courses/{cast.course.slug}", chance.choice([2, 3]), [10, 30, 60]
    left, expected, contests = dict.fromkeys(people, budget), {name: [] for name in people}, []
    s.succeeded(teacher.put(f"{course}/grades/scheme", grace_days=budget))

    def after_lateness(name, days, is_flat):
        spent = min(days, left[name]) if days <= left[name] or not is_flat else 0
        left[name] -= spent
        return 1 - PENALTY * (min(days - spent, 1) if is_flat else days - spent)

    for number in range(3):
        due, essay_due = (start + timedelta(days=12 * number + days) for days in (2, 7))
        is_flat, rule = (number + seed) % 2 == 1, {"late_days": 3, "late_penalty": PENALTY}
        contest = cast.contest(title=f"Task {number}", deadline=due.isoformat())
        contest.change(late_penalty_is_flat=is_flat, **rule)
        rule |= {"title": "Essay", "by_person": True, "late_penalty_is_flat": not is_flat}
        essay = s.succeeded(teacher.post(f"{contest.path}/hand-ins", deadline=essay_due.isoformat(), **rule))
        essay, parts = essay.json()["id"], [CURVE, BELL, FIXED, BONUS, s.report(title="Essay", points=30)]
        s.succeeded(teacher.put(f"{contest.path}/grades/scheme", parts=parts, cap=CAP))
        allow_teams(contest)
        s.succeeded(join(contest, cast.ann, people[mate := chance.choice(["Bob", "Cy"])]))

        idle = chance.choice(["Di", "Ed"])
        sent = {name: (chance.choice([0, 0, 1, 2, 3]), chance.randint(1, 8)) for name in people}
        sent = {name: own for name, own in sent.items() if name not in (mate, idle)} | {"Gus": (0, 1e5)}
        for name, (days, error) in sorted(sent.items(), key=lambda pair: pair[1]):
            time_machine.move_to(due + timedelta(days=days - 0.5))
            contest.submit_off_by(people[name], 5, error)
        essays = {name: (chance.choice([0, 0, 1, 2]), chance.choice([0.6, 0.85, 1])) for name in people}
        for name, (days, share) in sorted(essays.items(), key=lambda pair: pair[1]):
            time_machine.move_to(essay_due + timedelta(days=days - 0.5))
            s.succeeded(
                people[name].send(f"{contest.path}/hand-ins/{essay}/file", file=as_file(b"x", "a.txt"))
            )
            give_mark(contest.access(teacher), essay, people[name].user.pk, share)
        change = {"share": chance.choice([-0.25, 0.1]), "points": chance.choice([0, 3]), "reason": "Peers"}
        s.succeeded(teacher.put(f"{contest.path}/grades/adjustments/{people[mate].user.pk}", **change))
        s.succeeded(teacher.post(f"{contest.path}/reveal"))
        s.succeeded(s.release(contest))
        contests.append(contest)

        everyone = [error**2 for _, error in sent.values()]
        for name in people:
            days, error = sent.get("Ann" if name == mate else name, (0, None))
            kept = after_lateness(name, days, is_flat)
            of_team = points_for(error**2, everyone) * kept if error else 0
            own = 30 * essays[name][1] * after_lateness(name, essays[name][0], not is_flat) * kept
            extra = of_team * change["share"] + change["points"] if name == mate else 0
            expected[name].append(min(of_team + own + extra, CAP))

    chosen = [
        {"competition": one.slug, "weight": weight} for one, weight in zip(contests, weights, strict=True)
    ]
    chosen[2]["can_drop"] = False
    s.succeeded(teacher.put(f"{course}/grades/scheme", weights=chosen, drop_lowest=1, grace_days=budget))
    exported = body_of(s.succeeded(teacher.get(f"{course}/grades.csv", layout="moodle"))).decode("utf-8-sig")
    totals = {row["Full name"]: float(row["Econometrics"]) for row in csv.DictReader(io.StringIO(exported))}
    for name, person in people.items():
        seen, (first, second, last) = person.get(f"{course}/grade").json(), expected[name]
        assert seen["grade"]["points"] == pytest.approx(expected[name], abs=0.00501), name
        assert seen["grace_days_left"] == left[name]
        assert totals[name] == seen["grade"]["total"]
        assert totals[name] == pytest.approx(0.4 * max(first, second) + 0.6 * last, abs=0.011)
