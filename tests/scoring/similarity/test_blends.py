import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import rankdata

from scoring.similarity import Sign
from scoring.task import Needs
from tests.scoring.similarity.classroom import LINEAR, ROWS, THREE, TWO, honest, signs, softmax
from tests.scoring.similarity.test_copies import CLASS, check

A, B, C = CLASS[2], CLASS[5], CLASS[7]


@pytest.mark.parametrize("rows", [ROWS, 40])
def test_a_weighted_average_names_its_sources(rows):
    (finding,) = check([*CLASS, (0.5 * A + 0.3 * B + 0.2 * C).round(3)], rows=rows).findings
    assert (finding.sign, finding.teams) == (Sign.BLEND, (2, 5, 7, 12))
    assert "no. 102 (50%), no. 105 (30%), no. 107 (20%). It arrived after" in finding.sentence


@pytest.mark.parametrize(
    ("average", "scale"),
    [
        (lambda a, b: (rankdata(a) + rankdata(b)) / (2 * ROWS), "ranks"),
        (lambda a, b: expit((logit(a) + logit(b)) / 2), "logits"),
    ],
)
def test_averages_of_ranks_and_logits(average, scale):
    files = [expit(4 * values - 13) for values in CLASS]
    (finding,) = check([*files, average(files[2], files[5])], TWO, Needs.PROBABILITY).findings
    assert (finding.sign, finding.teams) == (Sign.BLEND, (2, 5, 12))
    assert scale in finding.sentence


def test_an_average_of_class_probabilities():
    files = [softmax(values) for values in CLASS]
    found = check([*files, (files[2] + files[5]) / 2], THREE, Needs.PROBABILITY).findings
    assert signs(found) == [(Sign.BLEND, (2, 5, 12))]


def test_an_average_that_comes_first_is_still_the_average():
    (finding,) = check([(A + B) / 2, *CLASS]).findings
    assert (finding.teams, finding.evidence["average"]) == ((0, 3, 6), 100)
    assert "either way" in finding.sentence


def test_an_ensemble_is_honest_until_another_teams_own_work_is_in_it():
    own, teams = [honest(40), honest(41)], [*range(13), 20, 20, 20]
    for ensemble in (own[0] + own[1], own[0] + LINEAR, own[0] + honest(42)):
        assert check([*CLASS, LINEAR, *own, ensemble / 2], teams=teams).findings == ()
    found = check([*CLASS, LINEAR, *own, (own[0] + A) / 2], teams=teams).findings
    assert signs(found) == [(Sign.BLEND, (2, 20))]


def test_an_average_of_standard_models_is_only_listed():
    def standard_model(values):
        return "a forest" if any(np.array_equal(values, each) for each in (A, B)) else ""

    copies = check([*CLASS, (A + B) / 2, (A + B) / 2], standard_model=standard_model)
    assert copies.findings == ()
    assert {team for group in copies.groups for team in group.teams} == {2, 5, 12, 13}
