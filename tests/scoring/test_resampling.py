import numpy as np
import pytest

from scoring.metrics import get_metric
from scoring.resampling import resampled_scores
from scoring.solution import Part
from scoring.task import Kind, Task


def spread(errors, **structure):
    part = Part(np.arange(len(errors)), np.zeros(len(errors)), **structure)
    [scores] = resampled_scores(part, Task(Kind.REGRESSION, "id", "y"), get_metric("mae"), [errors])
    return np.array(scores)


@pytest.mark.parametrize("structure", ["units", "periods"])
@pytest.mark.parametrize("size", [10, 500])
def test_the_spread_is_that_of_the_groups_and_not_the_rows(structure, size):
    of_groups = np.random.default_rng(0).uniform(1, 2, 24)
    scores = spread(of_groups.repeat(size), **{structure: np.arange(24).repeat(size)})
    assert scores.std() == pytest.approx(of_groups.std() / 24**0.5, rel=0.2)


def test_a_wild_file_never_gets_ahead_of_its_other_rows():
    assert spread(np.append(np.ones(99), 1e9)).min() == pytest.approx(1)
