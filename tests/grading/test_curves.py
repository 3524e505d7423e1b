"""The arithmetic of curves and of a course's total, on generated classes."""

import random
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from competition.grading import curves
from competition.grading.formulas import Counted, course_total


def on_line(losses, low=10, high=90):
    ends = curves.anchors(losses, low, high)
    return [curves.position(loss, *ends) for loss in losses]


def standardised(losses):
    return curves.standard_scores(on_line(losses))


def classes():
    chance = random.Random(0)
    for _ in range(300):
        values = [chance.lognormvariate(0, 1) for _ in range(chance.choice([2, 4, 50]))]
        yield chance, chance.choices(values, k=chance.choice([1, 2, 3, 4, 5, 8, 30]))


@pytest.mark.parametrize("curve", [on_line, standardised])
def test_a_worse_score_never_earns_more(curve):
    for chance, losses in classes():
        shares = curve(losses)
        assert sorted(shares, reverse=True) == [
            share for _, share in sorted(zip(losses, shares, strict=True))
        ]
        worse = [losses[0] + chance.choice([0.01, 1, 1e12]), *losses[1:]]
        assert curve(worse)[0] <= shares[0] + 1e-9, (losses, worse)


@pytest.mark.parametrize("curve", [on_line, standardised, lambda losses: on_line(losses, 0, 100)])
def test_how_wild_a_file_is_changes_no_share(curve):
    for _, losses in classes():
        assert curve([*losses, 1e12]) == pytest.approx(curve([*losses, max(losses) + 0.01]))
        assert curve([*losses, -1e12]) == pytest.approx(curve([*losses, min(losses) - 0.01]))


def test_standard_scores_are_scipy_s_after_winsorising():
    losses = np.random.default_rng(0).normal(size=41)
    expected = -stats.zscore(np.asarray(stats.mstats.winsorize(losses, (0.1, 0.1))))
    assert standardised(losses.tolist()) == pytest.approx(expected)


@pytest.mark.parametrize("losses", [[3], [3, 3, 3, 3]])
def test_a_class_with_one_score_is_in_the_middle(losses):
    assert (set(on_line(losses)), set(standardised(losses))) == ({0.5}, {0})


def test_the_dropped_grades_are_those_that_leave_most():
    chance = random.Random(1)
    for _ in range(400):
        grades = {
            key: Counted(chance.choice([0, 1, chance.random()]), chance.choice([1, 5, 40]), *flags)
            for key in range(chance.randint(1, 6))
            for flags in [(chance.random() < 0.8, chance.random() < 0.1)]
        }
        count, group = chance.randint(0, 3), [key for key, one in grades.items() if one.can_drop]

        def without(dropped, grades=grades, group=group):
            kept = [grades[key] for key in group if key not in dropped]
            mean = (
                np.average([one.share for one in kept], weights=[one.weight for one in kept]) if kept else 0
            )
            shares = [mean if one.can_drop else one.share for one in grades.values()]
            return 100 * np.average(shares, weights=[one.weight for one in grades.values()])

        allowed = [key for key in group if not grades[key].is_disqualified]
        sizes = range(min(count, max(len(group) - 1, 0)) + 1)
        total, dropped = course_total(grades, count, 100)
        best = max(without(each) for size in sizes for each in combinations(allowed, size))
        assert total == pytest.approx(best, abs=0.00501)
        assert total == pytest.approx(without(dropped), abs=0.00501)
        assert set(dropped) <= set(allowed)
